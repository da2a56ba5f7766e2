//! OpenAI Responses, as the scripted model serves it.
//!
//! A call whose arguments are a string is to a custom tool, which takes free text.

use serde_json::{Value, json};

use super::{items, named_events};
use crate::{Reply, ToolCall};

pub(crate) fn response(id: &str, model: &str, reply: &Reply) -> Value {
    let message = (!reply.text.is_empty()).then(|| {
        let content = json!([{"type": "output_text", "text": reply.text, "annotations": []}]);
        json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant", "status": "completed", "content": content})
    });
    let calls = reply.calls.iter().enumerate().map(|(index, made)| call(id, index, made));
    let tokens = reply.tokens.unwrap_or_default();
    json!({
        "id": format!("resp_{id}"),
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": model,
        "output": Value::from_iter(message.into_iter().chain(calls)),
        "usage": {
            "input_tokens": tokens.prompt(),
            "input_tokens_details": {"cached_tokens": tokens.cache_read},
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": tokens.prompt().saturating_add(tokens.output),
        },
    })
}

fn call(reply_id: &str, index: usize, call: &ToolCall) -> Value {
    let (kind, prefix, field, input) = match &call.args {
        Value::String(text) => ("custom_tool_call", "ctc", "input", text.clone()),
        args => ("function_call", "fc", "arguments", args.to_string()),
    };
    let id = format!("{prefix}_{reply_id}_{index}");
    let mut item = json!({"type": kind, "id": id, "call_id": call.id, "name": call.name, field: input, "status": "completed"});
    if let Some(namespace) = &call.namespace {
        item["namespace"] = json!(namespace);
    }
    item
}

pub(crate) fn stream(id: &str, model: &str, reply: &Reply) -> String {
    let whole = response(id, model, reply);
    let opening = json!({"id": whole["id"], "object": "response", "created_at": 0, "status": "in_progress", "model": model, "output": []});
    let mut events = vec![json!({"type": "response.created", "response": opening})];
    for (index, item) in items(&whole["output"]).enumerate() {
        let mut added =
            json!({"type": "response.output_item.added", "output_index": index, "item": item});
        if item["type"] == "message" {
            added["item"]["content"] = json!([]);
            let delta = json!({"type": "response.output_text.delta", "item_id": item["id"], "output_index": index, "content_index": 0, "delta": reply.text});
            events.extend([added, delta]);
        } else {
            events.push(added);
        }
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    events.push(json!({"type": "response.completed", "response": whole}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    named_events(&events)
}
