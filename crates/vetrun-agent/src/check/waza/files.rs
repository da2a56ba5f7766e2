//! The `file` and `diff` graders.

use indexmap::IndexMap;
use serde::Deserialize;
use vetrun_input::Located;

use super::GoRegex;
use super::text::{matching, negated};
use crate::check::pattern::{Test, TextPattern, only};
use crate::check::written::{Filled, Text, WorkspacePath};
use crate::check::{Check, Reference};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FileConfig {
    must_exist: Vec<WorkspacePath>,
    must_not_exist: Vec<WorkspacePath>,
    content_patterns: Vec<Content>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Content {
    path: WorkspacePath,
    #[serde(default)]
    must_match: Vec<GoRegex>,
    #[serde(default)]
    must_not_match: Vec<GoRegex>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DiffConfig {
    expected_files: Vec<ExpectedFile>,
    pub(super) context_dir: Option<Located<String>>,
    pub(super) update_snapshots: Option<Located<bool>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedFile {
    path: WorkspacePath,
    snapshot: Option<Located<String>>,
    #[serde(default)]
    contains: Vec<String>,
}

impl FileConfig {
    pub(super) fn check(self) -> Option<Check> {
        let absent = |path| Check::Not(Box::new(Check::FileExists(path)));
        let mut checks = Vec::from_iter(self.must_exist.into_iter().map(Check::FileExists));
        checks.extend(self.must_not_exist.into_iter().map(absent));
        for Content { path, must_match, must_not_match } in self.content_patterns {
            let tests = matching(must_match).chain(matching(must_not_match).map(negated));
            checks.push(Check::FileExists(path.clone()));
            checks.extend(tests.map(|test| file(&path, test)));
        }
        Check::fraction(checks)
    }
}

impl DiffConfig {
    /// `locate` gives a snapshot's place.
    pub(super) fn check(
        self,
        locate: impl Fn(Located<String>) -> Located<String>,
    ) -> Option<Check> {
        let mut checks = Vec::new();
        for ExpectedFile { path, snapshot, contains } in self.expected_files {
            checks.push(Check::FileExists(path.clone()));
            checks.extend(snapshot.map(|written| {
                let snapshot = Reference::to(locate(written));
                Check::Snapshot(Filled(IndexMap::from([(path.clone(), snapshot)])))
            }));
            checks.extend(contains.iter().filter_map(|it| Some(file(&path, fragment(it)?))));
        }
        Check::fraction(checks)
    }
}

fn fragment(written: &str) -> Option<Test> {
    let text = written.strip_prefix(['+', '-']).unwrap_or(written).trim();
    let test = (!text.is_empty()).then(|| Test::Contains(Text(text.to_owned())))?;
    Some(if written.starts_with('-') { negated(test) } else { test })
}

fn file(path: &WorkspacePath, test: Test) -> Check {
    Check::File(Filled(IndexMap::from([(path.clone(), TextPattern(only(test)))])))
}
