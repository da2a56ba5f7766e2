//! The Gemini API, as the scripted model serves it.

use serde_json::{Value, json};

use super::unnamed_events;
use crate::Reply;

pub(crate) fn response(id: &str, model: &str, reply: &Reply) -> Value {
    let text = (!reply.text.is_empty()).then(|| json!({"text": reply.text}));
    let calls = reply
        .calls
        .iter()
        .map(|call| json!({"functionCall": {"id": call.id, "name": call.name, "args": call.args}}));
    let content =
        json!({"role": "model", "parts": Value::from_iter(text.into_iter().chain(calls))});
    let tokens = reply.tokens.unwrap_or_default();
    json!({
        "responseId": id,
        "modelVersion": model,
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens.prompt(),
            "cachedContentTokenCount": tokens.cache_read,
            "candidatesTokenCount": tokens.output,
            "totalTokenCount": tokens.prompt().saturating_add(tokens.output),
        },
    })
}

/// A chunk has the form of a whole response, so one is enough.
pub(crate) fn stream(id: &str, model: &str, reply: &Reply) -> String {
    unnamed_events(&[response(id, model, reply)])
}
