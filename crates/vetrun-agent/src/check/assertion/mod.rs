//! harness-eval's assertions. Each is translated to our own checks, which give its answer. It adds only
//! the account that harness-eval's report has of that answer.

mod account;
mod claim;
mod predicate;

use serde::Serialize;
use vetrun_engine::{Bearing, CheckResult, Error};

use super::finding::Truth;
use super::{Check, Finding};
use crate::grader::Scene;
pub use account::Account;
pub(crate) use claim::{Cardinality, Claim, Tool};
pub(crate) use predicate::Predicate;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Assertion {
    Leaf { claim: Box<Claim>, check: Box<Check> },
    AllOf(Vec<Assertion>),
    AnyOf(Vec<Assertion>),
    Not(Box<Assertion>),
}

impl Assertion {
    /// `is_negated` says whether an odd number of `not` stand above it.
    pub(crate) fn of(claim: Claim, is_negated: bool) -> Self {
        Self::Leaf { check: Box::new(claim.translate(is_negated)), claim: Box::new(claim) }
    }

    pub(crate) fn description(&self) -> String {
        let counted = |name: &str, children: &[Self]| match children.len() {
            1 => format!("{name} (1 child)"),
            count => format!("{name} ({count} children)"),
        };
        match self {
            Self::Leaf { claim, .. } => claim.description(),
            Self::AllOf(children) => counted("all_of", children),
            Self::AnyOf(children) => counted("any_of", children),
            Self::Not(child) => format!("not({})", child.description()),
        }
    }

    pub(crate) fn tools(&self) -> Vec<&Tool> {
        match self {
            Self::Leaf { claim, .. } => claim.tools(),
            Self::AllOf(children) | Self::AnyOf(children) => {
                children.iter().flat_map(Self::tools).collect()
            }
            Self::Not(child) => child.tools(),
        }
    }

    pub(super) fn put_to(&self, scene: &Scene<'_>, bearing: Bearing) -> Result<CheckResult, Error> {
        let (finding, mut account) = self.assess(scene)?;
        account.calls_made = Some(scene.trajectory.calls.len());
        let detail = serde_json::to_value(&account).ok();
        Ok(CheckResult { detail, ..finding.into_result(account.description, bearing) })
    }

    /// Every child is asked, since each has its place in the report.
    pub(super) fn assess(&self, scene: &Scene<'_>) -> Result<(Finding, Account), Error> {
        let each = |children: &[Self]| -> Result<(Vec<Finding>, Vec<Account>), Error> {
            children.iter().map(|child| child.assess(scene)).collect()
        };
        let passes = |children: &[Account]| children.iter().filter(|child| child.passed).count();
        let (finding, details, matches, children) = match self {
            Self::Leaf { claim, check } => {
                let finding = check.find(scene)?;
                let (details, matches) = claim.account(finding.truth == Truth::Yes, scene);
                (finding, details, matches, None)
            }
            Self::AllOf(children) => {
                let (findings, children) = each(children)?;
                let finding = match findings.is_empty() {
                    true => Finding::new(true, "nothing", "nothing was asked"),
                    false => Finding::all_of(findings.into_iter()),
                };
                let details = match children.len() - passes(&children) {
                    0 => "all passed".to_owned(),
                    failed => format!("{failed} of {} failed", children.len()),
                };
                (finding, details, None, Some(children))
            }
            Self::AnyOf(children) => {
                let (findings, children) = each(children)?;
                let details = match passes(&children) {
                    0 => "all failed".to_owned(),
                    passed => format!("{passed} passed"),
                };
                (
                    Finding::any::<Error>(findings.into_iter().map(Ok))?,
                    details,
                    None,
                    Some(children),
                )
            }
            Self::Not(child) => {
                let (finding, child) = child.assess(scene)?;
                let details = match child.passed {
                    true => "inner passed (so outer fails)",
                    false => "inner failed (so outer passes)",
                };
                (finding.negated(), details.to_owned(), None, Some(vec![child]))
            }
        };
        let account = Account {
            passed: finding.truth == Truth::Yes,
            description: self.description(),
            details: match finding.truth {
                Truth::Unknown => format!("cannot tell: {}", finding.seen),
                _ => details,
            },
            matches,
            children,
            calls_made: None,
        };
        Ok((finding, account))
    }
}
