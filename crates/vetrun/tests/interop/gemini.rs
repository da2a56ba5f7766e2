//! Gemini CLI: its recorded streams, and what only its log and its stderr show.

use serde_json::{Value, json};

use crate::scripted;
use crate::streams::{Expected, PELICAN, assert_reads, calls};

/// The streams come without their logs, so how a command or a sub-agent ended is not known.
const EXPECTED: &[Expected] = &[
    ("a-read", "passed", "0 read_file succeeded", PELICAN, Some(2)),
    ("b-parallel", "passed", "0 read_file succeeded, 0 read_file failed", PELICAN, Some(2)),
    (
        "c-shell-edit",
        "unknown",
        "0 run_shell_command unfinished, 1 run_shell_command unfinished, 2 write_file succeeded, 3 replace succeeded",
        "Edited.",
        Some(5),
    ),
    (
        "d-mcp",
        "passed",
        "0 mcp__demo__lookup succeeded, 1 mcp__demo__explode failed",
        "alpha is 42.",
        Some(3),
    ),
    ("e-skill", "passed", "0 activate_skill succeeded", "Ahoy!", Some(2)),
    ("f-retry", "passed", "", PELICAN, Some(1)),
    ("g-auth", "errored key refused", "", "", None),
    ("h-killed", "errored crash at work", "0 run_shell_command unfinished", "", None),
    ("i-subagent", "unknown", "0 invoke_agent unfinished", PELICAN, Some(4)),
    (
        "j-max-turns",
        "failed",
        "0 run_shell_command unfinished, 1 run_shell_command unfinished",
        "",
        Some(2),
    ),
    (
        "k-no-permission",
        "passed",
        "0 run_shell_command refused, 1 write_file refused, 2 mcp__demo__lookup refused",
        "Done.",
        Some(4),
    ),
    ("l-unknown-tool", "passed", "0 no_such_tool failed", PELICAN, Some(2)),
    ("n-default-model", "passed", "0 read_file succeeded", PELICAN, Some(3)),
    ("p-untrusted", "errored start-up error", "", "", None),
];

#[test]
fn every_recorded_stream_reads_right() {
    assert_reads("gemini", [400, 600, 0, 50], EXPECTED);
}

#[test]
fn what_only_the_log_shows_reaches_the_checks() {
    let project = scripted(
        "gemini",
        "deny: [write, mcp]\nmcp: {demo: {mock: {look: {}}}}",
        "not_called: write, called: shell, called: mcp, run: test ! -e made",
        "shell: seq 50000; exit 3, mcp: {server: demo, tool: look}, \
         subagent: {prompt: Write., script: [write: {path: made, text: x}, say: Tried.]}, say: ok",
    );
    project.vetrun("run").exits(1);
    let (trial, trajectory) = (project.trials().remove(0), project.trajectory("a"));
    let answers = trial["checks"].as_array().unwrap().iter().map(|check| check["answer"].clone());
    assert_eq!(Value::from_iter(answers), json!(["fail", "fail", "fail", "pass"]));
    let parent = trajectory["calls"][2]["id"].as_str().unwrap();
    assert_eq!(
        calls(&trajectory),
        format!(
            "0 run_shell_command failed 3, 1 mcp__demo__look refused, 2 invoke_agent succeeded, \
             4 write_file failed <{parent}, 5 complete_task succeeded <{parent}"
        )
    );
}

#[test]
fn a_sub_agents_outage_is_not_undone_by_a_clean_end() {
    let script = "subagent: {prompt: Look., script: [http_error: 401]}, say: ok";
    let project = scripted("gemini", "", "answer_contains: ok", script);
    project.vetrun("run").exits(3);
    assert_eq!(project.outcomes(), ["a/1 errored key refused"]);
}
