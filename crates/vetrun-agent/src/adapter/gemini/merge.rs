//! Adds what stdout omits: sub-agents' calls, exit codes, reasoning and what the tools returned.

use std::collections::{HashMap, HashSet};
use std::ops::Add;

use serde_json::Value;

use super::log::Chat;
use super::offered_name;
use super::outcome::settle;
use super::stream::{Stream, tokens, tool_name};
use crate::adapter::{items, text};
use crate::trajectory::{Call, End, Recorder, Status, Tokens, ToolKind};

pub(super) fn merge(chats: &[Chat], stream: &Stream, recorder: &mut Recorder) {
    // A reply that is found only now says nothing of whether a retry was over.
    let retries = std::mem::take(&mut recorder.trajectory.retries);
    let mut merger = Merger {
        recorder,
        settled: HashSet::new(),
        callers: HashMap::new(),
        followed: HashSet::new(),
    };
    chats.iter().filter(|chat| !chat.is_subagent).for_each(|chat| merger.main_agent(chat));
    // Those whose caller is named go first, so that the others are matched with what is left.
    let (named, unnamed): (Vec<_>, Vec<_>) = chats
        .iter()
        .filter(|chat| chat.is_subagent)
        .partition(|chat| merger.callers.contains_key(&chat.id));
    named.into_iter().chain(unnamed).for_each(|chat| merger.subagent(chat));
    merger.admit_gaps(stream.calls_counted);

    let trajectory = &mut recorder.trajectory;
    trajectory.retries = retries;
    if stream.lacks_totals {
        let counts = chats.iter().flat_map(|chat| &chat.replies).map(|reply| &reply["tokens"]);
        let logged = counts
            .filter_map(|of| tokens(&of["input"], &of["cached"], &of["total"]))
            .reduce(Tokens::add);
        trajectory.tokens =
            trajectory.tokens.into_iter().chain(logged).max_by_key(|tokens| tokens.prompt());
    }
}

struct Merger<'a> {
    recorder: &'a mut Recorder,
    /// The calls whose result a log has.
    settled: HashSet<String>,
    /// For a sub-agent's chat, the call that started it. It is logged when that call ends.
    callers: HashMap<String, String>,
    /// The calls whose sub-agent's chat was found.
    followed: HashSet<String>,
}

impl Merger<'_> {
    fn main_agent(&mut self, chat: &Chat) {
        for reply in &chat.replies {
            let mut ids = items(&reply["toolCalls"]).filter_map(|call| call["id"].as_str());
            let shown = ids.find_map(|id| Some(self.recorder.call_with_id(id)?.turn));
            if let Some(turn) = shown {
                self.add_reply(chat, reply, turn, "");
            }
        }
        if chat.calls().any(|call| {
            self.recorder.call_with_id(call["id"].as_str().unwrap_or_default()).is_none()
        }) {
            self.recorder.blind_spot("the log has a call that the stream does not show");
        }
        if let Some(reply) = chat.replies.last() {
            self.mend_answer(reply);
        }
    }

    /// When a reply breaks off and is asked for again, stdout keeps the abandoned part before it.
    fn mend_answer(&mut self, reply: &Value) {
        let trajectory = &mut self.recorder.trajectory;
        let said = reply["content"].as_str().unwrap_or_default().trim();
        let is_answer = trajectory.end == Some(End::Completed)
            && !said.is_empty()
            && reply["toolCalls"].is_null();
        if let Some(turn) = trajectory
            .turns
            .last_mut()
            .filter(|turn| is_answer && turn.text.trim_end().ends_with(said))
        {
            turn.text = said.to_owned();
            turn.reasoning = reasoning(reply);
        }
    }

    fn subagent(&mut self, chat: &Chat) {
        let caller = self.callers.get(&chat.id).cloned().or_else(|| self.likely_caller(chat));
        let parent = caller.unwrap_or_else(|| chat.id.clone());
        if let Some(call) = self.recorder.call_with_id(&parent) {
            self.recorder.now_ms = call.started_ms;
        }
        for reply in &chat.replies {
            let turn = self.recorder.turn(None, Some(&parent));
            self.recorder.say(turn, reply["content"].as_str().unwrap_or_default());
            // Two sub-agents can give their calls the same id.
            self.add_reply(chat, reply, turn, &format!("{}/", chat.id));
        }
        self.followed.insert(parent);
    }

    fn likely_caller(&self, chat: &Chat) -> Option<String> {
        let calls = self.recorder.trajectory.calls.iter();
        let waiting = calls.filter(|call| {
            call.kind == Some(ToolKind::Subagent) && !self.followed.contains(&call.id)
        });
        let asked = chat.prompt.as_deref().unwrap_or_default();
        let mut matching = waiting.filter(|call| {
            call.args["prompt"].as_str().is_some_and(|prompt| asked.contains(prompt))
        });
        matching.next_back().map(|call| call.id.clone())
    }

    fn add_reply(&mut self, chat: &Chat, reply: &Value, turn: usize, id_prefix: &str) {
        self.recorder.think(turn, &reasoning(reply));
        for logged in items(&reply["toolCalls"]) {
            let id = format!("{id_prefix}{}", logged["id"].as_str().unwrap_or_default());
            let (offered, response) =
                (logged["name"].as_str().unwrap_or_default(), chat.response_to(logged));
            if self.recorder.call_with_id(&id).is_none() {
                let name = tool_name(offered, self.recorder);
                self.recorder.call(turn, &id, &name, logged["args"].clone());
                if response.is_some() {
                    self.recorder.result(&id, Status::Succeeded, Value::Null);
                }
            }
            let Some(call) = self.recorder.call_with_id(&id) else { continue };
            if let Some(name) = full_mcp_name(logged) {
                call.name = name;
            }
            if let Some(chat_id) = text(&logged["agentId"]) {
                self.callers.insert(chat_id, id.clone());
            }
            if let Some(response) = response {
                settle(call, logged, response);
                self.settled.insert(id);
            }
        }
    }

    fn admit_gaps(&mut self, calls_counted: u64) {
        let calls = &mut self.recorder.trajectory.calls;
        let has_run = |call: &&Call| {
            call.kind == Some(ToolKind::Subagent)
                && (matches!(call.status, Status::Succeeded | Status::Unfinished)
                    || self.callers.values().any(|id| *id == call.id))
        };
        let lacks_chat = calls.iter().filter(has_run).any(|call| !self.followed.contains(&call.id));
        let lacks_calls = lacks_chat || calls_counted > calls.len() as u64;
        // Stdout reports these as a success however they end.
        let is_unproven = |call: &&mut Call| {
            matches!(call.kind, Some(ToolKind::Shell | ToolKind::Subagent))
                && call.status == Status::Succeeded
                && !self.settled.contains(&call.id)
        };
        let mut lacks_results = false;
        for call in calls.iter_mut().filter(is_unproven) {
            call.status = Status::Unfinished;
            lacks_results = true;
        }
        if lacks_calls {
            self.recorder.blind_spot("a sub-agent's calls are missing from the log");
        }
        if lacks_results {
            self.recorder.blind_spot("the log does not say how a command or a sub-agent ended");
        }
    }
}

fn reasoning(reply: &Value) -> String {
    let parts = items(&reply["thoughts"])
        .flat_map(|thought| [&thought["subject"], &thought["description"]]);
    parts.filter_map(Value::as_str).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The offered name does not say where the server's ends, and may be cut. The label has both whole.
fn full_mcp_name(logged: &Value) -> Option<String> {
    let (tool, server) =
        logged["displayName"].as_str()?.strip_suffix(" MCP Server)")?.rsplit_once(" (")?;
    (logged["name"] == offered_name(server, tool)).then(|| format!("mcp__{server}__{tool}"))
}
