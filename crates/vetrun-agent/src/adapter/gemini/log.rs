//! Gemini CLI's chat logs: one for the main agent, and one for each sub-agent.

use std::collections::HashMap;

use serde_json::Value;

use crate::adapter::{Logs, items, take, text};
use crate::trajectory::Recorder;

#[derive(Default)]
pub(super) struct Chat {
    pub(super) id: String,
    pub(super) is_subagent: bool,
    pub(super) prompt: Option<String>,
    /// The model's replies, each as it was last written.
    pub(super) replies: Vec<Value>,
    /// What the model was told of each call, by the call's id.
    responses: HashMap<String, Value>,
}

pub(super) fn chats(logs: &Logs, recorder: &mut Recorder) -> Vec<Chat> {
    let files = logs.iter().filter(|(path, _)| path.contains("/chats/"));
    files.map(|(_, bytes)| Chat::read(bytes, recorder)).collect()
}

impl Chat {
    /// Records that rewind or patch the history are passed over: what they undo did happen.
    fn read(bytes: &[u8], recorder: &mut Recorder) -> Self {
        let mut chat = Self::default();
        let mut places = HashMap::new();
        for record in bytes.split(|byte| *byte == b'\n').filter_map(|line| recorder.parse(line)) {
            match record["type"].as_str() {
                None if record["sessionId"].is_string() => {
                    chat.id = text(&record["sessionId"]).unwrap_or_default();
                    chat.is_subagent = record["kind"] == "subagent";
                }
                Some("user") => {
                    chat.prompt = chat.prompt.or_else(|| text(&record["content"][0]["text"]));
                    chat.keep_responses(&record["content"]);
                }
                // The CLI's own additions to the history have parts for content.
                Some("gemini")
                    if record["content"].is_string() || record["toolCalls"].is_array() =>
                {
                    items(&record["toolCalls"])
                        .for_each(|call| chat.keep_responses(&call["result"]));
                    let place =
                        *places.entry(record["id"].to_string()).or_insert(chat.replies.len());
                    match chat.replies.get_mut(place) {
                        Some(reply) => *reply = record,
                        None => chat.replies.push(record),
                    }
                }
                _ => {}
            }
        }
        chat
    }

    /// The first counts, since old output is masked later to save tokens.
    fn keep_responses(&mut self, parts: &Value) {
        for mut part in items(parts).filter_map(|part| part.get("functionResponse")).cloned() {
            if let Some(id) = text(&part["id"]) {
                self.responses.entry(id).or_insert_with(|| take(&mut part, "response"));
            }
        }
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = &Value> {
        self.replies.iter().flat_map(|reply| items(&reply["toolCalls"]))
    }

    pub(super) fn response_to(&self, call: &Value) -> Option<&Value> {
        self.responses.get(call["id"].as_str()?)
    }
}
