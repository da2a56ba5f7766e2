//! The suite's `judge` key, as it is written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use vetrun_input::{Count, Located, ShorthandFor, TimeLimit};

use crate::AgentName;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Judge")]
pub(crate) struct JudgeFile {
    /// The agent to ask through, with its tools off. By default `builtin`, which is the model's API.
    pub(crate) agent: Option<AgentName>,
    /// The model. An agent other than `builtin` has a default of its own.
    pub(crate) model: Option<Located<String>>,
    /// The program to run in place of the one on the PATH.
    pub(crate) binary: Option<Located<String>>,
    /// A folder that was the HOME for a sign-in, and is used by vetrun alone.
    pub(crate) login: Option<Located<String>>,
    /// How many tokens the model can hold. A longer transcript is read in parts. By default, 128000.
    pub(crate) context_tokens: Option<Located<Count>>,
    /// The time that one reply may take. By default, `5m`.
    pub(crate) timeout: Option<TimeLimit>,
    /// How often a question is put again after an outage. By default, three times.
    pub(crate) retries: Option<u32>,
    /// Variables for the judge alone. `${NAME}` is one of its `secrets`.
    pub(crate) env: IndexMap<Located<String>, Located<String>>,
    /// Names of your variables that the judge alone gets, and that are masked in all that is stored.
    pub(crate) secrets: Vec<Located<String>>,
}

impl ShorthandFor for JudgeFile {
    type Short = Located<String>;

    fn expand(model: Located<String>) -> Self {
        Self { model: Some(model), ..Self::default() }
    }
}
