//! A folder of immutable artifacts, each of which appears whole or not at all.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use vetrun_input::Digest;
use vetrun_metewand::tree;

use crate::artifact;
use crate::disk::{self, At, Durability};

const STAGING: &str = ".staging-";

#[derive(Clone, Debug)]
pub struct Shelf {
    folder: PathBuf,
}

impl Shelf {
    /// Makes the folder if it is not there. Its parent must be.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let folder = std::path::absolute(folder)?;
        if !folder.is_dir() {
            fs::create_dir(&folder).at(&folder)?;
            folder.parent().map(|parent| Durability::Durable.sync(parent)).transpose()?;
        }
        Ok(Self { folder })
    }

    /// Starts an artifact. Nothing is synced until it is published.
    pub fn stage(&self) -> io::Result<Staged> {
        Staged::within(&self.folder)
    }

    /// Gives each artifact its name, in order, and returns once all of them are durable. That takes
    /// two syncs however many there are. A name that is taken must hold the same content.
    pub fn publish(&self, batch: impl IntoIterator<Item = (Sealed, String)>) -> io::Result<()> {
        let batch = Vec::from_iter(batch);
        if batch.is_empty() {
            return Ok(());
        }
        Durability::Durable.sync_trees(batch.iter().map(|(sealed, _)| sealed.path()))?;
        for (sealed, name) in batch {
            let (place, digest) = (self.folder.join(name), sealed.digest);
            if !sealed.move_to(&place)? && tree::hash(&place)? != digest {
                return Err(disk::flaw(format!("{} holds something else", place.display())));
            }
        }
        Durability::Durable.sync(&self.folder)
    }

    /// Removes what a killed writer had staged. The caller must be the only writer.
    pub fn sweep(&self) -> io::Result<()> {
        for found in fs::read_dir(&self.folder).at(&self.folder)? {
            let found = found?;
            if found.file_name().as_encoded_bytes().starts_with(STAGING.as_bytes()) {
                fs::remove_dir_all(found.path()).at(&found.path())?;
            }
        }
        Ok(())
    }
}

/// An artifact that is being written. Dropping it removes it.
#[derive(Debug)]
pub struct Staged(TempDir);

impl Staged {
    pub(crate) fn within(parent: &Path) -> io::Result<Self> {
        tempfile::Builder::new().prefix(STAGING).tempdir_in(parent).map(Self)
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        if let Some((parent, _)) = path.rsplit_once('/') {
            let parent = self.0.path().join(parent);
            fs::create_dir_all(&parent).at(&parent)?;
        }
        let place = self.0.path().join(path);
        fs::write(&place, bytes).at(&place)
    }

    /// Copies a folder in, which must have the tree hash that it had when it was validated.
    pub fn copy_tree(&self, path: &str, from: &Path, expected: Digest) -> io::Result<()> {
        let place = self.0.path().join(path);
        disk::copy_tree(from, &place)?;
        match tree::hash(&place)? == expected {
            true => Ok(()),
            false => Err(disk::flaw(format!("{} changed after it was checked", from.display()))),
        }
    }

    /// Writes the manifest, which comes last.
    pub fn seal(self) -> io::Result<Sealed> {
        artifact::write_manifest(self.0.path())?;
        Ok(Sealed { digest: tree::hash(self.0.path())?, folder: self.0 })
    }
}

/// A whole artifact that has no name yet. Dropping it removes it.
#[derive(Debug)]
pub struct Sealed {
    folder: TempDir,
    digest: Digest,
}

impl Sealed {
    /// Its tree hash, which covers its manifest.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Says whether the name was free.
    pub(crate) fn move_to(mut self, place: &Path) -> io::Result<bool> {
        let is_moved = disk::rename_new(self.path(), place)?;
        self.folder.disable_cleanup(is_moved);
        Ok(is_moved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify_artifact;

    fn sealed(shelf: &Shelf, text: &str) -> Sealed {
        let staged = shelf.stage().unwrap();
        staged.write("attempt.json", b"{}").unwrap();
        staged.write("logs/solver/stdout.log", text.as_bytes()).unwrap();
        staged.seal().unwrap()
    }

    fn names(shelf: &Shelf) -> Vec<std::ffi::OsString> {
        shelf.folder.read_dir().unwrap().map(|found| found.unwrap().file_name()).collect()
    }

    #[test]
    fn a_name_keeps_what_it_was_first_given() {
        let root = tempfile::tempdir().unwrap();
        let shelf = Shelf::open(&root.path().join("artifacts")).unwrap();
        let digest = sealed(&shelf, "one").digest();
        let publish = |text| shelf.publish([(sealed(&shelf, text), "a".to_owned())]);
        publish("one").unwrap();
        publish("one").unwrap();
        assert!(publish("two").unwrap_err().to_string().contains("holds something else"));
        assert_eq!(verify_artifact(&shelf.folder.join("a")).unwrap(), digest);
        assert_eq!(names(&shelf), ["a"]);

        std::mem::forget(sealed(&shelf, "killed"));
        assert_eq!(names(&shelf).len(), 2);
        shelf.sweep().unwrap();
        assert_eq!(names(&shelf), ["a"]);
    }

    #[test]
    fn any_change_to_an_artifact_is_found() {
        let root = tempfile::tempdir().unwrap();
        let shelf = Shelf::open(root.path()).unwrap();
        let changes: [fn(&Path) -> io::Result<()>; 6] = [
            |folder| fs::write(folder.join("attempt.json"), "[]"),
            |folder| fs::write(folder.join("extra"), ""),
            |folder| fs::create_dir(folder.join("empty")),
            |folder| fs::remove_file(folder.join("attempt.json")),
            |folder| fs::remove_file(folder.join("manifest.json")),
            |folder| std::os::unix::fs::symlink("attempt.json", folder.join("link")),
        ];
        for change in changes {
            let artifact = sealed(&shelf, "one");
            verify_artifact(artifact.path()).unwrap();
            change(artifact.path()).unwrap();
            assert!(disk::is_flaw(&verify_artifact(artifact.path()).unwrap_err()));
        }
    }
}
