//! Finds the scopes of a suite, and the case files of a scope.

use std::ops::Range;
use std::path::{Path, PathBuf};

use vetrun_input::Reader;

use crate::sm;

pub struct Scope {
    pub label: String,
    pub(crate) folder: PathBuf,
    /// Its selected cases, among the suite's.
    pub cases: Range<usize>,
}

impl Scope {
    /// `root` itself if it holds `cases`, and otherwise the scopes in it.
    pub(super) fn all_in(root: &Path) -> Vec<Self> {
        let is_scope = |folder: &PathBuf| folder.join("cases").is_dir();
        let mut folders = vec![root.to_owned()];
        if !folders.iter().any(is_scope) {
            let inside = folders_in(root).into_iter();
            folders = inside.flat_map(|folder| [folder.join(sm::SCOPE_FOLDER), folder]).collect();
            folders.extend(sm::provider_scopes(root));
        }
        let scope = |folder: PathBuf| Self { label: label_of(&folder), folder, cases: 0..0 };
        let mut scopes = Vec::from_iter(folders.into_iter().filter(is_scope).map(scope));
        scopes.sort_by_cached_key(|scope| (scope.label != sm::MAIN_SCOPE, scope.label.clone()));
        scopes
    }

    pub(crate) fn cases_folder(&self) -> PathBuf {
        self.folder.join("cases")
    }

    /// The nearest `schemas`: in the scope, beside it, or beside the folder of scopes.
    pub(super) fn schemas_folder(&self) -> Option<PathBuf> {
        let folder = self.folder.canonicalize().ok()?;
        folder.ancestors().take(3).map(|above| above.join("schemas")).find(|it| it.is_dir())
    }

    /// Sorted by name. What looks like a case and is none draws a warning, or it would go unrun
    /// unseen.
    pub(super) fn case_files(&self, reader: &mut Reader) -> Vec<PathBuf> {
        let folder = self.cases_folder();
        let listed: std::io::Result<Vec<PathBuf>> =
            folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files = listed.unwrap_or_else(|error| {
            reader.error(None, format!("cannot read {}: {error}", folder.display()), "check it");
            Vec::new()
        });
        files.sort();
        files.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // macOS leaves these beside the files that it copies.
            if name.starts_with("._") {
                return false;
            }
            let is_folder = path.is_dir();
            let is_case = name.ends_with(".json") && !is_folder;
            let is_alike =
                || [".json", ".yaml", ".yml"].iter().any(|it| name.to_lowercase().contains(it));
            if !is_case && (is_folder || is_alike()) {
                let help = "a case is a file right in `cases`, whose name ends in `.json`";
                reader.warn(None, format!("{} is not run", path.display()), help);
            }
            is_case
        });
        files
    }
}

/// A folder's name, or its parent's where its own says nothing.
fn label_of(folder: &Path) -> String {
    let real = if folder.file_name().is_some() {
        std::path::absolute(folder)
    } else {
        folder.canonicalize()
    };
    let mut named = real.unwrap_or_else(|_| folder.to_owned());
    if named.ends_with(sm::SCOPE_FOLDER) {
        named.pop();
    }
    let name = || named.file_name().map(|name| name.to_string_lossy().into_owned());
    sm::provider_label(&named).or_else(name).unwrap_or_else(|| sm::SCOPE_FOLDER.to_owned())
}

/// Sorted by name, and without the hidden ones.
pub(crate) fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut folders = Vec::from_iter(shown.map(|entry| entry.path()).filter(|path| path.is_dir()));
    folders.sort();
    folders
}
