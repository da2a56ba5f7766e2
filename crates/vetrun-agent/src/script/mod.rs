//! What the scripted model does in a case.

mod player;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use vetrun_input::{Count, ShellText, Shorthand, ShorthandFor, invalid};

use crate::judge::ScriptedRuling;
pub(crate) use player::{Part, ScriptPlayer};

/// One thing that the scripted model does. Tools are named by kind, and become the agent's own.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Step {
    /// Say this. As the last step it is the answer; otherwise it goes with the next call.
    Say(String),
    /// Run a shell command.
    Shell(ShellText),
    /// Read a file.
    Read(String),
    /// Create or replace a file.
    Write { path: String, text: String },
    /// Load a skill.
    Skill(String),
    /// Call a tool of an MCP server.
    Mcp {
        server: String,
        tool: String,
        #[serde(default)]
        args: Map<String, Value>,
    },
    /// Hand a prompt to a sub-agent, which plays its own script.
    Subagent { prompt: String, script: Vec<Step> },
    /// Call a tool by the agent's own name for it.
    Call {
        tool: String,
        #[serde(default)]
        args: Map<String, Value>,
    },
    /// Make these calls in one reply.
    Parallel(Vec<Step>),
    /// Fail the request, as a provider would.
    HttpError(Shorthand<HttpError>),
    /// What the judge replies to the case's `judge` checks. The agent sees nothing of it.
    Judge(Shorthand<ScriptedRuling>),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HttpError {
    status: ErrorStatus,
    /// How many requests fail before the script goes on. By default, all.
    times: Option<Count>,
}

impl ShorthandFor for HttpError {
    type Short = ErrorStatus;

    fn expand(status: ErrorStatus) -> Self {
        Self { status, times: None }
    }
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub(crate) struct ErrorStatus(#[schemars(range(min = 400, max = 599))] u16);

impl<'de> Deserialize<'de> for ErrorStatus {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u16::deserialize(deserializer)? {
            status @ 400..600 => Ok(Self(status)),
            status => Err(invalid(
                format_args!("{status} is not an HTTP error"),
                "use one from 400 to 599",
            )),
        }
    }
}

/// A step that an adapter turns into a call.
pub(crate) enum Action<'a> {
    Shell(&'a str),
    Read(&'a str),
    Write { path: &'a str, text: &'a str },
    Skill(&'a str),
    Mcp { server: &'a str, tool: &'a str, args: &'a Map<String, Value> },
    Subagent(&'a str),
}
