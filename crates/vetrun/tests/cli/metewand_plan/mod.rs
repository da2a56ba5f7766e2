//! `vetrun as metewand init`, `scaffold`, `check` and `plan`.

mod authoring;
mod expansion;
mod faults;
mod usage;

use serde_json::Value;

use crate::support::{Project, Ran};

const MANIFEST: &str = "version: 1
name: sums
datasets:
  numbers: {output-schema: dataset.json, sources: [data]}
problems:
  sum:
    family: arithmetic
    parameters: {offset: {type: integer, default: 0}}
    dataset-schemas: [dataset.json]
    result: {answer: integer}
    metrics: {error: number}
    evaluator: {runner: command, program: judge}
implementations:
  loop:
    runner: python
    entrypoint: loop.py
    sources: ['*.py']
    problem-contracts: [sum]
    capabilities: [one_shot]
    parameters: {step: {type: integer, minimum: 1, grid: [2, 1]}}
execution-policies:
  usual: {run-order: sequential}
experiments:
  - name: main
    problem: sum
    datasets: [numbers]
    implementations: [loop]
    execution-policy: usual
    seed: 7
";

fn benchmark() -> Project {
    let project = Project::new();
    project.write("metewand.yaml", MANIFEST);
    project.write("dataset.json", r#"{"$schema": "https://json-schema.org/draft/2020-12/schema"}"#);
    project.write("data/numbers.txt", "1 2 3\n");
    project.write("loop.py", "");
    project
}

fn metewand(project: &Project, args: &str) -> Ran {
    project.vetrun(&format!("as metewand --output json {args}"))
}

/// The `data` of a command's one envelope, which must fit the published schema.
#[track_caller]
fn data(project: &Project, args: &str, exit: i32) -> Value {
    let ran = metewand(project, args).exits(exit);
    static VALIDATOR: std::sync::LazyLock<vetrun_schemas::Validator> =
        std::sync::LazyLock::new(|| {
            let schema = vetrun_schemas::metewand::find("machine-output").unwrap();
            vetrun_schemas::Catalog::new().validator(schema.id()).unwrap()
        });
    VALIDATOR.validate(&ran.stdout).unwrap();
    ran.json()["data"].take()
}
