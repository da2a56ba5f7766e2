//! A comparison's parts. A field that has been released keeps its name and meaning.

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::{Tally, Verdict};
use vetrun_stats::paired;

use crate::Report;

pub(super) const SCHEMA_VERSION: u32 = 1;

/// What `compare --format json` prints. Rates are shares, and a difference is the candidate's
/// figure less the baseline's.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(title = "vetrun comparison")]
pub struct Comparison {
    pub schema_version: u32,
    /// The worst of the gated arms' verdicts.
    pub verdict: Verdict,
    /// The grounds of the verdict, for people.
    pub reason: String,
    /// What a reader of the verdict must also know.
    pub caveats: Vec<String>,
    /// Whether both runs are scripted. Otherwise neither is.
    pub scripted: bool,
    /// Whether a run could stop at its verdict. Tests are then stricter, and intervals wider.
    pub sequential: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    pub baseline: ComparedRun,
    pub candidate: ComparedRun,
    pub arms: Vec<ArmComparison>,
    /// Arms that only the candidate has.
    pub new_arms: Vec<String>,
    /// Arms that only the baseline has.
    pub gone_arms: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ComparedRun {
    /// The run's id.
    pub run: String,
    pub suite: String,
    /// RFC 3339.
    pub created: String,
}

impl ComparedRun {
    pub(super) fn new(Report { run, .. }: &Report) -> Self {
        Self {
            run: run.id.clone(),
            suite: run.plan.suite.to_string(),
            created: run.created.to_string(),
        }
    }
}

/// An arm of the baseline against an arm of the candidate.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ArmComparison {
    pub baseline: ComparedArm,
    pub candidate: ComparedArm,
    /// Whether its verdict counts. That of a suite's own `baseline` arm does not, beside others.
    pub gated: bool,
    pub verdict: Verdict,
    pub reason: String,
    /// The aspects in which the two arms differ, such as `agent`, `model` or `skills`.
    pub changed: Vec<String>,
    /// Absent if every case is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass_rate: Option<RateComparison>,
    /// The mean cost of a trial. Absent unless some case has one on both sides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<MeanComparison>,
    /// The mean wall time of a trial.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<MeanComparison>,
    /// The cases that are compared, in the candidate's order.
    pub cases: Vec<CaseComparison>,
    pub left_out: LeftOut,
    /// How many trials are one execution in both runs. None of them counts on both sides.
    pub shared_trials: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ComparedArm {
    pub arm: String,
    pub summary: String,
    /// Of the cases that are compared, up to the run's stopping point.
    pub trials: Tally,
}

/// Rates are means over the cases.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RateComparison {
    /// The least and the most that the rate can be. They are equal unless trials are missing.
    pub baseline: [f64; 2],
    pub candidate: [f64; 2],
    /// Absent while a trial is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<f64>,
    /// The 95% interval of the difference on these cases, however the missing trials end.
    pub interval: [f64; 2],
    /// Of the exact permutation test within cases, two-sided.
    pub p_value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// What the runs say of other cases like these. Absent for one case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similar_cases: Option<SimilarCases>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SimilarCases {
    /// The 95% interval of the difference, by the paired t.
    pub interval: [f64; 2],
    /// Of the sign-flip test, two-sided.
    pub p_value: f64,
}

/// Means over the cases that have the figure on both sides.
#[derive(Debug, Serialize, JsonSchema)]
pub struct MeanComparison {
    pub baseline: f64,
    pub candidate: f64,
    /// The 95% interval of the difference, by the paired t. Absent for one case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CaseComparison {
    pub case: String,
    pub baseline: Tally,
    pub candidate: Tally,
    /// Absent while a trial is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<f64>,
    /// Of Fisher's exact test, two-sided, and adjusted for the other cases by Holm's method.
    pub p_value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// The aspects in which the case itself differs, such as `prompt` or `files`.
    pub changed: Vec<String>,
    /// Checks that apply to one arm only, and so count on neither side.
    pub uncounted_checks: Vec<String>,
}

/// A move that chance does not explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Worse,
    Better,
}

impl From<paired::Change> for Change {
    fn from(change: paired::Change) -> Self {
        match change {
            paired::Change::Worse => Self::Worse,
            paired::Change::Better => Self::Better,
        }
    }
}

/// The cases that are not compared, by cause.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct LeftOut {
    /// Only the candidate has them.
    pub new: Vec<String>,
    /// Only the baseline has them.
    pub gone: Vec<String>,
    /// The runs were graded with different checks. This prevents a pass.
    pub checks_differ: Vec<String>,
    /// None of their checks applies to both arms.
    pub no_common_check: Vec<String>,
    /// Both runs hold the very same trials of them.
    pub shared: Vec<String>,
}

impl LeftOut {
    /// Those of which the comparison says nothing.
    pub(super) fn unknown(&self) -> impl Iterator<Item = &String> {
        [&self.new, &self.gone, &self.checks_differ, &self.no_common_check].into_iter().flatten()
    }
}
