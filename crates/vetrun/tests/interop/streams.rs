//! Streams recorded from real agents, replayed through the binary with their exit status.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, assert_valid};
use crate::{contract, given};

pub(crate) const PELICAN: &str = "The secret word is pelican.";

/// A stream's name; its outcome under `not_called: web`, which is `unknown` where calls can hide;
/// its calls, each as `turn name status [exit code] [<parent]`; its answer; and how many replies
/// its tokens add up to.
pub(crate) type Expected = (&'static str, &'static str, &'static str, &'static str, Option<u64>);

/// Replays the stream that its prompt names. Like a real agent, it greets its server.
const REPLAYER: &str = r#"#!/bin/sh
[ "$1" = --version ] && exec echo 1.0.0
echo '{"jsonrpc":"2.0","id":1,"method":"initialize"}' | "$VETRUN" __relay "$TMPDIR/mcp0" >/dev/null
eval "$(cat)"
"#;

/// Each call of a trajectory, in the words of [`Expected`].
pub(crate) fn calls(trajectory: &Value) -> String {
    let describe = |call: &Value| {
        let exit_code =
            call["exit_code"].as_i64().filter(|code| *code != 0).map(|code| format!(" {code}"));
        let parent = call["parent"].as_str().map(|id| format!(" <{id}")).unwrap_or_default();
        format!(
            "{} {} {}{}{parent}",
            call["turn"],
            call["name"],
            call["status"],
            exit_code.unwrap_or_default()
        )
    };
    Vec::from_iter(trajectory["calls"].as_array().unwrap().iter().map(describe))
        .join(", ")
        .replace('"', "")
}

/// `reply` is one reply's tokens: uncached, cache read, cache write and output.
pub(crate) fn assert_reads(agent: &str, reply: [u64; 4], expected: &[Expected]) {
    let folder = given("INTEROP_CORPUS").join("agent-streams").join(agent);
    let names =
        fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let recorded = names.filter(|name| name.ends_with(".jsonl") && !name.contains("acp"));
    assert_eq!(recorded.count(), expected.len(), "a stream has no expectation");
    let schema = contract("trajectory-view.schema.json");

    for (name, outcome, expected_calls, answer, replies) in expected {
        let meta: Value =
            serde_json::from_slice(&fs::read(folder.join(format!("{name}.meta.json"))).unwrap())
                .unwrap();
        let ending = match meta["exit"].as_i64().unwrap() {
            code @ 0.. => format!("exit {code}"),
            signal => format!("kill {signal} $$"),
        };
        let project = Project::new();
        project.executable("bin/replayer", REPLAYER);
        let suite = json!({
            "agent": {"name": agent, "binary": "bin/replayer"},
            "model": "recorded",
            "retries": 0,
            "env": {"VETRUN": env!("CARGO_BIN_EXE_vetrun")},
            "mcp": {"demo": {"mock": {}}},
            "sandbox": {"read": [folder]},
            "cases": [{"id": "a", "prompt": format!("cat '{}/{name}.jsonl'; {ending}", folder.display()), "checks": [{"not_called": "web"}]}],
        });
        project.write("vetrun.yaml", suite.to_string());
        project.vetrun("run");
        assert_eq!(project.outcomes(), [format!("a/1 {outcome}")], "{name}");

        let trajectory = project.trajectory("a");
        assert_eq!(
            (&*calls(&trajectory), &trajectory["answer"]),
            (*expected_calls, &json!(answer)),
            "{name}"
        );
        let tokens = replies.map(|replies| reply.map(|count| count * replies));
        let tokens = tokens.map(
            |[a, b, c, d]| json!({"uncached": a, "cache_read": b, "cache_write": c, "output": d}),
        );
        assert_eq!(trajectory["tokens"], json!(tokens), "{name}");
        assert_valid(&schema, &project.vetrun("export --format trajectory-view").json());
    }
}
