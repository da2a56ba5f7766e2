//! Our records and our schemas, against Metewand's own schemas.

mod agreement;
mod real_runs;

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};
use vetrun_input::Reader;
use vetrun_schemas::{Catalog, metewand};

use crate::given;

/// Both schemas of one entry point.
struct Judges {
    ours: vetrun_schemas::Validator,
    theirs: jsonschema::Validator,
}

static JUDGES: LazyLock<HashMap<&str, Judges>> = LazyLock::new(|| {
    let mut registry = jsonschema::Registry::new();
    for found in fs::read_dir(given("INTEROP_CORPUS").join("metewand/schemas/v1")).unwrap() {
        let schema = read(&found.unwrap().path());
        registry = registry.add(schema["$id"].as_str().unwrap(), schema.clone()).unwrap();
    }
    let registry = registry.prepare().unwrap();
    let options = jsonschema::options().with_registry(&registry).should_validate_formats(true);
    let judges = |schema: &vetrun_schemas::Schema| {
        let ours = Catalog::new().validator(schema.id()).unwrap();
        let theirs = options.build(&json!({"$ref": schema.id()})).unwrap();
        (schema.name(), Judges { ours, theirs })
    };
    metewand::all().map(judges).collect()
});

#[track_caller]
pub(crate) fn assert_fits(name: &str, document: &Value) {
    let Judges { ours, theirs } = &JUDGES[name];
    let errors =
        theirs.iter_errors(document).map(|it| format!("{}: {}", it.instance_path(), it.masked()));
    let errors = Vec::from_iter(errors);
    assert!(errors.is_empty(), "their {name}: {errors:#?} in {document}");
    let judged = ours.validate(&document.to_string());
    assert!(judged.is_ok(), "our {name}: {judged:#?} in {document}");
}

fn read(path: &Path) -> Value {
    if path.extension().is_some_and(|end| end == "yaml") {
        return Reader::default().yaml(path).unwrap();
    }
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn the_entry_points_are_the_contracts() {
    let contract = crate::contract("metewand-public-schemas.txt");
    let rows = contract.lines().filter_map(|line| line.split_once('\t')).skip(1);
    let mut names = Vec::from_iter(rows.map(|(name, _)| name));
    names.sort_unstable();
    assert_eq!(names, Vec::from_iter(metewand::all().map(|schema| schema.name())));
}
