//! Finds and hides the files that checks and solutions name.

use std::path::PathBuf;
use std::sync::Arc;

use vetrun_input::{Located, Validator};

use super::case_file::CaseFile;
use super::load::Loader;
use crate::check::{Check, NamedFile, Schema};

impl Loader<'_> {
    pub(super) fn resolve_check(&mut self, check: &mut Check) {
        check.for_each_file(&mut |file| match file {
            // Its format has found it, and knows it to be no secret.
            NamedFile::Reference(reference) if reference.path.is_absolute() => {}
            NamedFile::Reference(reference) => {
                if let Some(path) = self.answer_key(&reference.written) {
                    (reference.is_folder, reference.path) = (path.is_dir(), path);
                }
            }
            NamedFile::Schema(schema) => {
                if let Schema::Named(written) = schema
                    && let Some(validator) = self.schema(written)
                {
                    *schema = Schema::Read(validator);
                }
            }
        });
    }

    /// Hides what a solution takes from the suite's folder, unless that is of a fixture below it.
    pub(super) fn hide_solution(&mut self, case: &CaseFile) {
        let Some(solution) = &case.solution else { return };
        let folder = self.reader.folder_of(solution.span).join(".");
        let fixtures = Vec::from_iter(
            case.files.iter().filter_map(|it| self.reader.resolve(it).canonicalize().ok()),
        );
        for rest in solution.split("VETRUN_SUITE_DIR").skip(1) {
            let is_end = |letter: char| letter.is_whitespace() || "\"';&|<>()*$".contains(letter);
            let named =
                rest.trim_start_matches(['}', '"', '/']).split(is_end).next().unwrap_or_default();
            let (Ok(path), Ok(folder)) = (folder.join(named).canonicalize(), folder.canonicalize())
            else {
                continue;
            };
            let is_given =
                |fixture: &PathBuf| path.starts_with(fixture) && !folder.starts_with(fixture);
            if !folder.starts_with(&path) && !fixtures.iter().any(is_given) {
                self.hidden.add(&path);
            }
        }
    }

    fn answer_key(&mut self, written: &Located<String>) -> Option<PathBuf> {
        if written.is_empty() {
            self.reader.error(written.span, "this path is empty", "name a folder or a file");
        }
        let path = self.needed(written, "file or folder")?;
        self.hidden.add(&path);
        Some(path)
    }

    /// A schema is no secret: the agent may well be asked to follow it.
    fn schema(&mut self, written: &Located<String>) -> Option<Arc<Validator>> {
        let path = self.needed(written, "schema")?;
        let known = self.schemas.entry(path);
        known.or_insert_with_key(|path| self.reader.yaml(path).map(Arc::new)).clone()
    }
}
