//! OpenAI Chat Completions.

use serde_json::{Value, json};

use super::{items, unnamed_events};
use crate::{Conversation, Message, Reply, Tokens, ToolCall};

pub(crate) const PATH: &str = "/chat/completions";

pub(crate) fn request(model: &str, conversation: &Conversation) -> Value {
    let mut messages = vec![json!({"role": "system", "content": conversation.system})];
    for message in &conversation.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(message) => messages.push(message.clone()),
            Message::Results(results) => messages.extend(results.iter().map(|result| {
                json!({"role": "tool", "tool_call_id": result.call_id, "content": result.output})
            })),
        }
    }
    let mut request = json!({"model": model, "messages": messages});
    // An empty list of tools is refused.
    if !conversation.tools.is_empty() {
        let tools =
            conversation.tools.iter().map(|tool| json!({"type": "function", "function": tool}));
        request["tools"] = tools.collect();
    }
    request
}

pub(crate) fn read_response(response: &Value) -> Option<(Reply, Message)> {
    // Gateways report a provider's failure with a status of 200.
    let choice = Some(&response["choices"][0])
        .filter(|choice| choice["finish_reason"] != "error" && choice["error"].is_null())?;
    let message = choice.get("message").filter(|message| message.is_object())?;
    let call = |call: &Value| {
        let arguments = &call["function"]["arguments"];
        // Arguments that are not JSON stay text, and the tool tells the model so.
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        Some(ToolCall {
            id: call["id"].as_str()?.to_owned(),
            name: call["function"]["name"].as_str()?.to_owned(),
            args: parsed.unwrap_or_else(|| arguments.clone()),
            namespace: None,
        })
    };
    let usage = &response["usage"];
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
    let counts = usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64());
    let reply = Reply {
        text: message["content"].as_str().unwrap_or_default().to_owned(),
        calls: items(&message["tool_calls"]).map(call).collect::<Option<_>>()?,
        tokens: counts.map(|(prompt, output)| Tokens::from_prompt(prompt, cached, output)),
    };
    Some((reply, Message::Assistant(message.clone())))
}

pub(crate) fn response(id: &str, model: &str, reply: &Reply) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text});
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().enumerate().map(|(index, call)| {
            let function = json!({"name": call.name, "arguments": call.args.to_string()});
            json!({"index": index, "id": call.id, "type": "function", "function": function})
        });
        message["tool_calls"] = calls.collect();
    }
    let finish_reason = if reply.calls.is_empty() { "stop" } else { "tool_calls" };
    let tokens = reply.tokens.unwrap_or_default();
    json!({
        "id": format!("chatcmpl-{id}"),
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": tokens.prompt(),
            "completion_tokens": tokens.output,
            "total_tokens": tokens.prompt().saturating_add(tokens.output),
            "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
        },
    })
}

pub(crate) fn stream(id: &str, model: &str, reply: &Reply) -> String {
    let whole = response(id, model, reply);
    let chunk = |choices: Value, usage: &Value| json!({"id": whole["id"], "object": "chat.completion.chunk", "created": 0, "model": model, "choices": choices, "usage": usage});
    let choice = &whole["choices"][0];
    let chunks = [
        chunk(
            json!([{"index": 0, "delta": choice["message"], "finish_reason": null}]),
            &Value::Null,
        ),
        chunk(
            json!([{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]),
            &Value::Null,
        ),
        chunk(json!([]), &whole["usage"]),
    ];
    unnamed_events(&chunks) + "data: [DONE]\n\n"
}
