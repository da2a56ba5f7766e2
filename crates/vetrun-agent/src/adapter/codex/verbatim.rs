//! Codex's items as harness-eval's suites know them: a command is a call to `Bash` with its shell
//! around it, and an MCP result is JSON text.

use serde_json::{Value, json};

use super::item::{Item, SHELL};
use super::stream::Stream;
use crate::adapter::{Reader, take};
use crate::trajectory::{Recorder, Status, ToolKind};

/// With no log to mark the replies, one lasts until a call has its result.
#[derive(Default)]
pub(in crate::adapter) struct Verbatim {
    /// For all but the items.
    stream: Stream,
    open_turn: Option<usize>,
}

impl Reader for Verbatim {
    fn event(&mut self, mut event: Value, recorder: &mut Recorder) {
        let is_complete = event["type"] == "item.completed";
        if !is_complete && event["type"] != "item.started" {
            return self.stream.read(event, recorder);
        }
        let Value::Object(mut item) = take(&mut event, "item") else { return };
        // Earlier releases have this name for it.
        if let Some(kind) = item.remove("item_type") {
            item.entry("type").or_insert(kind);
        }
        let item = Value::Object(item);
        match (item["type"].as_str(), item["text"].as_str()) {
            (Some("agent_message" | "assistant_message"), Some(text)) if is_complete => {
                if !text.is_empty() {
                    let turn = recorder.turn(None, None);
                    recorder.say(turn, text);
                    self.open_turn = Some(turn);
                }
            }
            _ => self.call(&item, is_complete, recorder),
        }
    }
}

impl Verbatim {
    fn call(&mut self, raw: &Value, is_complete: bool, recorder: &mut Recorder) {
        let Some(mut item) = Item::read(raw) else { return };
        let (id, is_command) = (raw["id"].as_str().unwrap_or_default(), item.name == SHELL);
        if is_command {
            let printed = item.result.as_str().filter(|output| !output.is_empty());
            let code = || raw["exit_code"].as_i64().map(|code| code.to_string());
            item.result = printed.map(str::to_owned).or_else(code).unwrap_or_default().into();
            (item.name, item.args) = ("Bash".to_owned(), json!({"command": raw["command"]}));
        } else if raw["type"] == "mcp_tool_call" {
            item.result = match raw.pointer("/error/message").unwrap_or(&raw["result"]) {
                Value::Null => "".into(),
                text @ Value::String(_) => text.clone(),
                other => other.to_string().into(),
            };
        }
        if raw["status"].is_null() {
            item.status = Status::failed_if(item.exit_code.is_some_and(|code| code != 0));
        }
        if !raw["error"].is_null() && item.status == Status::Succeeded {
            item.status = Status::Failed;
        }
        if recorder.call_with_id(id).is_none() {
            let turn = *self.open_turn.get_or_insert_with(|| recorder.turn(None, None));
            recorder.call(turn, id, &item.name, item.args.clone());
        }
        let now_ms = recorder.now_ms;
        let Some(call) = recorder.call_with_id(id).filter(|call| call.ended_ms.is_none()) else {
            return;
        };
        call.kind = call.kind.or(is_command.then_some(ToolKind::Shell));
        if is_complete && item.status != Status::Unfinished {
            item.complete(call, now_ms);
            self.open_turn = None;
        }
    }
}
