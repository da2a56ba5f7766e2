//! From the answers of checks to the outcomes of trials.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Pass,
    Fail,
    Unknown,
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Pass } else { Self::Fail }
    }
}

/// A check's answer, with its reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    /// The check, much as the suite writes it.
    pub check: String,
    pub answer: Answer,
    pub expected: String,
    pub seen: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// No check failed, and one could not tell.
    Unknown,
    /// There is no usable evidence.
    Errored,
    /// The trial was not run to its end.
    Skipped,
}

impl Outcome {
    pub(crate) fn of(checks: &[CheckResult]) -> Self {
        let any = |answer| checks.iter().any(|check| check.answer == answer);
        if any(Answer::Fail) {
            Self::Failed
        } else if any(Answer::Unknown) {
            Self::Unknown
        } else {
            Self::Passed
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Errored => "errored",
            Self::Skipped => "skipped",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Trials by outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Tally {
    pub planned: u64,
    pub passed: u64,
    pub failed: u64,
    pub unknown: u64,
    pub errored: u64,
    pub skipped: u64,
}

impl Tally {
    pub fn add(&mut self, outcome: Outcome) {
        self.planned += 1;
        *match outcome {
            Outcome::Passed => &mut self.passed,
            Outcome::Failed => &mut self.failed,
            Outcome::Unknown => &mut self.unknown,
            Outcome::Errored => &mut self.errored,
            Outcome::Skipped => &mut self.skipped,
        } += 1;
    }

    /// Trials that neither passed nor failed.
    pub fn missing(self) -> u64 {
        self.unknown + self.errored + self.skipped
    }
}

impl FromIterator<Outcome> for Tally {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        let mut tally = Self::default();
        outcomes.into_iter().for_each(|outcome| tally.add(outcome));
        tally
    }
}
