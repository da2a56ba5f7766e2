//! The parts of an attempt's evidence. All but the summary are named as in its artifact folders.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vetrun_input::Digest;
use vetrun_metewand::record::{Completion, Measurement};
use vetrun_metewand::{Diagnostic, Id, kind};

/// A [`Summary`]. An attempt that was interrupted has none.
pub const SUMMARY: &str = "summary";
pub const ATTEMPT: &str = "attempt.json";
pub const OBSERVATION: &str = "observation.json";
pub const METRICS: &str = "metrics.json";
/// The folder of the implementation's result.
pub const RESULT: &str = "result";
/// Stdout and stderr of the implementation, then of the evaluator. An empty one is left out.
pub const LOGS: [&str; 4] = [
    "logs/implementation/stdout.log",
    "logs/implementation/stderr.log",
    "logs/problem-evaluator/stdout.log",
    "logs/problem-evaluator/stderr.log",
];

/// How an attempt ended, small enough to hold for every attempt of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub finished_at: Timestamp,
    /// Absent if it was accepted.
    pub failure: Option<Diagnostic>,
    pub timed_wall_time_ns: Measurement,
    /// The tree hash of its folder. Only a run with an output folder publishes any.
    pub artifact: Option<Digest>,
    pub observation: Option<Observed>,
}

/// A valid result. It is its slot's selected one if its attempt was accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observed {
    pub id: Id<kind::Observation>,
    pub completion: Completion,
    /// The tree hash of its folder.
    pub artifact: Option<Digest>,
    /// The path of the result's manifest, below [`RESULT`].
    pub result_manifest: String,
}
