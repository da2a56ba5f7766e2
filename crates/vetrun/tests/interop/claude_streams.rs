//! Streams recorded from the real Claude Code, replayed through the binary with their exit status.

use crate::streams::{Expected, PELICAN, assert_reads};

const EXPECTED: &[Expected] = &[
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

#[test]
fn every_recorded_stream_reads_right() {
    assert_reads("claude", [300, 600, 100, 50], EXPECTED);
}
