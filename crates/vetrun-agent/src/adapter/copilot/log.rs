//! Copilot's `events.jsonl`: the events of its stdout, and the token counts that stdout lacks.

use std::collections::HashSet;
use std::ops::Add;

use serde_json::Value;

use super::stream::is_own_message;
use super::tools;
use crate::adapter::{Logs, items, text};
use crate::trajectory::{Recorder, Tokens};

pub(super) fn merge(logs: &Logs, seen_messages: &mut HashSet<String>, recorder: &mut Recorder) {
    let mut counts = Vec::new();
    // Stdout shows every call, so a line cut short here hides none.
    let lines = logs.values().flat_map(|log| log.split(|byte| *byte == b'\n'));
    for event in lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()) {
        let data = &event["data"];
        match event["type"].as_str() {
            Some("session.start") => {
                let session = &mut recorder.trajectory.session;
                session.id = session.id.take().or(text(&data["sessionId"]));
                session.directory = session.directory.take().or(text(&data["context"]["cwd"]));
            }
            Some("session.usage_record") => counts.push(tokens(&data["usage"])),
            Some("assistant.message")
                if text(&data["messageId"]).is_none_or(|id| seen_messages.insert(id)) =>
            {
                add_calls(data, recorder);
            }
            _ => {}
        }
    }
    // A sum that lacks a reply would pass for the whole.
    let counts: Option<Vec<_>> = counts.into_iter().collect();
    recorder.trajectory.tokens = counts.and_then(|counts| counts.into_iter().reduce(Tokens::add));
}

/// The agent may have written this, so its words and results are not taken.
fn add_calls(message: &Value, recorder: &mut Recorder) {
    if !is_own_message(message) && items(&message["toolRequests"]).next().is_some() {
        let turn = recorder.turn(None, message["parentToolCallId"].as_str());
        tools::request(message, turn, recorder);
    }
}

/// `inputTokens` includes both counts of the cache, and is absent if the provider gave none.
fn tokens(usage: &Value) -> Option<Tokens> {
    let count = |name: &str| usage[name].as_u64();
    let cache_write = count("cacheWriteTokens").unwrap_or(0);
    let prompt = count("inputTokens")?.saturating_sub(cache_write);
    let tokens =
        Tokens::from_prompt(prompt, count("cacheReadTokens").unwrap_or(0), count("outputTokens")?);
    Some(Tokens { cache_write, ..tokens })
}
