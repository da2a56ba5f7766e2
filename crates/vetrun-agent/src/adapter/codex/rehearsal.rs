//! A script's steps as Codex's calls.

use serde_json::{Value, json};
use vetrun_model::{Reply, ToolCall};

use super::PROFILE;
use super::item::{PATCH, SCRIPT, SEARCH, SHELL, SPAWN};
use super::scripts::identifier;
use crate::adapter::{Rehearsal, as_shown, items, take, with_arg};
use crate::script::Action;
use crate::trajectory::Call;

const SUBAGENT_TOOLS: &str = "collaboration";

pub(super) fn translate(action: &Action<'_>, scene: &Rehearsal<'_>) -> ToolCall {
    // Codex has no tool that reads a file or loads a skill.
    let read = |path: &str| ToolCall::new(SHELL, json!({"cmd": format!("cat {}", quoted(path))}));
    match action {
        // By default Codex stops waiting after ten seconds, and a script would not ask again.
        Action::Shell(command) => {
            ToolCall::new(SHELL, json!({"cmd": command, "yield_time_ms": 30_000}))
        }
        Action::Read(path) => read(&scene.absolute(path)),
        Action::Skill(name) => {
            let file = scene.home.join(PROFILE.skills_folder).join(name).join("SKILL.md");
            read(&file.to_string_lossy())
        }
        Action::Write { path, text } => {
            let lines: String =
                text.split_terminator('\n').flat_map(|line| ["+", line, "\n"]).collect();
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch");
            ToolCall::new(PATCH, patch.into())
        }
        Action::Mcp { server, tool, args } => {
            within(&format!("mcp__{}", identifier(server)), &identifier(tool), json!(args))
        }
        Action::Subagent(prompt) => spawn(prompt),
    }
}

pub(super) fn recall(call: &Call) -> Option<ToolCall> {
    let mut recalled = as_shown(call);
    match call.name.as_str() {
        // The provider answers the first three, and a replay waits for sub-agents by itself.
        SEARCH | "web__run" | "tool_search" | "wait_agent" | "close_agent" => return None,
        SHELL => drop(recalled.args.as_object_mut()?.remove("command")),
        SPAWN => {
            recalled = spawn(call.args["message"].as_str()?);
            if let Some(name) = call.args["task_name"].as_str() {
                recalled = with_arg(recalled, "task_name", name);
            }
        }
        "send_message" | "followup_task" | "list_agents" => {
            recalled.namespace = Some(SUBAGENT_TOOLS.to_owned());
        }
        _ => {}
    }
    Some(recalled)
}

fn spawn(prompt: &str) -> ToolCall {
    within(SUBAGENT_TOOLS, SPAWN, json!({"message": prompt, "fork_turns": "none"}))
}

fn within(namespace: &str, tool: &str, args: Value) -> ToolCall {
    ToolCall { namespace: Some(namespace.to_owned()), ..ToolCall::new(tool, args) }
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub(super) fn mend(call: &mut ToolCall) {
    let Some(args) = call.args.as_object_mut() else { return };
    match call.name.as_str() {
        // No two sub-agents may have one name.
        SPAWN => {
            args.entry("task_name").or_insert_with(|| call.id.as_str().into());
        }
        // A `call` step gives free text as a trajectory shows it.
        PATCH | SCRIPT if args.contains_key("input") => call.args = take(&mut call.args, "input"),
        _ => {}
    }
}

/// A sub-agent runs in the background, and would be cut off when its parent's script ran out.
pub(super) fn wait_for_subagents(history: &Value) -> Option<Reply> {
    let starts = |text: &Value, words| text.as_str().is_some_and(|text| text.starts_with(words));
    let started = items(history).filter(|item| starts(&item["output"], r#"{"task_name":"#));
    let ended = items(history).filter(|item| {
        item["type"] == "agent_message"
            && starts(&item["content"][0]["text"], "Message Type: FINAL_ANSWER")
    });
    (started.count() > ended.count()).then(|| {
        let id = format!("wait_{}", items(history).count());
        let wait = ToolCall { id, ..within(SUBAGENT_TOOLS, "wait_agent", json!({})) };
        Reply { calls: vec![wait], ..Reply::default() }
    })
}
