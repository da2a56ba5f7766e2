//! Which agent and model an eval runs on, and who judges it.

use vetrun_input::{Located, Shorthand, ShorthandFor, Span};

use super::file::{Companion, Config, Executor};
use super::{Options, Project, located};
use crate::check::waza::Grader;
use crate::judge::JudgeFile;
use crate::suite::file::AgentFile;
use crate::suite::load::Loader;
use crate::{AgentName, Request};

pub(super) struct Subject {
    agent: AgentName,
    /// The mock is our own agent, on a script that says what Waza's mock does.
    pub(super) is_mock: bool,
    pub(super) model: Option<String>,
    pub(super) judge_model: Option<String>,
}

impl Subject {
    pub(super) fn choose(
        request: &Request,
        options: &Options,
        config: &Config,
        companion: &Companion,
        Project { defaults, .. }: &Project,
    ) -> Self {
        let named = request.agent.or(companion.agent.as_ref().map(|agent| agent.name));
        let is_mock =
            named.is_none() && config.executor.or(defaults.engine) == Some(Executor::Mock);
        let agent = named.unwrap_or(if is_mock { AgentName::Builtin } else { AgentName::Copilot });
        // An eval's models have Copilot's names, which mean nothing to another agent.
        let of_eval = |own: &Option<String>, default: &Option<String>| {
            let model = own.clone().filter(|model| !model.is_empty()).or_else(|| default.clone());
            model.filter(|model| !model.is_empty() && (is_mock || agent == AgentName::Copilot))
        };
        let is_companions = companion.agent.as_ref().is_none_or(|own| own.name == agent);
        let model = options.model.clone().or(companion.model.clone().filter(|_| is_companions));
        let judge_model = options.judge_model.clone();
        Self {
            agent,
            is_mock: is_mock && request.model.is_none(),
            model: model.or_else(|| of_eval(&config.model, &defaults.model)),
            judge_model: judge_model
                .or_else(|| of_eval(&config.judge_model, &defaults.judge_model)),
        }
    }

    pub(super) fn engine(&self) -> &'static str {
        match self.agent {
            _ if self.is_mock => "mock",
            AgentName::Copilot => "copilot-sdk",
            other => other.name(),
        }
    }

    pub(super) fn model_to_ask(&self) -> Option<&str> {
        if self.is_mock { Some("scripted:mock") } else { self.model.as_deref() }
    }

    pub(super) fn agent_file(
        &self,
        written: Option<Located<Shorthand<AgentFile>>>,
        span: Span,
    ) -> Located<Shorthand<AgentFile>> {
        let written = written.filter(|agent| agent.name == self.agent);
        written.unwrap_or_else(|| located(Shorthand(AgentFile::expand(self.agent)), span))
    }
}

impl Loader<'_> {
    /// `None` leaves it to the agent under test, on its own model, as in Waza.
    pub(super) fn waza_judge(
        &mut self,
        subject: &Subject,
        written: Option<Located<Shorthand<JudgeFile>>>,
        graders: &[&Grader],
        span: Span,
    ) -> Option<Located<Shorthand<JudgeFile>>> {
        let asked = self.request.waza.as_ref().and_then(|options| options.judge_model.as_ref());
        if let Some(mut judge) = written {
            judge.value.0.model =
                asked.map(|model| located(model, span)).or(judge.value.0.model.take());
            return Some(judge);
        }
        let is_heard = subject.judge_model.is_none() && subject.agent == AgentName::Copilot;
        let mut own =
            graders.iter().filter_map(|grader| grader.model.as_ref()).filter(|_| is_heard);
        let first = own.next();
        if let Some(other) = own.find(|model| Some(*model) != first) {
            let cause = "vetrun has one judge for a suite, and the graders name several";
            self.reader.error(other.span, cause, "choose one with `config.judge_model`");
        }
        let model =
            subject.judge_model.as_ref().map(|model| located(model, span)).or(first.cloned());
        let judge =
            JudgeFile { agent: Some(subject.agent), model: Some(model?), ..JudgeFile::default() };
        Some(located(Shorthand(judge), span))
    }
}
