//! What the cache keeps and reports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_input::Digest;

use super::Materialization;
use super::scalar::{Text, True};
use crate::{RepositoryPath, Version1};

/// A finished tree in the cache.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CacheObject {
    pub schema_version: Version1,
    pub complete: True,
    pub tree_hash_version: Version1,
    pub tree_sha256: Digest,
    pub entries: Vec<CacheObjectEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum CacheObjectEntry {
    Directory { path: RepositoryPath },
    File { path: RepositoryPath, size_bytes: u64, sha256: Digest, executable: bool },
}

/// What a recipe gave when it was first built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DatasetCacheEntry {
    pub schema_version: Version1,
    /// Where in the dataset its manifest is.
    pub manifest: RepositoryPath,
    pub receipt: Materialization,
}

/// A claim on a tree, which holds for as long as its file is locked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lease {
    pub schema_version: Version1,
    pub purpose: LeasePurpose,
    /// For people only: the lock alone says whether the owner lives.
    #[schemars(range(min = 1))]
    pub owner_pid: u32,
    pub tree_sha256: Digest,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum LeasePurpose {
    Publication,
    Mapping,
    Read,
    View,
}

/// The result of `cache`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CacheReport {
    pub schema_version: Version1,
    pub operation: CacheOperation,
    #[schemars(with = "Text")]
    pub cache_directory: String,
    pub dry_run: bool,
    pub targets: Vec<CacheTarget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CacheOperation {
    Verify,
    Gc,
    Roots,
    RootAdd,
    RootRemove,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CacheTarget {
    #[schemars(pattern("^tree-v1-[0-9a-f]{64}$"))]
    pub id: String,
    pub state: CacheState,
    #[schemars(with = "Vec<Text>", extend("uniqueItems" = true))]
    pub roots: Vec<String>,
    #[schemars(extend("uniqueItems" = true))]
    pub leases: Vec<LeasePurpose>,
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CacheState {
    Verified,
    Missing,
    Corrupt,
    Retained,
    WouldDelete,
    Deleted,
    RootAdded,
    RootRemoved,
    WouldAddRoot,
    WouldRemoveRoot,
}
