//! Messages in the form that the GenAI conventions give them.

use serde_json::{Value, json};
use vetrun_agent::trajectory::{Call, Turn};

use super::known;

pub(super) fn of_user(text: &str) -> Value {
    json!({"role": "user", "parts": [{"type": "text", "content": text}]})
}

pub(super) fn of_tool(call: &Call) -> Value {
    let part = json!({"type": "tool_call_response", "id": call.id, "response": call.result});
    json!({"role": "tool", "parts": [part]})
}

pub(super) fn of_assistant(turn: &Turn, calls: &[&Call], finish_reason: Option<&str>) -> Value {
    let texts = [("reasoning", &turn.reasoning), ("text", &turn.text)].into_iter();
    let texts = texts.filter(|(_, text)| !text.is_empty());
    let texts = texts.map(|(kind, text)| json!({"type": kind, "content": text}));
    let calls = calls.iter().map(
        |call| json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.args}),
    );
    let parts = Value::from_iter(texts.chain(calls));
    known(json!({"role": "assistant", "parts": parts, "finish_reason": finish_reason}))
}

/// The conventions' word for the vendor's. Many streams give none, and then the reply itself tells.
pub(super) fn finish_reason(turn: &Turn, has_calls: bool, is_whole: bool) -> Option<&str> {
    Some(match turn.stop_reason.as_deref() {
        Some("end_turn" | "stop_sequence") => "stop",
        Some("tool_use" | "tool_calls" | "tool-calls") => "tool_call",
        Some("max_tokens") => "length",
        Some("refusal") => "content_filter",
        Some(other) => other,
        None if has_calls => "tool_call",
        None => return is_whole.then_some("stop"),
    })
}
