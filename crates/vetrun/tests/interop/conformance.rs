//! skill-map's own cases, its contract, and the verdicts of its runner.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Project, Ran, assert_valid};
use crate::{contract, given};

fn corpus(relative: &str) -> PathBuf {
    given("INTEROP_CORPUS").join("skill-map").join(relative)
}

/// Against a program that knows only its version.
fn document_of(suite: &str) -> Value {
    let project = Project::new();
    project.executable("bin/sm", "#!/bin/sh\necho '{\"sm\": \"1.12.2\"}'\n");
    let mut command = project.command("as sm conformance run --json --program bin/sm --suite");
    let document = Ran::of(command.arg(corpus(suite)).spawn().unwrap()).exits(1).json();
    assert_valid(&contract("conformance-result.schema.json"), &document);
    document
}

fn recorded(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(corpus("results").join(name)).unwrap()).unwrap()
}

fn each(list: &Value, read: impl Fn(&Value) -> Value) -> Value {
    list.as_array().unwrap().iter().map(read).collect()
}

#[test]
fn every_case_loads_and_is_listed_as_the_original_lists_it() {
    let project = Project::new();
    let checked = project.command("check").arg(corpus("suites")).spawn().unwrap();
    assert_eq!(Ran::of(checked).exits(0).prints("65 cases").stderr, "");

    let outline = |document: &Value| {
        each(&document["scopes"], |scope| {
            vec![scope["label"].clone(), each(&scope["cases"], |case| case["id"].clone())].into()
        })
    };
    assert_eq!(outline(&document_of("suites")), outline(&recorded("conformance-run-all.json")));
}

#[test]
fn the_probes_fail_with_the_original_s_types() {
    let types = |document: &Value| {
        let cases = &document["scopes"][0]["cases"];
        each(cases, |case| each(&case["failures"], |failure| failure["type"].clone()))
    };
    let mut expected = types(&recorded("conformance-run-probes.json"));
    // Every comparator is applied.
    expected[1] = vec!["json-path"].into();
    assert_eq!(types(&document_of("probes")), expected);
}
