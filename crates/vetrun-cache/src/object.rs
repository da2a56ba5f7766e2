//! An object: a tree in `data`, beside a manifest of it, in a folder that is named for its hash.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use vetrun_input::Digest;
use vetrun_metewand::Version1;
use vetrun_metewand::record::{CacheObject, CacheObjectEntry, True};
use vetrun_metewand::tree::{Content, Entry, Tree};

use crate::artifact::{MANIFEST, encode};
use crate::disk::{self, At, flaw};

pub(crate) const DATA: &str = "data";
const PREFIX: &str = "tree-v1-";

/// The address of a tree, `tree-v1-<tree hash>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub Digest);

#[derive(Debug, thiserror::Error)]
#[error("`{0:.120}` is not of the form `{PREFIX}<64 lowercase hex digits>`")]
pub struct NoObjectId(String);

impl FromStr for ObjectId {
    type Err = NoObjectId;

    fn from_str(written: &str) -> Result<Self, NoObjectId> {
        let digest = written.strip_prefix(PREFIX).and_then(|digest| digest.parse().ok());
        digest.map(Self).ok_or_else(|| NoObjectId(written.to_owned()))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{PREFIX}{}", self.0)
    }
}

/// What is at an address.
#[derive(Debug)]
pub(crate) enum Condition {
    Sound,
    Missing,
    Corrupt(String),
}

/// Makes `folder` an object of what is in `source`. The copy is hashed, and not the original,
/// which could change in between.
pub(crate) fn write(folder: &Path, source: &Path, id: ObjectId) -> io::Result<()> {
    disk::copy_tree(source, &folder.join(DATA))?;
    let tree = Tree::read(&folder.join(DATA))?;
    if tree.sha256 != id.0 {
        return Err(flaw(format!("{} changed while it was copied", source.display())));
    }
    fs::write(folder.join(MANIFEST), manifest_of(tree)?).at(folder)
}

/// Reads every byte. `Err` means that it could not tell.
pub(crate) fn examine(folder: &Path, id: ObjectId) -> io::Result<Condition> {
    if !disk::is_taken(folder)? {
        return Ok(Condition::Missing);
    }
    match check(folder, id) {
        Ok(()) => Ok(Condition::Sound),
        Err(error) if disk::is_flaw(&error) => Ok(Condition::Corrupt(error.to_string())),
        Err(error) => Err(error),
    }
}

fn check(folder: &Path, id: ObjectId) -> io::Result<()> {
    let (data, manifest) = (folder.join(DATA), folder.join(MANIFEST));
    disk::require_folder(folder)?;
    disk::require_folder(&data)?;
    if !manifest.symlink_metadata().at(&manifest)?.is_file() || folder.read_dir()?.count() != 2 {
        return Err(flaw(format!("it must hold `{DATA}`, the file `{MANIFEST}` and nothing else")));
    }
    let tree = Tree::read(&data)?;
    if tree.sha256 != id.0 {
        return Err(flaw(format!("its data now has the tree hash {}", tree.sha256)));
    }
    let (proper, mut stored) = (manifest_of(tree)?, Vec::new());
    File::open(&manifest).at(&manifest)?.take(proper.len() as u64 + 1).read_to_end(&mut stored)?;
    if stored == proper { Ok(()) } else { Err(flaw("its manifest does not describe its data")) }
}

fn manifest_of(tree: Tree) -> io::Result<Vec<u8>> {
    let entry = |Entry { path, content }| {
        let path = path.parse().map_err(io::Error::other)?;
        match content {
            Content::Directory => Ok(CacheObjectEntry::Directory { path }),
            Content::File { size_bytes, sha256, executable } => {
                Ok(CacheObjectEntry::File { path, size_bytes, sha256, executable })
            }
            Content::Symlink { .. } => Err(flaw(format!("`{path}` is a link"))),
        }
    };
    encode(&CacheObject {
        schema_version: Version1,
        complete: True,
        tree_hash_version: Version1,
        tree_sha256: tree.sha256,
        entries: tree.entries.into_iter().map(entry).collect::<io::Result<_>>()?,
    })
}
