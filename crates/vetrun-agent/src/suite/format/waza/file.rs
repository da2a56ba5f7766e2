//! `eval.yaml` as it is written, and the file of ours that may lie beside it.

use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use vetrun_input::{Count, Fraction, Located, Reader, Shorthand, Span};

use super::hooks::HooksFile;
use super::servers::{McpMock, McpServer};
use crate::judge::JudgeFile;
use crate::prices::Prices;
use crate::script::Step;
use crate::suite::file::{AgentFile, SandboxFile};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EvalFile {
    #[serde(rename = "schemaVersion")]
    pub(super) schema_version: Option<Located<String>>,
    pub(super) name: Option<String>,
    description: IgnoredAny,
    version: IgnoredAny,
    scenario: IgnoredAny,
    pub(super) skill: Option<Located<String>>,
    pub(super) config: Config,
    pub(super) tasks: Vec<Located<String>>,
    pub(super) tasks_from: Option<Located<String>>,
    pub(super) range: Option<Located<Vec<Count>>>,
    pub(super) inputs: IndexMap<String, String>,
    graders: IgnoredAny,
    pub(super) metrics: Vec<MetricFile>,
    pub(super) hooks: HooksFile,
    pub(super) baseline: bool,
    pub(super) mcp_mocks: Vec<McpMock>,
    command_mocks: Refused,
    adversarial: Refused,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    pub(super) trials_per_task: Option<Count>,
    pub(super) timeout_seconds: Option<Count>,
    pub(super) executor: Option<Executor>,
    pub(super) model: Option<String>,
    pub(super) judge_model: Option<String>,
    pub(super) parallel: Option<bool>,
    pub(super) workers: u32,
    pub(super) max_attempts: Option<Located<u32>>,
    pub(super) fail_fast: bool,
    pub(super) skill_directories: Vec<Located<String>>,
    pub(super) required_skills: Vec<Located<String>>,
    pub(super) disabled_skills: Vec<String>,
    pub(super) inject_skill_body: Option<bool>,
    pub(super) instruction_files: Vec<Located<String>>,
    pub(super) mcp_servers: IndexMap<Located<String>, McpServer>,
    pub(super) group_by: Option<String>,
    first_event_timeout_seconds: Option<Located<u32>>,
    reasoning_effort: Refused,
    judge_reasoning_effort: Refused,
    trigger_skill_routing: Option<Located<bool>>,
    sandbox: Refused,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Executor {
    CopilotSdk,
    Mock,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MetricFile {
    pub(super) name: Located<String>,
    #[serde(default)]
    pub(super) weight: f64,
    pub(super) threshold: Option<Fraction>,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
    pub(super) enabled: Option<bool>,
}

/// `eval.vetrun.yaml`: what a suite of ours can say, and Waza has no key for.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Companion {
    pub(super) agent: Option<Located<Shorthand<AgentFile>>>,
    pub(super) model: Option<String>,
    pub(super) judge: Option<Located<Shorthand<JudgeFile>>>,
    pub(super) retries: Option<u32>,
    pub(super) args: Option<Vec<String>>,
    pub(super) env: Option<IndexMap<Located<String>, Located<String>>>,
    pub(super) pass_env: Option<Vec<Located<String>>>,
    pub(super) secrets: Option<Vec<Located<String>>>,
    pub(super) sandbox: Option<Shorthand<SandboxFile>>,
    pub(super) prices: Prices,
    /// By the id of a task or a trigger test.
    pub(super) scripts: IndexMap<Located<String>, Vec<Step>>,
}

/// A key that Waza acts on and we cannot. To pass over it would test something else than was asked.
#[derive(Default)]
pub(crate) struct Refused(Option<Span>);

impl<'de> Deserialize<'de> for Refused {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Option::<Located<serde_json::Value>>::deserialize(deserializer)?;
        let is_filled = |it: &Located<_>| it.value != serde_json::json!([]) && it.value != "";
        Ok(Self(written.filter(is_filled).map(|it| it.span)))
    }
}

impl Refused {
    /// Gives whether the key is there.
    pub(crate) fn report(&self, what: &str, help: &str, reader: &mut Reader) -> bool {
        let cause = format!("vetrun does not support {what}");
        self.0.inspect(|span| reader.error(*span, cause, help)).is_some()
    }
}

impl EvalFile {
    pub(super) fn refuse_the_unsupported(&self, reader: &mut Reader) {
        let Self { config, schema_version, .. } = self;
        let as_argument = "give the agent its own flag, under `args` in eval.vetrun.yaml";
        let routing = config.trigger_skill_routing.as_ref().filter(|it| it.value);
        let refusals = [
            (&self.command_mocks, "`command_mocks`", "put a stand-in program first on the PATH"),
            (&self.adversarial, "`adversarial` packs", "write their prompts as tasks"),
            (&config.reasoning_effort, "`reasoning_effort`", as_argument),
            (&config.judge_reasoning_effort, "`judge_reasoning_effort`", "remove it"),
            (&config.sandbox, "Waza's `sandbox`", "set vetrun's own in eval.vetrun.yaml"),
            (&Refused(routing.map(|it| it.span)), "`trigger_skill_routing`", "remove it"),
        ];
        for (key, what, help) in refusals {
            key.report(what, help, reader);
        }
        if let Some(limit) = config.first_event_timeout_seconds.as_ref().filter(|it| it.value > 0) {
            let cause = "an agent that never starts is stopped only at `timeout_seconds`";
            reader.warn(limit.span, cause, "remove `first_event_timeout_seconds`");
        }
        let is_known = |version: &str| matches!(version.split('.').next(), Some("1" | "2"));
        if let Some(version) = schema_version.as_ref().filter(|version| !is_known(version)) {
            reader.error(version.span, format!("schema {version} is not known"), "upgrade vetrun");
        }
    }
}
