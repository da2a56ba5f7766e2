//! A case, and whether its checks can say anything.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use vetrun_engine::Gate;
use vetrun_input::{Located, Span, suggest};

use super::file::{CaseFile, Prompt};
use super::load::Loader;
use super::trigger::Trigger;
use super::{Arm, Purpose};
use crate::check::Check;
use crate::script::Step;

pub(crate) struct Case {
    pub(crate) id: String,
    pub(crate) prompt: String,
    /// Canonical.
    pub(crate) files: Option<PathBuf>,
    pub(crate) checks: Vec<Located<Check>>,
    pub(crate) script: Option<Vec<Step>>,
    pub(crate) follow_ups: Vec<Prompt>,
    pub(crate) trigger: Option<Trigger>,
    /// The columns of its row, by their variables' names. They hold the expected answer, so they are
    /// for the suite's own commands and never for the agent or its servers.
    pub(crate) variables: BTreeMap<String, String>,
    span: Span,
}

impl Case {
    pub(crate) fn prompts(&self) -> impl Iterator<Item = &str> {
        [self.prompt.as_str()]
            .into_iter()
            .chain(self.follow_ups.iter().map(|next| next.prompt.as_str()))
    }

    /// One for each prompt.
    pub(crate) fn scripts(&self) -> impl Iterator<Item = &[Step]> {
        let scripts =
            [&self.script].into_iter().chain(self.follow_ups.iter().map(|next| &next.script));
        scripts.map(|script| script.as_deref().unwrap_or_default())
    }

    pub(super) fn runs_on(&self, arm: &Arm) -> bool {
        self.trigger.as_ref().is_none_or(|trigger| arm.kit.skills.contains(&trigger.skill))
    }
}

impl Loader<'_> {
    pub(super) fn cases(
        &mut self,
        span: Span,
        written: Vec<Located<CaseFile>>,
        arms: &[Arm],
        gate: &Gate,
    ) -> Vec<Case> {
        if written.is_empty() {
            self.reader.missing(
                span,
                "the suite has no cases",
                "add `cases:`, with an `id`, a `prompt` and `checks` for each",
            );
        }
        let mut used = HashMap::new();
        for id in written.iter().filter_map(|case| case.id.as_ref()) {
            self.check_name(id);
            if let Some(earlier) =
                used.insert(&id.value, id.span).filter(|_| !self.reader.is_full())
            {
                let help = format!("rename this one, or the one at {}", self.reader.place(earlier));
                self.reader.error(id.span, format!("two cases have the id `{id}`"), help);
            }
        }
        let cases: Vec<Case> = written.into_iter().map(|case| self.case(case)).collect();
        for case in &cases {
            self.check_skill_names(case, arms);
            if *gate != Gate::MeasureOnly {
                self.require_checks(case, arms);
            }
        }
        cases
    }

    fn case(&mut self, Located { value: case, span }: Located<CaseFile>) -> Case {
        if case.id.is_none() {
            self.reader.missing(
                span,
                "this case has no `id`",
                "add one, such as `id: drafts-notes`",
            );
        }
        if case.prompt.as_ref().is_none_or(|prompt| prompt.trim().is_empty()) {
            self.reader.missing(
                span,
                "this case has no `prompt`",
                "add what the agent is to be asked",
            );
        }
        let files = case.files.and_then(|written| {
            let path = self.existing(&written, "fixture")?;
            if self.hidden.leaves_out(&path) && self.purpose != Purpose::Grade {
                let help = "name a folder with the files that the agent starts from";
                self.reader.error(written.span, "this is hidden from the agent", help);
            }
            Some(path)
        });
        let text =
            |field: Option<Located<String>>| field.map(|text| text.value).unwrap_or_default();
        Case {
            id: text(case.id),
            prompt: text(case.prompt),
            files,
            checks: case.checks,
            script: case.script,
            follow_ups: case.follow_ups.into_iter().map(|next| next.0).collect(),
            trigger: case.trigger,
            variables: BTreeMap::new(),
            span,
        }
    }

    /// A check on a skill that no arm has would apply nowhere, and a typo would pass unseen.
    fn check_skill_names(&mut self, case: &Case, arms: &[Arm]) {
        if self.skills.values().any(Option::is_none) {
            return;
        }
        for skill in case.checks.iter().filter_map(|check| check.skill()) {
            let known: BTreeSet<&str> =
                arms.iter().flat_map(|arm| &arm.skills).map(|skill| &*skill.name).collect();
            if !known.contains(skill.as_str()) {
                let help = match known.is_empty() {
                    true => "add its folder to `skills`".to_owned(),
                    false => suggest(skill, known),
                };
                self.reader.error(skill.span, format!("no arm has a skill `{skill}`"), help);
            }
        }
    }

    fn require_checks(&mut self, case: &Case, arms: &[Arm]) {
        if case.checks.is_empty() {
            let help = "add `checks`, or `gate: none` to only measure";
            return self.reader.missing(
                case.span,
                "this case has no checks, so it would always pass",
                help,
            );
        }
        let is_unchecked = |arm: &&Arm| {
            !arm.baseline
                && case.runs_on(arm)
                && !case.checks.iter().any(|check| check.applies_with(&arm.kit))
        };
        if let Some(arm) =
            arms.iter().find(is_unchecked).filter(|_| self.skills.values().all(Option::is_some))
        {
            let cause = format!(
                "no check applies to arm `{}`, so this case would always pass there",
                arm.name
            );
            self.reader.missing(
                case.span,
                cause,
                "add a check that names no skill or server, or make that arm a `baseline`",
            );
        }
    }

    pub(super) fn require_scripts(&mut self, cases: &[Case], arms: &[Arm]) {
        if self.purpose != Purpose::Grade && arms.iter().any(Arm::is_scripted) {
            for case in cases.iter().filter(|case| case.script.is_none()) {
                let help = "add one, such as `script: [say: Done.]`, or name a real model";
                self.reader.missing(
                    case.span,
                    "this case has no `script` for the scripted model to play",
                    help,
                );
            }
        }
    }
}
