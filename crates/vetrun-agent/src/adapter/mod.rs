//! An adapter is all that vetrun knows of one agent: how to start it and how to read it.

mod builtin;
mod claude;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::{fmt, io};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_process::Folders;

use crate::script::Action;
use crate::suite::Arm;
use crate::trajectory::{Recorder, ToolKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentName {
    /// Claude Code.
    Claude,
    /// vetrun's own small agent, for any Anthropic or OpenAI-compatible endpoint.
    Builtin,
}

impl AgentName {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Builtin];

    pub fn name(self) -> &'static str {
        self.adapter().profile().name
    }

    pub(crate) fn adapter(self) -> &'static dyn Adapter {
        match self {
            Self::Claude => &claude::Claude,
            Self::Builtin => &builtin::Builtin,
        }
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

pub(crate) trait Adapter: Sync {
    fn profile(&self) -> &'static Profile;

    /// Writes what the agent needs into its home, and says how to start it.
    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation>;

    /// Reads one event of the agent's stdout.
    fn read(&self, event: Value, recorder: &mut Recorder);

    /// A script's step as a call of the agent's own: the tool's name and its arguments.
    fn translate(&self, action: &Action, workspace: &Path) -> (String, Value);

    /// Whether a request to the scripted model comes from a sub-agent.
    fn is_subagent(&self, _request: &vetrun_model::Request) -> bool {
        false
    }
}

/// The plain facts about an agent.
pub(crate) struct Profile {
    pub(crate) name: &'static str,
    /// The command that installs it. Absent for one that is part of vetrun.
    pub(crate) install: Option<&'static str>,
    /// Where it looks for skills, from its home.
    pub(crate) skills_folder: &'static str,
    /// The character with which a prompt names a skill, which then loads with no call.
    pub(crate) skill_sigil: Option<char>,
    pub(crate) tools: &'static [(&'static str, ToolKind)],
    /// Other names under which it lists a tool, each with the name that its calls have.
    pub(crate) aliases: &'static [(&'static str, &'static str)],
    /// The user's variables that it needs to reach its model, and that are secret.
    pub(crate) credentials: &'static [&'static str],
    /// Those that are not.
    pub(crate) endpoint_settings: &'static [&'static str],
    /// What the model is called under `model: scripted`.
    pub(crate) scripted_model: &'static str,
}

impl Profile {
    pub(crate) fn kind_of(&self, tool: &str) -> Option<ToolKind> {
        let listed = self.tools.iter().find(|(name, _)| *name == tool).map(|(_, kind)| *kind);
        listed.or(tool.starts_with("mcp__").then_some(ToolKind::Mcp))
    }

    pub(crate) fn prompt_names_skill(&self, prompt: &str, skill: &str) -> bool {
        let first_word = prompt.split_whitespace().next().unwrap_or_default();
        self.skill_sigil.is_some_and(|sigil| first_word.strip_prefix(sigil) == Some(skill))
    }

    pub(crate) fn sign_in_variables(&self) -> impl Iterator<Item = &'static str> {
        self.credentials.iter().chain(self.endpoint_settings).copied()
    }
}

/// What an adapter is given to start one attempt.
pub(crate) struct Launch<'a> {
    pub(crate) arm: &'a Arm,
    pub(crate) prompt: &'a str,
    pub(crate) folders: &'a Folders,
    pub(crate) provider: Provider<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Provider<'a> {
    /// The scripted model, at this base URL.
    Scripted(&'a str),
    /// The user's own, with those of the profile's sign-in variables that are set.
    Real(&'a BTreeMap<String, String>),
}

/// Stands in for a key before the scripted model, which asks for none.
const NO_KEY: &str = "unused";

#[derive(Default)]
pub(crate) struct Invocation {
    pub(crate) args: Vec<OsString>,
    /// Set after the suite's own, so that they hold.
    pub(crate) variables: Vec<(OsString, OsString)>,
    pub(crate) stdin: Vec<u8>,
}

impl Invocation {
    fn args<T: Into<OsString>>(&mut self, args: impl IntoIterator<Item = T>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// The items of a JSON array, or none.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Moves a field out of an event. Unlike indexing, it does not panic on what is not an object.
fn take(value: &mut Value, key: &str) -> Value {
    value.get_mut(key).map(Value::take).unwrap_or_default()
}

fn http_status(value: &Value) -> Option<u16> {
    value.as_u64()?.try_into().ok()
}
