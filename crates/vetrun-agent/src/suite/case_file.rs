//! A case as it is written. As in `file.rs`, these types are the format.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use vetrun_input::{Count, Located, OneOrMore, ShellText, Shorthand, ShorthandFor, TimeLimit};

use super::Briefing;
use super::trigger::Trigger;
use crate::check::Check;
use crate::script::Step;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Case")]
pub(super) struct CaseFile {
    /// A name that no other case has.
    #[schemars(required)]
    pub(super) id: Option<Located<String>>,
    /// A CSV or JSON Lines file. Each row makes a case, with its values in place of `{{column}}`.
    #[expect(dead_code, reason = "it is read before the rest of the case, which it fills")]
    pub(super) dataset: Option<String>,
    /// What the agent is asked.
    pub(super) prompt: Option<Located<String>>,
    /// A file that holds the prompt.
    pub(super) prompt_file: Option<Located<String>>,
    /// Folders whose contents are copied into the workspace, and single files.
    #[serde(default)]
    pub(super) files: OneOrMore<Located<String>>,
    /// Names that `--tag` selects cases by.
    #[serde(default)]
    pub(super) tags: OneOrMore<Located<String>>,
    /// What must hold for a trial to pass.
    #[serde(default)]
    pub(super) checks: Vec<Located<Check>>,
    /// What the scripted model does.
    pub(super) script: Option<Vec<Step>>,
    /// A shell command that does the work in the workspace, for `check --rehearse`.
    pub(super) solution: Option<Located<ShellText>>,
    /// It is right that an agent passes by doing nothing, so `check --rehearse` allows that.
    #[serde(default)]
    pub(super) may_do_nothing: bool,
    /// Further prompts, each given once the one before is answered.
    #[serde(default)]
    pub(super) follow_ups: Vec<Shorthand<Prompt>>,
    /// In place of the suite's and the arms'.
    pub(super) timeout: Option<TimeLimit>,
    /// In place of the suite's and the arms'.
    pub(super) max_turns: Option<Count>,
    /// In place of the suite's and the arms'.
    pub(super) trials: Option<Count>,
    /// In place of the suite's. An arm with `skills: []` still has none.
    pub(super) skills: Option<Located<Vec<Located<String>>>>,
    /// A shell command to run before each attempt, after the suite's.
    pub(super) setup: Option<Located<ShellText>>,
    /// A shell command to run after each attempt, before the suite's.
    pub(super) teardown: Option<Located<ShellText>>,
    /// Shell commands, by name, that record outside state after each attempt, for `probe` checks.
    #[serde(default)]
    pub(super) probes: ProbesFile,
    /// Attempts of cases that share one of these names never overlap.
    #[serde(default)]
    pub(super) lock: OneOrMore<Located<String>>,
    #[serde(skip)]
    pub(super) implied: Implied,
}

pub(super) type ProbesFile = IndexMap<Located<String>, Located<ShellText>>;

/// What a case gets from where it is written, and has no key for.
#[derive(Default)]
pub(super) struct Implied {
    pub(super) trigger: Option<Trigger>,
    /// Those of its row.
    pub(super) variables: BTreeMap<String, String>,
    pub(super) suite_setup: Option<Located<ShellText>>,
    pub(super) suite_teardown: Option<Located<ShellText>>,
    /// For each of `files`, the folder of the workspace that it goes into. By default, the top.
    pub(super) places: Vec<String>,
    pub(super) briefing: Option<Briefing>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prompt {
    pub(crate) prompt: String,
    /// What the scripted model does after this prompt.
    pub(crate) script: Option<Vec<Step>>,
}

impl ShorthandFor for Prompt {
    type Short = String;

    fn expand(prompt: String) -> Self {
        Self { prompt, script: None }
    }
}
