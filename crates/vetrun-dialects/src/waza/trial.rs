//! A stored trial as Waza's run.

use indexmap::IndexMap;
use serde::Serialize;
use vetrun_agent::waza::Task;
use vetrun_engine::{Answer, CheckResult, Ending, Error, TrialStanding};
use vetrun_report::Report;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Passed,
    Failed,
    Error,
    /// It was run, and not graded.
    Skipped,
}

#[derive(Serialize)]
pub(super) struct Run {
    run_number: u32,
    attempts: u32,
    pub(super) status: Status,
    pub(super) duration_ms: u64,
    pub(super) validations: IndexMap<String, Validation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error_msg: Option<String>,
    /// The agent finished and a grader did not, so `grade` can try again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ungraded: bool,
}

#[derive(Serialize)]
pub(super) struct Validation {
    identifier: String,
    #[serde(rename = "type")]
    kind: &'static str,
    pub(super) score: f64,
    weight: f64,
    passed: bool,
    feedback: String,
}

impl Run {
    /// `task` is absent for a trigger test.
    pub(super) fn read(
        report: &Report,
        trial: &TrialStanding,
        task: Option<&Task>,
        is_graded: bool,
    ) -> Result<Self, Error> {
        let attempts = report.run.attempts_of(trial.trial)?;
        let decisive = attempts.into_iter().find(|attempt| Some(attempt.id) == trial.decisive);
        let (checks, trouble) = match decisive.and_then(|it| Some((it.id, it.record?.ending))) {
            Some((id, Ending::Finished)) if !trial.ungraded => (report.run.checks(id)?, None),
            Some((_, Ending::Finished)) => (Vec::new(), Some("it was not graded".to_owned())),
            Some((_, Ending::OverLimit(limit))) => (Vec::new(), Some(feedback(&limit))),
            Some((_, Ending::Errored(fault))) => {
                let obstacle = task.and_then(|task| task.obstacle.clone());
                (Vec::new(), obstacle.or(Some(format!("{}: {}", fault.cause, fault.detail))))
            }
            Some((_, Ending::Interrupted)) | None => {
                (Vec::new(), Some("the run stopped before this trial".to_owned()))
            }
        };
        let untold = checks.iter().filter(|check| check.answer == Answer::Unknown);
        let untold =
            untold.map(|it| format!("the grader `{}` gave no grade: {}", it.check, it.seen));
        let untold = untold.reduce(|all, next| format!("{all}; {next}"));
        let status = match checks.iter().any(|check| check.answer == Answer::Fail) {
            _ if trouble.is_some() || untold.is_some() => Status::Error,
            _ if !is_graded => Status::Skipped,
            true => Status::Failed,
            false => Status::Passed,
        };
        let validations = task.iter().flat_map(|task| &task.graders).filter_map(|grader| {
            let check = checks.iter().find(|check| check.check == grader.name)?;
            let validation = Validation {
                identifier: grader.name.clone(),
                kind: grader.kind,
                score: check.score.unwrap_or(0.0),
                weight: grader.weight,
                passed: check.answer == Answer::Pass,
                feedback: feedback(check),
            };
            Some((grader.name.clone(), validation))
        });
        Ok(Self {
            run_number: trial.trial.repetition,
            attempts: trial.attempts,
            status,
            duration_ms: (trial.seconds.unwrap_or(0.0) * 1e3) as u64,
            validations: validations.collect(),
            ungraded: untold.is_some(),
            error_msg: trouble.or(untold),
        })
    }

    pub(super) fn score(&self) -> f64 {
        self.mean(|_| 1.0)
    }

    pub(super) fn weighted_score(&self) -> f64 {
        self.mean(|validation| validation.weight)
    }

    /// With no graders it is 0.
    fn mean(&self, weight: impl Fn(&Validation) -> f64) -> f64 {
        let total: f64 = self.validations.values().map(&weight).sum();
        let sum: f64 = self.validations.values().map(|it| it.score * weight(it)).sum();
        if total > 0.0 { sum / total } else { 0.0 }
    }

    /// Why it did not pass, a line for each reason.
    pub(super) fn reasons(&self) -> Vec<String> {
        let failed = self.validations.values().filter(|validation| !validation.passed);
        let failed = failed.map(|Validation { identifier, kind, score, feedback, .. }| {
            format!("[FAIL] {identifier} ({kind}): score={score:.2} — {feedback}")
        });
        self.error_msg.iter().map(|error| format!("[ERROR] {error}")).chain(failed).collect()
    }
}

fn feedback(check: &CheckResult) -> String {
    match check.answer {
        Answer::Fail => format!("expected {}; saw {}", check.expected, check.seen),
        Answer::Pass | Answer::Unknown => check.seen.clone(),
    }
}
