//! What `status` and `explain` print.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_input::Digest;

use super::scalar::{EpochNanoseconds, Object, StoredId, Text, id_of};
use super::{AttemptState, ComparisonRow, Completion};
use crate::policy::words;
use crate::{Id, kind};

/// The measured slots of a plan, of an output folder or of both, and all that was tried in them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Status", bound = "")]
pub struct Status<Rows = Vec<ComparisonRow>> {
    pub benchmark: Option<String>,
    pub manifest_hash: Option<Digest>,
    pub output_directory: Option<String>,
    pub slots: Vec<SlotStatus>,
    pub attempts: Vec<AttemptStanding>,
    pub observations: Vec<ObservationStanding>,
    pub diagnostics: Vec<Subject>,
    pub summary: StatusSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<ComparisonRow>")]
    pub comparison: Option<Rows>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SlotStatus {
    pub logical_slot_id: Id<kind::LogicalAttemptSlot>,
    pub resolved_slot_id: Option<Id<kind::ResolvedAttemptSlot>>,
    pub logical_run_id: Id<kind::LogicalSpecification>,
    pub resolved_run_id: Option<Id<kind::ResolvedSpecification>>,
    pub candidate_id: Id<kind::LogicalCandidate>,
    /// Unknown without a manifest.
    pub in_current_plan: Option<bool>,
    pub state: SlotState,
    #[schemars(extend("uniqueItems" = true))]
    pub attempt_ids: Vec<Id<kind::Attempt>>,
    #[schemars(extend("uniqueItems" = true))]
    pub selected_observation_ids: Vec<Id<kind::Observation>>,
}

words! {
    SlotState {
        /// Nothing has been tried.
        Pending = "pending",
        /// An attempt is under way.
        Active = "active",
        /// An attempt was accepted.
        Satisfied = "satisfied",
        /// Every attempt has ended, and none was accepted.
        RetryRequired = "retry_required",
        /// The runner died during an attempt.
        RecoveryRequired = "recovery_required",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttemptStanding {
    pub id: Id<kind::Attempt>,
    pub slot_id: Id<kind::ResolvedAttemptSlot>,
    pub retry_index: u64,
    pub state: AttemptState,
    /// Rises whenever the stored state changes.
    pub revision: u64,
    #[schemars(with = "EpochNanoseconds")]
    pub started_at_ns: String,
    #[schemars(with = "EpochNanoseconds")]
    pub updated_at_ns: String,
    #[schemars(with = "Option<EpochNanoseconds>")]
    pub finished_at_ns: Option<String>,
    #[schemars(with = "Option<EpochNanoseconds>")]
    pub lease_expires_at_ns: Option<String>,
    pub recovery_required: bool,
    #[schemars(with = "Option<StoredId>")]
    pub artifact_id: Option<String>,
    #[schemars(extend("pattern" = id_of("diagnostic")))]
    pub diagnostic_id: Option<Id<kind::Diagnostic>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ObservationStanding {
    pub id: Id<kind::Observation>,
    pub slot_id: Id<kind::ResolvedObservationSlot>,
    pub attempt_id: Id<kind::Attempt>,
    #[schemars(with = "StoredId")]
    pub artifact_id: String,
    pub valid: bool,
    pub completion: Completion,
    pub selected: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusSummary {
    pub attempt_slots: u64,
    pub pending_slots: u64,
    pub active_slots: u64,
    pub satisfied_slots: u64,
    pub retry_required_slots: u64,
    pub recovery_required_slots: u64,
    pub accepted_attempts: u64,
    pub failed_attempts: u64,
    pub superseded_attempts: u64,
    pub censored_attempts: u64,
    pub active_attempts: u64,
    pub selected_observations: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explanation {
    pub subject: Subject,
}

/// What is known of one ID.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    #[schemars(with = "StoredId")]
    pub id: String,
    #[schemars(with = "Text")]
    pub kind: String,
    pub label: Option<String>,
    pub record: Object,
    #[schemars(with = "BTreeSet<StoredId>")]
    pub related_ids: BTreeSet<String>,
    /// From the manifest's folder for a definition, and from the output folder for an artifact.
    pub paths: BTreeSet<String>,
}
