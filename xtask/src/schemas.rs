//! The published schemas, generated from the types that read and write each format.

use std::path::PathBuf;

use anyhow::Result;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use vetrun_report::compare::Comparison;
use vetrun_report::forecast::Forecast;
use vetrun_report::{RunDocument, TrialRecord};

fn of_output<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

/// Each schema's file and text.
fn generate() -> Result<Vec<(PathBuf, String)>> {
    let schemas = [
        ("suite", vetrun_agent::suite_schema()),
        ("run", of_output::<RunDocument>()),
        ("trial", of_output::<TrialRecord>()),
        ("comparison", of_output::<Comparison>()),
        ("plan", of_output::<Forecast>()),
    ];
    let own = schemas.map(|(name, schema)| (name.to_owned(), schema.to_value()));
    let metewand = vetrun_metewand::schemas::generate();
    let metewand = metewand.into_iter().map(|(name, schema)| (format!("metewand/{name}"), schema));
    let folder = crate::root().join("crates/vetrun-schemas/schemas");
    let file = |(name, schema)| {
        Ok((
            folder.join(format!("{name}.schema.json")),
            serde_json::to_string_pretty(&schema)? + "\n",
        ))
    };
    own.into_iter().chain(metewand).map(file).collect()
}

pub(crate) fn write() -> Result<()> {
    generate()?.into_iter().try_for_each(|(path, text)| Ok(std::fs::write(path, text)?))
}

#[test]
fn the_published_schemas_are_current() {
    for (path, text) in generate().unwrap() {
        let is_current = std::fs::read_to_string(&path).unwrap() == text;
        assert!(is_current, "{} is stale: run `cargo xtask schemas`", path.display());
    }
}
