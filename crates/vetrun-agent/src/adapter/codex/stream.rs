//! The events of `codex exec --json`.

use serde_json::Value;

use super::item::{Item, SEARCH};
use super::provider;
use crate::adapter::text;
use crate::trajectory::{End, Recorder, Status};

/// Stdout does not mark where a reply ends. A turn is opened only where a new one is certain, so
/// that no turn limit strikes early; the log has the true count.
#[derive(Default)]
pub(super) struct Stream {
    /// When the first prompt was taken up, which ties the log's clock to ours.
    pub(super) started_ms: Option<u64>,
    /// Item ids start again with each prompt.
    prompts: usize,
    turn: Option<usize>,
    turn_has_result: bool,
}

impl Stream {
    pub(super) fn read(&mut self, event: Value, recorder: &mut Recorder) {
        match event["type"].as_str().unwrap_or_default() {
            "thread.started" => recorder.trajectory.session.id = text(&event["thread_id"]),
            "turn.started" => {
                self.started_ms.get_or_insert(recorder.now_ms);
                self.prompts += 1;
                self.turn = None;
                recorder.trajectory.answer.clear();
            }
            "item.started" => self.call(&event["item"], false, recorder),
            "item.completed" => match event["item"]["type"].as_str() {
                Some("agent_message" | "reasoning") => self.words(&event["item"], recorder),
                _ => self.call(&event["item"], true, recorder),
            },
            "error" => self.error(event, recorder),
            "turn.completed" => {
                // A running total over the prompts, without sub-agents.
                recorder.trajectory.tokens = provider::tokens(&event["usage"]);
                recorder.trajectory.end = Some(End::Completed);
            }
            "turn.failed" => recorder.trajectory.end = Some(provider::failure(&event["error"])),
            _ => {}
        }
    }

    fn turn(&mut self, recorder: &mut Recorder) -> usize {
        *self.turn.get_or_insert_with(|| {
            self.turn_has_result = false;
            recorder.turn(None, None)
        })
    }

    fn words(&mut self, item: &Value, recorder: &mut Recorder) {
        self.turn.take_if(|_| self.turn_has_result);
        let (turn, words) = (self.turn(recorder), item["text"].as_str().unwrap_or_default());
        if item["type"] == "reasoning" {
            return recorder.think(turn, words);
        }
        // One reply can hold a remark and then the answer, which is the last message alone.
        recorder.trajectory.turns[turn].text = words.to_owned();
        recorder.trajectory.answer = words.to_owned();
    }

    fn call(&mut self, raw: &Value, is_complete: bool, recorder: &mut Recorder) {
        let Some(item) = Item::read(raw) else { return };
        let id = format!("{}.{}", self.prompts, raw["id"].as_str().unwrap_or_default());
        if recorder.call_with_id(&id).is_none() {
            let turn = self.turn(recorder);
            recorder.call(turn, &id, &item.name, item.args.clone());
        }
        if is_complete && item.status != Status::Unfinished {
            // The provider searches the web in the middle of a reply.
            self.turn_has_result |= item.name != SEARCH;
            let now_ms = recorder.now_ms;
            if let Some(call) = recorder.call_with_id(&id).filter(|call| call.ended_ms.is_none()) {
                item.complete(call, now_ms);
            }
        }
    }

    /// An error that is fatal comes again as `turn.failed`.
    fn error(&mut self, event: Value, recorder: &mut Recorder) {
        let message = event["message"].as_str().unwrap_or_default();
        if message.starts_with("Reconnecting") {
            self.turn = None;
            recorder.retry(provider::status(message), event);
        }
    }
}
