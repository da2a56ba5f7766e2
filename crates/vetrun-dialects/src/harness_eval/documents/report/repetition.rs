//! One repetition of a report. These types hold just what the envelope's schema allows.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_agent::trajectory::{Call, Server, Status, Trajectory, Turn};

use super::Number;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Repetition {
    pub(crate) repetition_index: u64,
    adapter_result: Option<Session>,
    error: Option<Box<Fault>>,
    #[serde(default)]
    pub(crate) assertion_results: Vec<AssertionResult>,
    pub(crate) duration_ms: u64,
}

impl Repetition {
    pub(crate) fn session(&self) -> Result<&Session, Box<Fault>> {
        match (&self.error, &self.adapter_result) {
            (Some(fault), _) => Err(fault.clone()),
            (None, Some(session)) => Ok(session),
            (None, None) => {
                Err(Box::new(Fault { message: "it has no result".into(), diagnostics: None }))
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Session {
    pub(crate) view: View,
    pub(crate) diagnostics: Option<Diagnostics>,
    pub(crate) raw_events: Option<Vec<Value>>,
}

impl Session {
    /// Whether the agent came to its end by itself, and without an error.
    pub(super) fn is_whole(&self) -> bool {
        let broke_off = |ending: &Diagnostics| {
            ending.timed_out == Some(true)
                || ending.signal.is_some()
                || ending.exit_code.is_some_and(|code| code != 0)
        };
        self.view.success && !self.diagnostics.as_ref().is_some_and(broke_off)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnostics: Option<Diagnostics>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Diagnostics {
    exit_code: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code_description: Option<String>,
    signal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stderr: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parse_errors: Option<Vec<ParseError>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timed_out: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_ms: Option<Number>,
}

#[derive(Clone, Serialize, Deserialize)]
struct ParseError {
    line: String,
    error: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AssertionResult {
    pub(crate) passed: bool,
    pub(crate) description: String,
    #[serde(default)]
    pub(crate) details: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<ToolCall>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    children: Option<Vec<Self>>,
}

/// A `TrajectoryView`. harness-eval leaves out what a stream lacked, though its schema forbids that.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct View {
    pub(crate) meta: Meta,
    pub(crate) tool_calls: Vec<ToolCall>,
    pub(crate) turns: Vec<ViewTurn>,
    pub(crate) final_response: String,
    final_stop_reason: Option<String>,
    pub(crate) usage: Usage,
    #[serde(default)]
    retries: Vec<Retry>,
    pub(crate) success: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Meta {
    pub(crate) session_id: String,
    pub(crate) model: String,
    pub(crate) cwd: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_mode: Option<String>,
    available_tools: Vec<String>,
    mcp_servers: Vec<Server>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ToolCall {
    pub(crate) name: String,
    namespace: Option<String>,
    pub(crate) call_id: String,
    pub(crate) args: Value,
    /// Null if none came.
    pub(crate) result: Value,
    pub(crate) is_error: bool,
    turn_index: usize,
    call_index: usize,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ViewTurn {
    turn_index: usize,
    pub(crate) text: String,
    pub(crate) tool_calls: Vec<ToolCall>,
    pub(crate) stop_reason: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Usage {
    pub(crate) input_tokens: Number,
    pub(crate) output_tokens: Number,
    total_cost_usd: Number,
    /// 0 if it is not known.
    pub(crate) duration_ms: Number,
    num_turns: Number,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Retry {
    offset_ms: Number,
    raw: Value,
}

impl View {
    /// As much as a judge reads. The answer is `finalResponse`, which is what expectations speak of.
    pub(crate) fn trajectory(&self) -> Trajectory {
        let turn = |turn: &ViewTurn| Turn { text: turn.text.clone(), ..Turn::default() };
        let call = |call: &ToolCall| Call {
            id: call.call_id.clone(),
            name: call.name.clone(),
            kind: None,
            args: call.args.clone(),
            turn: call.turn_index,
            parent: None,
            is_indirect: false,
            status: match (call.is_error, &call.result) {
                (true, _) => Status::Failed,
                (false, Value::Null) => Status::Unfinished,
                (false, _) => Status::Succeeded,
            },
            result: call.result.clone(),
            exit_code: None,
            started_ms: 0,
            ended_ms: None,
        };
        Trajectory {
            turns: self.turns.iter().map(turn).collect(),
            calls: self.tool_calls.iter().map(call).collect(),
            answer: self.final_response.clone(),
            ..Trajectory::default()
        }
    }
}
