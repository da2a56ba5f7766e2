//! Prompts that should, and should not, bring a skill in. Each becomes a case.

use schemars::JsonSchema;
use serde::Deserialize;
use vetrun_input::{Located, OneOrMore, Shorthand};

use super::case_file::{CaseFile, Implied, Prompt};
use crate::check::Check;
use crate::script::Step;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Triggers")]
pub(super) struct TriggerFile {
    /// Prompts that should make the agent load the skill.
    #[serde(default)]
    pub(super) should: Vec<Located<Shorthand<Prompt>>>,
    /// Prompts that should not.
    #[serde(default)]
    pub(super) should_not: Vec<Located<Shorthand<Prompt>>>,
    /// Folders whose contents are copied into the workspace, and single files.
    #[serde(default)]
    pub(super) files: OneOrMore<Located<String>>,
}

/// What a case that came from `triggers` is about.
#[derive(Clone)]
pub(crate) struct Trigger {
    pub(crate) skill: String,
    pub(crate) should: bool,
}

impl TriggerFile {
    pub(super) fn cases(self, skill: &Located<String>) -> Vec<Located<CaseFile>> {
        let case =
            |should: bool,
             index: usize,
             Located { value: Shorthand(asked), span }: Located<Shorthand<Prompt>>| {
                let check = if should {
                    Check::SkillUsed(skill.clone())
                } else {
                    Check::SkillNotUsed(skill.clone())
                };
                let id = format!(
                    "{skill}-{}-{}",
                    if should { "should" } else { "should-not" },
                    index + 1
                );
                // With no script of its own, a rehearsal does what is right.
                let right = should.then(|| Step::Skill(skill.value.clone()));
                let value = CaseFile {
                    id: Some(Located { value: id, span }),
                    prompt: Some(Located { value: asked.prompt, span }),
                    files: self.files.clone(),
                    checks: vec![Located { value: check, span }],
                    script: Some(asked.script.unwrap_or(right.into_iter().collect())),
                    may_do_nothing: !should,
                    implied: Implied {
                        trigger: Some(Trigger { skill: skill.value.clone(), should }),
                        ..Implied::default()
                    },
                    ..CaseFile::default()
                };
                Located { value, span }
            };
        let lists = [(true, self.should), (false, self.should_not)].into_iter();
        let prompts = lists.flat_map(|(should, list)| {
            list.into_iter().enumerate().map(move |(index, asked)| (should, index, asked))
        });
        prompts.map(|(should, index, asked)| case(should, index, asked)).collect()
    }
}
