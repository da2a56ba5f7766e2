//! `init` and `scaffold`, the only commands that write into a benchmark.

use schemars::JsonSchema;
use serde::Serialize;

use crate::Name;
use crate::policy::words;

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
