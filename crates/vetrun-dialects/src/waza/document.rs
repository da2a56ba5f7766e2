//! Waza's result JSON. One run is in memory at a time.

use std::collections::HashMap;
use std::io::Write;

use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use vetrun_agent::evidence::{self, Context};
use vetrun_agent::trajectory::{Tokens, Trajectory};
use vetrun_agent::waza::{self, TRIGGER_METRIC, Task};
use vetrun_engine::{Error, Trial, TrialStanding};
use vetrun_report::write_json;
use vetrun_stats::bootstrap;

use super::scores::{Scores, TaskScore, TriggerResult, means, spread, success_rate, with_status};
use super::trial::{Run, Status};

const RESAMPLES: usize = 10_000;
/// A baseline that never passes would make any gain infinite.
const LEAST_BASELINE: f64 = 0.01;

pub(super) fn write(
    scores: &Scores<'_>,
    duration_ms: u64,
    out: &mut dyn Write,
) -> Result<(), vetrun_report::Error> {
    let document = Document::new(scores, &scores.tasks, scores.baseline.as_deref(), duration_ms)?;
    Ok(write_json(out, &document)?)
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    head: Value,
    tasks: Vec<TaskRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trigger_results: Option<Lazily<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline_outcome: Option<Box<Self>>,
}

#[derive(Serialize)]
struct TaskRecord<'a> {
    #[serde(flatten)]
    head: Value,
    runs: Lazily<'a>,
}

/// A list of this length, whose items are made as they are written.
struct Lazily<'a>(usize, Box<dyn Fn(usize) -> Result<Value, Error> + 'a>);

impl Serialize for Lazily<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.0))?;
        for index in 0..self.0 {
            list.serialize_element(&self.1(index).map_err(S::Error::custom)?)?;
        }
        list.end()
    }
}

impl<'a> Document<'a> {
    fn new(
        scores: &'a Scores<'a>,
        tasks: &'a [TaskScore<'a>],
        baseline: Option<&'a [TaskScore<'a>]>,
        duration_ms: u64,
    ) -> Result<Self, Error> {
        let (Scores { eval, report, triggers, .. }, is_main) =
            (scores, std::ptr::eq(tasks, &*scores.tasks));
        let model = eval.model.as_deref().unwrap_or_default();
        let metrics = scores.trigger_metrics().filter(|_| is_main);
        let accuracy = metrics.as_ref().zip(eval.accuracy).map(|(measured, metric)| {
            let result = json!({
                "identifier": TRIGGER_METRIC,
                "value": measured.accuracy,
                "threshold": metric.threshold,
                "passed": measured.accuracy >= metric.threshold,
                "weight": metric.weight,
            });
            (TRIGGER_METRIC, result)
        });
        let head = json!({
            "eval_id": format!("run-{}", report.run.created.as_second()),
            "skill": eval.skill,
            "eval_name": eval.name,
            "timestamp": report.run.created,
            "config": without_nulls(json!({
                "runs_per_test": eval.trials,
                "model_id": model,
                "engine_type": eval.engine,
                "timeout_sec": eval.timeout_seconds,
                "judge_model": eval.judge_model,
            })),
            "summary": summary(scores, tasks, duration_ms)?,
            "metrics": Value::from_iter(accuracy),
            "trigger_metrics": metrics,
            "metadata": {"vetrun_run": report.run.id, "scripted": report.run.plan.scripted},
            "is_baseline": baseline.map(|_| true),
        });
        let without = baseline.into_iter().flatten().map(|it| (&it.task.id, it.pass_rate()));
        let without: HashMap<_, _> = without.collect();
        let record = |task: &'a TaskScore<'a>| TaskRecord {
            head: without_nulls(json!({
                "test_id": task.task.id,
                "display_name": task.task.name,
                "group": eval.groups_by_model.then_some(model),
                "golden": task.task.is_golden.then_some(true),
                "status": task.status(),
                "stats": stats(task),
                "skill_impact": without.get(&task.task.id).map(|it| impact(task.pass_rate(), *it)),
            })),
            runs: Lazily(
                task.trials.len(),
                Box::new(|at| run_record(scores, task.task, &task.trials[at])),
            ),
        };
        let trigger_results = (is_main && !triggers.is_empty())
            .then(|| Lazily(triggers.len(), Box::new(|at| trigger_record(scores, &triggers[at]))));
        let baseline = baseline.map(|tasks| Self::new(scores, tasks, None, duration_ms));
        Ok(Self {
            head: without_nulls(head),
            tasks: tasks.iter().map(record).collect(),
            trigger_results,
            baseline_outcome: baseline.transpose()?.map(Box::new),
        })
    }
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
    object
}

fn summary(scores: &Scores<'_>, tasks: &[TaskScore<'_>], duration_ms: u64) -> Result<Value, Error> {
    let (plain, weighted) =
        (spread(&means(tasks, |it| &it.scores)), means(tasks, |it| &it.weighted));
    let succeeded = with_status(tasks, Status::Passed);
    let group = json!([{"name": scores.eval.model, "passed": succeeded, "total": tasks.len(), "avg_score": plain.mean}]);
    let is_repeated = tasks.iter().any(|task| task.trials.len() > 1);
    let statistics = is_repeated.then(|| significance(&weighted)).flatten();
    let mut total = None;
    for trial in tasks.iter().flat_map(|task| task.trials) {
        if let Some(usage) = Usage::of(scores, &trajectory(scores, trial.trial)?) {
            total = Some(usage.and(total.unwrap_or_default()));
        }
    }
    Ok(without_nulls(json!({
        "total_tests": tasks.len(),
        "succeeded": succeeded,
        "failed": with_status(tasks, Status::Failed),
        "errors": with_status(tasks, Status::Error),
        "skipped": with_status(tasks, Status::Skipped),
        "success_rate": success_rate(tasks),
        "aggregate_score": plain.mean,
        "weighted_score": spread(&weighted).mean,
        "min_score": plain.least,
        "max_score": plain.most,
        "std_dev": plain.variance.sqrt(),
        "duration_ms": duration_ms,
        "groups": scores.eval.groups_by_model.then_some(group),
        "usage": total,
        "statistics": statistics.map(|(interval, is)| json!({"bootstrap_ci": interval, "is_significant": is})),
    })))
}

fn stats(task: &TaskScore<'_>) -> Value {
    let (plain, passed, total) =
        (spread(&task.scores), task.count(Status::Passed), task.trials.len());
    let (interval, is_significant) = significance(&task.weighted).unzip();
    without_nulls(json!({
        "pass_rate": task.pass_rate(),
        "flaky": 0 < passed && passed < total,
        "flakiness_percent": 100.0 * passed.min(total - passed) as f64 / total.max(1) as f64,
        "passed_runs": passed,
        "failed_runs": task.count(Status::Failed),
        "error_runs": task.count(Status::Error),
        "total_runs": total,
        "avg_score": plain.mean,
        "avg_weighted_score": spread(&task.weighted).mean,
        "min_score": plain.least,
        "max_score": plain.most,
        "std_dev_score": plain.variance.sqrt(),
        "score_variance": plain.variance,
        "ci95_lo": plain.interval().low,
        "ci95_hi": plain.interval().high,
        "avg_duration_ms": task.mean_duration_ms,
        "bootstrap_ci": interval,
        "is_significant": is_significant,
    }))
}

/// The interval, and whether it leaves out 0, which is all that Waza means by significant.
fn significance(scores: &[f64]) -> Option<(Value, bool)> {
    let interval = bootstrap(scores, RESAMPLES)?;
    let described = json!({
        "lower": interval.low,
        "upper": interval.high,
        "mean": spread(scores).mean,
        "confidence_level": 0.95,
        "num_bootstraps": RESAMPLES,
    });
    Some((described, interval.low > 0.0))
}

fn impact(with: f64, without: f64) -> Value {
    json!({
        "pass_rate_with_skills": with,
        "pass_rate_baseline": without,
        "delta": with - without,
        "percent_change": 100.0 * (with - without) / without.max(LEAST_BASELINE),
    })
}

pub(super) fn run_record(
    scores: &Scores<'_>,
    task: &Task,
    trial: &TrialStanding,
) -> Result<Value, Error> {
    #[derive(Serialize)]
    struct Record {
        #[serde(flatten)]
        run: Run,
        #[serde(flatten)]
        rest: Value,
    }
    let (run, trajectory) = (scores.run(task, trial)?, trajectory(scores, trial.trial)?);
    let (calls, usage) = (waza::tool_calls(&trajectory), Usage::of(scores, &trajectory));
    let skills = waza::skills_loaded(&trajectory).into_iter().map(|name| json!({"name": name}));
    let rest = json!({
        "session_digest": without_nulls(json!({
            "tool_call_count": calls.len(),
            "tools_used": Vec::from_iter(calls.iter().map(|call| &call["name"])),
            "tool_calls": calls,
            "errors": Vec::from_iter(&run.error_msg),
            "usage": usage,
            "session_id": trajectory.session.id.as_ref().filter(|_| !scores.eval.is_mock),
        })),
        "final_output": waza::output(&trajectory),
        "transcript": transcript(scores, trial.trial, &trajectory)?,
        "skill_invocations": Some(Vec::from_iter(skills)).filter(|skills| !skills.is_empty()),
        "usage": usage,
    });
    Ok(json!(Record { run, rest: without_nulls(rest) }))
}

fn trigger_record(scores: &Scores<'_>, result: &TriggerResult<'_>) -> Result<Value, Error> {
    let (test, trajectory) = (result.test, trajectory(scores, result.trial)?);
    Ok(without_nulls(json!({
        "prompt": test.prompt,
        "confidence": test.confidence,
        "should_trigger": test.should_trigger,
        "did_trigger": result.error.is_none() && test.should_trigger == result.is_right,
        "error_msg": result.error,
        "final_output": waza::output(&trajectory),
        "transcript": transcript(scores, result.trial, &trajectory)?,
        "tool_calls": waza::tool_calls(&trajectory),
        "session_id": trajectory.session.id,
    })))
}

fn part<T: serde::de::DeserializeOwned>(
    scores: &Scores<'_>,
    trial: Trial,
    name: &str,
) -> Result<Option<T>, Error> {
    Ok(scores.report.part(trial, name)?.and_then(|json| serde_json::from_slice(&json).ok()))
}

/// Empty if no agent was started.
fn trajectory(scores: &Scores<'_>, trial: Trial) -> Result<Trajectory, Error> {
    Ok(part(scores, trial, evidence::TRAJECTORY)?.unwrap_or_default())
}

fn transcript(
    scores: &Scores<'_>,
    trial: Trial,
    trajectory: &Trajectory,
) -> Result<Option<Vec<Value>>, Error> {
    Ok(part::<Context>(scores, trial, evidence::CONTEXT)?.map(|context| {
        let prompts = [&context.prompt].into_iter().chain(&context.follow_ups);
        waza::transcript(&Vec::from_iter(prompts.map(String::as_str)), trajectory)
    }))
}

#[derive(Clone, Copy, Default, Serialize)]
struct Usage {
    turns: u64,
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
}

impl Usage {
    fn of(scores: &Scores<'_>, trajectory: &Trajectory) -> Option<Self> {
        let Tokens { uncached, cache_read, cache_write, output } =
            trajectory.tokens.filter(|_| !scores.eval.is_mock)?;
        Some(Self {
            turns: trajectory.main_turns() as u64,
            input_tokens: uncached.saturating_add(cache_read).saturating_add(cache_write),
            output_tokens: output,
            cache_read_tokens: cache_read,
            cache_write_tokens: cache_write,
        })
    }

    fn and(self, other: Self) -> Self {
        Self {
            turns: self.turns.saturating_add(other.turns),
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cache_read_tokens: self.cache_read_tokens.saturating_add(other.cache_read_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_add(other.cache_write_tokens),
        }
    }
}
