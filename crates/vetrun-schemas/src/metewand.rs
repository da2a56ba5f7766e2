//! The schemas of solver benchmarks, which are in Metewand's formats.
//!
//! ```
//! for schema in vetrun_schemas::metewand::all() {
//!     println!("{} {}", schema.name(), schema.id());
//! }
//! ```

use crate::{Schema, embed};

macro_rules! embed_all {
    ($($name:literal,)*) => { [$(embed!("metewand", "schemas/metewand", $name)),*] };
}

static ENTRY_POINTS: [Schema; 25] = embed_all![
    "artifact-cache-lease",
    "artifact-cache-object",
    "artifact-manifest",
    "attempt",
    "cache-output",
    "datamonger-acquisition-request",
    "datamonger-acquisition-response",
    "datamonger-selector",
    "dataset-cache-entry",
    "dataset-materialization",
    "dataset-validation-request",
    "export-output",
    "export-record",
    "export-row",
    "inspection-output",
    "machine-output",
    "manifest",
    "metrics",
    "observation",
    "one-shot-observation-policy",
    "problem-contract",
    "result-manifest",
    "run-output",
    "worker-environment",
    "worker-protocol-message",
];

static COMMON: Schema = embed!("metewand", "schemas/metewand", "common");

/// Every entry point, in the order of their names.
pub fn all() -> impl Iterator<Item = &'static Schema> {
    ENTRY_POINTS.iter()
}

/// The entry point of this name.
pub fn find(name: &str) -> Option<&'static Schema> {
    all().find(|schema| schema.name == name)
}

/// The definitions that the entry points share. Another validator than ours needs it beside them.
pub fn common() -> &'static Schema {
    &COMMON
}
