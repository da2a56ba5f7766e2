//! An artifact's manifest: every other file in its folder, with its size and digest.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::Path;

use serde::Serialize;
use vetrun_input::Digest;
use vetrun_metewand::canonical;
use vetrun_metewand::record::{self, ArtifactManifest, FileEntry};
use vetrun_metewand::tree::{Content, Entry, Tree};

use crate::disk::{self, At, flaw};

pub(crate) const MANIFEST: &str = "manifest.json";

pub(crate) fn encode(record: &impl Serialize) -> io::Result<Vec<u8>> {
    Ok(canonical::to_vec(&serde_json::to_value(record)?))
}

pub(crate) fn write_manifest(folder: &Path) -> io::Result<()> {
    let manifest = ArtifactManifest::new(files_of(&Tree::read(folder)?)?);
    let place = folder.join(MANIFEST);
    fs::write(&place, encode(&manifest)?).at(&place)
}

/// Checks that a folder holds what its manifest lists and nothing else, and gives its tree hash.
pub fn verify_artifact(folder: &Path) -> io::Result<Digest> {
    disk::require_folder(folder)?;
    let tree = Tree::read(folder)?;
    let found = files_of(&tree).at(folder)?;
    let place = folder.join(MANIFEST);
    let listed = record::read::<ArtifactManifest>(&fs::read(&place).at(&place)?)
        .map_err(|cause| flaw(format!("{} is invalid: {cause}", place.display())))?;

    let misfit = |path, how| Err(flaw(format!("`{path}` {how}"))).at(folder);
    let mut found = BTreeMap::from_iter(found.iter().map(|file| (&file.path, file)));
    for FileEntry { path, sha256, size_bytes, .. } in &listed.files {
        match found.remove(path) {
            Some(file) if (file.sha256, file.size_bytes) == (*sha256, *size_bytes) => {}
            Some(_) => return misfit(path, "has changed"),
            None => return misfit(path, "is missing"),
        }
    }
    found.pop_first().map_or(Ok(tree.sha256), |(path, _)| misfit(path, "is not in the manifest"))
}

/// What an inventory that vetrun writes says of a file.
pub fn media_type(path: &str) -> &'static str {
    match Path::new(path).extension().is_some_and(|it| it == "json") {
        true => "application/json",
        false => "application/octet-stream",
    }
}

/// All but the manifest. What a manifest cannot list is an error.
fn files_of(tree: &Tree) -> io::Result<Vec<FileEntry>> {
    let parents: HashSet<&str> =
        tree.entries.iter().filter_map(|entry| Some(entry.path.rsplit_once('/')?.0)).collect();
    let mut files = Vec::new();
    for Entry { path, content } in &tree.entries {
        match *content {
            Content::File { .. } if path == MANIFEST => {}
            Content::File { size_bytes, sha256, .. } => {
                files.push(FileEntry {
                    path: path.parse().map_err(io::Error::other)?,
                    sha256,
                    size_bytes,
                    media_type: media_type(path).to_owned(),
                    representation: None,
                });
            }
            Content::Directory if parents.contains(path.as_str()) => {}
            Content::Directory => return Err(flaw(format!("`{path}` is an empty folder"))),
            Content::Symlink { .. } => return Err(flaw(format!("`{path}` is a link"))),
        }
    }
    Ok(files)
}
