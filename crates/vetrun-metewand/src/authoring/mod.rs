//! `init` and `scaffold`, the only commands that write into a benchmark.

mod changes;
mod init;
mod insertion;
mod scaffold;

use schemars::JsonSchema;
use serde::Serialize;

use crate::policy::words;
use crate::{Diagnostic, Name};
pub use init::init;
pub use scaffold::{Addition, Stub, scaffold};

/// Why nothing, or not all, was written.
#[derive(Debug)]
pub enum Refusal {
    Request(Diagnostic),
    Manifest(Diagnostic),
    /// Something is in the way, or a write failed.
    Io(Diagnostic),
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Initialized {
    pub dry_run: bool,
    #[schemars(length(min = 1))]
    pub manifest: String,
    /// In the order of their creation.
    #[schemars(length(min = 1))]
    pub paths: Vec<CreatedPath>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreatedPath {
    #[schemars(length(min = 1))]
    pub path: String,
    pub kind: PathKind,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scaffolded {
    pub component: Component,
    pub name: Name,
    pub dry_run: bool,
    #[schemars(length(min = 1))]
    pub manifest: String,
    /// In the order of the changes, so the manifest is last.
    #[schemars(length(min = 2))]
    pub paths: Vec<ChangedPath>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangedPath {
    #[schemars(length(min = 1))]
    pub path: String,
    pub kind: PathKind,
    pub action: Action,
}

words! {
    Component { Dataset = "dataset", Problem = "problem", Implementation = "implementation" }
    PathKind { Directory = "directory", File = "file" }
    Action { Create = "create", Modify = "modify" }
}
