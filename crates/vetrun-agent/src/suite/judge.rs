//! Who judges a suite: one model for all of its arms, whichever of them are selected.

use vetrun_input::{Located, Shorthand, Span, TimeLimit};

use super::arm::Reach;
use super::file::{AgentFile, SuiteFile};
use super::load::Loader;
use super::{Arm, Case, Model, Variables};
use crate::AgentName;
use crate::judge::{Examiner, Judge, JudgeFile};
use crate::trajectory::ToolKind;

const DEFAULT_TIMEOUT: TimeLimit = TimeLimit::seconds(300);
const DEFAULT_RETRIES: u32 = 3;
const DEFAULT_CONTEXT_TOKENS: u32 = 128_000;
/// Less would not hold the instructions, a claim and a useful part of a transcript.
const FEWEST_CONTEXT_TOKENS: u32 = 4000;
const NAME_ONE: &str =
    "name one, such as `judge: claude-sonnet-4-6` or `judge: {agent: codex, model: gpt-5.5}`";

/// What a suite says of its judge, taken before its cases and arms are filtered.
pub(super) struct Nomination {
    written: Option<JudgeFile>,
    span: Span,
    /// Or why there is no default.
    candidate: Result<Candidate, &'static str>,
}

struct Candidate {
    agent: AgentName,
    model: Model,
    /// How its program and its login are written.
    file: Option<AgentFile>,
}

impl Loader<'_> {
    /// `arms` are all of the suite's.
    pub(super) fn nominate_judge(
        &mut self,
        suite: &Located<SuiteFile>,
        arms: &[Arm],
    ) -> Nomination {
        let written = suite.judge.as_ref();
        Nomination {
            written: written.map(|judge| judge.value.0.clone()),
            span: written.map_or(suite.span, |judge| judge.span),
            candidate: match written {
                Some(judge) => Ok(self.named_judge(judge)),
                None => self.default_judge(suite, arms),
            },
        }
    }

    fn named_judge(&mut self, judge: &Located<Shorthand<JudgeFile>>) -> Candidate {
        let agent = judge.agent.unwrap_or(AgentName::Builtin);
        let model = judge.model.as_ref().filter(|model| !model.trim().is_empty());
        match model {
            Some(model) if is_scripted(model) || model.starts_with('-') => self.reader.error(
                model.span,
                format!("`{model}` cannot judge"),
                "name a real model; in a scripted run, a `judge` step of the script stands in for it",
            ),
            Some(model) if AgentName::ALL.iter().any(|agent| agent.name() == model.value) => {
                let help = format!("write `judge: {{agent: {model}}}`");
                self.reader.error(model.span, format!("`{model}` is an agent, not a model"), help);
            }
            None if agent == AgentName::Builtin => {
                self.reader.missing(judge.span, "the judge has no model", NAME_ONE);
            }
            _ => {}
        }
        let too_few = |tokens: &&Located<vetrun_input::Count>| tokens.get() < FEWEST_CONTEXT_TOKENS;
        if let Some(tokens) = judge.context_tokens.as_ref().filter(too_few) {
            let help = format!("use a model that holds at least {FEWEST_CONTEXT_TOKENS} tokens");
            self.reader.error(tokens.span, "a judge cannot work with so few", help);
        }
        let (binary, login) = (judge.binary.clone(), judge.login.clone());
        Candidate {
            agent,
            model: named(model),
            file: Some(AgentFile { name: agent, binary, login }),
        }
    }

    /// What the file says outranks `--agent` and `--model`, so that two runs can be compared.
    fn default_judge(&self, suite: &SuiteFile, arms: &[Arm]) -> Result<Candidate, &'static str> {
        let file = |agent: AgentName| {
            let of_arms = suite.arms.iter().flatten().map(|(_, arm)| &arm.agent);
            let of_matrix = suite.matrix.iter().flat_map(|matrix| &matrix.agent[..]);
            let mut written = [&suite.agent].into_iter().chain(of_arms).flatten().chain(of_matrix);
            let AgentFile { name, binary, login } = &written.find(|it| it.name == agent)?.value.0;
            Some(AgentFile { name: *name, binary: binary.clone(), login: login.clone() })
        };
        let is_overridden = self.request.agent.is_some() || self.request.model.is_some();
        let as_written = suite.agent.as_ref().map(|agent| agent.name).filter(|agent| {
            is_overridden
                && suite.model.as_ref().map_or(*agent != AgentName::Builtin, |it| !is_scripted(it))
        });
        let mut real = arms.iter().filter(|arm| !arm.is_scripted());
        let (agent, model) = match (as_written, real.next()) {
            (Some(agent), _) => (agent, named(suite.model.as_ref())),
            (None, None) => return Err("the suite names no real model"),
            // A model favours its own work, so no contestant is made the judge unasked.
            (None, Some(one))
                if real.any(|it| (it.agent, &it.model) != (one.agent, &one.model)) =>
            {
                return Err("its arms differ in agent or model");
            }
            (None, Some(one)) => (one.agent, one.model.clone()),
        };
        if agent == AgentName::Command {
            return Err("its agent is a plain command");
        }
        Ok(Candidate { agent, model, file: file(agent) })
    }

    /// For the arms and cases that were selected. `None` if they have no `judge` check.
    pub(super) fn judge(
        &mut self,
        Nomination { written, span, candidate }: Nomination,
        arms: &[Arm],
        cases: &[Case],
    ) -> Option<Judge> {
        let mut checks = cases.iter().flat_map(|case| &case.checks);
        let first_check = checks.find(|check| !check.judge_checks().is_empty())?.span;
        let real_arm = arms.iter().find(|arm| !arm.is_scripted());
        let (is_named, settings) = (written.is_some(), written.unwrap_or_default());
        let span = if is_named { span } else { first_check };
        let seat = |agent: AgentName, model, program| Arm {
            program,
            timeout: settings.timeout.unwrap_or(DEFAULT_TIMEOUT),
            retries: settings.retries.unwrap_or(DEFAULT_RETRIES),
            deny: ToolKind::ALL.to_vec(),
            sandbox: arms.first().and_then(|arm| arm.sandbox.as_deref()).map(only_reading),
            ..Arm::bare("judge", agent, model)
        };
        if let (Err(reason), Some(_)) = (&candidate, real_arm) {
            self.lacks(Some(span), format!("this needs a judge, since {reason}"), NAME_ONE);
        }
        let candidate = candidate.ok();
        let program = candidate.as_ref().and_then(|it| self.program(it.agent, it.file.as_ref()));
        // A rehearsal does not depend on a program that only a real run needs.
        let (agent, stand_in) = match (&candidate, &program) {
            (Some(candidate), Some(_)) => (candidate.agent, program.clone()),
            _ => (AgentName::Builtin, AgentName::Builtin.find()),
        };
        let scripted = Model::Scripted(agent.profile().scripted_model.to_owned());
        let understudy = seat(agent, scripted, stand_in);
        let real = candidate.map(|Candidate { agent, model, file }| {
            let mut judge = seat(agent, model, program);
            if let Some(arm) = real_arm {
                judge.variables = self.judge_variables(agent, &settings, &arm.variables);
                judge.login =
                    file.as_ref().and_then(|file| self.login(agent, file.login.as_ref()?));
                if judge.program.is_none() && file.is_none_or(|file| file.binary.is_none()) {
                    let help = format!("install it, give its `binary`, or {NAME_ONE}");
                    self.lacks(Some(span), format!("the judge `{agent}` is not on the PATH"), help);
                }
            }
            judge
        });
        let tokens = settings.context_tokens.map_or(DEFAULT_CONTEXT_TOKENS, |it| it.get());
        let will_be_paid = real_arm.is_some();
        Some(Judge {
            real,
            understudy,
            context_tokens: tokens,
            instruction: None,
            is_named,
            will_be_paid,
        })
    }

    /// As [`Self::judge`], for one that a format has made itself.
    pub(super) fn seat(
        &mut self,
        examiner: Examiner,
        arms: &[Arm],
        cases: &[Case],
    ) -> Option<Judge> {
        cases.iter().flat_map(|case| &case.checks).find(|it| !it.judge_checks().is_empty())?;
        let will_be_paid = arms.iter().any(|arm| !arm.is_scripted());
        if will_be_paid {
            self.require_examiner(&examiner);
        }
        let Examiner { arm, context_tokens, instruction, span, .. } = examiner;
        let scripted = Model::Scripted(AgentName::Builtin.profile().scripted_model.to_owned());
        let understudy = Arm {
            program: AgentName::Builtin.find(),
            deny: ToolKind::ALL.to_vec(),
            ..Arm::bare("judge", AgentName::Builtin, scripted)
        };
        let is_named = span.is_some();
        Some(Judge {
            real: Some(arm),
            understudy,
            context_tokens,
            instruction,
            is_named,
            will_be_paid,
        })
    }

    /// Its own, over those of an arm that take it to a provider. Other secrets are not its business.
    fn judge_variables(
        &mut self,
        agent: AgentName,
        file: &JudgeFile,
        arm: &Variables,
    ) -> Variables {
        let own = self.variables(Some(&file.env), &[], &file.secrets);
        let is_sign_in = |name: &str| agent.profile().sign_in_variables().any(|it| it == name);
        let keys = arm.secret.clone().into_iter().filter(|(name, _)| is_sign_in(name));
        let mut variables = Variables {
            plain: arm.plain.clone(),
            secret: keys.chain(own.secret.clone()).collect(),
            passed: [&arm.passed[..], &own.passed].concat(),
        };
        for (name, value) in &file.env {
            variables.secret.remove(&name.value);
            variables.plain.insert(name.value.clone(), self.fill(value, &own));
        }
        variables
    }
}

fn is_scripted(model: &str) -> bool {
    model.split(':').next().is_some_and(|first| first.trim().eq_ignore_ascii_case("scripted"))
}

fn named(model: Option<&Located<String>>) -> Model {
    model.map_or(Model::Default, |name| Model::Named(name.trim().to_owned()))
}

/// Its program may need what an arm may read. It has nothing to write.
fn only_reading(paths: &[Reach]) -> Vec<Reach> {
    let readable = paths.iter().filter(|reach| !reach.writable);
    let copy = |reach: &Reach| Reach {
        written: reach.written.clone(),
        path: reach.path.clone(),
        writable: false,
    };
    readable.map(copy).collect()
}
