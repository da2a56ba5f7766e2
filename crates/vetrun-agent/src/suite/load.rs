//! From the file's types to a [`Suite`], with every problem on the way.

use std::collections::HashMap;
use std::path::Path;

use vetrun_engine::{MAX_TRIALS, Store};
use vetrun_input::{Glob, Located, Problems, Reader, Span, suggest};

use super::file::SuiteFile;
use super::{Hidden, Purpose, Request, Skill, Suite};

/// The state of one load. `arm.rs`, `case.rs` and `skill.rs` each add their part.
pub(super) struct Loader<'a> {
    pub(super) reader: Reader,
    pub(super) request: &'a Request,
    pub(super) purpose: Purpose,
    pub(super) hidden: Hidden,
    /// By where they are named, since arms share the suite's list. `None` if one did not load.
    pub(super) skills: HashMap<Span, Option<Skill>>,
}

pub(super) fn load(
    path: &Path,
    request: Request,
    store: &Store,
    purpose: Purpose,
) -> Result<(Suite, Problems), Problems> {
    let mut reader = Reader::default();
    if !path.exists() {
        let help = "name a suite file, or a folder that holds a vetrun.yaml";
        reader.error(None, format!("there is no suite at {}", path.display()), help);
        return reader.finish(None);
    }
    let Some(file) = reader.yaml::<Located<SuiteFile>>(path) else { return reader.finish(None) };
    let mut loader = Loader {
        reader,
        request: &request,
        purpose,
        hidden: Hidden::default(),
        skills: HashMap::new(),
    };
    loader.hidden.add(path);
    loader.hidden.add(&store.own_folder());

    if let Some(version) = file.version.as_ref().filter(|version| version.value != 1) {
        let help = "write `version: 1`, or upgrade vetrun";
        loader.reader.error(version.span, format!("version {version} is not known"), help);
    }
    let arms = loader.arms(&file);
    let gate = loader.gate(file.gate.as_deref(), &arms);
    let (span, mut cases) =
        file.value.cases.map_or((file.span, Vec::new()), |cases| (cases.span, cases.value));
    cases.extend(
        file.value
            .triggers
            .into_iter()
            .flatten()
            .flat_map(|(skill, prompts)| prompts.cases(&skill)),
    );
    let cases = loader.cases(span, cases, &arms, &gate);
    let arms = loader.select("arm", arms, |arm| &arm.name, &request.arms);
    let cases = loader.select("case", cases, |case| &case.id, &request.cases);
    loader.require_abilities(&arms, &cases);
    loader.require_scripts(&cases, &arms);

    let Loader { mut reader, hidden, skills, .. } = loader;
    let skills = skills.into_values().flatten().collect();
    let suite = Suite {
        path: path.to_owned(),
        request,
        arms,
        cases,
        skills,
        gate,
        hidden,
        judge: file.value.judge,
        prices: file.value.prices,
    };
    let (.., trials) = suite.size();
    if trials == 0 && !suite.cases.is_empty() && !suite.arms.is_empty() {
        reader.error(
            None,
            "no arm that is selected has the skill of these triggers",
            "select one that has",
        );
    } else if trials > MAX_TRIALS {
        reader.error(
            None,
            format!("{trials} trials are over the limit of {MAX_TRIALS}"),
            "lower `trials`",
        );
    }
    reader.finish(Some(suite))
}

impl Loader<'_> {
    /// Keeps what a filter names. Each glob must match, or a typo would shrink the run unseen.
    fn select<T>(
        &mut self,
        noun: &str,
        mut all: Vec<T>,
        name: fn(&T) -> &String,
        globs: &[Glob],
    ) -> Vec<T> {
        for glob in globs.iter().filter(|glob| !all.iter().any(|item| glob.matches(name(item)))) {
            let help = suggest(glob.as_str(), all.iter().map(|item| name(item).as_str()));
            self.reader.error(None, format!("`--{noun} {glob}` selects no {noun}"), help);
        }
        all.retain(|item| globs.is_empty() || globs.iter().any(|glob| glob.matches(name(item))));
        all
    }

    /// Names appear in trial names, terminals and file names.
    pub(super) fn check_name(&mut self, name: &Located<String>) {
        if name.trim().is_empty() || name.contains(char::is_control) || name.len() > 200 {
            self.reader.error(
                name.span,
                "this is no use as a name",
                "write one short line, such as `drafts-notes`",
            );
        }
    }

    /// The canonical form of a path that has to exist.
    pub(super) fn existing(
        &mut self,
        written: &Located<String>,
        noun: &str,
    ) -> Option<std::path::PathBuf> {
        let path = self.reader.resolve(written);
        let error = match path.canonicalize() {
            Ok(real) => return Some(real),
            Err(error) => error,
        };
        if self.purpose != Purpose::Grade {
            let folder =
                path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
            let neighbours = folder.read_dir().into_iter().flatten().flatten();
            let neighbours: Vec<String> =
                neighbours.filter_map(|entry| entry.file_name().into_string().ok()).collect();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let help = match vetrun_input::closest(&name, neighbours.iter().map(String::as_str)) {
                Some(meant) => format!(
                    "did you mean `{}`?",
                    Path::new(&written.value).with_file_name(meant).display()
                ),
                None => {
                    "create it, or mend the path, which starts from this file's folder".to_owned()
                }
            };
            self.reader.error(
                written.span,
                format!("cannot find the {noun} {}: {error}", path.display()),
                help,
            );
        }
        None
    }
}
