//! Private copies of inputs, and cheap ways to tell that files have not changed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use vetrun_cache::copy_tree;
use vetrun_input::Digest;
use vetrun_metewand::tree;
use vetrun_process::{Folder, Supervisor};

/// What the system notes of a file. It is read in a microsecond, however large the file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    inode: u64,
    mode: u32,
    modified: (i64, i64),
    /// Unlike `modified`, nobody can set it. A folder has none, since a rename would move it.
    changed: Option<(i64, i64)>,
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        Some(Self {
            inode: found.ino(),
            mode: found.mode(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (!found.is_dir()).then(|| (found.ctime(), found.ctime_nsec())),
        })
    }
}

/// A copy of a folder for one lane, which serves attempt after attempt while it stays as it was.
#[derive(Debug)]
pub(super) struct PrivateCopy {
    holder: Folder,
    path: PathBuf,
    moves: u64,
    pub(super) digest: Digest,
    folders: Vec<(String, Option<Stamp>)>,
    files: Vec<(String, Option<Stamp>)>,
}

impl PrivateCopy {
    /// `None` if what was copied does not have this tree hash.
    pub(super) fn make(
        supervisor: &Supervisor,
        from: &Path,
        digest: Digest,
    ) -> io::Result<Option<Self>> {
        let holder = supervisor.folder()?;
        let path = holder.path().join("0");
        match copy_tree(from, &path) {
            Ok(()) => {}
            Err(_) if tree::hash(from).ok() != Some(digest) => return Ok(None),
            Err(error) => return Err(error),
        }
        // File times move in ticks, so a write could share its tick with the copying.
        let earlier = SystemTime::now() - Duration::from_secs(3600);
        let stamp = |name: String| {
            let whole = path.join(&name);
            File::open(&whole)?.set_modified(earlier)?;
            io::Result::Ok((name, Stamp::of(&whole)))
        };
        let (mut folders, mut files) = (vec![stamp(String::new())?], Vec::new());
        for (name, kind) in tree::list(&path)? {
            if kind.is_dir() { &mut folders } else { &mut files }.push(stamp(name)?);
        }
        let copy = Self { holder, path, moves: 0, digest, folders, files };
        Ok(copy.has_its_hash().then_some(copy))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Gives it a new path, so that a warm worker cannot save work by remembering the old one.
    pub(super) fn move_on(&mut self) -> io::Result<()> {
        self.moves += 1;
        let next = self.holder.path().join(self.moves.to_string());
        fs::rename(&self.path, &next).map(|()| self.path = next)
    }

    /// Whether it still holds the same names. This is quick enough for the timed scope.
    pub(super) fn has_its_names(&self) -> bool {
        self.hold(&self.folders) || self.has_its_hash()
    }

    /// Whether the system has noted nothing of it at all, and so it can serve again.
    pub(super) fn is_untouched(&self) -> bool {
        self.hold(&self.folders) && self.hold(&self.files)
    }

    /// Whether it has its hash, and no file was written in between, be it back to what it held.
    /// Stamps alone would miss a write through a mapping on some filesystems.
    pub(super) fn is_intact(&self) -> bool {
        let written = |stamp: Option<Stamp>| stamp.map(|stamp| (stamp.inode, stamp.modified));
        let is_unwritten = |(name, then): &(String, _)| {
            written(Stamp::of(&self.path.join(name))) == written(*then)
        };
        self.files.iter().all(is_unwritten) && self.has_its_hash()
    }

    fn hold(&self, stamps: &[(String, Option<Stamp>)]) -> bool {
        stamps.iter().all(|(name, then)| Stamp::of(&self.path.join(name)) == *then)
    }

    fn has_its_hash(&self) -> bool {
        !self.path.is_symlink() && tree::hash(&self.path).is_ok_and(|hash| hash == self.digest)
    }
}
