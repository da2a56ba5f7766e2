//! What `sm conformance run --json` prints.

use serde::Serialize;
use vetrun_conformance::{Case, Failure, Suite, sanitise};
use vetrun_engine::{CheckResult, Fault, Outcome};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document<'a> {
    /// That the command worked, whether its cases passed or not.
    ok: bool,
    kind: &'static str,
    pub(super) totals: Totals,
    scopes: Vec<ScopeResult<'a>>,
    elapsed_ms: u128,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Totals {
    pub(super) scopes: usize,
    pub(super) cases: usize,
    pub(super) pass_count: usize,
    pub(super) fail_count: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ScopeResult<'a> {
    label: String,
    pass_count: usize,
    case_count: usize,
    cases: &'a [CaseResult],
}

#[derive(Serialize)]
pub(super) struct CaseResult {
    pub(super) id: String,
    status: Status,
    pub(super) failures: Vec<Failure>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pass,
    Fail,
}

impl CaseResult {
    /// The format has no third status, so all that did not pass has failed.
    pub(super) fn new(
        case: &Case,
        outcome: Outcome,
        checks: &[CheckResult],
        fault: Option<&Fault>,
    ) -> Self {
        let failures =
            checks.iter().filter_map(Failure::of_check).chain(fault.map(Failure::of_fault));
        let status = if outcome == Outcome::Passed { Status::Pass } else { Status::Fail };
        let id = Some(sanitise(&case.id)).filter(|id| !id.is_empty());
        Self {
            id: id.unwrap_or_else(|| format!("{:?}", case.id)),
            status,
            failures: failures.collect(),
        }
    }

    pub(super) fn has_passed(&self) -> bool {
        self.status == Status::Pass
    }
}

pub(super) fn pass_count(cases: &[CaseResult]) -> usize {
    cases.iter().filter(|case| case.has_passed()).count()
}

impl<'a> Document<'a> {
    /// `results` has one for each of the suite's cases.
    pub(super) fn new(suite: &Suite, results: &'a [CaseResult], elapsed_ms: u128) -> Self {
        let scopes = Vec::from_iter(suite.scopes.iter().map(|scope| {
            let cases = results.get(scope.cases.clone()).unwrap_or_default();
            let label = scope.label.clone();
            ScopeResult { label, pass_count: pass_count(cases), case_count: cases.len(), cases }
        }));
        let (cases, pass_count) = (results.len(), pass_count(results));
        let totals =
            Totals { scopes: scopes.len(), cases, pass_count, fail_count: cases - pass_count };
        Self { ok: true, kind: "conformance.result", totals, scopes, elapsed_ms }
    }
}
