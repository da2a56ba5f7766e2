//! `vetrun as metewand schema | status | explain | export`.

mod export;
mod inspection;

use serde_json::Value;
use vetrun_schemas::{Catalog, metewand};

use crate::support::{Project, Ran};

/// A run in `../out`, with one attempt that is accepted and three that fail in different ways.
fn mixed_run() -> Project {
    let solvers = [
        ("right", ""),
        ("wrong", "misdeed: wrong_answer"),
        ("invalid", "misdeed: invalid_answer"),
        ("flaky", "misdeed: crash, once: true"),
    ];
    let project = Project::benchmark("", &solvers);
    ask(&project, "run --output-dir ../out").exits(5);
    project
}

fn ask(project: &Project, line: &str) -> Ran {
    project.vetrun(&format!("as metewand --output json {line}"))
}

/// The `data` of a command that succeeds.
#[track_caller]
fn data(project: &Project, line: &str) -> Value {
    ask(project, line).exits(0).json()["data"].take()
}

#[track_caller]
fn refused(project: &Project, line: &str, exit: i32, code: &str) -> Ran {
    let ran = ask(project, line).exits(exit);
    assert_eq!(ran.json()["data"]["code"], code, "{ran}");
    ran
}

#[track_caller]
fn assert_fit<'a>(name: &str, documents: impl IntoIterator<Item = &'a Value>) {
    let validator = Catalog::new().validator(metewand::find(name).unwrap().id()).unwrap();
    for document in documents {
        let judged = validator.validate(&document.to_string());
        assert!(judged.is_ok(), "{judged:#?} in {document}");
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The first item of a list that has this value.
#[track_caller]
fn with<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    items(list).iter().find(|item| item[key] == value).unwrap()
}

#[test]
fn schema_lists_the_entry_points_and_prints_each_exactly() {
    let project = Project::new();
    let listed = data(&project, "schema");
    assert_eq!(
        (items(&listed["schemas"]).len(), &listed["compatibility_version"]),
        (25, &1.into())
    );
    for schema in [metewand::find("attempt").unwrap(), metewand::common()] {
        let line = format!("schema {}", schema.name());
        assert_eq!(project.vetrun(&format!("as metewand {line}")).exits(0).stdout, schema.text());
        assert_eq!(data(&project, &line)["document"]["$id"], schema.id());
    }
    refused(&project, "schema atempt", 2, "unknown_schema").tells("did you mean `attempt`?");
}
