//! `trigger_tests.yaml`, as our own triggers.

use std::num::NonZeroU32;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use vetrun_engine::Answer;
use vetrun_input::{Located, Shorthand, Span};

use super::eval::{Confidence, TriggerTest};
use super::{TRIGGER_METRIC, located};
use crate::check::Check;
use crate::suite::case_file::{CaseFile, Prompt};
use crate::suite::load::Loader;
use crate::suite::trigger::TriggerFile;

const FILE: &str = "trigger_tests.yaml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TriggerTests {
    pub(super) skill: Located<String>,
    #[serde(default)]
    should_trigger_prompts: Vec<Entry>,
    #[serde(default)]
    should_not_trigger_prompts: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    prompt: Located<String>,
    #[serde(rename = "reason")]
    _reason: Option<IgnoredAny>,
    #[serde(default)]
    confidence: Confidence,
}

impl Loader<'_> {
    pub(super) fn trigger_tests(&mut self, eval: &Path) -> Option<TriggerTests> {
        let path = Some(eval.with_file_name(FILE)).filter(|path| path.exists())?;
        self.hidden.add(&path);
        self.reader.yaml(&path)
    }
}

impl TriggerTests {
    pub(super) fn is_empty(&self) -> bool {
        self.should_trigger_prompts.is_empty() && self.should_not_trigger_prompts.is_empty()
    }

    pub(super) fn cases(self) -> (Vec<Located<CaseFile>>, Vec<TriggerTest>) {
        let lists = [&self.should_trigger_prompts, &self.should_not_trigger_prompts];
        let [should, should_not] = lists.map(|entries| {
            let asked = |Entry { prompt, .. }: &Entry| {
                located(
                    Shorthand(Prompt { prompt: prompt.value.clone(), script: None }),
                    prompt.span,
                )
            };
            entries.iter().map(asked).collect()
        });
        let mut cases =
            TriggerFile { should, should_not, files: Default::default() }.cases(&self.skill);
        let test = |(case, entry): (&mut Located<CaseFile>, &Entry)| {
            case.value.trials = Some(NonZeroU32::MIN.into());
            TriggerTest {
                id: case.id.as_ref().map(|id| id.value.clone()).unwrap_or_default(),
                prompt: entry.prompt.value.clone(),
                should_trigger: case.implied.trigger.as_ref().is_some_and(|it| it.should),
                confidence: entry.confidence,
            }
        };
        let tests = cases.iter_mut().zip(lists.into_iter().flatten()).map(test).collect();
        (cases, tests)
    }
}

/// Keeps a run from passing a threshold that nothing measures.
pub(super) fn unmeasured(reason: &str, span: Span) -> Located<CaseFile> {
    let check =
        Check::settled(Answer::Unknown, "a measured accuracy", reason).named(TRIGGER_METRIC);
    let case = CaseFile {
        id: Some(located(TRIGGER_METRIC, span)),
        prompt: Some(located("Reply with one word.", span)),
        checks: vec![located(check, span)],
        script: Some(Vec::new()),
        trials: Some(NonZeroU32::MIN.into()),
        ..CaseFile::default()
    };
    located(case, span)
}
