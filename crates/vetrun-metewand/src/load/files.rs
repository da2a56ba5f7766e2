//! Reads a repository's files, and keeps each problem with Metewand's code for it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use vetrun_input::{Located, Reader, Span};

use crate::manifest::typing;
use crate::policy::words;
use crate::{Diagnostic, Rejection, RepositoryPath};

const MAX_DEPTH: usize = 24;

words! {
    /// In the order in which Metewand looks for them, since it reports only the first.
    Fault {
        ManifestAccess = "manifest_access_failed",
        ManifestNotFile = "manifest_not_file",
        Manifest = "invalid_manifest",
        Reference = "invalid_manifest_reference",
        FileAccess = "repository_file_access_failed",
        Escape = "repository_path_escape",
        Utf8 = "invalid_utf8_file",
        Contract = "invalid_problem_contract",
        SchemaJson = "invalid_schema_json",

        Catalog = "invalid_schema_catalog",
        Configuration = "invalid_configuration",
        Sources = "invalid_source_bundle",
    }
}

pub(crate) struct Files {
    /// Canonical.
    pub(crate) root: PathBuf,
    /// The root as the user would write it.
    shown_root: PathBuf,
    reader: Reader,
    /// One for each of the reader's errors.
    faults: Vec<Fault>,
}

impl Files {
    pub(crate) fn beside(manifest: &Path) -> Self {
        let shown_root = manifest.parent().unwrap_or(Path::new("")).to_owned();
        let root = shown_root.join(".").canonicalize().unwrap_or_else(|_| shown_root.clone());
        Self { root, shown_root, reader: Reader::default().typed(typing), faults: Vec::new() }
    }

    /// Gives `fault` to the errors that `read` reports. If there are any, its value is dropped.
    pub(crate) fn checking<T>(
        &mut self,
        fault: Fault,
        read: impl FnOnce(&mut Reader) -> T,
    ) -> Option<T> {
        let (value, before) = (read(&mut self.reader), self.faults.len());
        self.faults.resize(self.reader.errors().count(), fault);
        (self.faults.len() == before && !self.reader.is_full()).then_some(value)
    }

    pub(crate) fn error(
        &mut self,
        fault: Fault,
        span: impl Into<Option<Span>>,
        cause: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.checking(fault, |reader| reader.error(span, cause, help));
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.reader.has_failed()
    }

    pub(crate) fn manifest_text(&mut self, manifest: &Path) -> Option<String> {
        let (fault, cause) = match fs::metadata(manifest) {
            Ok(found) if found.is_file() => {
                return self.text_at(manifest, None, [Fault::ManifestAccess, Fault::Utf8]);
            }
            Ok(_) => (Fault::ManifestNotFile, format!("{} is no file", manifest.display())),
            Err(error) => {
                (Fault::ManifestAccess, format!("cannot read {}: {error}", manifest.display()))
            }
        };
        self.error(
            fault,
            None,
            cause,
            "name the manifest with --manifest, or write one with `init`",
        );
        None
    }

    /// Reads a file that is named at `named_at`, if no link leads it out of the repository.
    pub(crate) fn text(
        &mut self,
        path: &RepositoryPath,
        named_at: Span,
        garbled: Fault,
    ) -> Option<String> {
        let (fault, cause, help) = match self.root.join(path).canonicalize() {
            Ok(target) if !target.starts_with(&self.root) => (
                Fault::Escape,
                format!("`{path}` leads out of the repository"),
                "put a copy in place of the link",
            ),
            Ok(target) if target.is_file() => {
                return self.text_at(
                    &self.shown(path),
                    Some(named_at),
                    [Fault::FileAccess, garbled],
                );
            }
            Ok(_) => (Fault::FileAccess, format!("`{path}` is no file"), "name a file"),
            Err(error) => (
                Fault::FileAccess,
                format!("cannot read `{path}`: {error}"),
                "check the path, which starts from the manifest's folder",
            ),
        };
        self.error(fault, named_at, cause, help);
        None
    }

    fn text_at(
        &mut self,
        path: &Path,
        named_at: Option<Span>,
        [unreadable, garbled]: [Fault; 2],
    ) -> Option<String> {
        let fault = if fs::File::open(path).is_ok() { garbled } else { unreadable };
        self.checking(fault, |reader| reader.text(path, named_at))?
    }

    pub(crate) fn shown(&self, path: &RepositoryPath) -> PathBuf {
        self.shown_root.join(path)
    }

    pub(crate) fn yaml<T: DeserializeOwned>(
        &mut self,
        path: &Path,
        text: String,
        fault: Fault,
    ) -> Option<Located<T>> {
        self.checking(fault, |reader| {
            let root = reader.parse_text(path, text)?;
            if root.depth() > MAX_DEPTH {
                reader.error(
                    root.span(),
                    format!("this is nested more than {MAX_DEPTH} deep"),
                    "flatten it",
                );
            }
            reader.decode(&root, None)
        })?
    }

    pub(crate) fn finish<T>(self, value: Option<T>) -> Result<T, Box<Rejection>> {
        if let Some(value) = value.filter(|_| !self.has_failed()) {
            return Ok(value);
        }
        let causes = self.faults.iter().zip(self.reader.errors());
        let mut causes = Vec::from_iter(causes.map(|(fault, error)| {
            (*fault, Diagnostic::of_problem(fault.as_str(), error, &self.shown_root))
        }));
        causes.sort_by_key(|(fault, _)| *fault);
        let is_unavailable = matches!(
            causes.first(),
            Some((Fault::ManifestAccess | Fault::ManifestNotFile | Fault::FileAccess, _))
        );
        let diagnostic =
            Diagnostic::new("repository_check_failed", "the benchmark did not pass its check")
                .caused_by(causes.into_iter().map(|(_, cause)| cause));
        Err(Box::new(Rejection {
            problems: self.reader.into_problems(),
            diagnostic,
            is_unavailable,
        }))
    }
}
