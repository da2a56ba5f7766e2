//! A rollout: Codex's log of one thread, which is the main agent or a sub-agent.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::clock::Clock;
use super::item::{Item, PATCH, SEARCH, SHELL, SPAWN};
use super::outcome::outcome;
use super::{PROFILE, provider};
use crate::adapter::{items, text};
use crate::trajectory::{Call, End, Status, Tokens, Turn};

/// Turn indices are the thread's own, and times are by its [`Clock`].
#[derive(Default)]
pub(super) struct Thread {
    pub(super) id: String,
    pub(super) model: Option<String>,
    pub(super) directory: Option<String>,
    pub(super) turns: Vec<Turn>,
    pub(super) calls: Vec<Call>,
    /// The names of the calls that ran without the model asking for them directly.
    pub(super) nested: Vec<String>,
    /// The threads that it started, each with the id of the call.
    pub(super) children: Vec<(String, String)>,
    pub(super) tokens: Option<Tokens>,
    pub(super) duration_ms: Option<u64>,
    pub(super) failures: Vec<End>,
    /// Whether an MCP call never ran, and so has only the name that the model knows it by.
    pub(super) has_misnamed_call: bool,
    call_by_id: HashMap<String, usize>,
    is_replying: bool,
    now_ms: u64,
}

pub(super) fn thread_id(records: &[Value]) -> Option<&str> {
    records.first()?["payload"]["id"].as_str()
}

impl Thread {
    pub(super) fn read(records: &[Value], clock: Clock) -> Self {
        let about = records.first().map_or(&Value::Null, |first| &first["payload"]);
        let id = thread_id(records).unwrap_or_default().to_owned();
        let mut thread = Self { id, directory: text(&about["cwd"]), ..Self::default() };
        // A sub-agent's log may start with a copy of its parent's.
        let first_own = about["subagent_history_start_ordinal"].as_u64();
        for record in records.iter().skip_while(|record| record["ordinal"].as_u64() < first_own) {
            thread.now_ms = clock.read(record).unwrap_or(thread.now_ms);
            thread.record(record["type"].as_str().unwrap_or_default(), &record["payload"]);
        }
        thread
    }

    fn record(&mut self, kind: &str, payload: &Value) {
        match (kind, payload["type"].as_str().unwrap_or_default()) {
            ("turn_context", _) => self.model = text(&payload["model"]),
            ("token_usage_record", _) => {
                self.tokens = provider::tokens(&payload["thread_token_usage"]).or(self.tokens);
                self.is_replying = false;
            }
            ("event_msg", "item_completed") => self.item(&payload["item"]),
            ("event_msg", "task_complete") => {
                let spent = payload["duration_ms"].as_u64();
                self.duration_ms = spent.map(|ms| ms.saturating_add(self.duration_ms.unwrap_or(0)));
                let error = payload.get("error").filter(|error| error.is_object());
                self.failures.extend(error.map(provider::failure));
                self.is_replying = false;
            }
            ("response_item", "message") if payload["role"] == "assistant" => {
                let turn = self.reply();
                add_paragraphs(&mut self.turns[turn].text, &payload["content"]);
            }
            ("response_item", "reasoning") => {
                let turn = self.reply();
                add_paragraphs(&mut self.turns[turn].reasoning, &payload["summary"]);
            }
            ("response_item", kind) if kind.ends_with("_call") => self.request(kind, payload),
            ("response_item", kind) if kind.ends_with("_output") => self.output(payload),
            _ => {}
        }
    }

    fn reply(&mut self) -> usize {
        if !std::mem::replace(&mut self.is_replying, true) {
            self.turns.push(Turn { at_ms: self.now_ms, ..Turn::default() });
        }
        self.turns.len() - 1
    }

    fn add_call(&mut self, turn: usize, id: &str, name: &str, args: Value) -> &mut Call {
        let index = self.calls.len();
        self.call_by_id.insert(id.to_owned(), index);
        self.calls.push(unfinished(turn, id, name, args, self.now_ms));
        &mut self.calls[index]
    }

    fn add_indirect_call(&mut self, turn: usize, id: &str, name: &str) -> &mut Call {
        let call = self.add_call(turn, id, name, json!({}));
        // The model did ask for a search, which is logged later.
        call.is_indirect = name != SEARCH;
        call
    }

    fn call_with_id(&mut self, id: &str) -> Option<&mut Call> {
        self.calls.get_mut(*self.call_by_id.get(id)?)
    }

    fn request(&mut self, kind: &str, request: &Value) {
        let (turn, now_ms) = (self.reply(), self.now_ms);
        let id = request["call_id"].as_str().or(request["id"].as_str()).unwrap_or_default();
        let tool = request["name"].as_str().unwrap_or(kind.trim_end_matches("_call"));
        let name = match request["namespace"].as_str() {
            Some(namespace) => tool_name(&format!("{namespace}__{tool}")).to_owned(),
            None => tool.to_owned(),
        };
        // A search is logged as done before it is logged as asked for.
        if let Some(search) = self.call_with_id(id).filter(|call| call.name == SEARCH) {
            return search.turn = turn;
        }
        let call = self.add_call(turn, id, &name, arguments(&name, request));
        // The provider runs some tools itself, and those have no output.
        if request["status"] == "completed" && request["call_id"].is_null() {
            (call.status, call.ended_ms) = (Status::Succeeded, Some(now_ms));
        }
    }

    fn item(&mut self, raw: &Value) {
        let (id, now_ms) = (raw["id"].as_str().unwrap_or_default(), self.now_ms);
        if raw["kind"] == "started" || raw["tool"] == SPAWN {
            let started = items(&raw["receiver_thread_ids"]).chain([&raw["agent_thread_id"]]);
            self.children.extend(started.filter_map(text).map(|thread| (thread, id.to_owned())));
        }
        let Some(item) = Item::read(raw) else { return };
        match self.call_with_id(id) {
            // Codex takes a patch out of a shell command and applies it itself.
            Some(call) if call.name == SHELL && item.name == PATCH => {
                let (turn, id) = (call.turn, format!("{id}.patch"));
                item.complete(self.add_indirect_call(turn, &id, PATCH), now_ms);
            }
            Some(call) => {
                // The model knows an MCP tool by a name with fewer kinds of character.
                if item.name.starts_with("mcp__") {
                    call.name.clone_from(&item.name);
                }
                item.complete(call, now_ms);
            }
            None => {
                let turn = match self.turns.len().checked_sub(1) {
                    Some(last) if item.name != SEARCH => last,
                    _ => self.reply(),
                };
                self.nested.push(item.name.clone());
                let call = self.add_indirect_call(turn, id, &item.name);
                item.complete(call, now_ms);
            }
        }
    }

    fn output(&mut self, output: &Value) {
        self.is_replying = false;
        let now_ms = self.now_ms;
        let Some(call) = output["call_id"].as_str().and_then(|id| self.call_with_id(id)) else {
            return;
        };
        if call.result.is_null() {
            call.result = output.get("output").unwrap_or(&output["tools"]).clone();
        }
        if call.ended_ms.is_none() {
            (call.status, call.exit_code) = outcome(call);
            call.ended_ms = (call.status != Status::Unfinished).then_some(now_ms);
            let is_misnamed =
                call.name.starts_with("mcp__") && !call.output().starts_with("unsupported call");
            self.has_misnamed_call |= is_misnamed;
        }
    }
}

pub(super) fn unfinished(turn: usize, id: &str, name: &str, args: Value, at_ms: u64) -> Call {
    Call {
        id: id.to_owned(),
        name: name.to_owned(),
        kind: PROFILE.kind_of(name),
        args,
        turn,
        parent: None,
        is_indirect: false,
        status: Status::Unfinished,
        result: Value::Null,
        exit_code: None,
        started_ms: at_ms,
        ended_ms: None,
    }
}

/// Without the namespaces that differ from model to model.
pub(super) fn tool_name(qualified: &str) -> &str {
    let namespaces = ["functions__", "collaboration__", "multi_agent_v1__"];
    namespaces.iter().find_map(|prefix| qualified.strip_prefix(prefix)).unwrap_or(qualified)
}

fn arguments(name: &str, request: &Value) -> Value {
    let given = ["arguments", "input", "action"].iter().find_map(|field| request.get(field));
    let parsed = request["arguments"].as_str().and_then(|json| serde_json::from_str(json).ok());
    let mut args = match parsed.or(given.cloned()) {
        Some(Value::Object(args)) => args,
        Some(input) => [("input".to_owned(), input)].into_iter().collect(),
        None => Default::default(),
    };
    // Every other agent calls it `command`, and one check should fit them all.
    if let Some(command) = args.get("cmd").filter(|_| name == SHELL).cloned() {
        args.insert("command".to_owned(), command);
    }
    args.into()
}

fn add_paragraphs(text: &mut String, blocks: &Value) {
    for paragraph in items(blocks).filter_map(|block| block["text"].as_str()) {
        text.extend([if text.is_empty() { "" } else { "\n\n" }, paragraph]);
    }
}
