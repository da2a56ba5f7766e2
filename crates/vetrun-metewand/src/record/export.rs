//! What `export` writes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_input::Digest;

use super::Coverage;
use super::scalar::{CompatibilityId, Object, Text};
use crate::Version1;

/// One applicability decision, attempt or observation, with all that is known of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportRecord {
    pub schema_version: Version1,
    pub record_type: RecordType,
    #[schemars(with = "Text")]
    pub id: String,
    #[schemars(with = "Text")]
    pub candidate_id: String,
    #[schemars(with = "Option<Text>")]
    pub logical_run_id: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub resolved_run_id: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub logical_slot_id: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub resolved_slot_id: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub logical_observation_slot_id: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub resolved_observation_slot_id: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub attempt_id: Option<String>,
    pub retry_index: Option<u64>,
    #[schemars(with = "Option<Text>")]
    pub attempt_state: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub outcome: Option<String>,
    pub valid: Option<bool>,
    pub selected: Option<bool>,
    #[schemars(with = "Option<Text>")]
    pub completion: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub failure_code: Option<String>,
    pub warmup: Option<bool>,
    /// The hash of `compatibility`, equal for records that were measured under equal conditions.
    #[schemars(with = "CompatibilityId")]
    pub compatibility_id: String,
    pub compatibility: Compatibility,
    #[schemars(with = "Option<Text>")]
    pub metric_schema: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub result_schema: Option<String>,
    pub metrics: Option<Object>,
    pub timing: Option<Object>,
    pub provenance: Option<Object>,
    pub evidence: Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecordType {
    Applicability,
    Attempt,
    Observation,
}

/// The conditions of a measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compatibility {
    #[schemars(with = "Option<Text>")]
    pub timing_scope: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub primary_time: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub environment_class: Option<String>,
    /// The record's own ID when its conditions are not all known, so that it matches no other.
    #[schemars(with = "Option<Text>")]
    pub unclassified_record: Option<String>,
    pub execution_semantics_version: Option<u64>,
    pub measurements_version: Option<u64>,
    pub control_class: ControlClass,
    pub control_evidence: ControlEvidence,
    pub controls: Option<Vec<Object>>,
    pub execution_policy: Option<Object>,
    pub accounting: Object,
}

/// The weakest status among the controls.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ControlClass {
    Unknown,
    Unsupported,
    BestEffort,
    Enforced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ControlEvidence {
    Observed,
    Declared,
    Unavailable,
}

/// A record with one of its metrics, or with none if it has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportRow<'a> {
    #[serde(flatten)]
    pub record: Cow<'a, ExportRecord>,
    /// A JSON Pointer into `metrics`.
    #[schemars(with = "Option<Text>")]
    pub metric_name: Option<String>,
    pub metric_value: Cow<'a, Value>,
    #[schemars(with = "Option<Text>")]
    pub metric_unit: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub metric_direction: Option<String>,
    pub timed_wall_time_ns: Option<u64>,
    pub timed_wall_time_status: Coverage,
    pub implementation_time_ns: Option<u64>,
    pub evaluation_time_ns: Option<u64>,
    pub cpu_time_ns: Option<u64>,
    pub cpu_time_status: Coverage,
    pub peak_rss_bytes: Option<u64>,
    pub peak_rss_status: Coverage,
}

/// The result of `export`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportReceipt {
    pub schema_version: Version1,
    pub records: u64,
    pub rows: u64,
    #[schemars(with = "Option<Text>")]
    pub destination: Option<String>,
    #[schemars(with = "Option<Text>")]
    pub index_path: Option<String>,
    pub manifest: ExportManifest,
}

/// `export.json`: where a table came from, and its hash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportManifest {
    pub schema_version: Version1,
    #[schemars(with = "Text")]
    pub tool_version: String,
    #[schemars(with = "BTreeSet<Text>")]
    pub selector: BTreeSet<String>,
    #[schemars(with = "BTreeSet<Text>")]
    pub candidate_ids: BTreeSet<String>,
    #[schemars(with = "BTreeSet<Text>")]
    pub attempt_ids: BTreeSet<String>,
    #[schemars(with = "BTreeSet<Text>")]
    pub observation_ids: BTreeSet<String>,
    #[schemars(with = "BTreeSet<Text>")]
    pub result_schemas: BTreeSet<String>,
    #[schemars(with = "BTreeSet<Text>")]
    pub metric_schemas: BTreeSet<String>,
    #[schemars(extend("propertyNames" = {"pattern": "^export-v1:[0-9a-f]{64}$"}))]
    pub compatibility_classes: BTreeMap<String, Compatibility>,
    #[schemars(extend("propertyNames" = {"enum": ["results.csv", "results.jsonl"]}))]
    pub files: BTreeMap<String, Digest>,
}
