//! Where a cache keeps what, and the lock that orders those who share it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use vetrun_input::Digest;
use vetrun_metewand::{Id, kind};

use crate::ObjectId;
use crate::disk::{self, At, Durability};

const LOCK: &str = ".lock";
const FOLDERS: [&str; 5] = ["derivations", "garbage", "leases", "objects", "quarantine"];

#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// Absolute, with no link in it.
    pub(crate) root: PathBuf,
    pub(crate) durability: Durability,
}

/// Proof that the cache's lock is held.
#[derive(Debug)]
pub(crate) struct Guard<'a> {
    pub(crate) place: &'a Place,
    _lock: File,
}

impl Place {
    /// Lays out what is not there yet. The parent of `root` must be.
    pub(crate) fn create(root: &Path, durability: Durability) -> io::Result<Self> {
        let make = |folder: &Path| match fs::create_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            made => made.map(|()| true).at(folder),
        };
        let mut is_new = make(root)?;
        let root = root.canonicalize().at(root)?;
        for folder in FOLDERS {
            is_new |= make(&root.join(folder))?;
        }
        // Last, since it is what marks a folder as a cache.
        File::options().append(true).create(true).open(root.join(LOCK)).at(&root)?;
        if is_new {
            root.ancestors().take(2).try_for_each(|folder| durability.sync(folder))?;
        }
        Self { root, durability }.checked()
    }

    /// `None` if there is no cache.
    pub(crate) fn existing(root: &Path) -> io::Result<Option<Self>> {
        if !root.is_dir() || !disk::is_taken(&root.join(LOCK))? {
            return Ok(None);
        }
        let root = root.canonicalize().at(root)?;
        Self { root, durability: Durability::Durable }.checked().map(Some)
    }

    /// Through a link, a collection would delete outside the cache.
    fn checked(self) -> io::Result<Self> {
        FOLDERS.iter().try_for_each(|folder| disk::require_folder(&self.root.join(folder)))?;
        Ok(self)
    }

    /// Waits until nothing is being changed, and keeps it so. It needs no right to write.
    pub(crate) fn share(&self) -> io::Result<Guard<'_>> {
        let lock = File::open(self.root.join(LOCK)).at(&self.root)?;
        lock.lock_shared().at(&self.root)?;
        Ok(Guard { place: self, _lock: lock })
    }

    /// Waits until nobody else holds the lock.
    pub(crate) fn lock(&self) -> io::Result<Guard<'_>> {
        let lock = File::options().append(true).open(self.root.join(LOCK)).at(&self.root)?;
        lock.lock().at(&self.root)?;
        Ok(Guard { place: self, _lock: lock })
    }

    pub(crate) fn object(&self, id: ObjectId) -> PathBuf {
        self.root.join(format!("objects/{id}"))
    }

    pub(crate) fn garbage(&self, id: ObjectId) -> PathBuf {
        self.root.join(format!("garbage/{id}"))
    }

    pub(crate) fn derivation(&self, id: Id<kind::DatasetDerivation>) -> PathBuf {
        self.root.join(format!("derivations/{id}"))
    }

    pub(crate) fn download(&self, sha256: Digest) -> PathBuf {
        self.root.join(format!("downloads/{sha256}"))
    }

    pub(crate) fn leases(&self) -> PathBuf {
        self.root.join("leases")
    }

    pub(crate) fn quarantine(&self) -> PathBuf {
        self.root.join("quarantine")
    }

    /// Makes it durable that `path` has come or gone.
    pub(crate) fn sync_name(&self, path: &Path) -> io::Result<()> {
        self.durability.sync(path.parent().unwrap_or(&self.root))
    }
}
