//! A case, and whether its checks can say anything.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use vetrun_engine::Gate;
use vetrun_input::{Count, Located, OneOrMore, Span, TimeLimit, suggest};

use super::case_file::{CaseFile, Prompt};
use super::load::Loader;
use super::trigger::Trigger;
use super::{Arm, Hook, Purpose, Skill};
use crate::check::Check;
use crate::evidence::Kit;
use crate::script::Step;

pub(crate) struct Case {
    pub(crate) id: String,
    pub(crate) prompt: String,
    /// A later one's files replace an earlier one's.
    pub(crate) fixtures: Vec<Fixture>,
    pub(crate) tags: Vec<String>,
    /// Its own, and then the suite's.
    pub(crate) checks: Vec<Located<Check>>,
    pub(crate) script: Option<Vec<Step>>,
    pub(crate) solution: Option<Hook>,
    pub(crate) may_do_nothing: bool,
    pub(crate) follow_ups: Vec<Prompt>,
    pub(crate) trigger: Option<Trigger>,
    /// The columns of its row, by their variables' names. They hold the expected answer, so they are
    /// for the suite's own commands and never for the agent or its servers.
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) timeout: Option<TimeLimit>,
    pub(crate) max_turns: Option<u32>,
    pub(crate) trials: Option<u32>,
    pub(crate) skills: Option<Vec<Skill>>,
    /// Both in the order that they run in.
    pub(crate) setup: Vec<Hook>,
    pub(crate) teardown: Vec<Hook>,
    pub(crate) probes: Vec<(String, Hook)>,
    pub(crate) locks: Vec<String>,
    pub(crate) briefing: Option<Briefing>,
    span: Span,
}

/// Standing instructions of a case's own, in place of the arm's.
#[derive(Serialize)]
pub(crate) struct Briefing {
    pub(super) standing: Vec<Arc<str>>,
    /// The text of a skill. An arm that is kept from the case's skills does not get it.
    pub(super) skill: Option<Arc<str>>,
}

impl Briefing {
    fn on(&self, arm: &Arm) -> String {
        let skill = self.skill.iter().filter(|_| !arm.has_own_skills);
        Vec::from_iter(self.standing.iter().chain(skill).map(|text| &**text)).join("\n\n")
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Fixture {
    /// A canonical file or folder.
    pub(crate) source: PathBuf,
    /// The folder of the workspace that it goes into.
    pub(crate) place: PathBuf,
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

    pub(crate) fn timeout_on(&self, arm: &Arm) -> TimeLimit {
        self.timeout.unwrap_or(arm.timeout)
    }

    pub(crate) fn trials_on(&self, arm: &Arm) -> u32 {
        self.trials.unwrap_or(arm.trials)
    }

    /// The skills that take the place of the arm's, if any do.
    pub(crate) fn skills_on(&self, arm: &Arm) -> Option<&[Skill]> {
        self.skills.as_deref().filter(|_| !arm.has_own_skills)
    }

    pub(crate) fn kit_on<'a>(&self, arm: &'a Arm) -> Cow<'a, Kit> {
        self.skills_on(arm).map_or(Cow::Borrowed(&arm.kit), |own| Cow::Owned(arm.kit_with(own)))
    }

    /// Its checks, each of which applies to an arm whole or not at all.
    pub(crate) fn separate_checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().flat_map(|check| check.separated())
    }

    /// Whether a check of this case is fair to both arms.
    pub(crate) fn compares(&self, check: &Check, [arm, other]: [&Arm; 2]) -> bool {
        !check.tells_apart(&self.kit_on(arm), &self.kit_on(other))
    }

    /// The arm with this case's limits, skills and instructions, if it has any.
    pub(crate) fn adjusted(&self, arm: &Arm) -> Option<Arm> {
        let skills = self.skills_on(arm);
        let has_limits = self.timeout.is_some() || self.max_turns.is_some();
        (skills.is_some() || has_limits || self.briefing.is_some()).then(|| Arm {
            instructions: self.briefing.as_ref().map(|it| it.on(arm)).or(arm.instructions.clone()),
            timeout: self.timeout_on(arm),
            max_turns: self.max_turns.or(arm.max_turns),
            ..arm.with_skills(skills.unwrap_or(&arm.skills))
        })
    }

    pub(super) fn runs_on(&self, arm: &Arm) -> bool {
        self.trigger.as_ref().is_none_or(|trigger| arm.kit.skills.contains(&trigger.skill))
    }
}

impl Loader<'_> {
    pub(super) fn cases(
        &mut self,
        Located { value: written, span }: Located<Vec<Located<CaseFile>>>,
        arms: &[Arm],
        gate: &Gate,
    ) -> Vec<Case> {
        if written.is_empty() && !self.reader.has_failed() {
            self.reader.error(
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
                let help = match earlier == id.span {
                    true => "name its file once".to_owned(),
                    false => {
                        format!("rename this one, or the one at {}", self.reader.place(earlier))
                    }
                };
                self.reader.error(id.span, format!("two cases have the id `{id}`"), help);
            }
        }
        let cases: Vec<Case> = written.into_iter().map(|case| self.case(case, arms)).collect();
        let knows_skills = self.skills.values().all(Option::is_some);
        for case in &cases {
            if knows_skills {
                self.check_skill_names(case, arms);
            }
            self.check_probe_names(case);
            if *gate != Gate::MeasureOnly {
                self.require_checks(case, if knows_skills { arms } else { &[] });
            }
        }
        cases
    }

    fn case(&mut self, Located { value: case, span }: Located<CaseFile>, arms: &[Arm]) -> Case {
        if case.id.is_none() {
            let help = "add one, such as `id: drafts-notes`";
            self.reader.missing(span, "this case has no `id`", help);
        }
        match &case.prompt {
            Some(prompt) if prompt.trim().is_empty() => {
                self.refuse_unless_harness_eval(
                    prompt.span,
                    "this prompt is empty",
                    "say what the agent is to do",
                );
            }
            None if case.prompt_file.is_none() => {
                let help = "add what the agent is to be asked";
                self.reader.missing(span, "this case has no `prompt`", help);
            }
            _ => {}
        }
        let places = case.implied.places.into_iter().chain(std::iter::repeat(String::new()));
        let fixtures = case.files.iter().zip(places).filter_map(|(written, place)| {
            Some(Fixture { source: self.fixture(written)?, place: place.into() })
        });
        let fixtures = fixtures.collect();
        let text =
            |field: Option<Located<String>>| field.map(|text| text.value).unwrap_or_default();
        let mut hooks = |both: [_; 2]| both.into_iter().filter_map(|it| self.hook(it)).collect();
        Case {
            setup: hooks([case.implied.suite_setup, case.setup]),
            teardown: hooks([case.teardown, case.implied.suite_teardown]),
            id: text(case.id),
            prompt: text(case.prompt),
            fixtures,
            tags: self.names(case.tags),
            checks: case.checks,
            script: case.script,
            solution: self.hook(case.solution),
            may_do_nothing: case.may_do_nothing,
            follow_ups: case.follow_ups.into_iter().map(|next| next.0).collect(),
            trigger: case.implied.trigger,
            variables: case.implied.variables,
            briefing: case.implied.briefing,
            timeout: case.timeout,
            max_turns: case.max_turns.map(Count::get),
            trials: case.trials.map(Count::get).filter(|_| self.request.trials.is_none()),
            skills: case.skills.map(|skills| self.skills_of_case(&skills, arms)),
            probes: case
                .probes
                .into_iter()
                .filter_map(|(name, command)| Some((name.value, self.hook(Some(command))?)))
                .collect(),
            locks: self.names(case.lock),
            span,
        }
    }

    fn fixture(&mut self, written: &Located<String>) -> Option<PathBuf> {
        if written.is_empty() {
            self.reader.error(written.span, "this path is empty", "name a folder or a file");
        }
        let path = self.existing(written, "fixture")?;
        if self.hidden.leaves_out(&path) && self.purpose != Purpose::Grade {
            let help = "name a folder with the files that the agent starts from";
            self.reader.error(written.span, "this is hidden from the agent", help);
        } else if self.hidden.exposed_by(&path).is_some_and(|secret| secret.starts_with(&path))
            && path.join(".git").exists()
        {
            let cause = "the agent gets this folder's git history, which may hold the suite and its answers";
            self.reader.warn(written.span, cause, "name a folder that holds none of them");
        }
        Some(path)
    }

    fn names(&mut self, written: OneOrMore<Located<String>>) -> Vec<String> {
        written.iter().for_each(|name| self.check_name(name));
        BTreeSet::from_iter(written.0.into_iter().map(|name| name.value)).into_iter().collect()
    }

    /// An arm that names its skills has those alone. If the case's went only to the other arms, a
    /// comparison would be of more than it claims.
    fn skills_of_case(
        &mut self,
        written: &Located<Vec<Located<String>>>,
        arms: &[Arm],
    ) -> Vec<Skill> {
        let is_in_the_way = |arm: &&Arm| arm.has_own_skills && !arm.skills.is_empty();
        let none_takes = || arms.first().filter(|_| arms.iter().all(|arm| arm.has_own_skills));
        if let Some(arm) = arms.iter().find(is_in_the_way).or_else(none_takes) {
            self.reader.error(
                written.span,
                format!("arm `{}` names its own skills, so it would not have these", arm.name),
                "name skills in the suite and its cases, and give an arm only `skills: []`",
            );
        }
        self.skills_named(written)
    }

    /// A check on a skill that no arm has would apply nowhere, and a typo would pass unseen.
    fn check_skill_names(&mut self, case: &Case, arms: &[Arm]) {
        for skill in case.checks.iter().flat_map(|check| check.skills()) {
            let skills = arms.iter().flat_map(|arm| case.skills_on(arm).unwrap_or(&arm.skills));
            let known: BTreeSet<&str> = skills.map(|skill| &*skill.name).collect();
            if !known.contains(skill.as_str()) {
                let help = match known.is_empty() {
                    true => "add its folder to `skills`".to_owned(),
                    false => suggest(skill, known),
                };
                self.reader.error(skill.span, format!("no arm has a skill `{skill}`"), help);
            }
        }
    }

    fn check_probe_names(&mut self, case: &Case) {
        let known = || case.probes.iter().map(|(name, _)| name.as_str());
        for probe in case.checks.iter().flat_map(|check| check.probes()) {
            if !known().any(|name| name == probe.value) && !self.reader.lost_something_in(case.span)
            {
                let help = match case.probes.is_empty() {
                    true => format!("add `probes: {{{probe}: COMMAND}}` to the case or the suite"),
                    false => suggest(probe, known()),
                };
                self.reader.error(probe.span, format!("there is no probe `{probe}`"), help);
            }
        }
    }

    fn require_checks(&mut self, case: &Case, arms: &[Arm]) {
        if case.checks.is_empty() {
            let help = "add `checks`, or `gate: none` to only measure";
            let cause = "this case has no checks, so it would always pass";
            return self.reader.missing(case.span, cause, help);
        }
        let is_unchecked = |arm: &&Arm| {
            let kit = case.kit_on(arm);
            !arm.baseline
                && case.runs_on(arm)
                && !case.separate_checks().any(|check| check.applies_with(&kit))
        };
        if let Some(arm) = arms.iter().find(is_unchecked) {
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
        let plays_scripts = self.purpose != Purpose::Grade && self.request.replay.is_none();
        if plays_scripts && arms.iter().any(Arm::is_scripted) {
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
