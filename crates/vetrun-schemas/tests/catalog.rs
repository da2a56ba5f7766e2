//! The library, as its users see it.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

use serde_json::{Value, json};
use vetrun_schemas::{Catalog, metewand};

fn with(schemas: &[(&str, Value)]) -> Catalog {
    let mut catalog = Catalog::new();
    for (address, schema) in schemas {
        catalog.add(address, &schema.to_string()).unwrap();
    }
    catalog
}

#[test]
fn every_schema_states_its_address_and_version() {
    assert_eq!(metewand::all().count(), 25);
    for schema in metewand::all().chain([metewand::common()]) {
        let document: Value = serde_json::from_str(schema.text()).unwrap();
        assert_eq!(document["$id"], format!("metewand://schemas/v1/{}.schema.json", schema.name()));
        assert_eq!(document["$id"], schema.id());
        assert_eq!(document["x-metewand-compatibility-version"], schema.compatibility_version());
        jsonschema::draft202012::meta::validate(&document).unwrap();
    }
    for schema in vetrun_schemas::all() {
        assert!(Catalog::new().validator(schema.id()).unwrap().validate("1").is_err());
    }
}

/// A file of examples holds whole documents that are accepted, and under each reason for a
/// rejection, one edit of one of them: `[index, pointer]` removes, `[index, pointer, value]` sets.
#[test]
fn every_entry_point_judges_its_examples() {
    for schema in metewand::all() {
        let path = format!("{}/tests/examples/{}.json", env!("CARGO_MANIFEST_DIR"), schema.name());
        let examples: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let validator = Catalog::new().validator(schema.id()).unwrap();
        let (accepted, rejected) =
            (examples["accepted"].as_array(), examples["rejected"].as_object());
        let (accepted, rejected) = (accepted.unwrap(), rejected.unwrap());
        assert!(!accepted.is_empty() && !rejected.is_empty(), "{}", schema.name());
        for document in accepted {
            let judged = validator.validate(&document.to_string());
            assert!(judged.is_ok(), "{}: {judged:?} in {document}", schema.name());
        }
        for (reason, edit) in rejected {
            let mut document = accepted[edit[0].as_u64().unwrap() as usize].clone();
            let (parent, key) = edit[1].as_str().unwrap().rsplit_once('/').unwrap();
            let parent = document.pointer_mut(parent).unwrap().as_object_mut().unwrap();
            match edit.get(2) {
                Some(value) => drop(parent.insert(key.to_owned(), value.clone())),
                None => drop(parent.remove(key).unwrap()),
            }
            assert!(
                validator.validate(&document.to_string()).is_err(),
                "{}: {reason}",
                schema.name()
            );
        }
    }
}

#[test]
fn a_problems_schemas_reach_each_other_and_ours() {
    let sha256 = format!("{}#/$defs/sha256", metewand::common().id());
    let catalog = with(&[
        (
            "my schemas/résultat.json",
            json!({"properties": {"n": {"$ref": "../common (1).json".replace(' ', "%20")}, "hash": {"$ref": sha256}}}),
        ),
        ("common (1).json", json!({"$ref": "https://example.test/count"})),
        ("count.json", json!({"$id": "https://example.test/count", "type": "integer"})),
    ]);
    let validator = catalog.validator("my schemas/résultat.json").unwrap();
    validator.validate(&json!({"n": 1, "hash": "0".repeat(64)}).to_string()).unwrap();
    let violations = validator.validate(r#"{"n": "one", "hash": "0"}"#).unwrap_err();
    let mut places = Vec::from_iter(violations.iter().map(|it| it.pointer()));
    places.sort_unstable();
    assert_eq!(places, ["/hash", "/n"]);
    assert!(validator.validate("{").unwrap_err()[0].message().starts_with("it is not JSON"));
}

#[test]
fn nothing_outside_the_catalog_is_read() {
    let beside = format!("file://{}/schemas/run.schema.json", env!("CARGO_MANIFEST_DIR"));
    for target in ["other.json", "https://example.test/a.json", &beside] {
        let catalog = with(&[("a.json", json!({"$ref": target}))]);
        let error = catalog.validator("a.json").unwrap_err().to_string();
        assert!(error.contains(target) && error.contains("nothing is fetched"), "{error}");
    }
    assert!(Catalog::new().validator("a.json").is_err());
}

#[test]
fn what_is_no_schema_or_would_replace_one_is_not_added() {
    let mut catalog = with(&[("a.json", json!(true))]);
    let attempt = metewand::find("attempt").unwrap().id();
    for (address, text, cause) in [
        ("b.json", "{".to_owned(), "EOF"),
        ("b.json", json!({"type": "nothing"}).to_string(), "at /type"),
        (
            "b.json",
            json!({"$schema": "http://json-schema.org/draft-07/schema#"}).to_string(),
            "2020-12",
        ),
        ("b.json", json!({"$id": attempt}).to_string(), "already holds metewand:"),
        (attempt, "true".to_owned(), "already holds metewand:"),
        ("a.json", "false".to_owned(), "already holds a.json"),
    ] {
        let error = catalog.add(address, &text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    catalog.validator("a.json").unwrap().validate("1").unwrap();
}
