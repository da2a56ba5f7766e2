//! Recognises a file's format, and reads it into the types of our own.
//!
//! Another tool's format is a module with two functions: `recognises`, and one that builds a
//! [`Draft`]. All that follows is the same for every format.

pub mod harness_eval;
mod native;
mod siblings;
mod skill_creator;
pub(crate) mod waza;

use std::path::Path;

use vetrun_engine::Gate;
use vetrun_input::{Located, Unread};

use super::case_file::CaseFile;
use super::file::SuiteFile;
use super::load::Loader;
use super::{Arm, Dialect};
use crate::judge::Examiner;
pub(super) use skill_creator::FILE as SKILL_CREATOR_FILE;

/// A suite in our own terms, with every case written out. Nothing about it has been judged yet.
pub(super) struct Draft {
    pub(super) file: Located<SuiteFile>,
    pub(super) cases: Located<Vec<Located<CaseFile>>>,
    /// From a format that makes them itself. Otherwise they come from `file`.
    pub(super) arms: Option<Vec<Arm>>,
    pub(super) gate: Option<Gate>,
    pub(super) examiner: Option<Examiner>,
    pub(super) original: Original,
}

/// What a suite in another tool's format says beyond our terms, for that tool's documents.
pub enum Original {
    None,
    HarnessEval(Box<harness_eval::HarnessEval>),
    Waza(Box<waza::Eval>),
}

impl Draft {
    fn new(file: Located<SuiteFile>, cases: Located<Vec<Located<CaseFile>>>) -> Self {
        Self { file, cases, arms: None, gate: None, examiner: None, original: Original::None }
    }
}

impl Loader<'_> {
    /// Reads a suite, and hides every file that it is made of.
    pub(super) fn draft(&mut self, path: &Path) -> Option<Draft> {
        if self.request.dialect.map_or(path.is_dir(), |dialect| dialect == Dialect::HarnessEval) {
            return self.harness_eval_draft(path);
        }
        self.hidden.add(path);
        let root = self.reader.parse(path, None)?;
        let mut draft = if let Some(stimuli) = key(&root, "stimuli") {
            let help = "write each of its `stimuli` as one of the `cases` of a vetrun suite";
            self.reader.error(
                stimuli.span,
                "this is a Vally suite, which vetrun does not run yet",
                help,
            );
            return None;
        } else if harness_eval::recognises(&root) {
            self.harness_eval_draft(path)?
        } else if skill_creator::recognises(&root) {
            self.skill_creator_draft(path, &root)?
        } else if waza::recognises(&root) {
            self.waza_draft(path, &root)?
        } else {
            self.native_draft(path, &root)?
        };
        for case in &mut draft.cases.value {
            case.value.checks.iter_mut().for_each(|check| self.resolve_check(&mut check.value));
            self.hide_solution(case);
        }
        Some(draft)
    }
}

/// The key itself, for its place.
fn key(mapping: &Unread, name: &str) -> Option<Located<String>> {
    mapping.keys().find(|key| key.value == name)
}
