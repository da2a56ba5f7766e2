//! A view as Markdown, in the layout that readers of `artifacts.transcript` expect.

use serde_json::Value;

use crate::harness_eval::documents::report::{ToolCall, View};

/// In UTF-16 units, as JavaScript counts.
const LONGEST_RESULT: usize = 4000;

pub(super) fn of(prompt: Option<&str>, view: &View) -> String {
    let mut paragraphs = Vec::new();
    if let Some(prompt) = prompt.filter(|prompt| !prompt.is_empty()) {
        paragraphs.push(format!("## User prompt\n\n{prompt}"));
    }
    for (turn, number) in view.turns.iter().zip(1..) {
        paragraphs.push(format!("## Assistant turn {number}"));
        paragraphs.extend(Some(turn.text.clone()).filter(|text| !text.is_empty()));
        paragraphs.extend(turn.tool_calls.iter().map(call));
        paragraphs.extend(turn.stop_reason.iter().map(|reason| format!("Stop reason: {reason}")));
    }
    let View { meta, usage, final_response, .. } = view;
    if !final_response.is_empty() && view.turns.iter().all(|turn| turn.text != *final_response) {
        paragraphs.push(format!("## Final response\n\n{final_response}"));
    }
    let facts: [(&str, &dyn std::fmt::Display); _] = [
        ("session_id", &meta.session_id),
        ("model", &meta.model),
        ("cwd", &meta.cwd),
        ("success", &view.success),
        ("tool_calls", &view.tool_calls.len()),
        ("duration_ms", &usage.duration_ms.0),
        ("input_tokens", &usage.input_tokens.0),
        ("output_tokens", &usage.output_tokens.0),
    ];
    let facts = facts.map(|(name, value)| format!("\n{name}: {value}")).concat();
    paragraphs.push(format!("## Session metadata{facts}"));
    paragraphs.join("\n\n")
}

fn call(ToolCall { name, call_id, args, result, is_error, .. }: &ToolCall) -> String {
    let result = match result {
        Value::Null => "(none observed)".to_owned(),
        Value::String(text) => shortened(text),
        other => shortened(&other.to_string()),
    };
    let error = if *is_error { "\n(tool reported error)" } else { "" };
    format!("[Tool call] {name} (id={call_id})\nArguments: {args}\n[Tool result] {result}{error}")
}

fn shortened(text: &str) -> String {
    let mut units = 0;
    let cut = text.char_indices().find(|(_, letter)| {
        units += letter.len_utf16();
        units > LONGEST_RESULT
    });
    cut.map_or_else(|| text.to_owned(), |(at, _)| format!("{}… (truncated)", &text[..at]))
}
