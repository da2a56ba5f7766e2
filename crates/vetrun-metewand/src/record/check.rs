//! What `check` prints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_input::Digest;

use super::scalar::Text;
use crate::protocol::Role;
use crate::{Capability, Id, Name, kind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckReport {
    pub benchmark: Name,
    pub manifest_hash: Digest,
    pub problem_contracts: u64,
    pub repository_schemas: u64,
    pub source_bundles: u64,
    pub worker_launches: u64,
    /// Only with `--workers`, as is `reference_cases`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<CheckedWorker>")]
    pub workers: Option<Vec<CheckedWorker>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<CheckedCase>")]
    pub reference_cases: Option<Vec<CheckedCase>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckedWorker {
    #[schemars(with = "Text")]
    pub component: String,
    pub role: Role,
    #[schemars(with = "Text")]
    pub worker_id: Id<kind::ResolvedWorker>,
    pub evidence: CapabilityEvidence,
    #[schemars(extend("uniqueItems" = true))]
    pub selected_capabilities: Vec<Capability>,
    #[schemars(extend("uniqueItems" = true))]
    pub reported_capabilities: Vec<Capability>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CapabilityEvidence {
    /// The worker has just said so itself.
    VerifiedNow,
}

/// A reference case whose metrics were those expected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckedCase {
    #[schemars(with = "Text")]
    pub problem: String,
    pub case_index: u64,
    pub metrics: Value,
}
