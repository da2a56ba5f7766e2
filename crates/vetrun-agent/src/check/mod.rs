//! The questions that a suite puts to evidence.

mod arguments;
mod calls;
mod command;
mod files;
mod tool_pattern;

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_engine::{Answer, Bearing, CheckResult, Error};
use vetrun_input::{Dollars, Located, Regex, Shorthand, invalid};

use crate::evidence::Kit;
use crate::grader::Scene;
use crate::judge::JudgeCheck;
use crate::text::start_of;
use calls::CallPattern;
use command::Script;
pub(crate) use files::WorkspacePath;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Check {
    /// The agent loaded this skill. It does not apply to an arm without the skill.
    SkillUsed(Located<String>),
    /// The agent did not load this skill.
    SkillNotUsed(Located<String>),
    /// Such a call succeeded.
    Called(Shorthand<CallPattern>),
    /// There was no such call, not even one that failed, was refused or did not finish.
    NotCalled(Shorthand<CallPattern>),
    /// The agent's last message holds this text, in this letter case.
    AnswerContains(Text),
    /// This regular expression is found in the agent's last message.
    AnswerMatches(Regex),
    /// The workspace holds this file or folder at the end.
    FileExists(WorkspacePath),
    /// The attempt cost less than this many US dollars.
    CostUnder(Dollars),
    /// This shell command exits 0, in a sandboxed copy of the final workspace.
    Run(Script),
    /// A model finds that this holds.
    Judge(Shorthand<JudgeCheck>),
}

/// What a check found.
pub(crate) struct Finding(pub(crate) CheckResult);

impl Finding {
    pub(crate) fn new(
        answer: impl Into<Answer>,
        expected: impl Into<String>,
        seen: impl Into<String>,
    ) -> Self {
        Self(CheckResult::new("", answer, expected, seen))
    }

    /// For a check that would cost money in a scripted run. It is listed, and decides nothing.
    pub(crate) fn not_rehearsed(expected: &str) -> Self {
        let unasked = CheckResult::new("", Answer::Unknown, expected, "not rehearsed");
        Self(CheckResult { bearing: Bearing::NotRehearsed, ..unasked })
    }
}

impl Check {
    /// The skill that this check is about.
    pub(crate) fn skill(&self) -> Option<&Located<String>> {
        match self {
            Self::SkillUsed(skill) | Self::SkillNotUsed(skill) => Some(skill),
            _ => None,
        }
    }

    /// Whether it asks only what was left behind, and not how that came about.
    pub(crate) fn reads_only_state(&self) -> bool {
        matches!(self, Self::FileExists(_) | Self::Run(_))
    }

    /// This check's questions to a judge.
    pub(crate) fn judge_checks(&self) -> Vec<&JudgeCheck> {
        match self {
            Self::Judge(check) => vec![check],
            _ => Vec::new(),
        }
    }

    /// A check that names a skill or a server does not apply to an arm that lacks it.
    pub(crate) fn applies_with(&self, kit: &Kit) -> bool {
        match self {
            Self::Called(call) | Self::NotCalled(call) => {
                !kit.absent_servers.iter().any(|server| call.names_server(server))
            }
            _ => self.skill().is_none_or(|skill| kit.skills.contains(skill)),
        }
    }

    pub(crate) fn put_to(&self, scene: &Scene<'_>) -> Result<CheckResult, Error> {
        let answer = &scene.trajectory.answer;
        let quoted_answer =
            || if answer.is_empty() { "no answer".to_owned() } else { quoted(answer) };
        let Finding(found) = match self {
            Self::SkillUsed(skill) => calls::skill_use(skill, true, scene),
            Self::SkillNotUsed(skill) => calls::skill_use(skill, false, scene),
            Self::Called(pattern) => pattern.called(scene),
            Self::NotCalled(pattern) => pattern.not_called(scene),
            Self::AnswerContains(Text(text)) => Finding::new(
                answer.contains(text),
                format!("an answer with {}", quoted(text)),
                quoted_answer(),
            ),
            Self::AnswerMatches(regex) => Finding::new(
                regex.is_match(answer),
                format!("an answer that matches /{}/", regex.as_str()),
                quoted_answer(),
            ),
            Self::FileExists(path) => files::exists(path, scene.workspace()?),
            Self::CostUnder(limit) => {
                let expected = format!("a cost under ${}", limit.get());
                match scene.trajectory.cost_usd {
                    Some(cost) => Finding::new(cost < limit.get(), expected, format!("${cost:.4}")),
                    None => Finding::new(Answer::Unknown, expected, "the agent reports no cost"),
                }
            }
            Self::Run(script) => command::run(script, scene)?,
            Self::Judge(check) => check.put_to(scene)?,
        };
        Ok(CheckResult { check: self.label(), ..found })
    }

    /// The check much as it is written, on one line.
    fn label(&self) -> String {
        let written = serde_json::to_value(self).unwrap_or_default();
        let Some((key, value)) = written.as_object().and_then(|check| check.iter().next()) else {
            return String::new();
        };
        let short_form =
            value.as_object().filter(|long| long.len() == 1).and_then(|long| long.get("tool"));
        let value = short_form.unwrap_or(value);
        start_of(&format!(
            "{key}: {}",
            value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
        ))
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", start_of(text))
}

/// Text that is not blank. Every answer holds the empty text, and an empty command exits 0.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Text(pub(crate) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Some(String::deserialize(deserializer)?).filter(|text| !text.trim().is_empty());
        text.map(Self).ok_or_else(|| {
            invalid("this is empty, so the check says nothing", "fill it in, or remove the check")
        })
    }
}
