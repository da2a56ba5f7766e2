//! A suite as it is written. These types are the format: its JSON Schema is generated from them,
//! and their doc comments are what an editor shows.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_input::{
    Count, Glob, Later, Located, OneOrMore, ShellText, Shorthand, ShorthandFor, TimeLimit,
};

use super::case_file::CaseFile;
use super::gate::GateFile;
use super::matrix::MatrixFile;
use super::server::ServerFile;
use super::trigger::TriggerFile;
use crate::AgentName;
use crate::check::Check;
use crate::judge::JudgeFile;
use crate::prices::Prices;
use crate::replay::Tolerance;

use crate::trajectory::ToolKind;

/// Declares a struct with the keys that a suite sets and an arm overrides. `serde(flatten)` would
/// do the same, but loses positions and unknown keys.
macro_rules! with_settings {
    ($(#[$attribute:meta])* struct $name:ident { $($own:tt)* }) => {
        #[derive(Default, Deserialize, JsonSchema)]
        $(#[$attribute])*
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            /// The agent to run.
            pub(super) agent: Option<Located<Shorthand<AgentFile>>>,
            /// The model. `scripted` plays each case's script, and `scripted:NAME` does so as that model.
            pub(super) model: Option<Located<String>>,
            /// How often each case is run. By default, once.
            pub(super) trials: Option<Count>,
            /// The time that one attempt may take. By default, `10m`.
            pub(super) timeout: Option<TimeLimit>,
            /// The most replies that the model may give to a prompt.
            pub(super) max_turns: Option<Count>,
            /// How often a provider or start-up error is retried. By default, twice.
            pub(super) retries: Option<u32>,
            /// Folders that each hold a `SKILL.md`.
            pub(super) skills: Option<Vec<Located<String>>>,
            /// MCP servers, by name.
            pub(super) mcp: Option<IndexMap<Located<String>, ServerFile>>,
            /// A file of standing instructions, given to each agent as its own CLAUDE.md or AGENTS.md.
            pub(super) instructions: Option<Located<String>>,
            /// Folders that each hold a plugin, in the agent's own format.
            pub(super) plugins: Option<Vec<Located<String>>>,
            /// Kinds of tool that the agent may not use.
            pub(super) deny: Option<Vec<ToolKind>>,
            /// More arguments for the agent's program.
            pub(super) args: Option<Vec<String>>,
            /// Shell commands that must succeed in the sandbox before anything is spent.
            pub(super) requires: Option<Vec<String>>,
            /// Names of your variables to hand through, if they are set.
            pub(super) pass_env: Option<Vec<Located<String>>>,
            /// The same, for variables that must be set, and are masked in all that is stored.
            pub(super) secrets: Option<Vec<Located<String>>>,
            /// Variables for the agent. It inherits none.
            pub(super) env: Option<IndexMap<Located<String>, Located<String>>>,
            /// More paths to allow, or `false` for no sandbox.
            pub(super) sandbox: Option<Shorthand<SandboxFile>>,
            $($own)*
        }
    };
}

with_settings! {
    /// An agent suite for vetrun. Paths are relative to this file.
    #[schemars(title = "vetrun suite")]
    struct SuiteFile {
        /// The version of this format.
        #[schemars(range(min = 1, max = 1))]
        pub(super) version: Option<Located<u32>>,
        /// Configurations to compare, by name. Each overrides the suite's keys.
        pub(super) arms: Option<IndexMap<Located<String>, ArmFile>>,
        /// Makes an arm of each agent with each model, for each of `arms`.
        pub(super) matrix: Option<Located<MatrixFile>>,
        /// The things to try, or the files that hold them.
        pub(super) cases: Option<Later<OneOrMore<CaseEntry>>>,
        /// What must hold in every case, beside its own checks.
        pub(super) checks: Option<Later<Vec<Check>>>,
        /// A shell command to run before each attempt. It starts in this file's folder, outside the sandbox.
        pub(super) setup: Option<Later<ShellText>>,
        /// A shell command to run after each attempt, whatever happened.
        pub(super) teardown: Option<Later<ShellText>>,
        /// Shell commands, by name, that record outside state after every attempt, for `probe` checks.
        pub(super) probes: Option<Later<IndexMap<String, ShellText>>>,
        /// Names or globs of the new folders that stay out of evidence.
        #[serde(default)]
        pub(super) build_output: BuildOutput,
        /// A name that every case locks, so that no two attempts overlap.
        #[serde(default)]
        pub(super) lock: OneOrMore<Located<String>>,
        /// Prompts that should and should not bring a skill in, by the skill's name.
        pub(super) triggers: Option<IndexMap<Located<String>, TriggerFile>>,
        /// The rule that each arm must meet. By default, every trial must pass.
        pub(super) gate: Option<Shorthand<GateFile>>,
        /// The model that answers `judge` checks.
        pub(super) judge: Option<Located<Shorthand<JudgeFile>>>,
        /// What may differ between a recording and its replay.
        #[serde(default)]
        pub(super) replay: Tolerance,
        /// Dollars for a million tokens, by model, for agents and judges that report no cost.
        #[serde(default)]
        pub(super) prices: Prices,
    }
}

with_settings! {
    #[schemars(rename = "Arm")]
    struct ArmFile {
        /// A baseline is measured and not gated.
        #[serde(default)]
        pub(super) baseline: bool,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Agent")]
pub(super) struct AgentFile {
    pub(super) name: AgentName,
    /// The program to run in place of the one on the PATH.
    pub(super) binary: Option<Located<String>>,
    /// A folder that was the HOME for a sign-in, and is used by vetrun alone.
    pub(super) login: Option<Located<String>>,
}

impl ShorthandFor for AgentFile {
    type Short = AgentName;

    fn expand(name: AgentName) -> Self {
        Self { name, binary: None, login: None }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Sandbox")]
pub(super) struct SandboxFile {
    /// Paths that the agent may also read and execute.
    pub(super) read: Vec<Located<String>>,
    /// Paths that it may also write. All trials share them.
    pub(super) write: Vec<Located<String>>,
    #[serde(skip)]
    pub(super) off: bool,
}

impl ShorthandFor for SandboxFile {
    type Short = bool;

    fn expand(on: bool) -> Self {
        Self { off: !on, ..Self::default() }
    }
}

/// An item of `cases`. It only describes one, since they are read apart.
#[derive(JsonSchema)]
#[schemars(untagged, inline, description = "")]
#[expect(dead_code, reason = "it is there for its schema")]
pub(super) enum CaseEntry {
    /// Files of cases, such as `cases/*.yaml`.
    Files(String),
    Case(Box<CaseFile>),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(super) struct BuildOutput(pub(super) Vec<Glob>);

impl Default for BuildOutput {
    /// `build` and `dist` are not among them, since they often hold what was asked for.
    fn default() -> Self {
        let usual = [
            "target",
            "node_modules",
            ".venv",
            "venv",
            ".tox",
            ".gradle",
            ".next",
            "__pycache__",
            ".pytest_cache",
            ".mypy_cache",
            ".ruff_cache",
        ];
        Self(usual.into_iter().filter_map(|name| name.parse().ok()).collect())
    }
}
