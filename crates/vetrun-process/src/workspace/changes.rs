//! What an attempt did to its workspace.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vetrun_input::{Digest, Glob};
use walkdir::WalkDir;

use super::{Entry, Tree, TreePath};
use crate::scratch;

/// The most new content that one attempt keeps. Small files are kept first.
const MAX_CHANGED_BYTES: u64 = 256 << 20;
/// The most entries listed beyond the starting tree's number.
const MAX_NEW_ENTRIES: usize = 200_000;

/// The difference between a starting tree and a folder.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// New and changed entries.
    pub written: Tree,
    pub removed: Vec<TreePath>,
}

impl Changes {
    /// Compares `root` with the tree it was laid out from, and reads the new contents. No process
    /// may still be at work in it. No link is followed, and nothing a child left is an error.
    ///
    /// A folder that matches `build_output`, by its name or its path, is left out unless the
    /// attempt started with it.
    pub fn find(
        start: &Tree,
        root: &Path,
        build_output: &[Glob],
    ) -> (Self, BTreeMap<Digest, Vec<u8>>) {
        let is_build_output = |path: &Path| {
            let names = [path.file_name().unwrap_or_default(), path.as_os_str()]
                .map(OsStr::to_string_lossy);
            start.get(path) != Some(&Entry::Folder)
                && build_output.iter().any(|glob| names.iter().any(|name| glob.matches(name)))
        };
        let (mut now, mut files) = list(root, start.0.len() + MAX_NEW_ENTRIES, is_build_output);
        let mut contents = Contents { by_digest: BTreeMap::new(), room: MAX_CHANGED_BYTES };
        files.sort_by_key(|(_, metadata)| metadata.len());
        for (path, metadata) in files {
            let entry = contents.read(&root.join(&path.0), &metadata, start.0.get(&path));
            now.0.insert(path, entry.unwrap_or_else(omitted));
        }
        let removed = start.0.keys().filter(|path| !now.0.contains_key(*path)).cloned().collect();
        now.0.retain(|path, entry| start.0.get(path) != Some(entry));
        (Self { written: now, removed }, contents.by_digest)
    }

    /// The tree that the attempt left.
    pub fn applied_to(self, mut start: Tree) -> Tree {
        for path in &self.removed {
            start.0.remove(path);
        }
        start.0.extend(self.written.0);
        start
    }
}

fn omitted(reason: impl ToString) -> Entry {
    Entry::Omitted { reason: reason.to_string() }
}

/// Everything below `root`: its files, still unread, and a tree of the rest.
fn list(
    root: &Path,
    most: usize,
    is_build_output: impl Fn(&Path) -> bool,
) -> (Tree, Vec<(TreePath, Metadata)>) {
    let (mut tree, mut files) = (Tree::default(), Vec::new());
    let mut unlocked = false;
    let mut walk = WalkDir::new(root).follow_root_links(false).min_depth(1).into_iter();
    let relative = |path: &Path| TreePath(path.strip_prefix(root).unwrap_or(path).to_owned());
    while let Some(found) = walk.next() {
        let (metadata, found) = match found.and_then(|found| Ok((found.metadata()?, found))) {
            Ok(found) => found,
            Err(_) if !unlocked => {
                scratch::make_accessible(root);
                unlocked = true;
                (tree, files) = Default::default();
                walk = WalkDir::new(root).follow_root_links(false).min_depth(1).into_iter();
                continue;
            }
            Err(error) => {
                let reason =
                    error.io_error().map_or("it cannot be read".into(), io::Error::to_string);
                tree.0.insert(relative(error.path().unwrap_or(root)), omitted(reason));
                continue;
            }
        };
        let path = relative(found.path());
        if tree.0.len() + files.len() >= most {
            // The root stands for all that was not reached.
            tree.0.insert(
                relative(root),
                omitted(format!("it holds over {MAX_NEW_ENTRIES} new entries")),
            );
            break;
        } else if metadata.is_file() {
            files.push((path, metadata));
        } else if metadata.is_dir() && is_build_output(&path.0) {
            tree.0.insert(path, Entry::BuildOutput);
            walk.skip_current_dir();
        } else if metadata.is_dir() {
            tree.0.insert(path, Entry::Folder);
        } else if let Ok(target) = found.path().read_link() {
            tree.0.insert(
                path,
                Entry::Link { target: TreePath(movable(target, root, found.depth())) },
            );
        }
        // Sockets, pipes and devices hold nothing once their processes are gone.
    }
    (tree, files)
}

/// Makes an absolute link into the workspace relative, so that it holds in a copy.
fn movable(target: PathBuf, root: &Path, depth: usize) -> PathBuf {
    match target.strip_prefix(root) {
        Ok(inside) => Path::new(".").join("../".repeat(depth - 1)).join(inside),
        Err(_) => target,
    }
}

struct Contents {
    by_digest: BTreeMap<Digest, Vec<u8>>,
    room: u64,
}

impl Contents {
    fn read(
        &mut self,
        path: &Path,
        metadata: &Metadata,
        before: Option<&Entry>,
    ) -> io::Result<Entry> {
        let (size, mode) = (metadata.len(), metadata.permissions().mode());

        if mode & 0o400 == 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(mode | 0o400))?;
        }
        if let Some(&Entry::File { digest, size: size_before, .. }) = before
            && size == size_before
            && Digest::of_reader(File::open(path)?)? == digest
        {
            return Ok(Entry::File { digest, size, mode: mode & 0o777 });
        }
        self.room = self.room.checked_sub(size).ok_or_else(|| {
            io::Error::other(format!("the changes are over {} MiB", MAX_CHANGED_BYTES >> 20))
        })?;
        let bytes = fs::read(path)?;
        let digest = Digest::of(&bytes);
        self.by_digest.insert(digest, bytes);
        Ok(Entry::File { digest, size, mode: mode & 0o777 })
    }
}
