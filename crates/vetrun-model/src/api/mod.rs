//! The vendors' formats, a module each.

pub(crate) mod chat;
pub(crate) mod gemini;
pub(crate) mod messages;
pub(crate) mod responses;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An API that the client speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Api {
    /// Anthropic Messages.
    Messages,
    /// OpenAI Chat Completions, which most other providers serve too.
    Chat,
}

/// The items of a JSON array, or none.
pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Server-sent events, each named by its `type`.
pub(crate) fn named_events(events: &[Value]) -> String {
    let event = |event: &Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or(""))
    };
    events.iter().map(event).collect()
}

pub(crate) fn unnamed_events(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}
