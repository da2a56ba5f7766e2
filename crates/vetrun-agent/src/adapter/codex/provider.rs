//! What Codex says of its provider: tokens, and failures, which come as prose.

use serde_json::Value;

use crate::trajectory::{End, Tokens};

/// The failures that Codex words without their HTTP status.
const REWORDED: [(&str, u16); 4] = [
    ("currently experiencing high demand", 500),
    ("Quota exceeded", 429),
    ("could not be refreshed", 401),
    ("model is at capacity", 503),
];

pub(super) fn tokens(usage: &Value) -> Option<Tokens> {
    let [cache_read, cache_write] = ["cached_input_tokens", "cache_write_input_tokens"]
        .map(|name| usage[name].as_u64().unwrap_or(0));
    let prompt = usage["input_tokens"].as_u64()?.saturating_sub(cache_write);
    let output = usage["output_tokens"].as_u64()?;
    Some(Tokens { cache_write, ..Tokens::from_prompt(prompt, cache_read, output) })
}

pub(super) fn status(message: &str) -> Option<u16> {
    let after = |words: &str| message.split_once(words)?.1.get(..3)?.parse().ok();
    let reworded = || REWORDED.iter().find(|(words, _)| message.contains(words));
    // The body of a 400 is passed on as it came.
    let bare_body = message.starts_with('{').then_some(400);
    bare_body
        .or_else(|| after("unexpected status "))
        .or_else(|| after("last status: "))
        .or_else(|| reworded().map(|(_, status)| *status))
}

pub(super) fn failure(error: &Value) -> End {
    let message = error["message"].as_str().unwrap_or_default().to_owned();
    match status(&message) {
        None if message.contains("context window") => End::Failed { message },
        status => End::ProviderError { status, message },
    }
}
