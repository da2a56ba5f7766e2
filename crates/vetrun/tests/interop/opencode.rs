//! opencode: its recorded streams, and what only its log and its warnings show.

use serde_json::json;

use crate::scripted;
use crate::streams::{Expected, PELICAN, assert_reads, calls};

/// A stream comes without its log, so none can show that a call was not made.
const EXPECTED: &[Expected] = &[
    ("a-read", "unknown", "0 read succeeded", PELICAN, Some(2)),
    // Parallel calls are listed as they finished.
    ("b-parallel", "unknown", "0 read failed, 0 read succeeded", PELICAN, Some(2)),
    (
        "c-shell-edit",
        "unknown",
        "0 bash succeeded, 1 bash failed 3, 2 write succeeded, 3 edit succeeded",
        "Edited.",
        Some(5),
    ),
    (
        "d-mcp",
        "unknown",
        "0 mcp__demo__lookup succeeded, 1 mcp__demo__explode failed",
        "alpha is 42.",
        Some(3),
    ),
    ("e-skill", "unknown", "0 skill succeeded", "Ahoy!", Some(2)),
    ("f-retry", "unknown", "", PELICAN, Some(1)),
    ("g-auth", "errored key refused", "", "", None),
    ("h-killed", "errored start-up error", "", "", None),
    ("i-subagent", "unknown", "0 task succeeded", PELICAN, None),
    (
        "j-max-turns",
        "unknown",
        "0 bash succeeded, 1 bash succeeded, 2 bash succeeded, 3 bash succeeded",
        PELICAN,
        Some(5),
    ),
    (
        "k-no-permission",
        "unknown",
        "0 bash succeeded, 1 write succeeded, 2 mcp__demo__lookup succeeded",
        "Done.",
        Some(4),
    ),
    ("l-unknown-tool", "unknown", "0 no_such_tool failed", PELICAN, Some(2)),
];

#[test]
fn every_recorded_stream_reads_right() {
    assert_reads("opencode", [400, 600, 0, 50], EXPECTED);
}

#[test]
fn a_call_that_is_cut_off_is_found_in_the_log() {
    // The shell's parent is opencode.
    let project = scripted("opencode", "", "not_called: shell", "shell: sleep 2; kill -9 $PPID");
    project.vetrun("run").exits(3);
    assert_eq!(project.outcomes(), ["a/1 errored crash at work"]);
    assert!(!project.vetrun("show a --part stdout").stdout.contains("sleep 2"));
    let trajectory = project.trajectory("a");
    assert_eq!(calls(&trajectory), "0 bash unfinished");
    assert_eq!(trajectory["blind_spots"], json!([]));
}

#[test]
fn a_sub_agents_call_does_not_pass_not_called_and_its_retry_is_seen() {
    let inner = "shell: ls /usr, http_error: {status: 503, times: 1}, say: Seen.";
    let script = format!("subagent: {{prompt: Look., script: [{inner}]}}, say: ok");
    let project = scripted("opencode", "", "not_called: shell", &script);
    project.vetrun("run").exits(1);
    let trajectory = project.trajectory("a");
    assert_eq!(calls(&trajectory), "0 task succeeded, 1 bash succeeded <call_2");
    assert_eq!(trajectory["retries"][0]["recovered"], true);
}

#[test]
fn a_sub_agents_refused_key_is_not_undone_by_a_clean_end() {
    let script = "subagent: {prompt: Look., script: [http_error: 401]}, say: ok";
    let project = scripted("opencode", "", "answer_contains: ok", script);
    project.vetrun("run").exits(3);
    assert_eq!(project.outcomes(), ["a/1 errored key refused"]);
}

#[test]
fn every_kind_of_tool_can_be_denied() {
    let settings = "deny: [shell, read, write, search, web, skill, subagent, mcp]\n\
                    mcp: {demo: {mock: {look_up: {result: found}}}}";
    let project = scripted("opencode", settings, "answer_contains: ok", "say: ok");
    project.vetrun("run").exits(0);
    let request = project.vetrun("show a --part request").json();
    let offered = request["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]["name"]);
    assert_eq!(Vec::from_iter(offered), ["todowrite"]);
}
