//! Finds and reads cases: those in the suite's file, and those below its `cases` folder.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use vetrun_input::{Located, Span, Unread};
use walkdir::WalkDir;

use super::config::Config;
use super::typed::{Typed, each};
use super::{FILE, assertions};
use crate::check::Assertion;
use crate::script::Step;
use crate::suite::load::Loader;

pub(super) const FOLDER: &str = "cases";
const DEFAULT_REPETITIONS: u64 = 5;
/// `script` is ours. harness-eval passes over it.
const KEYS: [&str; 11] = [
    "id",
    "prompt",
    "assertions",
    "repetitions",
    "config",
    "category",
    "notes",
    "expectations",
    "human_ratings",
    "reference_trajectory",
    "script",
];

pub(super) struct WrittenCase {
    pub(super) span: Span,
    pub(super) id: Located<String>,
    pub(super) prompt: Located<String>,
    /// Each with its threshold.
    pub(super) assertions: Vec<Located<(Assertion, f64)>>,
    pub(super) repetitions: u64,
    pub(super) config: Option<Config>,
    pub(super) category: Option<Located<String>>,
    pub(super) expectations: Vec<Located<String>>,
    pub(super) script: Option<Vec<Step>>,
    /// What a report repeats of it, after its id.
    pub(super) shown: Map<String, Value>,
}

impl Loader<'_> {
    /// The cases of a suite that is a folder, by the names of their files.
    pub(super) fn harness_cases_in(&mut self, folder: &Path, inline: Vec<Unread>) -> Vec<Unread> {
        let mut files = vec![(collation_key(FILE), inline)];
        let below = folder.join(FOLDER);
        for path in self.harness_case_files(&below) {
            self.hidden.add(&path);
            let Some(root) = self.reader.parse(&path, None) else { continue };
            let listed = root.get("cases").filter(Unread::is_list);
            if listed.is_some() {
                self.reader.mapping(&root, &["cases"]);
            }
            let name = path.strip_prefix(&below).unwrap_or(&path).to_string_lossy();
            files.push((collation_key(&name), listed.unwrap_or(root).items()));
        }
        files.sort_by(|(one, _), (other, _)| one.cmp(other));
        files.into_iter().flat_map(|(_, cases)| cases).collect()
    }

    pub(super) fn harness_case_files(&mut self, folder: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let found = folder.is_dir().then(|| WalkDir::new(folder).min_depth(1).sort_by_file_name());
        for entry in found.into_iter().flatten() {
            let is_yaml =
                |path: &Path| path.extension().is_some_and(|it| it == "yaml" || it == "yml");
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_yaml(entry.path()) => {
                    files.push(entry.into_path());
                }
                Ok(link)
                    if link.path_is_symlink() && (is_yaml(link.path()) || link.path().is_dir()) =>
                {
                    let cause = format!("{} is a link, so it is not read", link.path().display());
                    self.reader.ignored(None, cause, "put the cases themselves there");
                }
                Ok(_) => {}
                Err(error) => self.reader.error(None, error.to_string(), "make it readable"),
            }
        }
        files
    }

    pub(super) fn harness_case(&mut self, written: &Unread, folder: &Path) -> Option<WrittenCase> {
        self.reader.mapping(written, &KEYS)?;
        let config = written.get("config").map(|config| self.harness_config(&config, folder, &[]));
        let reference = written.get("reference_trajectory").and_then(|it| self.reference(&it));
        let reader = &mut self.reader;
        let [id, prompt] = ["id", "prompt"]
            .map(|key| reader.required(written, key).and_then(|it| reader.filled_string(&it)));
        let [category, notes] = ["category", "notes"].map(|key| reader.string(&written.get(key)?));
        let expectations = written.get("expectations").and_then(|list| reader.list(&list));
        let expectations = expectations.and_then(|all| each(all, |it| reader.filled_string(it)));
        let ratings = written.get("human_ratings").and_then(|ratings| {
            each(reader.entries(&ratings)?, |(_, rating)| reader.number(rating))?;
            reader.value(&ratings)
        });
        let repetitions = written.get("repetitions").and_then(|count| reader.count(&count));
        // The original passes over this key, so a suite may use it for a note of its own.
        let script = written.get("script").filter(|script| script.text().is_none());
        let script = script.and_then(|script| reader.decode(&script, None));
        let listed = reader.required(written, "assertions").and_then(|it| reader.filled_list(&it));
        let assertions = each(listed?, |item| {
            Some(Located { value: assertions::read(reader, item)?, span: item.span() })
        });
        let shown = [
            ("category", json!(category)),
            ("notes", json!(notes)),
            ("prompt", json!(prompt)),
            ("expectations", json!(expectations)),
            ("reference_trajectory", json!(reference)),
            ("human_ratings", json!(ratings)),
        ];
        let shown = shown.into_iter().filter(|(_, value)| !value.is_null());
        Some(WrittenCase {
            span: written.span(),
            id: id?,
            prompt: prompt?,
            assertions: assertions?,
            repetitions: repetitions.unwrap_or(DEFAULT_REPETITIONS),
            config,
            category,
            expectations: expectations.unwrap_or_default(),
            script,
            shown: shown.map(|(key, value)| (key.to_owned(), value)).collect(),
        })
    }

    /// In its long form.
    fn reference(&mut self, written: &Unread) -> Option<Value> {
        let (reader, mut reference) = (&mut self.reader, Map::new());
        let steps = if written.is_list() {
            written.items()
        } else {
            reader.mapping(written, &["tool_name_mode", "steps"])?;
            if let Some(mode) = written.get("tool_name_mode") {
                let mode = reader.word(&mode, &["harness", "bare"])?;
                reference.insert("tool_name_mode".to_owned(), mode.into());
            }
            reader.required(written, "steps").and_then(|steps| reader.filled_list(&steps))?
        };
        let steps = each(steps, |step| {
            reader.mapping(step, &["tool_name", "tool_input"])?;
            let [name, input] = ["tool_name", "tool_input"].map(|key| reader.required(step, key));
            let (name, input) = (reader.filled_string(&name?)?, reader.value(&input?)?);
            Some(json!({"tool_name": name, "tool_input": input}))
        });
        reference.insert("steps".to_owned(), steps?.into());
        Some(reference.into())
    }
}

/// Unicode's default order, as far as ASCII goes: signs, digits, then letters, with case breaking ties.
pub fn collation_key(name: &str) -> (Vec<usize>, Vec<bool>) {
    const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    let weight = |letter: char| SIGNS.find(letter).unwrap_or(SIGNS.len() + letter as usize);
    (
        name.to_lowercase().chars().map(weight).collect(),
        name.chars().map(char::is_uppercase).collect(),
    )
}
