//! What a check found, and the logic that combines findings.

use std::convert::Infallible;
use std::ops::Not;

use vetrun_engine::{Answer, Bearing, CheckResult, Site};

use crate::trajectory::Call;

/// An [`Answer`], with two shades that matter once checks are combined. In this order the least
/// of several is their conjunction, and the greatest their disjunction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    /// No, but a slip in the check would look the same. Its negation must not pass.
    Suspect,
    Unknown,
    /// It would cost money, and the run is scripted.
    Unasked,
    Yes,
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Suspect | Self::Unknown => Self::Unknown,
            Self::Unasked => Self::Unasked,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl From<Answer> for Truth {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Fail => Self::No,
            Answer::Unknown => Self::Unknown,
            Answer::Pass => Self::Yes,
        }
    }
}

pub(crate) struct Finding {
    pub(super) truth: Truth,
    pub(super) expected: String,
    pub(super) seen: String,
    pub(super) call: Option<String>,
    pub(super) site: Option<Site>,
    pub(super) score: Option<f64>,
}

impl Finding {
    pub(crate) fn new(
        truth: impl Into<Truth>,
        expected: impl Into<String>,
        seen: impl Into<String>,
    ) -> Self {
        let (truth, expected, seen) = (truth.into(), expected.into(), seen.into());
        Self { truth, expected, seen, call: None, site: None, score: None }
    }

    /// For a check that would cost money in a scripted run. It is listed, and decides nothing.
    pub(crate) fn not_rehearsed(expected: &str) -> Self {
        Self::new(Truth::Unasked, expected, "not rehearsed")
    }

    pub(crate) fn decided_by(self, call: Option<&Call>) -> Self {
        Self { call: call.map(|call| call.id.clone()), ..self }
    }

    pub(crate) fn found_at(self, site: Option<Site>) -> Self {
        Self { site: site.or(self.site), ..self }
    }

    pub(super) fn scored(self, score: f64) -> Self {
        Self { score: Some(score), ..self }
    }

    pub(super) fn negated(self) -> Self {
        Self { truth: !self.truth, expected: format!("anything but {}", self.expected), ..self }
    }

    /// The first finding that is least true. It asks no further once one is false, since the
    /// next may cost money.
    pub(super) fn all<E>(findings: impl Iterator<Item = Result<Self, E>>) -> Result<Self, E> {
        let mut least: Option<Self> = None;
        for finding in findings {
            let finding = finding?;
            if finding.truth == Truth::No {
                return Ok(finding);
            }
            least = least.filter(|least| least.truth <= finding.truth).or(Some(finding));
        }
        Ok(least.unwrap_or_else(|| Self::new(Truth::Unknown, "a check that applies", "none")))
    }

    /// The same, for findings that cannot fail to be made.
    pub(super) fn all_of(findings: impl Iterator<Item = Self>) -> Self {
        let Ok(least) = Self::all(findings.map(Ok::<_, Infallible>));
        least
    }

    /// The first finding that is true, or else all of them in one.
    pub(super) fn any<E>(findings: impl Iterator<Item = Result<Self, E>>) -> Result<Self, E> {
        let (mut truth, mut expected, mut seen) = (Truth::No, Vec::new(), Vec::new());
        for finding in findings {
            let finding = finding?;
            if finding.truth == Truth::Yes {
                return Ok(finding);
            }
            truth = truth.max(finding.truth);
            expected.push(finding.expected);
            seen.push(finding.seen);
        }
        seen.dedup();
        Ok(Self::new(truth, expected.join(", or "), seen.join("; ")))
    }

    pub(super) fn into_result(self, check: String, bearing: Bearing) -> CheckResult {
        let (answer, bearing) = match self.truth {
            Truth::No | Truth::Suspect => (Answer::Fail, bearing),
            Truth::Unknown => (Answer::Unknown, bearing),
            Truth::Unasked => (Answer::Unknown, Bearing::NotRehearsed),
            Truth::Yes => (Answer::Pass, bearing),
        };
        let Self { expected, seen, call, site, score, .. } = self;
        CheckResult { check, answer, expected, seen, bearing, call, site, score, detail: None }
    }
}
