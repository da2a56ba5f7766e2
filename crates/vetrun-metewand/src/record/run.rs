//! What `run` prints. Each document is the `report` of an [`OfCommand`](super::OfCommand).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_input::Digest;

use super::Coverage;
use super::scalar::{Object, Text, id_of};
use crate::{Id, Name, RepositoryPath, kind};

// The lists can be anything that serializes as one, so that they need not be held in memory.
/// What one invocation did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RunReport")]
pub struct RunReport<Attempts = Vec<AttemptSummary>, Events = Vec<RunEvent>> {
    pub benchmark: Name,
    pub manifest_hash: Digest,
    #[schemars(with = "Text")]
    pub output_directory: String,
    pub attempts: Attempts,
    /// Each with its `command`, as when it is printed alone.
    #[schemars(length(min = 2))]
    pub events: Events,
    pub summary: RunSummary,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Vec<ComparisonRow>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunSummary {
    pub attempt_slots: u64,
    pub accepted_attempts: u64,
    pub failed_attempts: u64,
    pub superseded_attempts: u64,
}

/// `sequence` counts the events of an invocation from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case", deny_unknown_fields)]
pub enum RunEvent {
    RunStarted {
        sequence: u64,
        attempt_slots: u64,
    },
    AttemptStarted {
        sequence: u64,
        #[schemars(extend("pattern" = id_of("logical-attempt-slot")))]
        logical_slot_id: Id<kind::LogicalAttemptSlot>,
        #[schemars(extend("pattern" = id_of("resolved-attempt-slot")))]
        resolved_slot_id: Id<kind::ResolvedAttemptSlot>,
    },
    /// The attempt's artifacts are published.
    AttemptFinished {
        sequence: u64,
        attempt: Box<AttemptSummary>,
    },
    RunFinished {
        sequence: u64,
        accepted_attempts: u64,
        failed_attempts: u64,
        superseded_attempts: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("allOf" = [
    {
        "if": {"properties": {"status": {"const": "failed"}}},
        "then": {"properties": {"diagnostic": {"type": "object"}}},
        "else": {"properties": {"diagnostic": {"type": "null"}}}
    },
    {
        "if": {"properties": {"status": {"const": "accepted"}}},
        "then": {"properties": {
            "observation_id": {"type": "string"}, "observation_directory": {"type": "string"}
        }}
    },
]))]
pub struct AttemptSummary {
    #[schemars(extend("pattern" = id_of("logical-attempt-slot")))]
    pub logical_slot_id: Id<kind::LogicalAttemptSlot>,
    #[schemars(extend("pattern" = id_of("resolved-attempt-slot")))]
    pub resolved_slot_id: Id<kind::ResolvedAttemptSlot>,
    #[schemars(extend("pattern" = id_of("attempt")))]
    pub attempt_id: Id<kind::Attempt>,
    pub status: AttemptStatus,
    #[schemars(extend("pattern" = id_of("observation")))]
    pub observation_id: Option<Id<kind::Observation>>,
    /// From the output folder, as is `observation_directory`.
    pub attempt_directory: RepositoryPath,
    pub observation_directory: Option<RepositoryPath>,
    pub result: Value,
    pub metrics: Value,
    pub diagnostic: Option<BriefDiagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AttemptStatus {
    Accepted,
    Failed,
    Superseded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BriefDiagnostic {
    #[schemars(with = "Text")]
    pub code: String,
    #[schemars(with = "Text")]
    pub message: String,
}

/// An attempt, under the names that the manifest gives its parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ComparisonRow {
    pub candidate_id: String,
    pub attempt_id: String,
    pub observation_id: Option<String>,
    pub experiment: Option<String>,
    pub case: Option<String>,
    pub dataset: Option<String>,
    pub problem: Option<String>,
    pub implementation: Option<String>,
    pub parameters: Object,
    pub implementation_repetition: Option<u64>,
    pub measurement_index: Option<u64>,
    pub retry_index: u64,
    pub status: String,
    pub valid: Option<bool>,
    pub selected: Option<bool>,
    pub completion: Option<String>,
    pub metrics: Value,
    pub timing_scope: Option<String>,
    pub timed_wall_time_ns: Option<u64>,
    pub timed_wall_time_status: Coverage,
    pub instrumented_scope: Option<String>,
    pub instrumented_time_ns: Option<u64>,
    pub diagnostic: Option<BriefDiagnostic>,
}
