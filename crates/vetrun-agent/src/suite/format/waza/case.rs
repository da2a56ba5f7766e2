//! A task as a case.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use vetrun_engine::Answer;
use vetrun_input::{Count, Located, OneOrMore, ShellText, Shorthand, Span, TimeLimit};

use super::eval::{Task, TaskGrader};
use super::hooks::{self, Hook, shell_words};
use super::located;
use super::skills::{Found, Skills};
use super::task::Written;
use crate::check::waza::{Grader, Setting};
use crate::check::{Check, NamedFile};
use crate::script::Step;
use crate::suite::Briefing;
use crate::suite::case_file::{CaseFile, Implied, Prompt};
use crate::suite::load::Loader;

/// What all the tasks of an eval share.
pub(super) struct Shared<'a> {
    pub(super) setting: &'a Setting,
    pub(super) skills: &'a Skills<'a>,
    pub(super) found: &'a [Found],
    pub(super) graders: &'a [Grader],
    /// The names and thresholds of the metrics that are enforced on scores.
    pub(super) floors: &'a [(String, f64)],
    /// Of every grader in the eval.
    pub(super) grader_names: HashSet<&'a str>,
    pub(super) before: Vec<Hook>,
    pub(super) after: Vec<Hook>,
    pub(super) skips_graders: bool,
    /// The instructions that have been read, by their file.
    pub(super) texts: RefCell<HashMap<PathBuf, Option<Arc<str>>>>,
}

/// A task's files.
#[derive(Default)]
struct Furniture {
    fixtures: Vec<Located<String>>,
    places: Vec<String>,
    /// Lines of a script that write those which are given in place.
    writes: Vec<String>,
    obstacle: Option<String>,
}

impl Loader<'_> {
    pub(super) fn waza_case(
        &mut self,
        task: &Written,
        shared: &Shared<'_>,
    ) -> (Located<CaseFile>, Task) {
        let (Written { file, span, .. }, setting) = (task, shared.setting);
        let context = context_of(task, setting);
        let Furniture { fixtures, places, writes, obstacle } =
            self.furniture(task, &context, setting);
        let own_skills =
            Some(&file.skill_directories).filter(|directories| !directories.is_empty());
        let own_skills = own_skills.map(|directories| shared.skills.find(directories, self));
        let own_skills = own_skills.filter(|_| !setting.is_mock);
        let target = shared.skills.target_among(own_skills.as_deref().unwrap_or(shared.found));

        let graders = task.graders_after(shared.graders);
        Grader::refuse_namesakes(&graders, &mut self.reader);
        let graders = if shared.skips_graders { Vec::new() } else { graders };
        let say = |prompt: &str| Step::Say(file.mock_reply(prompt, &context));
        let should_load = task.expected.should_trigger.as_ref().is_none_or(|should| should.value);
        let load = target.filter(|_| should_load).map(|skill| Step::Skill(skill.name.clone()));
        let follow_up = |prompt: &String| {
            Shorthand(Prompt { prompt: prompt.clone(), script: Some(vec![say(prompt)]) })
        };
        let setup = match &obstacle {
            Some(obstacle) => {
                vec![format!(
                    "echo {} >&2; exit 1",
                    shell_words([obstacle], *span, &mut self.reader)
                )]
            }
            None => hooks::setup(&shared.before).chain(writes).collect(),
        };
        let case = CaseFile {
            id: file.id.clone(),
            prompt: file.inputs.prompt.clone(),
            files: OneOrMore(fixtures),
            tags: OneOrMore(file.tags.clone()),
            checks: self.waza_checks(task, &graders, target, shared),
            script: Some(load.into_iter().chain([say(file.prompt())]).collect()),
            follow_ups: file.inputs.follow_up_prompts.iter().map(follow_up).collect(),
            timeout: file.timeout_seconds.map(Count::get).map(TimeLimit::seconds),
            skills: own_skills
                .as_ref()
                .map(|all| located(Vec::from_iter(all.iter().map(Found::written)), *span)),
            setup: script(&setup, *span),
            teardown: script(&hooks::teardown(&shared.after), *span),
            implied: Implied {
                places,
                briefing: self.briefing(task, target, &context, shared),
                ..Implied::default()
            },
            ..CaseFile::default()
        };
        let id = file.id.as_ref().map(|id| id.value.clone()).unwrap_or_default();
        let described = |grader: &&Grader| TaskGrader {
            name: grader.name.value.clone(),
            kind: grader.kind,
            weight: grader.weight,
        };
        let task = Task {
            name: file.name.clone().unwrap_or_else(|| id.clone()),
            id,
            is_golden: file.golden,
            graders: graders.iter().map(described).collect(),
            obstacle,
        };
        (located(case, *span), task)
    }

    fn furniture(
        &mut self,
        Written { file, .. }: &Written,
        context: &Path,
        setting: &Setting,
    ) -> Furniture {
        let mut furniture = Furniture::default();
        for resource in &file.inputs.files {
            let (path, span) = (resource.path.as_path(), resource.path.span);
            let (source, folder) = (context.join(path), path.parent().unwrap_or(path));
            if let Some(content) = resource.content() {
                let [folder, path, content] =
                    [&folder.to_string_lossy(), &*resource.path.0, content]
                        .map(|word| shell_words([word], span, &mut self.reader));
                furniture.writes.push(format!(
                    r#"command -p mkdir -p "$VETRUN_WORKSPACE"/{folder} && printf %s {content} >"$VETRUN_WORKSPACE"/{path} || exit"#
                ));
            } else if source.exists() {
                let place = if source.is_dir() { path } else { folder };
                let place = PathBuf::from_iter(place.iter().filter(|step| *step != "."));
                furniture.places.push(place.to_string_lossy().into_owned());
                furniture.fixtures.push(located(source.to_string_lossy(), span));
            } else {
                let cause = format!("cannot find the fixture {}", source.display());
                self.wants(span, cause.clone(), "create it; the task cannot pass without it");
                furniture.obstacle.get_or_insert(cause);
            }
        }
        let points_at_files =
            |prompt: &&Located<String>| prompt.contains("./") && !setting.is_strict;
        if let Some(prompt) = file.inputs.prompt.as_ref().filter(points_at_files)
            && file.inputs.files.is_empty()
        {
            let cause = "the prompt has a path with `./`, and the task has no files";
            self.reader.warn(prompt.span, cause, "add `files`; Waza counts this as an error");
            furniture.obstacle = Some(cause.to_owned());
        }
        furniture
    }

    fn waza_checks(
        &mut self,
        task: &Written,
        graders: &[&Grader],
        target: Option<&Found>,
        shared: &Shared<'_>,
    ) -> Vec<Located<Check>> {
        for key in &task.expected.unchecked {
            let cause = format!("`expected.{key}` is not checked, as in Waza");
            self.reader.warn(key.span, cause, "`vetrun run` enforces it");
        }
        let check =
            |it: &&Grader| located(it.check(task.file.prompt()).named(&it.name), it.name.span);
        let mut checks = Vec::from_iter(graders.iter().map(check));
        checks.extend(task.expected.should_trigger.as_ref().map(
            |&Located { value: should, span }| {
                let check = match target.map(|skill| located(&skill.name, span)) {
                    Some(skill) if should => Check::SkillUsed(skill),
                    Some(skill) => Check::SkillNotUsed(skill),
                    None => {
                        Check::settled(Answer::Unknown, "a skill to watch", "the agent has none")
                    }
                };
                located(check.named("_should_trigger"), span)
            },
        ));
        for (metric, at_least) in shared.floors {
            let is_one_grader = shared.grader_names.contains(metric.as_str());
            let counted = graders.iter().filter(|it| !is_one_grader || it.name.value == *metric);
            let weights = Vec::from_iter(counted.map(|it| (it.name.value.clone(), it.weight)));
            if !weights.is_empty() {
                let floor =
                    Check::score_floor(weights, *at_least).named(&format!("metric {metric}"));
                checks.push(located(floor, task.span));
            }
        }
        if checks.is_empty() && !shared.setting.is_strict && !shared.skips_graders {
            let cause = "this task has no graders, so it passes whatever the agent does";
            self.reader.warn(task.span, cause, "add `graders`");
            let finishes = Check::settled(Answer::Pass, "the agent finishes", "it did");
            checks.push(located(finishes.named("_outcomes"), task.span));
        }
        checks
    }

    fn briefing(
        &mut self,
        task: &Written,
        target: Option<&Found>,
        context: &Path,
        shared: &Shared<'_>,
    ) -> Option<Briefing> {
        let config = shared.skills.config;
        let mut read = |path: &Path, named_at: Span| {
            let mut texts = shared.texts.borrow_mut();
            let known = texts.entry(path.to_owned());
            known.or_insert_with(|| self.reader.text(path, Some(named_at)).map(Arc::from)).clone()
        };
        let files = config.instruction_files.iter().chain(&task.file.instruction_files);
        let standing = Vec::from_iter(files.filter_map(|file| {
            let places = [context, &shared.setting.folder].map(|folder| folder.join(&file.value));
            read(places.iter().find(|path| path.exists()).unwrap_or(&places[0]), file.span)
        }));
        // An agent that has been handed the skill has no reason to load it.
        let is_pasted =
            config.inject_skill_body != Some(false) && task.expected.should_trigger.is_none();
        let skill = target.filter(|_| is_pasted).and_then(|it| read(&it.manifest(), task.span));
        (skill.is_some() || !standing.is_empty()).then_some(Briefing { standing, skill })
    }
}

fn context_of(task: &Written, setting: &Setting) -> PathBuf {
    let Some(own) = &task.file.context_dir else { return setting.context.clone() };
    let from_here = Some(setting.directory.join(own)).filter(|folder| folder.exists());
    from_here.unwrap_or_else(|| setting.folder.join(own))
}

fn script(lines: &[String], span: Span) -> Option<Located<ShellText>> {
    (!lines.is_empty()).then(|| located(lines.join("\n"), span))
}

/// A snapshot that is a fixture too says that a file stays as it was, and so must not be hidden.
pub(super) fn spare_fixtures(cases: &mut [Located<CaseFile>]) {
    let real = |written: &Located<String>| Path::new(&written.value).canonicalize().ok();
    let fixtures = cases.iter().flat_map(|case| case.files.iter());
    let fixtures: HashSet<PathBuf> = fixtures.filter_map(real).collect();
    for check in cases.iter_mut().flat_map(|case| &mut case.value.checks) {
        check.value.for_each_file(&mut |file| {
            if let NamedFile::Reference(snapshot) = file
                && let Some(path) = real(&snapshot.written)
                && path.ancestors().any(|part| fixtures.contains(part))
            {
                (snapshot.is_folder, snapshot.path) = (path.is_dir(), path);
            }
        });
    }
}
