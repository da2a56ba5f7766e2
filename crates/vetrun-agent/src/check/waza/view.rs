//! A trajectory in Waza's terms, for its graders and its results.

use serde_json::{Value, json};

use crate::AgentName;
use crate::trajectory::{Call, Status, ToolKind, Trajectory};

/// All that the main agent said after the last prompt, with nothing between its messages.
pub fn output(trajectory: &Trajectory) -> String {
    let has_follow_ups = !trajectory.follow_ups_ms.is_empty();
    let closing = if has_follow_ups { trajectory.closing_turns() } else { Vec::new() };
    let earlier = closing.iter().nth_back(1).map_or(0, |turn| turn + 1);
    let turns = trajectory.turns.iter().skip(earlier).filter(|turn| turn.parent.is_none());
    let said: String = turns.map(|turn| &*turn.text).collect();
    // Some agents give their answer only in their last event.
    if said.trim().is_empty() { trajectory.answer.clone() } else { said }
}

/// What Copilot calls the tool, since that is the name in a Waza suite.
pub(super) fn tool_name(call: &Call) -> String {
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    let own = match plain(&call.name).as_str() {
        "write" | "writefile" => "create".to_owned(),
        "multiedit" | "notebookedit" | "replace" => "edit".to_owned(),
        "grepsearch" => "grep".to_owned(),
        "googlewebsearch" => "websearch".to_owned(),
        own => own.to_owned(),
    };
    let tools = AgentName::Copilot.profile().tools.iter();
    let mut alike = tools.filter(|(_, kind)| call.kind == Some(*kind)).map(|(name, _)| *name);
    let known = alike.clone().find(|name| plain(name) == own).or_else(|| alike.next());
    known.map_or_else(|| mcp_name(&call.name), str::to_owned)
}

/// `server-tool` for an MCP tool, and any other name as it is.
pub(super) fn mcp_name(name: &str) -> String {
    name.strip_prefix("mcp__").map_or(name.to_owned(), |rest| rest.replacen("__", "-", 1))
}

/// The arguments that Copilot names otherwise.
fn under_copilots_names(call: &Call) -> impl Iterator<Item = (&'static str, &Value)> {
    let (is_write, is_skill) =
        (call.kind == Some(ToolKind::Write), call.kind == Some(ToolKind::Skill));
    let names = [
        ("path", ["file_path", "filePath"], true),
        ("file_text", ["content", "text"], is_write),
        ("skill", ["skill", "name"], is_skill),
    ];
    let applicable = names.into_iter().filter(|(.., applies)| *applies);
    applicable.filter_map(|(name, others, _)| {
        Some((name, others.iter().find_map(|key| call.args.get(key))?))
    })
}

pub fn tool_calls(trajectory: &Trajectory) -> Vec<Value> {
    let shown = |call: &Call| {
        // Waza's graders count on these five.
        let mut arguments =
            json!({"path": "", "file_text": "", "command": "", "description": "", "skill": ""});
        for (name, value) in under_copilots_names(call) {
            arguments[name] = value.clone();
        }
        for (name, value) in call.args.as_object().into_iter().flatten() {
            arguments[name] = value.clone();
        }
        json!({
            "name": tool_name(call),
            "arguments": arguments,
            "result": {"content": call.output()},
            "success": call.status == Status::Succeeded,
        })
    };
    trajectory.calls.iter().map(shown).collect()
}

/// The events of a Copilot session that every agent has.
pub fn transcript(prompts: &[&str], trajectory: &Trajectory) -> Vec<Value> {
    let asked = |prompt: &&str| json!({"type": "user.message", "content": prompt});
    let (mut prompts, closing) = (prompts.iter().map(asked), trajectory.closing_turns());
    let mut events = Vec::from_iter(prompts.next());
    let mut calls = trajectory.calls.iter().peekable();
    for (index, turn) in trajectory.turns.iter().enumerate() {
        if turn.parent.is_none() && !turn.text.is_empty() {
            events.push(json!({"type": "assistant.message", "content": turn.text}));
        }
        while let Some(call) = calls.next_if(|call| call.turn <= index) {
            events.push(json!({
                "type": "tool.execution_start",
                "tool_call_id": call.id,
                "tool_name": tool_name(call),
                "arguments": call.args,
            }));
            events.push(json!({
                "type": "tool.execution_complete",
                "tool_call_id": call.id,
                "success": call.status == Status::Succeeded,
                "tool_result": {"content": call.output()},
            }));
        }
        if closing.contains(&index) {
            events.extend(prompts.next());
        }
    }
    events
}
