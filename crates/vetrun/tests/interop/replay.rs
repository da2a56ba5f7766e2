//! Replays on the real CLIs, with a server on the official SDK.

use serde_json::{Value, json};

use crate::every_agent::with_sdk_server;
use crate::support::Project;
use crate::{scripted, with_pinned_agents};

const SUITE: &str = r#"
model: scripted
retries: 0
timeout: 3m
skills: [skill]
mcp: { my-demo: { command: [node, server.mjs] } }
cases:
  - id: a
    prompt: Do the rounds.
    files: files
    script:
      - skill: notes
      - parallel: [read: notes.txt, shell: "echo $PWD $HOME $VETRUN_ATTEMPT_ID"]
      - shell: exit 3
      - write: { path: new.txt, text: "hello\n" }
      - subagent:
          prompt: Look it up.
          script:
            - mcp: { server: my-demo, tool: look_up, args: { key: alpha } }
            - shell: touch inner.txt
            - say: It is 42.
      - mcp: { server: my-demo, tool: explode }
      - say: First answer.
    follow_ups:
      - { prompt: And again., script: [shell: touch again.txt, say: Second answer.] }
    checks:
      - run: grep -qx hello new.txt && test -e again.txt && test -e inner.txt
      - answer_matches: ^Second answer\.$
"#;

/// Each call's name and status, and whether a sub-agent made it.
fn calls(project: &Project) -> Vec<String> {
    let trajectory = project.trajectory("a");
    let brief = |call: &Value| {
        json!([call["name"], call["status"], call["parent"].is_string()]).to_string()
    };
    let mut calls = Vec::from_iter(trajectory["calls"].as_array().unwrap().iter().map(brief));
    calls.retain(|call| !call.contains("wait_agent"));
    calls.sort();
    calls
}

fn a_replay_passes_until_the_server_changes(agent: &str) {
    let project = with_sdk_server(with_pinned_agents(Project::new()));
    project.write("vetrun.yaml", format!("agent: {agent}{SUITE}"));
    project.write("files/notes.txt", "pelican\n");
    project.skill("skill", "notes");
    project.vetrun("run").exits(0);
    let (recorded, replay) =
        (calls(&project), format!("run --replay {}", project.run_files()[0].display()));
    project.vetrun(&replay).exits(0).prints("drifted in 0 of 1 trial");
    assert_eq!(calls(&project), recorded);

    project.edit("server.mjs", "is 42", "is 43");
    project.vetrun(&replay).exits(3).prints("drift: mcp__my-demo__look_up").prints("alpha is 43");
    assert_eq!(project.trials()[0]["checks"].as_array().unwrap().len(), 3);
}

#[test]
fn what_a_script_of_codex_called_is_compared_and_not_played_twice() {
    let source =
        json!(r#"text((await tools.exec_command({cmd: "echo $WORD >>log; cat log"})).output)"#);
    let script = format!("call: {{tool: exec, args: {{input: {source}}}}}, say: ok");
    let project = scripted("codex", "env: {WORD: one}", "run: test $(wc -l <log) = 1", &script);
    project.vetrun("run --model scripted:gpt-6.3-astra").exits(0);
    project.vetrun("run --replay latest").exits(0);
    project.edit("vetrun.yaml", "WORD: one", "WORD: two");
    project.vetrun("run --replay latest").exits(3).prints("drift: exec_command");
}

macro_rules! under_each_agent {
    ($($agent:ident),*) => {$(
        #[test]
        fn $agent() {
            a_replay_passes_until_the_server_changes(stringify!($agent));
        }
    )*};
}

under_each_agent!(claude, codex, copilot, gemini, opencode);
