//! Codex: its recorded streams, and what only its log shows.

use serde_json::{Value, json};

use crate::scripted;
use crate::streams::{Expected, PELICAN, assert_reads, calls};
use crate::support::Project;

/// A recording has no log, so a call could always hide, and silent replies run together.
const EXPECTED: &[Expected] = &[
    ("a-read", "unknown", "0 exec_command succeeded", PELICAN, Some(2)),
    (
        "b-parallel",
        "unknown",
        "0 exec_command succeeded, 0 exec_command failed 1",
        PELICAN,
        Some(2),
    ),
    (
        "c-shell-edit",
        "unknown",
        "0 exec_command succeeded, 0 exec_command failed 3, 0 apply_patch succeeded, 0 apply_patch succeeded",
        "Edited.",
        Some(5),
    ),
    (
        "d-mcp",
        "unknown",
        "0 mcp__demo__lookup succeeded, 0 mcp__demo__explode failed",
        "alpha is 42.",
        Some(3),
    ),
    ("d-mcp-toolsearch", "unknown", "0 mcp__demo__lookup succeeded", PELICAN, Some(3)),
    ("e-skill", "unknown", "0 exec_command succeeded", "Ahoy!", Some(2)),
    ("f-retry", "unknown", "", PELICAN, Some(1)),
    ("g-auth", "errored key refused", "", "", None),
    ("h-killed", "errored crash at work", "0 exec_command unfinished", "", None),
    ("i-subagent", "unknown", "0 spawn_agent succeeded, 0 wait_agent succeeded", PELICAN, Some(3)),
    ("k-no-permission", "unknown", "0 mcp__demo__lookup refused", "Done.", Some(4)),
    (
        "k-sandbox-denied",
        "unknown",
        "0 exec_command succeeded, 0 exec_command failed 1",
        "Done.",
        Some(4),
    ),
    ("l-unknown-tool", "unknown", "", PELICAN, Some(2)),
    (
        "n-default-model",
        "unknown",
        "0 exec_command succeeded, 0 mcp__demo__lookup succeeded",
        PELICAN,
        Some(3),
    ),
];

#[test]
fn every_recorded_stream_reads_right() {
    assert_reads("codex", [400, 600, 0, 50], EXPECTED);
}

fn answers(project: &Project) -> Value {
    let trial = project.trials().remove(0);
    trial["checks"].as_array().unwrap().iter().map(|check| check["answer"].clone()).collect()
}

#[test]
fn calls_that_stdout_omits_do_not_pass_not_called() {
    let project = scripted(
        "codex",
        "",
        "not_called: {tool: shell, args: {command: rm -f made}}, not_called: write, not_called: nothing, not_called: web",
        "shell: rm -f made, parallel: [call: {tool: apply_patch, args: {input: bad}}, call: {tool: nothing}], say: ok",
    );
    project.vetrun("run").exits(1);
    assert!(!project.vetrun("show a --part stdout").exits(0).stdout.contains("item.started"));
    assert_eq!(answers(&project), json!(["fail", "fail", "fail", "pass"]));
    assert_eq!(
        calls(&project.trajectory("a")),
        "0 exec_command refused, 1 apply_patch failed, 1 nothing failed"
    );
}

#[test]
fn an_agent_that_removes_its_log_does_not_pass_not_called() {
    let script = "shell: rm -r $CODEX_HOME/sessions, say: ok";
    let project = scripted("codex", "", "not_called: write", script);
    project.vetrun("run").exits(3);
    assert_eq!(answers(&project), json!(["unknown"]));
}

/// The model that Codex picks by itself calls its tools from JavaScript.
fn running_javascript(source: &str, checks: &str) -> Project {
    let script = format!("call: {{tool: exec, args: {{input: {}}}}}, say: ok", json!(source));
    let project = scripted("codex", "", checks, &script);
    project.edit("vetrun.yaml", "model: scripted", "model: scripted:gpt-6.3-astra");
    project
}

#[test]
fn a_command_run_from_javascript_is_a_call() {
    let source = r#"await tools.exec_command({cmd: "echo \"it's $HOME\"; exit 3"})"#;
    let project = running_javascript(source, "not_called: write");
    project.vetrun("run").exits(0);
    assert_eq!(calls(&project.trajectory("a")), "0 exec succeeded, 0 exec_command failed 3");
}

#[test]
fn a_command_refused_to_javascript_does_not_pass_not_called() {
    let source =
        "for (const cmd of ['true', 'rm -f made']) await tools.exec_command({cmd}).catch(() => {})";
    let project =
        running_javascript(source, "not_called: {tool: shell, args: {command: rm -f made}}");
    project.vetrun("run").exits(3);
    assert_eq!(answers(&project), json!(["unknown"]));
}
