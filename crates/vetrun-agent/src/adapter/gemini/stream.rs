//! Gemini CLI's `stream-json`.

use serde_json::Value;

use crate::adapter::{take, text};
use crate::trajectory::{End, Recorder, Status, Tokens};

#[derive(Default)]
pub(super) struct Stream {
    /// Nothing marks a reply's end, so it lasts until a result comes.
    open_turn: Option<usize>,
    /// Why the CLI broke off this prompt. Its result may still say `success`.
    broke_off: Option<End>,
    /// Whether a prompt has begun whose tokens no result has told.
    pub(super) lacks_totals: bool,
    /// By the CLI's own count, which includes sub-agents.
    pub(super) calls_counted: u64,
}

impl Stream {
    pub(super) fn read(&mut self, mut event: Value, recorder: &mut Recorder) {
        let args = take(&mut event, "parameters");
        let field = |name: &str| event[name].as_str().unwrap_or_default();
        match field("type") {
            "init" => {
                *self = Self {
                    lacks_totals: true,
                    calls_counted: self.calls_counted,
                    ..Self::default()
                };
                recorder.trajectory.session.id = text(&event["session_id"]);
                recorder.trajectory.session.model = text(&event["model"]);
            }
            "message" if field("role") == "assistant" => {
                let turn = self.turn(recorder);
                recorder.say(turn, field("content"));
            }
            "tool_use" => {
                let (turn, name) = (self.turn(recorder), tool_name(field("tool_name"), recorder));
                recorder.call(turn, field("tool_id"), &name, args);
            }
            "tool_result" => {
                self.open_turn = None;
                result(&event, recorder);
            }
            "error" => match field("message") {
                message if message.starts_with("Maximum session turns") => {
                    self.broke_off = Some(End::TurnLimit)
                }
                message if field("severity") == "error" || message.starts_with("Loop detected") => {
                    self.broke_off = Some(End::Failed { message: message.to_owned() });
                }
                _ => {}
            },
            "result" => {
                self.add_totals(&event["stats"], recorder);
                recorder.trajectory.end = Some(self.end(&event, recorder));
            }
            _ => {}
        }
    }

    fn turn(&mut self, recorder: &mut Recorder) -> usize {
        *self.open_turn.get_or_insert_with(|| recorder.turn(None, None))
    }

    /// A result covers its own prompt alone. One that failed gives zeros for what it does not know.
    fn add_totals(&mut self, stats: &Value, recorder: &mut Recorder) {
        let count = |name: &str| stats[name].as_u64().filter(|count| *count > 0);
        let trajectory = &mut recorder.trajectory;
        self.calls_counted = self.calls_counted.saturating_add(count("tool_calls").unwrap_or(0));
        if let Some(duration) = count("duration_ms") {
            trajectory.duration_ms =
                Some(duration.saturating_add(trajectory.duration_ms.unwrap_or(0)));
        }
        if let Some(cost) = stats["total_cost_usd"].as_f64().filter(|cost| *cost > 0.0) {
            trajectory.cost_usd = Some(cost + trajectory.cost_usd.unwrap_or(0.0));
        }
        let sum = || count("input_tokens")?.checked_add(stats["output_tokens"].as_u64()?);
        let total = count("total_tokens").or_else(sum).into();
        if let Some(tokens) = tokens(&stats["input_tokens"], &stats["cached"], &total) {
            trajectory.tokens = Some(tokens + trajectory.tokens.unwrap_or_default());
            self.lacks_totals = false;
        }
    }

    fn end(&mut self, result: &Value, recorder: &mut Recorder) -> End {
        let error = &result["error"];
        let message = text(&error["message"]).unwrap_or_default();
        match (error["type"].as_str(), self.broke_off.take()) {
            (Some("FatalTurnLimitedError"), _) => End::TurnLimit,
            (None, Some(end)) => end,
            (None, None) if result["status"] == "success" => {
                // An empty last reply prints nothing, and an earlier one must not become the answer.
                self.turn(recorder);
                End::Completed
            }
            // Every fault is worded as the provider's. Only the exit status and stderr can tell.
            _ => End::Failed { message },
        }
    }
}

/// Reasoning shows only in the total.
pub(super) fn tokens(prompt: &Value, cached: &Value, total: &Value) -> Option<Tokens> {
    let prompt = prompt.as_u64().filter(|count| *count > 0)?;
    Some(Tokens::from_prompt(
        prompt,
        cached.as_u64().unwrap_or(0),
        total.as_u64()?.checked_sub(prompt)?,
    ))
}

pub(super) fn tool_name(offered: &str, recorder: &Recorder) -> String {
    let Some(joined) = offered.strip_prefix("mcp_").filter(|rest| !rest.starts_with('_')) else {
        return offered.to_owned();
    };
    // The prefix is not doubled for a server whose own name starts with it.
    let of_known_server =
        recorder.mcp_name(joined, "_").or_else(|| recorder.mcp_name(offered, "_"));
    of_known_server.unwrap_or_else(|| format!("mcp__{}", joined.replacen('_', "__", 1)))
}

fn result(event: &Value, recorder: &mut Recorder) {
    let (id, error) = (event["tool_id"].as_str().unwrap_or_default(), &event["error"]);
    let is_known = recorder.call_with_id(id).is_some_and(|call| call.kind.is_some());
    let status = match error["type"].as_str() {
        Some("policy_violation") => Status::Refused,
        // A tool that is denied is taken off the list.
        Some("tool_not_registered") if is_known => Status::Refused,
        _ => Status::failed_if(event["status"] != "success" || !error.is_null()),
    };
    recorder.result(id, status, error.get("message").unwrap_or(&event["output"]).clone());
}
