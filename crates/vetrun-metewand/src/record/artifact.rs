//! Inventories of files, and the envelopes that workers write.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_input::Digest;

use super::scalar::{Object, Text, True, non_empty};
use crate::{Id, RepositoryPath, Version1, kind};

/// Every file of a finished artifact or dataset, except the manifest itself. It is written last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArtifactManifest {
    pub schema_version: Version1,
    pub complete: True,
    #[schemars(extend("uniqueItems" = true))]
    pub files: Vec<FileEntry>,
}

impl ArtifactManifest {
    pub fn new(files: Vec<FileEntry>) -> Self {
        Self { schema_version: Version1, complete: True, files }
    }
}

/// An implementation's answer, and every other file in its result folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultManifest {
    pub schema_version: Version1,
    /// The path of the problem's result schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<RepositoryPath>,
    /// Must also fit the problem's result schema.
    pub data: Object,
    #[schemars(extend("uniqueItems" = true))]
    pub files: Vec<FileEntry>,
}

/// What an evaluator measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metrics {
    pub schema_version: Version1,
    /// The path of the problem's metric schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<RepositoryPath>,
    /// Must also fit the problem's metric schema.
    pub data: Object,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "file")]
pub struct FileEntry {
    pub path: RepositoryPath,
    pub sha256: Digest,
    pub size_bytes: u64,
    #[serde(deserialize_with = "non_empty")]
    #[schemars(with = "Text")]
    pub media_type: String,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "telling")]
    #[schemars(with = "Option<Representation>")]
    pub representation: Option<Representation>,
}

fn telling<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Representation>, D::Error> {
    let layout = Representation::deserialize(deserializer)?;
    let is_blank = |text: &Option<String>| text.as_deref() == Some("");
    if layout == Representation::default()
        || is_blank(&layout.data_type)
        || is_blank(&layout.sparse_layout)
    {
        return Err(Error::custom("neither `representation` nor a text in it may be empty"));
    }
    Ok(Some(layout))
}

/// How the bytes of a binary file are laid out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("minProperties" = 1))]
#[schemars(rename = "file_representation")]
pub struct Representation {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<Vec<u64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Text>")]
    pub data_type: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub byte_order: Option<ByteOrder>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Text>")]
    pub sparse_layout: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ByteOrder {
    Little,
    Big,
    NotApplicable,
}

/// A file inside an artifact's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArtifactReference {
    pub id: Id<kind::Artifact>,
    pub path: RepositoryPath,
    pub sha256: Digest,
}
