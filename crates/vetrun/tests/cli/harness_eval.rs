//! `vetrun as harness-eval run | format`, and its suites under `vetrun run`.

mod assertions;
mod commands;
mod launch;
mod suites;

use serde_json::{Value, json};

use crate::support::{Project, Ran};

/// It notes how it was started, and hands the prompt to the stand-in.
const HARNESS: &str = r#"#!/bin/sh
[ "$1" = --version ] && exec echo 1.0.0
printf '%s\n' "$@" >"$TRACES/args"
case $2 in --output-format) prompt=$(cat) ;; *) prompt=$2 ;; esac
printf '%s\n' "$prompt" | sed '1s/^-*/init; /' | "${0%/*}/stand-in"
"#;
const MATRIX: &str = "matrix: [{label: m, config: {}}]\n";

/// A project with a stand-in for Claude Code on its PATH.
fn project(suite: &str) -> Project {
    let project = Project::new();
    project.executable("bin/stand-in", &project.read("bin/claude"));
    project.executable("bin/claude", HARNESS);
    project.write("suite.yaml", suite);
    let (path, traces) = (project.path("bin"), project.path("../traces"));
    project.env("PATH", format!("{}:/usr/bin:/bin", path.display())).env("TRACES", traces)
}

/// A suite of one case, `a`. The prompt is a script for the stand-in.
fn suite(prompt: &str, repetitions: u32, assertions: &str) -> String {
    let prompt = json!(prompt);
    format!(
        "{MATRIX}cases:\n- id: a\n  prompt: {prompt}\n  repetitions: {repetitions}\n  assertions: [{assertions}]\n"
    )
}

fn run(project: &Project, flags: &str) -> Ran {
    project.vetrun(&format!("as harness-eval run suite.yaml {flags}"))
}

fn report(project: &Project, flags: &str, code: i32) -> Value {
    run(project, &format!("--format json {flags}")).exits(code).json()
}
