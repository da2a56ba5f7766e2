//! Streams recorded from the real Claude Code, replayed through the binary with their exit status.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, assert_valid};
use crate::{contract, given};

const PELICAN: &str = "The secret word is pelican.";

/// Each stream's outcome; its calls as `turn name status`, `<` for a sub-agent's; its answer; and
/// how many replies its tokens add up to.
const EXPECTED: &[(&str, &str, &str, &str, Option<u64>)] = &[
    ("a-read", "passed", "0 Read succeeded", PELICAN, Some(2)),
    ("b-parallel", "passed", "0 Read succeeded, 0 Read failed", PELICAN, Some(2)),
    (
        "c-shell-edit",
        "passed",
        "0 Bash succeeded, 1 Bash failed 3, 2 Write succeeded, 3 Edit succeeded",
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
    (
        "d-mcp-toolsearch",
        "passed",
        "0 ToolSearch succeeded, 1 mcp__demo__lookup succeeded",
        PELICAN,
        Some(3),
    ),
    ("e-skill", "passed", "0 Skill succeeded", "Ahoy!", Some(2)),
    ("f-retry", "passed", "", PELICAN, Some(1)),
    ("g-auth", "errored key refused", "", "", None),
    ("h-killed", "errored crash at work", "0 Bash unfinished", "", None),
    (
        "i-subagent",
        "passed",
        "0 Agent succeeded, 2 Read succeeded <toolu_main0_0",
        PELICAN,
        Some(5),
    ),
    (
        "i-subagent-foreground",
        "passed",
        "0 Agent succeeded, 1 Read succeeded <toolu_main0_0",
        PELICAN,
        Some(4),
    ),
    ("j-max-turns", "failed", "0 Bash succeeded, 1 Bash succeeded", "", Some(2)),
    (
        "k-no-permission",
        "passed",
        "0 Bash refused, 1 Write refused, 2 mcp__demo__lookup refused",
        "Done.",
        Some(4),
    ),
    ("l-unknown-tool", "passed", "0 no_such_tool failed", PELICAN, Some(2)),
    ("n-default-model", "passed", "0 Read succeeded", PELICAN, Some(2)),
    ("p-root-refusal", "errored start-up error", "", "", None),
    ("q-partial-messages", "passed", "0 Read succeeded", PELICAN, Some(2)),
    ("r-budget", "failed", "0 Bash succeeded, 1 Bash unfinished", "", Some(2)),
];

fn describe(call: &Value) -> String {
    let exit_code = call["exit_code"].as_i64().map(|code| format!(" {code}")).unwrap_or_default();
    let parent = call["parent"].as_str().map(|id| format!(" <{id}")).unwrap_or_default();
    format!("{} {} {}{exit_code}{parent}", call["turn"], call["name"], call["status"])
        .replace('"', "")
}

#[test]
fn every_recorded_stream_reads_right() {
    let folder = given("INTEROP_CORPUS").join("agent-streams/claude");
    let recorded = fs::read_dir(&folder)
        .unwrap()
        .filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "jsonl");
    assert_eq!(recorded.count(), EXPECTED.len(), "a stream has no expectation");
    let schema = contract("trajectory-view.schema.json");

    for (name, outcome, calls, answer, replies) in EXPECTED {
        let meta: Value =
            serde_json::from_slice(&fs::read(folder.join(format!("{name}.meta.json"))).unwrap())
                .unwrap();
        let ending = match meta["exit"].as_i64().unwrap() {
            code @ 0.. => format!("exit {code}"),
            signal => format!("kill {signal} $$"),
        };
        let prompt = json!(format!("cat '{}/{name}.jsonl'; {ending}", folder.display()));
        let case = format!("cases: [{{id: a, prompt: {prompt}, checks: [not_called: web]}}]");
        let project = Project::with_stand_in(&format!(
            "sandbox: {{read: [{}], write: [../shared]}}\n{case}",
            json!(folder)
        ));
        project.vetrun("run");
        assert_eq!(project.outcomes(), [format!("a/1 {outcome}")], "{name}");

        let trajectory = project.trajectory("a");
        let read: Vec<String> =
            trajectory["calls"].as_array().unwrap().iter().map(describe).collect();
        assert_eq!((&*read.join(", "), &trajectory["answer"]), (*calls, &json!(answer)), "{name}");
        let tokens = replies.map(|n| json!({"uncached": 300 * n, "cache_read": 600 * n, "cache_write": 100 * n, "output": 50 * n}));
        assert_eq!(trajectory["tokens"], json!(tokens), "{name}");
        assert_eq!(trajectory["blind_spots"], json!([]), "{name}");
        assert_valid(&schema, &project.vetrun("export --format trajectory-view").json());
    }
}
