//! An item is Codex's account of a tool that ran. Its stdout and its log spell one differently.

use serde_json::{Value, json};

use crate::adapter::{items, text};
use crate::trajectory::{Call, Status, ToolKind};

pub(super) const SHELL: &str = "exec_command";
pub(super) const PATCH: &str = "apply_patch";
pub(super) const SEARCH: &str = "web_search";
pub(super) const SPAWN: &str = "spawn_agent";
/// Runs JavaScript, from which newer models call most other tools.
pub(super) const SCRIPT: &str = "exec";

pub(super) struct Item {
    pub(super) name: String,
    pub(super) args: Value,
    pub(super) status: Status,
    pub(super) result: Value,
    pub(super) exit_code: Option<i32>,
}

impl Item {
    /// The status is what it is once the item has completed.
    pub(super) fn read(item: &Value) -> Option<Self> {
        let (name, args, result) = match item["type"].as_str()? {
            "command_execution" | "CommandExecution" => {
                let command = command(&item["command"]);
                let args = json!({"cmd": command, "command": command});
                (SHELL.to_owned(), args, &item["aggregated_output"])
            }
            "file_change" | "FileChange" => {
                (PATCH.to_owned(), json!({"changes": changes(&item["changes"])}), &item["stdout"])
            }
            "mcp_tool_call" | "McpToolCall" => {
                let args = item["arguments"].as_object().cloned().unwrap_or_default();
                let result = item.pointer("/result/content").unwrap_or(&item["error"]["message"]);
                (mcp_name(item), args.into(), result)
            }
            "collab_tool_call" | "CollabAgentToolCall" => {
                let name = text(&item["tool"])?;
                let name = if name == "wait" { "wait_agent".to_owned() } else { name };
                let args = text(&item["prompt"]).map_or(json!({}), |said| json!({"message": said}));
                (name, args, &Value::Null)
            }
            "web_search" | "WebSearch" => {
                let args = json!({"query": item["query"], "action": item["action"]});
                (SEARCH.to_owned(), args, &Value::Null)
            }
            _ => return None,
        };
        let exit_code = item["exit_code"].as_i64().and_then(|code| code.try_into().ok());
        let needs_approval = item["error"]["message"]
            .as_str()
            .is_some_and(|said| said.contains("requires approval"));
        let status = match item["status"].as_str() {
            _ if needs_approval => Status::Refused,
            Some("declined") => Status::Refused,
            Some("in_progress") => Status::Unfinished,
            Some("completed") => Status::failed_if(exit_code.is_some_and(|code| code != 0)),
            None if name == SEARCH => Status::Succeeded,
            _ => Status::Failed,
        };
        // -1 stands for a command that never started, or that was killed.
        let exit_code = exit_code.filter(|code| *code >= 0);
        Some(Self { name, args, status, result: result.clone(), exit_code })
    }

    pub(super) fn complete(self, call: &mut Call, at_ms: u64) {
        add_args(&mut call.args, self.args);
        (call.status, call.result, call.exit_code) = (self.status, self.result, self.exit_code);
        call.ended_ms = Some(at_ms);
    }
}

/// Whether a tool leaves an item whenever it runs.
pub(super) fn leaves_item(name: &str) -> bool {
    [SHELL, PATCH].contains(&name) || name.starts_with("mcp__")
}

pub(super) fn add_args(args: &mut Value, more: Value) {
    match (args.as_object_mut(), more) {
        (Some(args), Value::Object(more)) => args.extend(more),
        (_, more) => *args = more,
    }
}

/// Codex reports its own tools for resources as though a server had them.
fn mcp_name(item: &Value) -> String {
    let [server, tool] = ["server", "tool"].map(|field| item[field].as_str().unwrap_or_default());
    match super::PROFILE.tools_of(&[ToolKind::Mcp]).contains(&tool) {
        true => tool.to_owned(),
        false => format!("mcp__{server}__{tool}"),
    }
}

fn changes(changes: &Value) -> Value {
    let Some(by_path) = changes.as_object() else { return changes.clone() };
    by_path.iter().map(|(path, change)| json!({"path": path, "kind": change["type"]})).collect()
}

/// What the model asked for, without the shell that Codex wraps around it.
fn command(wrapped: &Value) -> String {
    let words = wrapped.as_str().map_or_else(|| items(wrapped).filter_map(text).collect(), words);
    match &words[..] {
        [_shell, flag, command] if flag == "-c" || flag == "-lc" => command.clone(),
        _ => text(wrapped).unwrap_or_else(|| words.join(" ")),
    }
}

/// Undoes a POSIX shell's quoting.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, ' ') => words.push(std::mem::take(&mut word)),
            (None, '\'' | '"') => quote = Some(character),
            (None, '\\') => word.extend(characters.next()),
            (Some('"'), '\\') => {
                word.push(characters.next_if(|next| "$`\"\\".contains(*next)).unwrap_or('\\'));
            }
            (Some(open), _) if open == character => quote = None,
            _ => word.push(character),
        }
    }
    words.push(word);
    words
}
