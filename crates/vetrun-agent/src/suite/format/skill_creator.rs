//! The `evals/evals.json` of Anthropic's skill-creator: prompts, input files and expectations.
//!
//! A model writes that file and a model reads it, so it comes with keys of all sorts. One that is not
//! known draws a warning, unless it looks like a slip that would drop a check.

use std::path::{Component, Path};

use vetrun_input::{Located, OneOrMore, Shorthand, ShorthandFor, Unread, closest};

use super::Draft;
use crate::AgentName;
use crate::check::Check;
use crate::judge::JudgeCheck;
use crate::script::Step;
use crate::suite::case_file::{CaseFile, Implied};
use crate::suite::file::{AgentFile, SuiteFile};
use crate::suite::load::Loader;
use crate::suite::skill::MANIFEST;

/// Where it is in a skill's folder.
pub(in crate::suite) const FILE: &str = "evals/evals.json";

const SUITE_KEYS: [&str; 3] = ["skill_name", "evals", "description"];
const EVAL_KEYS: [&str; 8] =
    ["id", "name", "eval_name", "prompt", "expected_output", "files", "expectations", "assertions"];
/// Where an expectation is an object, the keys that may hold its sentence.
const SENTENCE_KEYS: [&str; 3] = ["text", "description", "assertion"];

pub(super) fn recognises(root: &Unread) -> bool {
    root.get("evals").is_some() && root.get("cases").is_none()
}

impl Loader<'_> {
    pub(super) fn skill_creator_draft(&mut self, path: &Path, root: &Unread) -> Option<Draft> {
        let span = root.span();
        self.warn_of_keys(root, &SUITE_KEYS);
        let holds_skill = |folder: &&str| path.with_file_name(folder).join(MANIFEST).is_file();
        let Some(folder) = ["..", "."].into_iter().find(holds_skill) else {
            let help = format!("keep this file as {FILE} in the skill's folder");
            self.reader.error(span, format!("there is no {MANIFEST} above these evals"), help);
            return None;
        };
        let written = Located { value: folder.to_owned(), span };
        let skill = self.load_skill(&written)?.name.clone();
        if let Some(named) = root.get("skill_name").and_then(|name| name.text())
            && named.value != skill
        {
            let cause = format!("the skill that these evals are in is named `{skill}`");
            self.reader.warn(named.span, cause, "make the two names agree");
        }

        let evals = root.get("evals")?;
        let cases =
            evals.items().into_iter().map(|eval| self.eval(&eval, folder, &skill)).collect();
        let agent = AgentFile::expand(AgentName::installed().next().unwrap_or(AgentName::Claude));
        let file = SuiteFile {
            agent: Some(Located { value: Shorthand(agent), span }),
            skills: Some(vec![written]),
            ..SuiteFile::default()
        };
        Some(Draft::new(Located { value: file, span }, Located { value: cases, span }))
    }

    /// `folder` is the skill's, from the file's.
    fn eval(&mut self, eval: &Unread, folder: &str, skill: &str) -> Located<CaseFile> {
        self.warn_of_keys(eval, &EVAL_KEYS);
        let mut text =
            |key| self.reader.decode::<Option<Located<String>>>(&eval.get(key)?, None)?;
        let [id, name, eval_name, mut prompt, expected] =
            ["id", "name", "eval_name", "prompt", "expected_output"].map(&mut text);
        let name = name.or(eval_name);
        let inputs = eval.get("files").and_then(|files| self.reader.decode(&files, None));
        let OneOrMore::<Located<String>>(inputs) = inputs.unwrap_or_default();

        // skill-creator tells the agent where the inputs are, and its prompts count on that.
        let (files, paths): (Vec<_>, Vec<_>) =
            inputs.iter().map(|input| self.input(input, folder)).unzip();
        if let Some(Located { value: prompt, .. }) = &mut prompt
            && !prompt.trim().is_empty()
            && !paths.iter().all(|path| prompt.contains(path))
        {
            *prompt = format!("{prompt}\n\nInput files: {}", paths.join(", "));
        }
        let place = |(file, path): (&Located<String>, &String)| {
            let (path, is_folder) = (Path::new(path), self.reader.resolve(file).is_dir());
            path.parent().filter(|_| !is_folder).unwrap_or(path).to_string_lossy().into_owned()
        };
        let places = files.iter().zip(&paths).map(place).collect();

        let value = CaseFile {
            id: id.or(name.clone()),
            prompt,
            files: OneOrMore(files),
            tags: OneOrMore(name.into_iter().collect()),
            checks: self.expectations(eval, expected),
            // So that `--model scripted` can show for free that the skill loads.
            script: Some(vec![Step::Skill(skill.to_owned())]),
            implied: Implied { places, ..Implied::default() },
            ..CaseFile::default()
        };
        Located { value, span: eval.span() }
    }

    /// An input as a fixture, and its path in the workspace, which is the one that it is listed by.
    fn input(&mut self, input: &Located<String>, folder: &str) -> (Located<String>, String) {
        let from = |folder: &str| Located {
            value: Path::new(folder).join(&input.value).to_string_lossy().into_owned(),
            span: input.span,
        };
        // Some are listed from the file's own folder, against the rule.
        let mut found = [folder, "."].map(from).into_iter();
        let file = found.find(|file| self.reader.resolve(file).exists()).unwrap_or(from(folder));
        let steps = Path::new(&input.value).components().filter_map(|step| match step {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        (file, steps.collect::<Vec<_>>().join("/"))
    }

    /// Until an eval has expectations, its `expected_output` says what success is.
    fn expectations(
        &mut self,
        eval: &Unread,
        expected: Option<Located<String>>,
    ) -> Vec<Located<Check>> {
        let mut claims = Vec::new();
        let lists = ["expectations", "assertions"].into_iter().filter_map(|key| eval.get(key));
        for item in lists.flat_map(|list| list.items()) {
            let of_object = || SENTENCE_KEYS.iter().find_map(|key| item.get(key)?.text());
            match item.text().or_else(of_object).filter(|claim| !claim.trim().is_empty()) {
                Some(claim) => claims.push(claim),
                None => self.reader.error(
                    item.span(),
                    "this expectation has no sentence",
                    "write it as text, such as \"The chart has labelled axes\"",
                ),
            }
        }
        if claims.is_empty() {
            claims.extend(expected.filter(|expected| !expected.trim().is_empty()).map(
                |expected| Located {
                    value: format!("The result is as expected: {expected}"),
                    span: expected.span,
                },
            ));
        }
        let check = |Located { value, span }| Located {
            value: Check::Judge(Shorthand(JudgeCheck::from_claim(value))),
            span,
        };
        claims.into_iter().map(check).collect()
    }

    fn warn_of_keys(&mut self, mapping: &Unread, known: &[&str]) {
        for key in mapping.keys().filter(|key| !known.contains(&key.as_str())) {
            let absent = known.iter().copied().filter(|known| mapping.get(known).is_none());
            match closest(&key, absent) {
                Some(meant) => self.reader.error(
                    key.span,
                    format!("unknown key `{key}`"),
                    format!("did you mean `{meant}`?"),
                ),
                None => self.reader.warn(
                    key.span,
                    format!("`{key}` is no key of skill-creator's, and has no effect"),
                    "if it says what success is, move it into `expectations`",
                ),
            }
        }
    }
}
