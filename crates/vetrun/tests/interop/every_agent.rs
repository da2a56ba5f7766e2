//! What must be the same under every agent, sandboxed, on the scripted model.

use serde_json::{Value, json};

use crate::support::{Project, repository};
use crate::{given, scripted, with_pinned_agents};

const SUITE: &str = r#"
model: scripted
retries: 0
timeout: 3m
skills: [skill]
instructions: rules.md
mcp: { demo: { command: [node, server.mjs] } }
cases:
  - id: a
    prompt: Do the rounds.
    files: files
    script:
      - skill: notes
      - read: notes.txt
      - shell: cat notes.txt >copy.txt
      - shell: exit 3
      - write: { path: new.txt, text: "hello\n" }
      - mcp: { server: demo, tool: look_up, args: { key: alpha } }
      - mcp: { server: demo, tool: explode }
      - SUBAGENT
      - say: First answer.
    follow_ups:
      - { prompt: And again., script: [shell: touch again.txt, say: Second answer.] }
    checks:
      - skill_used: notes
      - called: shell
      - called: { tool: mcp__demo__look_up, args: { key: alpha } }
      - not_called: web
      - run: grep -q pelican copy.txt && grep -qx hello new.txt && test -e again.txt && test -e inner.txt
      - answer_matches: ^Second answer\.$
      - called: mcp__demo__explode
      - not_called: mcp__demo__explode
      - skill_not_used: notes
      - not_called: { tool: write, args: { path: new.txt } }
"#;

/// A project with a server on the official SDK, as `server.mjs`.
pub(crate) fn with_sdk_server(project: Project) -> Project {
    project.write("server.mjs", include_str!("sdk_server.mjs"));
    std::os::unix::fs::symlink(given("INTEROP_MODULES"), project.path("node_modules")).unwrap();
    project
}

/// What the manual's table says of an agent.
fn is_documented_to(agent: &str, ability: &str) -> bool {
    let manual = std::fs::read_to_string(repository().join("docs/agents.md")).unwrap();
    let cells = |start: &str| {
        Vec::from_iter(
            manual.lines().find(|line| line.starts_with(start)).unwrap().split('|').map(str::trim),
        )
    };
    let column = cells("| Agent |").iter().position(|heading| *heading == ability).unwrap();
    cells(&format!("| `{agent}` |"))[column] == "yes"
}

fn one_suite_gives_the_same_outcomes(agent: &str) {
    let has_subagents = is_documented_to(agent, "Sub-agents");
    let step = match has_subagents {
        true => {
            "subagent: { prompt: Leave a mark., script: [shell: touch inner.txt, say: Marked.] }"
        }
        false => "shell: touch inner.txt",
    };
    let project = with_sdk_server(with_pinned_agents(Project::new()));
    project.write("vetrun.yaml", SUITE.replace("SUBAGENT", step));
    project.write("files/notes.txt", "pelican\n");
    project.write("rules.md", "Be brief.\n");
    project.skill("skill", "notes");
    let ran = project.vetrun(&format!("run --agent {agent}")).exits(1);

    let (trial, trajectory) = (project.trials().remove(0), project.trajectory("a"));
    let answers = Value::from_iter(
        trial["checks"].as_array().unwrap().iter().map(|check| check["answer"].clone()),
    );
    assert_eq!(
        answers,
        json!(["pass", "pass", "pass", "pass", "pass", "pass", "fail", "fail", "fail", "fail"]),
        "{ran}{trajectory:#}"
    );
    let calls = trajectory["calls"].as_array().unwrap();
    let call_with =
        |text: &str| calls.iter().find(|call| call["args"].to_string().contains(text)).unwrap();
    assert_eq!(
        json!([call_with("exit 3")["status"], call_with("exit 3")["exit_code"]]),
        json!(["failed", 3])
    );
    assert_eq!(call_with("notes.txt")["status"], "succeeded");
    assert_eq!(call_with("touch inner.txt")["parent"].is_string(), has_subagents, "{trajectory:#}");
    assert_eq!(calls.iter().filter(|call| call["kind"] == "mcp").count(), 2, "{trajectory:#}");
    let is_reported =
        trial.get("cost_usd").is_some() && !trial.to_string().contains("cost_is_estimate");
    assert_eq!(is_reported, is_documented_to(agent, "Cost"));
    // Claude Code shows a sub-agent's last reply only as the result of the call.
    let replies = trajectory["turns"].as_array().unwrap().len() + usize::from(agent == "claude");
    let tokens = json!({"uncached": 400 * replies, "cache_read": 600 * replies, "cache_write": 0, "output": 50 * replies});
    assert_eq!(trajectory["tokens"], tokens, "{trajectory:#}");
    assert_eq!(project.survivors(), []);
}

fn one_reply_gives_the_same_tokens(agent: &str) {
    let project = scripted(
        agent,
        "skills: [skill]",
        "answer_contains: ok, skill_not_used: notes, not_called: shell",
        "say: ok",
    );
    project.skill("skill", "notes");
    project.vetrun("run").exits(0);
    assert_eq!(
        project.trajectory("a")["tokens"],
        json!({"uncached": 400, "cache_read": 600, "cache_write": 0, "output": 50})
    );
}

fn the_model_gets_the_prompt_and_the_instructions(agent: &str) {
    let prompt = "--help me, \"quoted\" 'too'\nand $HOME on a second line";
    let project = scripted(agent, "instructions: rules.md", "not_called: web", "say: ok");
    project.edit("vetrun.yaml", "Go.", &json!(prompt).to_string());
    project.write("rules.md", "Mind the pelican.\n");
    project.vetrun("run").exits(0);
    let request = project.vetrun("show a --part request").exits(0).stdout;
    assert!(
        request.contains(json!(prompt).to_string().trim_matches('"'))
            && request.contains("Mind the pelican.")
    );
}

fn a_secret_that_it_prints_is_stored_nowhere(agent: &str) {
    let project = scripted(
        agent,
        "secrets: [TRACKER]",
        "called: shell, not_called: web",
        "shell: echo $TRACKER, say: ok",
    );
    let project = project.env("TRACKER", "tracker-0123456789");
    project.vetrun("run").exits(0);
    assert!(project.trajectory("a")["calls"][0]["result"].to_string().contains("[secret]"));
    assert!(!project.everything_stored().contains("tracker-0123456789"));
}

fn a_denied_tool_does_nothing(agent: &str) {
    let project =
        scripted(agent, "deny: [shell]", "run: test ! -e made", "shell: touch made, say: ok");
    project.vetrun("run").exits(0);
}

fn a_turn_limit_is_a_fail(agent: &str) {
    let project = scripted(
        agent,
        "max_turns: 2",
        "not_called: web",
        "shell: echo 1, shell: echo 2, shell: echo 3, say: ok",
    );
    project.vetrun("run").exits(1).prints("max_turns: 2");
}

fn a_refused_key_in_a_follow_up_keeps_what_came_before(agent: &str) {
    let project = scripted(
        agent,
        "",
        "not_called: web",
        "shell: echo before, say: ok], follow_ups: [{prompt: More., script: [http_error: 401]}",
    );
    project.vetrun("run").exits(3);
    assert_eq!(project.outcomes(), ["a/1 errored key refused"]);
    assert_eq!(project.trajectory("a")["calls"][0]["status"], "succeeded");
}

macro_rules! under_each_agent {
    ($($agent:ident),*) => {$(
        mod $agent {
            under_each_agent!(@ $agent:
                one_suite_gives_the_same_outcomes,
                one_reply_gives_the_same_tokens,
                the_model_gets_the_prompt_and_the_instructions,
                a_secret_that_it_prints_is_stored_nowhere,
                a_denied_tool_does_nothing,
                a_turn_limit_is_a_fail,
                a_refused_key_in_a_follow_up_keeps_what_came_before
            );
        }
    )*};
    (@ $agent:ident: $($test:ident),*) => {$(
        #[test]
        fn $test() {
            super::$test(stringify!($agent));
        }
    )*};
}

under_each_agent!(builtin, claude, codex, copilot, gemini, opencode);
