//! Plays a stored run's model turns again, while tools and servers run for real.
//!
//! Each attempt stores the [`Take`] that it played, so a replay is graded without its recording.

mod drift;
mod recording;
mod turns;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_engine::CheckResult;
use vetrun_input::{Glob, Regex};

use crate::trajectory::Trajectory;
pub use drift::DRIFT;
pub(crate) use drift::drift;
pub(crate) use recording::Recording;

/// The part of a replayed attempt's evidence that holds its [`Take`].
pub(crate) const RECORDED: &str = "recorded";

/// One trial of a recording.
#[derive(Serialize, Deserialize)]
pub(crate) struct Take {
    pub(crate) trajectory: Trajectory,
    /// The limit that cut it short, if one did.
    overran: Option<CheckResult>,
    /// What its judge said, as it was stored.
    pub(crate) receipts: Vec<String>,
}

/// What may differ between a recording and its replay.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Replay")]
pub(crate) struct Tolerance {
    /// Regular expressions for text in a result that may change, such as a time.
    ignore: Vec<Regex>,
    /// Tools, by kind or by a glob over the name, that only have to end as they did.
    ignore_output_of: Vec<Glob>,
}
