//! Anthropic Messages.

use serde_json::{Value, json};

use super::{items, named_events};
use crate::{Conversation, Message, Reply, Tokens, ToolCall, ToolResult};

pub(crate) const PATH: &str = "/v1/messages";
const MAX_OUTPUT_TOKENS: u32 = 8192;

pub(crate) fn request(model: &str, conversation: &Conversation) -> Value {
    let result = |result: &ToolResult| json!({"type": "tool_result", "tool_use_id": result.call_id, "content": result.output, "is_error": result.is_error});
    let messages = conversation.messages.iter().map(|message| match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(content) => json!({"role": "assistant", "content": content}),
        Message::Results(results) => {
            json!({"role": "user", "content": Value::from_iter(results.iter().map(result))})
        }
    });
    let tools = conversation.tools.iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
    });
    json!({
        "model": model,
        "max_tokens": MAX_OUTPUT_TOKENS,
        "system": conversation.system,
        "messages": Value::from_iter(messages),
        "tools": Value::from_iter(tools),
    })
}

pub(crate) fn read_response(response: &Value) -> Option<(Reply, Message)> {
    let content = response.get("content").filter(|content| content.is_array())?;
    let of_type = |kind: &'static str| items(content).filter(move |block| block["type"] == kind);
    let call = |block: &Value| {
        let (id, name) = (block["id"].as_str()?.to_owned(), block["name"].as_str()?.to_owned());
        Some(ToolCall { id, name, args: block["input"].clone(), namespace: None })
    };
    let reply = Reply {
        text: of_type("text").filter_map(|block| block["text"].as_str()).collect(),
        calls: of_type("tool_use").map(call).collect::<Option<_>>()?,
        tokens: Tokens::from_anthropic(&response["usage"]),
    };
    Some((reply, Message::Assistant(content.clone())))
}

pub(crate) fn response(id: &str, model: &str, reply: &Reply) -> Value {
    let text = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
    let calls = reply.calls.iter().map(
        |call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.args}),
    );
    let tokens = reply.tokens.unwrap_or_default();
    json!({
        "id": format!("msg_{id}"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": Value::from_iter(text.into_iter().chain(calls)),
        "stop_reason": if reply.calls.is_empty() { "end_turn" } else { "tool_use" },
        "stop_sequence": null,
        "usage": {
            "input_tokens": tokens.uncached,
            "cache_read_input_tokens": tokens.cache_read,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
        },
    })
}

pub(crate) fn stream(id: &str, model: &str, reply: &Reply) -> String {
    let mut message = response(id, model, reply);
    let blocks = std::mem::replace(&mut message["content"], json!([]));
    let stop_reason = message["stop_reason"].take();
    let output_tokens = std::mem::replace(&mut message["usage"]["output_tokens"], json!(1));
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, block) in items(&blocks).enumerate() {
        let mut opening = block.clone();
        let delta = if block["type"] == "text" {
            opening["text"] = json!("");
            json!({"type": "text_delta", "text": block["text"]})
        } else {
            opening["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": opening}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    let delta = json!({"stop_reason": stop_reason, "stop_sequence": null});
    events.extend([
        json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": output_tokens}}),
        json!({"type": "message_stop"}),
    ]);
    named_events(&events)
}
