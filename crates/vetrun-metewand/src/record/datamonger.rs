//! The documents of the bridge to Datamonger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_input::Digest;

use super::scalar::{AbsolutePath, Object, Text, non_empty};
use crate::{RepositoryPath, Version1};

const NAME: &str = "^[a-z0-9][a-z0-9._-]*$";

/// One version of a dataset, in one release of a registry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatamongerSelector {
    pub version: Version1,
    pub registry: DatamongerRegistry,
    pub dataset: DatamongerDataset,
    pub verification: Verification,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatamongerRegistry {
    pub schema_version: Version1,
    /// A name that always means the same release.
    #[schemars(regex(pattern = NAME), extend("not" = {"enum": ["latest", "current", "default"]}))]
    pub release: String,
    pub index_sha256: Digest,
    #[schemars(pattern("^https?://[^/]+/"))]
    pub index_url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatamongerDataset {
    #[schemars(regex(pattern = NAME))]
    pub source: String,
    #[schemars(regex(pattern = NAME))]
    pub name: String,
    #[schemars(pattern("^[A-Za-z0-9][A-Za-z0-9._+-]*$"))]
    pub version: String,
}

/// What must match the registry: the files' bytes, or also the values that they decode to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verification {
    Artifact,
    Decoded,
}

/// The argument of the bridge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatamongerRequest {
    pub version: Version1,
    pub selector: DatamongerSelector,
    #[schemars(with = "AbsolutePath")]
    pub cache_dir: String,
    #[schemars(with = "AbsolutePath")]
    pub output_dir: String,
    #[schemars(with = "AbsolutePath")]
    pub receipt_path: String,
    pub offline: bool,
    #[schemars(range(min = 1))]
    pub max_bytes: u64,
}

/// What the bridge exported, and what Datamonger verified of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend(
    "if" = {"properties": {"verification": {"const": "decoded"}}},
    "then" = {"properties": {"canonical_form": {"const": 1}, "canonical_digest": {"type": "string"}}},
    "else" = {"properties": {"canonical_form": {"type": "null"}, "canonical_digest": {"type": "null"}}},
))]
pub struct DatamongerResponse {
    pub version: Version1,
    /// `source:name@version`
    #[schemars(pattern(
        "^[a-z0-9][a-z0-9._-]*:[a-z0-9][a-z0-9._-]*@[A-Za-z0-9][A-Za-z0-9._+-]*$"
    ))]
    pub dataset_id: String,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub dataset_version: String,
    pub registry: DatamongerRegistry,
    pub representation: Object,
    #[schemars(length(min = 1))]
    pub artifacts: Vec<DatamongerArtifact>,
    pub verification: Verification,
    pub canonical_form: Option<Version1>,
    pub canonical_digest: Option<Digest>,
    pub client: DatamongerClient,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatamongerArtifact {
    #[schemars(regex(pattern = NAME))]
    pub name: String,
    pub path: RepositoryPath,
    pub size_bytes: u64,
    pub sha256: Digest,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub format: String,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub compression: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatamongerClient {
    #[schemars(extend("const" = "datamonger-python"))]
    pub name: String,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub version: String,
}
