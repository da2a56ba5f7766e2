//! Finds and hides the files that checks name.

use std::path::PathBuf;
use std::sync::Arc;

use vetrun_input::{Located, Validator};

use super::load::Loader;
use crate::check::{Check, NamedFile, Schema};

impl Loader<'_> {
    pub(super) fn resolve_check(&mut self, check: &mut Check) {
        check.for_each_file(&mut |file| match file {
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
