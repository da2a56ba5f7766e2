//! What an agent did, in one form for every agent.

mod places;
mod recorder;

use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use vetrun_model::Tokens;

pub use places::{Places, Relocation};
pub(crate) use recorder::Recorder;
pub use recorder::mend_surrogates;

/// Times are in milliseconds from the start of the attempt, as vetrun saw the events arrive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trajectory {
    pub subject: Subject,
    pub session: Session,
    /// The model's replies, those to sub-agents included.
    pub turns: Vec<Turn>,
    pub calls: Vec<Call>,
    pub skills_used: Vec<String>,
    pub retries: Vec<Retry>,
    /// The main agent's last message.
    pub answer: String,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
    /// By the agent's own clock.
    pub duration_ms: Option<u64>,
    /// By the agent's own count, which need not be of replies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reported_turns: Option<u64>,
    /// Absent if the stream has no end.
    pub end: Option<End>,
    /// Reasons why there may have been calls that are not listed.
    pub blind_spots: Vec<String>,
    /// When each follow-up was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follow_ups_ms: Vec<u64>,
    pub places: Places,
    /// Whether a script or a recording stood in for the model.
    pub scripted: bool,
}

impl Trajectory {
    /// How many replies the main agent got.
    pub fn main_turns(&self) -> usize {
        self.turns.iter().filter(|turn| turn.parent.is_none()).count()
    }

    pub fn turns_by_own_count(&self) -> u64 {
        self.reported_turns.unwrap_or(self.main_turns() as u64)
    }

    /// All that the main agent said, or else its answer.
    pub(crate) fn response(&self) -> String {
        let main = self.turns.iter().filter(|turn| turn.parent.is_none());
        let said = Vec::from_iter(main.map(|turn| turn.text.trim()).filter(|it| !it.is_empty()));
        if said.is_empty() { self.answer.clone() } else { said.join("\n\n") }
    }

    pub(crate) fn last_stop_reason(&self) -> Option<&str> {
        self.turns.iter().rfind(|turn| turn.parent.is_none())?.stop_reason.as_deref()
    }

    /// The indices of the replies with which the main agent finished a prompt. It can give others with
    /// no call, while it waits for work in the background.
    pub fn closing_turns(&self) -> Vec<usize> {
        let busy =
            std::collections::HashSet::<_>::from_iter(self.calls.iter().map(|call| call.turn));
        let main =
            Vec::from_iter((0..self.turns.len()).filter(|at| self.turns[*at].parent.is_none()));
        let idle = Vec::from_iter(main.iter().copied().filter(|turn| !busy.contains(turn)));
        // Times from an agent's log are not exact, so they decide only where the count cannot.
        if idle.len() == self.follow_ups_ms.len() + 1 {
            return idle;
        }
        let prompt =
            |turn: &usize| self.follow_ups_ms.partition_point(|at| *at < self.turns[*turn].at_ms);
        main.chunk_by(|a, b| prompt(a) == prompt(b))
            .filter_map(|turns| turns.last().copied())
            .collect()
    }
}

/// What vetrun started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subject {
    /// The agent's.
    pub version: Option<String>,
    /// The one that was asked for.
    pub model: Option<String>,
    /// As OpenTelemetry names it, such as `aws.bedrock`.
    pub provider: Option<String>,
}

/// What the agent said of itself when it started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: Option<String>,
    pub model: Option<String>,
    pub directory: Option<String>,
    pub permission_mode: Option<String>,
    pub tools: Vec<String>,
    /// Absent if the agent does not say which skills it found.
    pub skills: Option<Vec<String>>,
    pub servers: Vec<Server>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Server {
    pub name: String,
    pub status: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub at_ms: u64,
    /// For a sub-agent's turn, the id of the call that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    pub stop_reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    /// The vendor's name for the tool, except that an MCP tool is always `mcp__server__tool`.
    pub name: String,
    pub kind: Option<ToolKind>,
    pub args: Value,
    /// An index into the turns. Parallel calls share one.
    pub turn: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Another call made it, and the model did not ask for it by itself.
    #[serde(default, rename = "indirect", skip_serializing_if = "std::ops::Not::not")]
    pub is_indirect: bool,
    pub status: Status,
    pub result: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    pub started_ms: u64,
    pub ended_ms: Option<u64>,
}

impl Call {
    /// The result as a person would read it.
    pub fn output(&self) -> String {
        let text_of =
            |block: &Value| block["text"].as_str().map_or_else(|| block.to_string(), str::to_owned);
        match &self.result {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(blocks) => blocks.iter().map(text_of).collect::<Vec<_>>().join("\n"),
            other => other.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Succeeded,
    Failed,
    /// The agent had no permission.
    Refused,
    Unfinished,
}

impl Status {
    pub(crate) fn failed_if(is_error: bool) -> Self {
        if is_error { Self::Failed } else { Self::Succeeded }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Unfinished => "unfinished",
        }
    }
}

/// What a tool is for, whatever its vendor calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Shell,
    Read,
    Write,
    Search,
    Web,
    Skill,
    Subagent,
    Mcp,
}

impl ToolKind {
    pub(crate) const ALL: [Self; 8] = [
        Self::Shell,
        Self::Read,
        Self::Write,
        Self::Search,
        Self::Web,
        Self::Skill,
        Self::Subagent,
        Self::Mcp,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Read => "read",
            Self::Write => "write",
            Self::Search => "search",
            Self::Web => "web",
            Self::Skill => "skill",
            Self::Subagent => "subagent",
            Self::Mcp => "mcp",
        }
    }
}

/// A request to the model that failed, and that the agent meant to send again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    pub at_ms: u64,
    pub status: Option<u16>,
    /// Whether a reply came after it.
    pub recovered: bool,
    /// The vendor's own event.
    pub event: Value,
}

/// How the agent said that it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Completed,
    TurnLimit,
    SpendingLimit,
    /// A request to the model failed for good. There is no status when the connection did.
    ProviderError {
        status: Option<u16>,
        message: String,
    },
    /// The agent itself broke down.
    Failed {
        message: String,
    },
}
