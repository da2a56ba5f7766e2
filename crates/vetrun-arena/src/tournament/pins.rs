//! The files that make a program the one that is rated, and whether they are still the same.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use vetrun_engine::{Fault, Remedy};
use vetrun_input::Digest;
use walkdir::{DirEntry, WalkDir};

use super::program::digest_of;

/// Each file as it was before the first game. It is looked at around every game, so it is not read.
#[derive(Default)]
pub(super) struct Pins(Vec<(PathBuf, Option<Stamp>)>);

/// The sandbox allows an inode, so even the same bytes in a new file are a change.
#[derive(PartialEq)]
struct Stamp {
    device: u64,
    inode: u64,
    bytes: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        file.metadata().ok().map(|it| Self {
            device: it.dev(),
            inode: it.ino(),
            bytes: it.size(),
            modified: (it.mtime(), it.mtime_nsec()),
            changed: (it.ctime(), it.ctime_nsec()),
        })
    }
}

impl Pins {
    /// It comes before a file is hashed, so that no change falls between the two.
    pub(super) fn add(&mut self, file: PathBuf) {
        let stamp = Stamp::of(&file);
        self.0.push((file, stamp));
    }

    /// Adds a file, or those in a folder, and gives each one's name in there and its hash.
    /// `outputs` are the folders that the run itself writes.
    pub(super) fn add_input(
        &mut self,
        input: &Path,
        outputs: &[PathBuf],
    ) -> io::Result<Vec<(String, Digest)>> {
        let is_input = |entry: &DirEntry| {
            !outputs.iter().any(|output| output == entry.path())
                && ![".git", "__pycache__"].iter().any(|name| entry.file_name() == *name)
        };
        let mut hashes = Vec::new();
        for entry in WalkDir::new(input).sort_by_file_name().into_iter().filter_entry(is_input) {
            let path = entry?.into_path();
            if path.is_file() {
                self.add(path.clone());
                let name = path.strip_prefix(input).unwrap_or(&path).to_string_lossy();
                hashes.push((name.into_owned(), digest_of(&path)?));
            }
        }
        Ok(hashes)
    }

    /// What stops the run, if a file has changed.
    pub(super) fn breach(&self) -> Option<Fault> {
        let (file, _) = self.0.iter().find(|(file, stamp)| Stamp::of(file) != *stamp)?;
        Some(changed(format!("{} changed during the run", file.display())))
    }
}

/// A game of another program than the run began with is nobody's win or loss.
pub(super) fn changed(detail: String) -> Fault {
    Fault {
        cause: "a program changed".to_owned(),
        detail,
        next_step: "put it back as it was and use --resume, or start a new run to rate the new one"
            .to_owned(),
        remedy: Remedy::StopRun,
    }
}
