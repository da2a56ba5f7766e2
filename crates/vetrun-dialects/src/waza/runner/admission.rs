//! Whether a request names exactly one attempt that can be made. No file is opened for that.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use vetrun_agent::waza::Unit;
use vetrun_input::{Exact, Reader};

use super::diagnostic::{Code, Diagnostics};
use super::identity::Identity;
use super::negotiation::{COPILOT_TEXT, EXACT_UNIT, MOCK_TEXT};
use super::request::{Offer, Selection, Work};
use super::shape::{self, EVAL, TASK};

/// Work that may be done.
pub(super) struct Admitted {
    pub(super) work: Work,
    pub(super) mode: Mode,
    pub(super) unit: Unit,
    sources: Sources,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Mock,
    Copilot,
}

struct Sources {
    eval: Exact,
    task: Exact,
}

impl Admitted {
    pub(super) fn new(offer: &Offer, work: Work) -> Result<Self, Diagnostics> {
        let refuse = |cause: String| Diagnostics::one(Code::InvalidSelection, cause);
        let mode = mode(offer).map_err(refuse)?;
        let sources = Sources {
            eval: parse("eval", &work.input.eval)?,
            task: parse("task", &work.input.task)?,
        };
        EVAL.admit(&sources.eval, "eval").map_err(refuse)?;
        TASK.admit(&sources.task, "task").map_err(refuse)?;
        if let Some(cause) = sources.objection(&work, mode) {
            return Err(refuse(cause));
        }
        let unit = Unit::read(&work.input.eval, &work.input.task).map_err(|problems| {
            refuse(Vec::from_iter(problems.errors().map(|error| error.to_string())).join("\n"))
        })?;
        if unit.names().is_empty() {
            return Err(refuse(
                "nothing is checked; add a `text` grader or `expected.output_contains`".into(),
            ));
        }
        Ok(Self { work, mode, unit, sources })
    }

    pub(super) fn identity(&self) -> Identity {
        Identity::of(&self.work, &self.sources.eval, &self.sources.task)
    }

    pub(super) fn prompt(&self) -> String {
        written(&self.work, &["inputs", "prompt"])
    }

    pub(super) fn model(&self) -> &str {
        text(self.sources.config("model"))
    }

    pub(super) fn reasoning_effort(&self) -> Option<&str> {
        Some(text(self.sources.config("reasoning_effort"))).filter(|effort| !effort.is_empty())
    }

    /// The time that the task or else the eval gives the engine.
    pub(super) fn timeout(&self) -> Duration {
        let of_task = count(at(&self.sources.task, &["timeout_seconds"]));
        let seconds = of_task.or(count(self.sources.config("timeout_seconds")));
        Duration::from_secs(seconds.unwrap_or_default())
    }
}

fn mode(offer: &Offer) -> Result<Mode, String> {
    match [EXACT_UNIT, MOCK_TEXT, COPILOT_TEXT].map(|capability| offer.requires(capability)) {
        [true, true, false] => Ok(Mode::Mock),
        [true, false, true] => Ok(Mode::Copilot),
        _ => Err(format!(
            "`required_capabilities` must hold `{EXACT_UNIT}`, and just one of `{MOCK_TEXT}` and `{COPILOT_TEXT}`"
        )),
    }
}

fn parse(name: &str, source: &str) -> Result<Exact, Diagnostics> {
    Exact::mapping(source).map_err(|inexact| {
        let code =
            if inexact.is_of_type() { Code::InvalidIdentity } else { Code::InvalidSelection };
        Diagnostics::one(code, format!("`input.{name}`, {inexact}"))
    })
}

impl Sources {
    fn config(&self, key: &str) -> &Exact {
        at(&self.eval, &["config", key])
    }

    /// The first rule that is broken, of those that the shapes cannot tell.
    fn objection(&self, work: &Work, mode: Mode) -> Option<String> {
        let rules = self.selection_rules(work).into_iter();
        let mut rules = rules.chain(self.engine_rules(work, mode)).chain(self.content_rules());
        rules.find(|(holds, _)| !holds).map(|(_, otherwise)| otherwise.to_owned())
    }

    fn selection_rules(&self, work: &Work) -> [(bool, &'static str); 5] {
        let Selection { shard, task, trial, attempt } = &work.selection;

        let limit = |key| count(self.config(key)).unwrap_or_default();
        [
            (*shard == work.input.shard, "`selection.shard` is not `input.shard`"),
            (written(work, &["id"]) == task.as_str(), "`selection.task` is not the task's `id`"),
            (
                trial.get() <= limit("trials_per_task"),
                "`selection.trial` is beyond `config.trials_per_task`",
            ),
            (
                attempt.get() <= limit("max_attempts").max(1),
                "`selection.attempt` is beyond `config.max_attempts`, which is 1 by default",
            ),
            (*at(&self.task, &["enabled"]) != Exact::Bool(false), "the task is not enabled"),
        ]
    }

    fn engine_rules(&self, work: &Work, mode: Mode) -> [(bool, &'static str); 4] {
        let executor = text(self.config("executor"));
        let is_free = mode == Mode::Mock;
        [
            match mode {
                Mode::Mock => (executor == "mock", "this profile needs `config.executor: mock`"),
                Mode::Copilot => {
                    (executor == "copilot-sdk", "this profile needs `config.executor: copilot-sdk`")
                }
            },
            (is_free || work.allows_payment, "this profile needs `allow_paid_execution: true`"),
            (
                is_free || !text(self.config("model")).trim().is_empty(),
                "this profile needs `config.model`",
            ),
            (
                count(self.config("timeout_seconds")).is_some(),
                "`config.timeout_seconds` is missing",
            ),
        ]
    }

    fn content_rules(&self) -> [(bool, &'static str); 7] {
        let version = text(at(&self.eval, &["schemaVersion"]));
        let is_scenario = !text(at(&self.eval, &["scenario"])).trim().is_empty();
        let names = |key| Vec::from_iter(items(self.config(key)).iter().map(text));
        let folders = names("skill_directories");
        let prompt = at(&self.task, &["inputs", "prompt"]);
        let graders =
            [&self.eval, &self.task].into_iter().flat_map(|root| items(at(root, &["graders"])));
        let is_sound = |grader: &Exact| {
            let asks = matches!(at(grader, &["config"]), Exact::Mapping(lists) if !lists.values().all(shape::is_off));
            text(at(grader, &["type"])) == "text" && *at(grader, &["name"]) != Exact::Null && asks
        };
        [
            (
                matches!(version, "" | "2.0") || version.starts_with("1."),
                "`schemaVersion` must be \"2.0\" or earlier",
            ),
            (!is_scenario || version == "2.0", "`scenario` needs `schemaVersion: \"2.0\"`"),
            (folders.is_empty() || folders == ["none"], "`config.skill_directories` names skills"),
            (
                is_scenario || !folders.is_empty() || names("disabled_skills").contains(&"*"),
                "skills must be off; write a `scenario`, or `config.disabled_skills: ['*']`",
            ),
            (*prompt != Exact::Null, "`inputs.prompt` is missing, though it may be empty"),
            (!text(prompt).contains("./"), "the prompt holds `./`, but the workspace has no files"),
            (
                graders.into_iter().all(is_sound),
                "each grader needs `type: text`, a `name`, and something to look for in its `config`",
            ),
        ]
    }
}

/// A scalar of the task as it is written, since `id: 007` is not task 7.
fn written(work: &Work, path: &[&str]) -> String {
    let root = Reader::default().parse_text(Path::new("task"), work.input.task.clone());
    let scalar =
        root.and_then(|root| path.iter().try_fold(root, |node, key| node.get(key))?.text());
    scalar.map(|scalar| scalar.value).unwrap_or_default()
}

/// Null where there is nothing.
fn at<'a>(root: &'a Exact, path: &[&str]) -> &'a Exact {
    path.iter().try_fold(root, |node, key| node.get(key)).unwrap_or(&Exact::Null)
}

fn text(node: &Exact) -> &str {
    match node {
        Exact::Text(text) | Exact::Integer(text) => text,
        _ => "",
    }
}

fn items(node: &Exact) -> &[Exact] {
    match node {
        Exact::List(items) => items,
        _ => &[],
    }
}

fn count(node: &Exact) -> Option<u64> {
    shape::integer(node)?.try_into().ok()
}
