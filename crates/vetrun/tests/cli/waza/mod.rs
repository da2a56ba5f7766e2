//! Waza suites: under `vetrun as waza`, and under `vetrun run`.

mod commands;
mod graders;
mod suites;

use serde_json::Value;

use crate::support::{Project, Ran};

/// An eval on the mock. Each task is an id, and the rest of its file.
fn mock(eval: &str, tasks: &[(&str, &str)]) -> Project {
    let project = Project::new();
    let config = if eval.contains("config:\n") { "" } else { "config: {executor: mock, model: m}" };
    project.write("eval.yaml", format!("name: demo\ntasks: [tasks/*.yaml]\n{config}\n{eval}\n"));
    for (id, rest) in tasks {
        project.write(&format!("tasks/{id}.yaml"), format!("id: {id}\n{rest}\n"));
    }
    project
}

/// The same on the stand-in, whose prompt is a shell script.
fn stand_in(eval: &str, tasks: &[(&str, &str)]) -> Project {
    let project = mock(eval, tasks);
    let traces = project.path("../traces");
    let settings =
        "agent: {name: claude, binary: bin/claude}\nretries: 0\nsandbox: {write: [../traces]}";
    project
        .write("eval.vetrun.yaml", format!("{settings}\nenv: {{TRACES: {}}}\n", traces.display()));
    project
}

fn task(prompt: &str, rest: &str) -> String {
    format!("inputs:\n  prompt: {}\n{rest}", Value::from(prompt))
}

fn run(project: &Project, flags: &str) -> Ran {
    project.vetrun(&format!("as waza run eval.yaml -o out/results.json {flags}"))
}

fn json(project: &Project, path: &str) -> Value {
    serde_json::from_str(&project.read(path)).unwrap()
}

fn results(project: &Project) -> Value {
    json(project, "out/results.json")
}

/// Each task as `id status`.
fn statuses(results: &Value) -> Vec<String> {
    let describe =
        |task: &Value| format!("{} {}", task["test_id"], task["status"]).replace('"', "");
    results["tasks"].as_array().unwrap().iter().map(describe).collect()
}
