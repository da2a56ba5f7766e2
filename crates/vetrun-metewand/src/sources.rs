//! The files that `sources` names.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::{self, File};
use std::io;
use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use serde_json::{Value, json};
use vetrun_input::Digest;
use walkdir::WalkDir;

use crate::{Id, RepositoryPath, kind, tree};

#[derive(Debug)]
pub struct SourceBundle {
    pub id: Id<kind::SourceBundle>,
    /// Kept so that the bundle can be read again.
    pub patterns: Vec<RepositoryPath>,
    /// The files, folders and links that matched, in bytewise order. A folder stands for all in it.
    pub paths: Vec<RepositoryPath>,
    /// The value of its identity.
    pub record: Value,
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct BadSource {
    /// Which of the patterns is to blame.
    pub index: usize,
    pub cause: String,
}

impl SourceBundle {
    /// `root` must be canonical. Every pattern must match, and no link may lead out of `root`.
    pub fn read(root: &Path, patterns: &[RepositoryPath]) -> Result<Self, BadSource> {
        let mut entries = BTreeMap::new();
        for (index, pattern) in patterns.iter().enumerate() {
            let blame = |cause| BadSource { index, cause };
            for path in matches(root, pattern).map_err(blame)? {
                if let Entry::Vacant(vacant) = entries.entry(path) {
                    let entry = describe(root, vacant.key());
                    vacant.insert(entry.map_err(|error| blame(error.to_string()))?);
                }
            }
        }
        let (paths, entries): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let record = json!({"entries": entries});
        Ok(Self { id: Id::of(record.clone()), patterns: patterns.to_vec(), paths, record })
    }
}

fn matches(root: &Path, pattern: &RepositoryPath) -> Result<Vec<RepositoryPath>, String> {
    let parts = Vec::from_iter(pattern.split('/'));
    let found = match parts.iter().position(|part| part.contains(['*', '?', '[', '{'])) {
        None => Vec::from_iter(root.join(pattern).symlink_metadata().ok().map(|_| pattern.clone())),
        Some(first_wild) => {
            let depth = if pattern.contains("**") { usize::MAX } else { parts.len() - first_wild };
            wild_matches(root, pattern, &root.join(parts[..first_wild].join("/")), depth)?
        }
    };
    if found.is_empty() { Err(format!("nothing matches `{pattern}`")) } else { Ok(found) }
}

fn wild_matches(
    root: &Path,
    pattern: &str,
    folder: &Path,
    depth: usize,
) -> Result<Vec<RepositoryPath>, String> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).backslash_escape(false).build();
    let glob = glob.and_then(|glob| GlobSet::new([glob]));
    let glob = glob.map_err(|error| format!("`{pattern}` is no glob: {}", error.kind()))?;
    // A glob follows no link, even on the way to its first wildcard.
    if !folder.is_dir() || folder.canonicalize().is_ok_and(|real| real != folder) {
        return Ok(Vec::new());
    }
    let mut paths = Vec::new();
    for found in WalkDir::new(folder).min_depth(1).max_depth(depth) {
        let found = found.map_err(|error| format!("cannot list `{pattern}`: {error}"))?;
        if let Some(path) = found.path().strip_prefix(root).ok().filter(|it| glob.is_match(it)) {
            let plain = path.to_str().and_then(|path| path.parse().ok());
            paths.push(plain.ok_or_else(|| format!("{path:?} must be UTF-8, with no backslash"))?);
        }
    }
    Ok(paths)
}

fn describe(root: &Path, path: &RepositoryPath) -> io::Result<Value> {
    let whole = root.join(path);
    stays_inside(root, &whole)?;
    let named = |error: io::Error| io::Error::other(format!("cannot read `{path}`: {error}"));
    let metadata = fs::symlink_metadata(&whole).map_err(named)?;
    if metadata.is_symlink() {
        Ok(
            json!({"path": path, "kind": "symlink", "target": tree::link_target(&whole).map_err(named)?}),
        )
    } else if metadata.is_dir() {
        let mut links = tree::list(&whole)?.into_iter().filter(|(_, kind)| kind.is_symlink());
        links.try_for_each(|(link, _)| stays_inside(root, &whole.join(link)))?;
        Ok(json!({"path": path, "kind": "directory", "tree_sha256": tree::hash(&whole)?}))
    } else if metadata.is_file() {
        let sha256 = File::open(&whole).and_then(Digest::of_reader).map_err(named)?;
        let executable = tree::is_executable(&metadata);
        Ok(json!({"path": path, "kind": "file", "sha256": sha256, "executable": executable}))
    } else {
        Err(io::Error::other(format!("`{path}` is no file, folder or link")))
    }
}

fn stays_inside(root: &Path, whole: &Path) -> io::Result<()> {
    let path = whole.strip_prefix(root).unwrap_or(whole).display();
    match whole.canonicalize() {
        Ok(target) if target.starts_with(root) => Ok(()),
        Ok(_) => Err(io::Error::other(format!("`{path}` leads out of the repository"))),
        Err(error) => Err(io::Error::other(format!("`{path}` leads nowhere: {error}"))),
    }
}
