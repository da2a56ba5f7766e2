//! Why a case fails, in the format's own terms.

use serde::{Deserialize, Serialize};
use vetrun_engine::{Answer, CheckResult, Fault};

use crate::sanitise;

pub(crate) const CASE_INVALID: &str = "case-invalid";
pub(crate) const PRIOR_SCAN: &str = "priorScan";
pub(crate) const PRIOR_INVOKE: &str = "priorInvoke";
pub(crate) const RUNTIME_ERROR: &str = "runtime-error";

/// What a check expects when it stands for a failure that has only a reason.
const NO_FAILURE: &str = "a case that runs as it is written";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// An assertion's type, or the stage at which the case ended.
    #[serde(rename = "type")]
    kind: String,
    /// Always sanitised.
    reason: String,
}

impl Failure {
    pub(crate) fn new(kind: &str, reason: &str) -> Self {
        Self { kind: kind.to_owned(), reason: sanitise(reason) }
    }

    /// `None` for a check that passed. The format has no word for one that could not tell.
    pub fn of_check(check: &CheckResult) -> Option<Self> {
        let CheckResult { check, answer, expected, seen, .. } = check;
        let kind = check.split(' ').next().unwrap_or_default();
        (*answer != Answer::Pass).then(|| match expected == NO_FAILURE {
            true => Self::new(kind, seen),
            false => Self::new(kind, &format!("{seen}; expected {expected}")),
        })
    }

    pub fn of_fault(Fault { cause, detail, .. }: &Fault) -> Self {
        Self::new(RUNTIME_ERROR, &format!("{cause}: {detail}"))
    }

    pub fn kind(&self) -> &str {
        &self.kind
    }

    pub fn reason(&self) -> &str {
        &self.reason
    }

    pub(crate) fn to_check(&self) -> CheckResult {
        CheckResult::new(&self.kind, Answer::Fail, NO_FAILURE, &self.reason)
    }
}
