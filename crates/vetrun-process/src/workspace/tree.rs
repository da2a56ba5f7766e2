//! A listing of a folder, with files named by their contents.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use vetrun_input::Digest;

/// As many as Linux follows in one path.
const MAX_LINKS_FOLLOWED: usize = 40;

/// What a folder holds, by relative path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(TreePath, Entry)>", into = "Vec<(TreePath, Entry)>")]
pub struct Tree(pub(super) BTreeMap<TreePath, Entry>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Folder,

    File {
        digest: Digest,
        size: u64,
        mode: u32,
    },
    Link {
        target: TreePath,
    },
    /// Something was here that is not kept.
    Omitted {
        reason: String,
    },
    /// A new folder that is left out on purpose, since it can be built again.
    BuildOutput,
}

impl Entry {
    pub fn why_not_kept(&self) -> Option<&str> {
        match self {
            Self::Omitted { reason } => Some(reason),
            Self::BuildOutput => Some("it is build output"),
            _ => None,
        }
    }
}

/// Where a path leads.
#[derive(Debug, PartialEq)]
pub enum Found<'a> {
    /// Never a link. Inside an omitted folder, it is that folder.
    Entry(&'a Entry),
    Nothing,
    /// A link leads out of the tree, or round in a circle. An absolute one says where to.
    Outside(Option<PathBuf>),
}

/// A path that is stored as text, or as bytes if a child chose a name that is not UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "StoredPath", into = "StoredPath")]
pub struct TreePath(pub PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl Tree {
    pub fn entries(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.0.iter().map(|(path, entry)| (&*path.0, entry))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Path, &Entry) -> bool) {
        self.0.retain(|path, entry| keep(&path.0, entry));
    }

    /// The entry at exactly this path. No link is followed.
    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.0.get(path)
    }

    pub fn digest(&self) -> Digest {
        Digest::of_json("vetrun tree 1", &serde_json::json!(self))
    }

    /// Puts `top`'s entries in place of those at the same paths. Folders are merged, and whatever
    /// stands where `top` needs a folder goes.
    pub fn overlay(&mut self, top: &Self) {
        for (path, entry) in top.entries() {
            let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            self.0.extend(folders.map(|folder| (TreePath(folder.to_owned()), Entry::Folder)));
            let replaced = self.0.insert(TreePath(path.to_owned()), entry.clone());
            if replaced == Some(Entry::Folder) && *entry != Entry::Folder {
                self.retain(|other, _| other == path || !other.starts_with(path));
            }
        }
    }

    /// The path, free of links, of what is found at `path`.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let mut here = TreePath(PathBuf::new());
        matches!(self.follow(path, &mut here), Found::Entry(_)).then_some(here.0)
    }

    /// Follows a path as the kernel would, but never out of the tree.
    pub fn find(&self, path: &Path) -> Found<'_> {
        self.follow(path, &mut TreePath(PathBuf::new()))
    }

    fn follow(&self, path: &Path, here: &mut TreePath) -> Found<'_> {
        let mut entry = &Entry::Folder;
        let mut ahead: Vec<Component<'_>> = path.components().rev().collect();
        let mut links_followed = 0;
        while let Some(step) = ahead.pop() {
            match (step, entry) {
                (_, Entry::Omitted { .. } | Entry::BuildOutput) => break,
                (_, Entry::File { .. }) => return Found::Nothing,
                (Component::CurDir, _) => {}
                (Component::ParentDir, _) if here.0.pop() => {}
                (Component::Normal(name), _) => {
                    here.0.push(name);
                    match self.get(&here.0) {
                        None => return self.unlisted().map_or(Found::Nothing, Found::Entry),
                        Some(Entry::Link { .. }) if links_followed == MAX_LINKS_FOLLOWED => {
                            return Found::Outside(None);
                        }
                        Some(Entry::Link { target }) => {
                            links_followed += 1;
                            here.0.pop();
                            ahead.extend(target.0.components().rev());
                        }
                        Some(found) => entry = found,
                    }
                }
                (Component::RootDir, _) => {
                    return Found::Outside(Some(
                        [step].into_iter().chain(ahead.into_iter().rev()).collect(),
                    ));
                }
                _ => return Found::Outside(None),
            }
        }
        Found::Entry(entry)
    }

    /// Creates the tree's entries in `root`, where only its folders may exist already. `write` makes one file.
    pub fn lay_out(
        &self,
        root: &Path,
        mut write: impl FnMut(&Digest, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        for (path, entry) in self.entries() {
            if !self.holds_plainly(path) {
                return Err(io::Error::other(format!("{} is not inside its tree", path.display())));
            }
            let place = root.join(path);
            match entry {
                Entry::Folder => fs::create_dir(&place).or_else(|error| {
                    let is_there = place.symlink_metadata().is_ok_and(|found| found.is_dir());
                    if is_there { Ok(()) } else { Err(error) }
                })?,
                Entry::File { digest, mode, .. } => {
                    write(digest, &place)?;

                    fs::set_permissions(&place, fs::Permissions::from_mode(mode & 0o777))?;
                }
                Entry::Link { target } => symlink(&target.0, &place)?,
                Entry::Omitted { .. } | Entry::BuildOutput => {}
            }
        }
        Ok(())
    }

    /// The entry that stands for all that a listing did not reach, if it was cut short.
    fn unlisted(&self) -> Option<&Entry> {
        self.get(Path::new(""))
    }

    /// A tree can come from someone else's run file, and must not write past its root.
    fn holds_plainly(&self, path: &Path) -> bool {
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        path.components().all(|step| matches!(step, Component::Normal(_)))
            && parent.is_none_or(|parent| self.get(parent) == Some(&Entry::Folder))
    }
}

impl From<Vec<(TreePath, Entry)>> for Tree {
    fn from(entries: Vec<(TreePath, Entry)>) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl From<Tree> for Vec<(TreePath, Entry)> {
    fn from(tree: Tree) -> Self {
        tree.0.into_iter().collect()
    }
}

impl Borrow<Path> for TreePath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

impl From<StoredPath> for TreePath {
    fn from(stored: StoredPath) -> Self {
        match stored {
            StoredPath::Text(text) => Self(text.into()),
            StoredPath::Bytes(bytes) => Self(OsString::from_vec(bytes).into()),
        }
    }
}

impl From<TreePath> for StoredPath {
    fn from(path: TreePath) -> Self {
        path.0
            .into_os_string()
            .into_string()
            .map_or_else(|raw| Self::Bytes(raw.into_vec()), Self::Text)
    }
}

impl fmt::Display for TreePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}
