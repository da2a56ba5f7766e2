//! What an attempt publishes.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scalar::{Object, Text, Time, True, Version};
use super::{ArtifactReference, Measurements};
use crate::policy::words;
use crate::{Diagnostic, Id, Version1, kind};

/// One finished execution of a slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend(
    "if" = {"properties": {"outcome": {"properties": {"kind": {"const": "accepted"}}}}},
    "then" = {"properties": {"observations": {"minItems": 1}}},
))]
pub struct Attempt {
    pub schema_version: Version1,
    pub id: Id<kind::Attempt>,
    /// The resolved attempt slot.
    pub slot_id: Id<kind::ResolvedAttemptSlot>,
    pub retry_index: u64,
    pub outcome: Outcome,
    #[schemars(extend("uniqueItems" = true))]
    pub observations: Vec<Id<kind::Observation>>,
    #[schemars(with = "Time")]
    pub started_at: Timestamp,
    #[schemars(with = "Time")]
    pub finished_at: Timestamp,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Outcome {
    Accepted,
    /// Its result is valid, but another attempt had the slot first.
    Superseded,
    Failed {
        diagnostic: Diagnostic,
    },
}

words! {
    AttemptState {
        Reserved = "reserved",
        Materializing = "materializing",
        Starting = "starting",
        Preparing = "preparing",
        Executing = "executing",
        Checkpointing = "checkpointing",
        Validating = "validating",
        Evaluating = "evaluating",
        Finalizing = "finalizing",
        Accepted = "accepted",
        Censored = "censored",
        Superseded = "superseded",
        Failed = "failed",
    }
}

impl AttemptState {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Accepted | Self::Censored | Self::Superseded | Self::Failed)
    }
}

/// A result that its evaluator found valid, with its metrics and times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    pub schema_version: Version1,
    pub id: Id<kind::Observation>,
    /// The resolved observation slot.
    pub slot_id: Id<kind::ResolvedObservationSlot>,
    pub attempt_id: Id<kind::Attempt>,
    pub result: ArtifactReference,
    pub metrics: ArtifactReference,
    pub timing: Timing,
    pub validity: Validity,
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    pub primary_time: Clock,
    pub timed_wall_time_ns: u64,
    /// The implementation's own word, which nothing checks.
    pub implementation_time_ns: Option<u64>,
    pub evaluation_time_ns: u64,
    pub cpu_time_ns: Option<u64>,
    pub peak_rss_bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    TimedWallTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Validity {
    pub valid: True,
    pub completion: Completion,
}

words! {
    /// Whether a valid result also meets the problem's target.
    Completion {
        NotRequired = "not_required",
        Reached = "reached",
        NotReached = "not_reached",
    }
}

/// How a record came about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Provenance {
    #[schemars(with = "Text")]
    pub tool_version: String,
    pub wire_protocol_version: Version1,
    pub execution_semantics_version: Version<2>,
    pub data: ProvenanceData,
}

impl Provenance {
    pub fn new(measurements: Option<Measurements>, other: Object) -> Self {
        Self {
            tool_version: TOOL_VERSION.to_owned(),
            wire_protocol_version: Version1,
            execution_semantics_version: Version::CURRENT,
            data: ProvenanceData { measurements, other },
        }
    }
}

pub const TOOL_VERSION: &str = concat!("vetrun ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProvenanceData {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measurements: Option<Measurements>,
    /// `context`, `execution`, `logs`, `implementation_statistics` and `result_manifest`.
    #[serde(flatten)]
    pub other: Object,
}
