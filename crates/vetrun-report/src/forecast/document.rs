//! A forecast's parts. A field that has been released keeps its name and meaning.

use schemars::JsonSchema;
use serde::Serialize;

pub(super) const SCHEMA_VERSION: u32 = 1;

/// What `plan --format json` prints. What is not known is absent, never 0.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(title = "vetrun plan")]
pub struct Forecast {
    pub schema_version: u32,
    pub suite: String,
    pub kind: String,
    /// A scripted run is free, and has no costs here.
    pub scripted: bool,
    pub cases: usize,
    /// The most that would run.
    pub trials: u64,
    pub jobs: usize,
    /// The likely cost if every trial runs. It is no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<Estimate>,
    /// The likely wall time if every trial runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<Estimate>,
    /// The gate, for people.
    pub gate: String,
    /// Whether any outcomes of these trials would pass the gate.
    pub can_pass: bool,
    /// Present if the run can stop at its verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopping: Option<Stopping>,
    /// What `run --reuse` would take. Absent if the trials' identities cannot be told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reuse: Option<Reusable>,
    pub arms: Vec<ArmForecast>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Estimate {
    pub total: f64,
    /// How many trials the total leaves out, since no earlier run tells of them.
    pub unknown_trials: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Stopping {
    /// Absent if the gate cannot be passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fewest_trials_to_pass: Option<u64>,
    /// Absent unless earlier runs give a pass rate for every arm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likely: Option<Likely>,
}

/// The gate, simulated at the pass rates of earlier runs.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Likely {
    /// The mean number that count. Several jobs start a few more.
    pub trials: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The chance of this verdict.
    pub pass: f64,
    pub fail: f64,
    pub inconclusive: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reusable {
    pub trials: u64,
    /// Why an arm is never reused, for people.
    pub obstacles: Vec<String>,
    /// What it would cost to run the trials again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<Estimate>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ArmForecast {
    pub arm: String,
    pub summary: String,
    pub baseline: bool,
    /// Its costs are list prices, while a subscription pays.
    pub list_price: bool,
    pub trials: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<Estimate>,
    pub basis: Basis,
    /// Absent if there are too few trials to show any drop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detectable_drop: Option<DetectableDrop>,
}

/// What an arm's estimates rest on.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Basis {
    /// Cases with earlier trials of the same identity.
    pub identical_cases: u64,
    /// Cases with earlier trials only of the same case and arm, by name.
    pub similar_cases: u64,
    /// Cases with neither.
    pub unknown_cases: u64,
    /// The aspects that are known to have changed since the similar cases' trials.
    pub changed: Vec<String>,
    /// How many earlier trials were used.
    pub trials: u64,
    /// The ids of their runs, newest first.
    pub runs: Vec<String>,
}

/// The smallest drop in pass rate that `compare` calls worse in 80% of pairs of runs of this size.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DetectableDrop {
    /// From a baseline that always passes.
    pub from_perfect: f64,
    /// From any baseline.
    pub from_any: f64,
}
