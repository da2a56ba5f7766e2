//! The reply of a judge's program that prints no whole stream of events, as harness-eval lets it.

use serde_json::Value;

/// From Claude Code's result, Codex's last message or Gemini CLI's response, or else all of `stdout`.
pub(super) fn reply(stdout: &[u8]) -> Option<String> {
    let printed = String::from_utf8_lossy(stdout);
    let events: Vec<Value> = match serde_json::from_str(&printed) {
        Ok(Value::Array(events)) => events,
        Ok(event) => vec![event],
        Err(_) => printed.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
    };
    if events.iter().any(|event| event["is_error"] == true || event["error"].is_object()) {
        return None;
    }
    let reply = events.iter().rev().find_map(text_of).unwrap_or(&printed);
    Some(reply.trim().to_owned()).filter(|reply| !reply.is_empty())
}

fn text_of(event: &Value) -> Option<&str> {
    let item = Some(&event["item"]).filter(|item| item["type"] != "reasoning");
    let message = item.and_then(|item| item["text"].as_str());
    let blocks = event["message"]["content"].as_array().filter(|_| event["type"] == "assistant");
    let said = blocks.into_iter().flatten().rev().find_map(|block| block["text"].as_str());
    event["result"].as_str().or(message).or(event["response"].as_str()).or(said)
}
