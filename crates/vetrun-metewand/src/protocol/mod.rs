//! The messages between the runner and a worker.

mod frame;

pub use frame::{Call, FRAME_LIMIT, Violation, decode, encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::words;
use crate::record::scalar::{Text, id_of, non_empty};
use crate::record::{Object, Representation};
use crate::{Capability, Id, RepositoryPath, Verdict, Version1, kind};

/// The first request to every worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hello {
    /// The versions that the runner speaks.
    #[schemars(length(min = 1), extend("uniqueItems" = true))]
    pub protocols: Vec<u32>,
    pub role: Role,
    #[schemars(extend("pattern" = id_of("resolved-worker")))]
    pub worker_id: Id<kind::ResolvedWorker>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HelloReply {
    pub protocol: Version1,
    /// The request's, echoed.
    #[schemars(extend("pattern" = id_of("resolved-worker")))]
    pub worker_id: Id<kind::ResolvedWorker>,
    pub sdk: Option<Sdk>,
    #[serde(deserialize_with = "distinct")]
    #[schemars(with = "Vec<Capability>", extend("uniqueItems" = true))]
    pub capabilities: Vec<Capability>,
}

fn distinct<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Capability>, D::Error> {
    let listed = Vec::deserialize(deserializer)?;
    if std::collections::BTreeSet::from_iter(&listed).len() < listed.len() {
        return Err(serde::de::Error::custom("a capability is listed twice"));
    }
    Ok(listed)
}

words! {
    Role {
        DatasetMaterializer = "dataset_materializer",
        Implementation = "implementation",
        ProblemEvaluator = "problem_evaluator",
    }
}

/// The library that a worker was written with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sdk {
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub name: String,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Materialize {
    #[schemars(with = "Text")]
    pub source_dir: String,
    pub dataset_parameters: Object,
    pub dataset_seed: u64,
    #[schemars(with = "Text")]
    pub output_dir: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = [{"required": ["dataset"]}, {"required": ["draft"]}]))]
pub struct MaterializeReply {
    /// Exactly one of `dataset` and `draft` is there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dataset: Option<ManifestLocation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Text>")]
    pub draft: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManifestLocation {
    /// From the folder that the request named.
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub manifest: String,
}

/// Comes before each `execute`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prepare {
    #[schemars(with = "Text")]
    pub dataset_dir: String,
    #[schemars(with = "Text")]
    pub problem_contract_id: Id<kind::ProblemContract>,
    pub problem_parameters: Object,
    pub implementation_parameters: Object,
    pub implementation_seed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Execute {
    #[schemars(with = "Text")]
    pub result_dir: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = [{"required": ["result"]}, {"required": ["draft"]}]))]
pub struct ExecuteReply {
    /// Exactly one of `result` and `draft` is there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<ManifestLocation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Text>")]
    pub draft: Option<String>,
    pub statistics: Object,
    /// The implementation's own word, which nothing checks.
    pub implementation_time_ns: Option<u64>,
}

/// Comes between two slots of a reused implementation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reset {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evaluate {
    #[schemars(with = "Text")]
    pub dataset_dir: String,
    #[schemars(with = "Text")]
    pub problem_contract_id: Id<kind::ProblemContract>,
    pub problem_parameters: Object,
    /// Only for an evaluator with the capability of that name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem_semantics: Option<Object>,
    #[schemars(with = "Text")]
    pub result_dir: String,
    #[schemars(with = "Text")]
    pub metrics_path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvaluateReply {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Text>")]
    pub draft: Option<String>,
}

/// The last request. The worker replies, then exits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shutdown {}

/// The reply to `prepare`, `reset` and `shutdown`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Done {}

/// What a worker may answer to any request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FailureReply {
    pub error: WorkerError,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkerError {
    pub code: WorkerErrorCode,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Object>,
}

words! {
    WorkerErrorCode {
        InvalidRequest = "invalid_request",
        UnsupportedOperation = "unsupported_operation",
        OperationFailed = "operation_failed",
        InternalError = "internal_error",
        ResourceLimit = "resource_limit",
    }
}

/// What a worker with `managed_outputs` writes in place of a manifest. The runner adds the hashes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    pub schema_version: Version1,
    pub kind: DraftKind,
    pub data: Option<Object>,
    pub files: Vec<DraftFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DraftKind {
    Dataset,
    Result,
    Metrics,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftFile {
    pub path: RepositoryPath,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub media_type: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub representation: Option<Representation>,
}
