//! A stored run's scores and its verdict, by Waza's rules. Only numbers are held.

use serde::Serialize;
use vetrun_agent::waza::{Eval, Task, TriggerTest};
use vetrun_engine::{Error, Outcome, Trial, TrialStanding};
use vetrun_report::Report;
use vetrun_stats::Spread;

use super::trial::{Run, Status};

pub(super) struct Scores<'a> {
    pub(super) eval: &'a Eval,
    pub(super) report: &'a Report,
    pub(super) tasks: Vec<TaskScore<'a>>,
    /// The same without skills.
    pub(super) baseline: Option<Vec<TaskScore<'a>>>,
    pub(super) triggers: Vec<TriggerResult<'a>>,
}

pub(super) struct TaskScore<'a> {
    pub(super) task: &'a Task,
    pub(super) trials: &'a [TrialStanding],
    pub(super) statuses: Vec<Status>,
    pub(super) scores: Vec<f64>,
    pub(super) weighted: Vec<f64>,
    pub(super) mean_duration_ms: u64,
}

pub(super) struct TriggerResult<'a> {
    pub(super) test: &'a TriggerTest,
    pub(super) trial: Trial,
    /// An error is a wrong answer.
    pub(super) is_right: bool,
    pub(super) error: Option<String>,
}

/// Counts are plain, and shares are weighted by confidence.
#[derive(Serialize)]
pub(super) struct TriggerMetrics {
    true_positives: usize,
    false_positives: usize,
    true_negatives: usize,
    false_negatives: usize,
    errors: usize,
    pub(super) precision: f64,
    pub(super) recall: f64,
    f1: f64,
    pub(super) accuracy: f64,
}

impl<'a> Scores<'a> {
    pub(super) fn read(eval: &'a Eval, report: &'a Report) -> Result<Self, Error> {
        let plan = &report.run.plan;
        let baseline = (plan.arms.len() > 1).then(Vec::new);
        let mut all = Self { eval, report, tasks: Vec::new(), baseline, triggers: Vec::new() };
        for (index, cell) in plan.cells.iter().enumerate() {
            let trials = report.standing.of_cell(index);
            let is_left_out = cell.on_failure.skips_the_rest
                && report.standing.stopped_by.is_none()
                && trials.iter().all(|trial| trial.outcome == Outcome::Skipped);
            if let Some(task) = eval.tasks.get(cell.case).filter(|_| !is_left_out) {
                let score = all.task_score(task, trials)?;
                all.baseline
                    .as_mut()
                    .filter(|_| cell.arm > 0)
                    .unwrap_or(&mut all.tasks)
                    .push(score);
            }
            let test = cell.case.checked_sub(eval.tasks.len()).and_then(|at| eval.triggers.get(at));
            if let Some((test, trial)) = test.zip(trials.first()) {
                let Run { status, error_msg: error, .. } = Run::read(report, trial, None, true)?;
                let is_right = status == Status::Passed;
                all.triggers.push(TriggerResult { test, trial: trial.trial, is_right, error });
            }
        }
        Ok(all)
    }

    fn task_score(
        &self,
        task: &'a Task,
        trials: &'a [TrialStanding],
    ) -> Result<TaskScore<'a>, Error> {
        let (mut statuses, mut scores, mut weighted, mut ms) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for trial in trials {
            let run = self.run(task, trial)?;
            statuses.push(run.status);
            scores.push(run.score());
            weighted.push(run.weighted_score());
            ms = run.duration_ms.saturating_add(ms);
        }
        let mean_duration_ms = ms / trials.len().max(1) as u64;
        Ok(TaskScore { task, trials, statuses, scores, weighted, mean_duration_ms })
    }

    pub(super) fn run(&self, task: &Task, trial: &TrialStanding) -> Result<Run, Error> {
        Run::read(self.report, trial, Some(task), !self.eval.skips_graders)
    }

    /// Of the first run that did not pass.
    pub(super) fn reasons(&self, task: &TaskScore<'_>) -> Result<Vec<String>, Error> {
        let mut runs = task.trials.iter().zip(&task.statuses);
        let first = runs.find(|(_, status)| matches!(status, Status::Failed | Status::Error));
        first.map_or(Ok(Vec::new()), |(trial, _)| Ok(self.run(task.task, trial)?.reasons()))
    }

    /// Absent if no trigger test was run.
    pub(super) fn trigger_metrics(&self) -> Option<TriggerMetrics> {
        let quadrant = |should: bool, is_right: bool| {
            let inside = self.triggers.iter();
            let inside =
                inside.filter(|it| (it.test.should_trigger, it.is_right) == (should, is_right));
            inside.fold((0, 0.0), |(count, sum), it| (count + 1, sum + it.test.confidence.weight()))
        };
        let [hits, alarms, quiet, misses] =
            [(true, true), (false, false), (false, true), (true, false)]
                .map(|(should, is_right)| quadrant(should, is_right));
        let share = |part: f64, whole: f64| {
            if whole > 0.0 { (part / whole * 1e4).round() / 1e4 } else { 0.0 }
        };
        (!self.triggers.is_empty()).then(|| TriggerMetrics {
            true_positives: hits.0,
            false_positives: alarms.0,
            true_negatives: quiet.0,
            false_negatives: misses.0,
            errors: self.triggers.iter().filter(|result| result.error.is_some()).count(),
            precision: share(hits.1, hits.1 + alarms.1),
            recall: share(hits.1, hits.1 + misses.1),
            f1: share(2.0 * hits.1, 2.0 * hits.1 + alarms.1 + misses.1),
            accuracy: share(hits.1 + quiet.1, hits.1 + quiet.1 + alarms.1 + misses.1),
        })
    }

    pub(super) fn has_passed(&self) -> bool {
        let has_no_failure = || self.tasks.iter().all(|task| task.status() != Status::Failed);
        self.shortfalls().is_empty() && (self.is_compared() || has_no_failure())
    }

    /// In a baseline run only the difference counts.
    fn is_compared(&self) -> bool {
        self.baseline.is_some() && !self.eval.skips_graders
    }

    /// What the run misses beside its tasks, each with a name.
    pub(super) fn shortfalls(&self) -> Vec<(&'static str, String)> {
        let threshold = self.eval.accuracy.map_or(0.0, |metric| metric.threshold);
        let accuracy = match self.trigger_metrics() {
            Some(TriggerMetrics { accuracy, .. }) if accuracy < threshold => Some(format!(
                "the trigger accuracy is {accuracy}, under its threshold of {threshold}"
            )),
            None if self.eval.lacks_trigger_skill && threshold > 0.0 => {
                Some("the trigger accuracy could not be measured without its skill".to_owned())
            }
            _ => None,
        };
        let baseline = self.baseline.as_deref().filter(|_| self.is_compared());
        let named = [
            ("trigger_accuracy", accuracy),
            ("baseline", baseline.and_then(|it| self.no_gain(it))),
        ];
        named.into_iter().filter_map(|(name, reason)| Some((name, reason?))).collect()
    }

    /// An outage in the baseline is no merit of the skill's.
    fn no_gain(&self, baseline: &[TaskScore<'_>]) -> Option<String> {
        let may_pass = |task: &&TaskScore<'_>| {
            task.task.obstacle.is_none()
                && task.trials.iter().all(|it| it.outcome != Outcome::Failed)
        };
        let at_best =
            baseline.iter().filter(may_pass).count() as f64 / baseline.len().max(1) as f64;
        let (with, without) = (success_rate(&self.tasks), success_rate(baseline));
        let rates = format!(
            "{:.1}% of tasks pass with skills, and {:.1}% without",
            with * 100.0,
            without * 100.0
        );
        match (with > without, with > at_best) {
            (_, true) => None,
            (true, _) => Some(format!("{rates}, but errors in the baseline could explain that")),
            (false, _) => Some(rates),
        }
    }
}

pub(super) fn with_status(tasks: &[TaskScore<'_>], status: Status) -> usize {
    tasks.iter().filter(|task| task.status() == status).count()
}

pub(super) fn success_rate(tasks: &[TaskScore<'_>]) -> f64 {
    with_status(tasks, Status::Passed) as f64 / tasks.len().max(1) as f64
}

/// Each task's mean of one of its lists of scores.
pub(super) fn means(
    tasks: &[TaskScore<'_>],
    of: for<'t> fn(&'t TaskScore<'_>) -> &'t [f64],
) -> Vec<f64> {
    tasks.iter().map(|task| spread(of(task)).mean).collect()
}

/// Waza's documents have 0 where there are no values.
pub(super) fn spread(values: &[f64]) -> Spread {
    Spread::of(values).unwrap_or_default()
}

impl TaskScore<'_> {
    pub(super) fn count(&self, status: Status) -> usize {
        self.statuses.iter().filter(|it| **it == status).count()
    }

    pub(super) fn pass_rate(&self) -> f64 {
        self.count(Status::Passed) as f64 / self.statuses.len().max(1) as f64
    }

    /// A run that errored fails its task.
    pub(super) fn status(&self) -> Status {
        match (self.count(Status::Failed) + self.count(Status::Error), self.count(Status::Passed)) {
            (1.., _) => Status::Failed,
            (0, 0) => Status::Skipped,
            (0, _) => Status::Passed,
        }
    }
}
