//! How a generated dataset was made and checked.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_input::Digest;

use super::scalar::{AbsolutePath, Object, Text, True};
use super::{Measurement, WorkerEnvironment};
use crate::protocol::Sdk;
use crate::{Id, RepositoryPath, Seed, Version1, kind};

/// The receipt of a generated dataset: its recipe, and apart from that the hash of what came out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Materialization {
    pub version: Version1,
    pub derivation_id: Id<kind::DatasetDerivation>,
    pub derivation: Derivation,
    pub output: MaterializedTree,
    pub source: Option<AcquiredSource>,
    pub worker_environment: WorkerEnvironment,
    pub validator_environment: Option<WorkerEnvironment>,
    pub materializer_sdk: Option<Sdk>,
    pub binary_validation: Option<BinaryValidation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub materialization_time_ns: Option<Measurement>,
}

/// A recipe. Its canonical form is the body of the `dataset-derivation` identity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Derivation {
    pub version: Version1,
    pub definition: Id<kind::DatasetDefinition>,
    pub sources: Vec<DerivationSource>,
    pub materializer: ResolvedWorker,
    pub parameters: Object,
    pub seed: Seed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DerivationSource {
    pub selection: Object,
    pub decoding: Option<Decoding>,
    pub tree_hash_version: Version1,
    pub tree_sha256: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decoding {
    #[schemars(with = "Text")]
    pub resolved_dataset_version: String,
    pub decoding_recipe: Object,
    pub decoded_values: DecodedValues,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecodedValues {
    NotVerified,
    ProviderVerified,
}

/// A worker as this machine starts it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResolvedWorker {
    pub source_bundle: Option<Id<kind::Artifact>>,
    pub environment: Id<kind::ResolvedEnvironment>,
    pub launch: Id<kind::ResolvedLaunch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MaterializedTree {
    pub tree_hash_version: Version1,
    pub sha256: Digest,
}

/// The files that the materializer was given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcquiredSource {
    pub raw_bytes_verified: True,
    pub files: Vec<SourceFile>,
    pub acquisition: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceFile {
    pub path: RepositoryPath,
    pub size_bytes: u64,
    pub sha256: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BinaryValidation {
    pub command_version: Version1,
    pub contract: Id<kind::ProblemContract>,
    pub worker: Id<kind::ResolvedWorker>,
    pub status: ValidationStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ValidationStatus {
    Accepted,
}

/// The argument of a problem's checker of binary datasets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatasetValidationRequest {
    pub version: Version1,
    pub contract_id: Id<kind::ProblemContract>,
    #[schemars(with = "AbsolutePath")]
    pub dataset_dir: String,
    /// Where in `dataset_dir` the dataset's manifest is.
    pub manifest: RepositoryPath,
}
