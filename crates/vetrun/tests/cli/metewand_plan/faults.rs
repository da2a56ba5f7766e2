//! Benchmarks that cannot be used, and what is said of them.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{benchmark, data, metewand};
use crate::support::Project;

/// The code of the first cause, and the text that its span covers.
#[track_caller]
fn first_cause(project: &Project, exit: i32) -> (String, String) {
    let refusal = data(project, "check", exit);
    assert_eq!(refusal["code"], "repository_check_failed");
    let (cause, span) = (&refusal["causes"][0], &refusal["causes"][0]["source_span"]);
    let number = |key: &str| span[key].as_u64().unwrap() as usize - 1;
    let text = project.read(span["path"].as_str().unwrap());
    let line = text.lines().nth(number("line")).unwrap().chars();
    let end = if span["line"] == span["end_line"] { number("end_column") } else { usize::MAX };
    (cause["code"].as_str().unwrap().to_owned(), line.take(end).skip(number("column")).collect())
}

#[test]
fn each_fault_has_its_code_and_its_place() {
    for (old, new, code, place) in [
        ("seed: 7", "sede: 7", "invalid_manifest", "sede"),
        ("seed: 7", "seed: 9007199254740992", "invalid_manifest", "9007199254740992"),
        ("run-order: sequential", "memory: é, network: null", "invalid_manifest", "null"),
        ("name: sums", "name: 12", "invalid_manifest", "12"),
        ("[data]", "[../data]", "invalid_manifest", "../data"),
        ("[2, 1]", "[2, 0]", "invalid_manifest", "0"),
        ("default: 0", "default: .inf", "invalid_manifest", ".inf"),
        ("[loop]", "[lop]", "invalid_manifest_reference", "lop"),
        ("[data]", "[data, '*.csv']", "invalid_source_bundle", "'*.csv'"),
        ("[dataset.json]", "[]", "invalid_configuration", "numbers"),
        ("[dataset.json]", "[{type: object}]", "invalid_configuration", "numbers"),
        ("run-order: sequential", "warmup-runs: 1", "invalid_configuration", "{warmup-runs: 1"),
        ("[2, 1]", "[2, 2.0]", "invalid_configuration", "main"),
        (
            "seed: 7",
            "seed: 7\n    problem-parameters: {offset: {grid: [1, x]}}",
            "invalid_configuration",
            "x",
        ),
        ("seed: 7", "seed: 7\n    problem-parameters: {ofset: 41}", "invalid_configuration", "41"),
    ] {
        let project = benchmark();
        project.edit("metewand.yaml", old, new);
        assert_eq!(first_cause(&project, 3), (code.to_owned(), place.to_owned()), "{new}");
    }
}

#[test]
fn every_problem_is_told_at_once_on_both_streams() {
    let project = benchmark();
    project.edit("metewand.yaml", "family", "famly");
    project.edit("metewand.yaml", "one_shot", "oneshot");
    let ran = metewand(&project, "plan")
        .exits(3)
        .tells("metewand.yaml:7:5")
        .tells("did you mean `one_shot`?");
    assert_eq!(ran.json()["data"]["causes"][0]["remediation"], "did you mean `family`?");
    assert_eq!(project.vetrun("as metewand plan").exits(3).tells("invalid_manifest").stdout, "");
}

#[test]
fn a_schema_reaches_the_repository_and_the_published_schemas_alone() {
    let project = benchmark();
    let refer_to = |target: &str| {
        let dialect = "https://json-schema.org/draft/2020-12/schema";
        project.write("dataset.json", json!({"$schema": dialect, "$ref": target}).to_string());
    };
    project.write("../outside.json", project.read("dataset.json"));
    project.write("in side/shared.json", project.read("dataset.json"));
    symlink("../outside.json", project.path("link.json")).unwrap();
    for (target, exit, code) in [
        ("../outside.json", 3, "invalid_schema_catalog"),
        ("link.json", 3, "repository_path_escape"),
        ("gone.json", 4, "repository_file_access_failed"),
        ("data/numbers.txt", 3, "invalid_schema_json"),
        ("http://127.0.0.1:9/schema.json", 3, "invalid_schema_catalog"),
    ] {
        refer_to(target);
        assert_eq!(first_cause(&project, exit).0, code);
    }
    for (target, schemas) in
        [("in%20side/shared.json", 6), ("metewand://schemas/v1/artifact-manifest.schema.json", 5)]
    {
        refer_to(target);
        assert_eq!(data(&project, "check", 0)["repository_schemas"], schemas);
    }
}

#[test]
fn a_link_among_the_sources_must_stay_in_the_repository() {
    let project = benchmark();
    symlink("numbers.txt", project.path("data/inside")).unwrap();
    data(&project, "check", 0);
    symlink("../../home", project.path("data/outside")).unwrap();
    assert_eq!(first_cause(&project, 3), ("invalid_source_bundle".to_owned(), "data".to_owned()));
}

#[test]
fn grids_that_multiply_beyond_memory_are_refused() {
    let project = benchmark();
    let axes =
        ('a'..='z').map(|name| (name, json!({"type": "integer", "grid": Vec::from_iter(0..9)})));
    project.edit(
        "metewand.yaml",
        "{offset: {type: integer, default: 0}}",
        &Value::from_iter(axes).to_string(),
    );
    metewand(&project, "check").exits(3).tells("more than 1000000 candidates");
}

#[test]
fn what_cannot_run_is_planned_and_then_refused_by_name() {
    let project = benchmark();
    let environments =
        "environments: {host: {kind: local}, py: {kind: uv, project: ., lockfile: uv.lock}}";
    project.edit("metewand.yaml", "name: sums", &format!("name: sums\n{environments}"));
    project.edit("metewand.yaml", "runner: python", "runner: python\n    environment: py");
    data(&project, "plan", 0);
    metewand(&project, "check").exits(0).tells("the `uv` environment `py`");
    let refusal = data(&project, "check --workers", 2);
    assert_eq!(refusal["message"], "vetrun does not support the `uv` environment `py`");

    project.edit("metewand.yaml", "run-order: sequential", "enforcement: required");
    assert_eq!(data(&project, "plan", 3)["causes"][0]["code"], "required_control_unsupported");
}
