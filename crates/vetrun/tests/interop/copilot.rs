//! Copilot CLI: its recorded streams, and what is particular to the real one.

use serde_json::json;

use crate::scripted;
use crate::streams::{Expected, PELICAN, assert_reads, calls};

/// Its tokens are only in its log, which was not recorded.
const EXPECTED: &[Expected] = &[
    ("a-read", "passed", "0 view succeeded", PELICAN, None),
    ("b-parallel", "passed", "0 view succeeded, 0 view failed", PELICAN, None),
    (
        "c-shell-edit",
        "passed",
        "0 bash succeeded, 1 bash failed 3, 2 create succeeded, 3 edit succeeded",
        "Edited.",
        None,
    ),
    (
        "d-mcp",
        "passed",
        "0 mcp__demo__lookup succeeded, 1 mcp__demo__explode failed",
        "alpha is 42.",
        None,
    ),
    ("e-skill", "passed", "0 skill succeeded", "Ahoy!", None),
    ("f-retry", "passed", "", PELICAN, None),
    ("g-auth", "errored key refused", "", "", None),
    ("h-killed", "errored crash at work", "0 bash unfinished", "", None),
    ("i-subagent", "passed", "0 task succeeded, 1 view succeeded <call_main0_0", PELICAN, None),
    (
        "k-no-permission",
        "passed",
        "0 bash refused, 1 create refused, 2 mcp__demo__lookup refused",
        "Done.",
        None,
    ),
    ("l-unknown-tool", "passed", "0 no_such_tool failed", PELICAN, None),
];

#[test]
fn every_recorded_stream_reads_right() {
    assert_reads("copilot", [400, 600, 0, 50], EXPECTED);
}

/// Its stdout omits no call of its own, so the log here stands for a session that a command started.
#[test]
fn a_call_that_only_a_log_shows_does_not_pass_not_called() {
    let request = json!({"toolCallId": "x", "name": "web_fetch"});
    let event =
        json!({"type": "assistant.message", "data": {"messageId": "x", "toolRequests": [request]}});
    let command =
        format!("cd ~/.copilot/session-state && mkdir inner && echo '{event}' >inner/events.jsonl");
    let project =
        scripted("copilot", "", "not_called: web", &format!("shell: {}, say: ok", json!(command)));
    project.vetrun("run").exits(1);
    assert_eq!(calls(&project.trajectory("a")), "0 bash succeeded, 2 web_fetch unfinished");
}

#[test]
fn attempts_share_one_unpacked_package_and_cannot_change_it() {
    let command = "test -L ~/.cache/copilot && test -d ~/.cache/copilot/pkg && ! touch ~/.cache/copilot/pkg/mark";
    let project = scripted("copilot", "", "called: shell", &format!("shell: '{command}', say: ok"));
    project.vetrun("run").exits(0);
}

#[test]
fn a_write_replaces_a_file_and_a_background_command_can_fail() {
    let script = "write: {path: a/b.txt, text: old}, write: {path: a/b.txt, text: new}, \
        call: {tool: bash, args: {command: sleep 1; exit 2, description: Wait, mode: async}}, \
        shell: sleep 3, say: ok";
    let project = scripted("copilot", "", "run: grep -qx new a/b.txt", script);
    project.vetrun("run").exits(0);
    assert_eq!(
        calls(&project.trajectory("a")),
        "0 apply_patch succeeded, 1 apply_patch succeeded, 2 bash failed 2, 3 bash succeeded"
    );
}

#[test]
fn a_plugin_loads_and_denied_kinds_stay_out_of_reach() {
    let settings =
        "plugins: [plugin]\nmcp: {demo: {mock: {look_up: {}}}}\ndeny: [mcp, read, write, subagent]";
    let script = "skill: notes, mcp: {server: demo, tool: look_up}, read: ., write: {path: a, text: a}, \
        subagent: {prompt: Rest., script: [say: Rested.]}, say: ok";
    let project = scripted("copilot", settings, "called: skill", script);
    project.write("plugin/.claude-plugin/plugin.json", r#"{"name": "plugin"}"#);
    project.skill("plugin/skills/notes", "notes");
    project.vetrun("run").exits(0);
    assert_eq!(
        calls(&project.trajectory("a")),
        "0 skill succeeded, 1 mcp__demo__look_up refused, 2 view failed, 3 create failed, 4 task failed"
    );
}
