//! The parts of a model's reply, which have one form on stdout and in the log.

use serde_json::Value;

use super::PROFILE;
use crate::adapter::{http_status, take, text};
use crate::trajectory::{End, Recorder, Status, Tokens, ToolKind};

/// Turns opencode's times, which count from 1970, into the attempt's.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    start: Option<u64>,
}

impl Clock {
    pub(super) fn set_once(&mut self, time: Option<u64>, now_ms: u64) {
        self.start = self.start.or(time.map(|time| time.saturating_sub(now_ms)));
    }

    pub(super) fn since_start(self, time: Option<u64>) -> Option<u64> {
        Some(time?.saturating_sub(self.start?))
    }
}

/// Adds up the replies. opencode gives 0 for a count or a price that it does not know, and one
/// unknown leaves the total unknown.
#[derive(Default)]
pub(super) struct Spending {
    has_begun: bool,
}

impl Spending {
    pub(super) fn add(&mut self, step: &Value, recorder: &mut Recorder) {
        let trajectory = &mut recorder.trajectory;
        if !std::mem::replace(&mut self.has_begun, true) {
            (trajectory.tokens, trajectory.cost_usd) = (Some(Tokens::default()), Some(0.0));
        }
        let cost = step["cost"].as_f64().filter(|cost| *cost > 0.0);
        trajectory.cost_usd = trajectory.cost_usd.zip(cost).map(|(so_far, more)| so_far + more);
        trajectory.tokens =
            trajectory.tokens.zip(tokens(&step["tokens"])).map(|(so_far, more)| so_far + more);
    }
}

fn tokens(counts: &Value) -> Option<Tokens> {
    let tokens = Tokens {
        uncached: counts["input"].as_u64()?,
        cache_read: counts["cache"]["read"].as_u64().unwrap_or(0),
        cache_write: counts["cache"]["write"].as_u64().unwrap_or(0),
        output: counts["output"]
            .as_u64()?
            .saturating_add(counts["reasoning"].as_u64().unwrap_or(0)),
    };
    Some(tokens).filter(|tokens| *tokens != Tokens::default())
}

/// Some replies have several pieces of text, with calls between them.
pub(super) fn words(part: &Value, turn: usize, recorder: &mut Recorder) {
    let words = part["text"].as_str().unwrap_or_default();
    if part["type"] == "reasoning" {
        return recorder.think(turn, words);
    }
    if !recorder.trajectory.turns[turn].text.is_empty() {
        recorder.say(turn, "\n");
    }
    recorder.say(turn, words);
}

/// The session of the sub-agent that a call started.
pub(super) fn subagent_session(part: &Value) -> Option<String> {
    text(&part["state"]["metadata"]["sessionId"]).filter(|_| part["tool"] == "task")
}

pub(super) fn call(mut part: Value, turn: usize, clock: Clock, recorder: &mut Recorder) {
    let mut state = take(&mut part, "state");
    let (id, mut args) = (part["callID"].as_str().unwrap_or_default(), take(&mut state, "input"));
    let mut tool = text(&part["tool"]).unwrap_or_default();
    let mut status = status(&tool, &state);
    // A call that opencode cannot make becomes a successful one to this tool.
    let is_invalid = tool == "invalid";
    if is_invalid {
        tool = text(&args.take()["tool"]).unwrap_or(tool);
        status = status.map(|_| Status::Failed);
    }
    let as_mcp = recorder.mcp_name(&tool, "_").filter(|_| PROFILE.kind_of(&tool).is_none());
    let name = as_mcp.unwrap_or(tool);
    if name.is_empty() || state["status"] == "pending" {
        recorder.blind_spot("opencode shows only a part of a call");
    } else if is_invalid && PROFILE.kind_of(&name).is_some() {
        recorder.blind_spot("opencode does not show the arguments of a call that it rejected");
    }
    recorder.call(turn, id, &name, args);
    if let Some(status) = status {
        let field = if state["status"] == "error" { "error" } else { "output" };
        recorder.result(id, status, take(&mut state, field));
    }
    let Some(call) = recorder.call_with_id(id) else { return };
    let time = |name: &str| clock.since_start(state["time"][name].as_u64());
    call.started_ms = time("start").unwrap_or(call.started_ms);
    call.ended_ms = call.ended_ms.map(|seen| time("end").unwrap_or(seen));
    if call.kind == Some(ToolKind::Shell) && status.is_some() {
        call.exit_code = state["metadata"]["exit"].as_i64().and_then(|code| code.try_into().ok());
    }
}

/// None for a call that did not finish.
fn status(tool: &str, state: &Value) -> Option<Status> {
    let error = state["error"].as_str().unwrap_or_default();
    let is_refusal = ["The user rejected permission", "The user has specified a rule"]
        .iter()
        .any(|start| error.starts_with(start));
    match state["status"].as_str()? {
        // A command that ran out of time has no exit code.
        "completed" => Some(Status::failed_if(tool == "bash" && state["metadata"]["exit"] != 0)),
        "error" if state["metadata"]["interrupted"] == true => None,
        "error" if is_refusal => Some(Status::Refused),
        "error" => Some(Status::Failed),
        _ => None,
    }
}

pub(super) fn failure(error: &Value) -> End {
    let name = error["name"].as_str().unwrap_or("an error with no name");
    let message = error["data"]["message"].as_str().unwrap_or(name).to_owned();
    let status = match name {
        "APIError" => http_status(&error["data"]["statusCode"]),
        "ProviderAuthError" => Some(401),
        _ => return End::Failed { message },
    };
    End::ProviderError { status, message }
}
