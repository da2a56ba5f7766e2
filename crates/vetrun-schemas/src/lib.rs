//! The JSON Schemas that vetrun publishes, embedded, as an offline catalog.
//!
//! ```
//! let suite = vetrun_schemas::find("suite").unwrap();
//! assert!(suite.text().contains("pass_rate"));
//! ```

/// A JSON Schema, in draft 2020-12.
#[derive(Debug)]
pub struct Schema {
    name: &'static str,
    text: &'static str,
}

impl Schema {
    /// The name that `vetrun schema` takes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The document, as JSON.
    pub fn text(&self) -> &'static str {
        self.text
    }
}

// `cargo xtask schemas` generates these files from the types that read and write each format.
static CATALOG: [Schema; 5] = [
    Schema { name: "suite", text: include_str!("../schemas/suite.schema.json") },
    Schema { name: "run", text: include_str!("../schemas/run.schema.json") },
    Schema { name: "trial", text: include_str!("../schemas/trial.schema.json") },
    Schema { name: "comparison", text: include_str!("../schemas/comparison.schema.json") },
    Schema { name: "plan", text: include_str!("../schemas/plan.schema.json") },
];

/// Every schema.
pub fn all() -> impl Iterator<Item = &'static Schema> {
    CATALOG.iter()
}

/// The schema of this name.
pub fn find(name: &str) -> Option<&'static Schema> {
    all().find(|schema| schema.name == name)
}
