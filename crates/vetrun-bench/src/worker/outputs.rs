//! What a worker leaves in a folder. Nothing that it says of a file is taken on trust.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use vetrun_input::Digest;
use vetrun_metewand::record::{self, ArtifactManifest, FileEntry, Metrics, Object, ResultManifest};
use vetrun_metewand::tree::{Content, Entry, Tree};
use vetrun_metewand::{RepositoryPath, Schema, canonical};
use vetrun_process::Folder;

/// The name of the inventory that vetrun adds to a fixed dataset.
pub(crate) const DATASET_MANIFEST: &str = "dataset-manifest.json";
pub(super) const RESULT: &str = "result.json";
pub(super) const METRICS: &str = "metrics.json";
/// Bulk belongs in files, which are never held in memory.
const DOCUMENT_BYTES: u64 = 256 << 20;

/// What is wrong with an output.
pub(super) type Flaw = String;

/// A result folder, whose inventory is exact and whose data fits the problem's schema.
#[derive(Debug)]
pub struct CheckedResult {
    /// It is removed when this is dropped.
    pub folder: Folder,
    /// All that it held when it was checked, the manifest too.
    pub tree: Tree,
    pub manifest_path: RepositoryPath,
    pub manifest_bytes: Vec<u8>,
    pub manifest: ResultManifest,
}

#[derive(Debug)]
pub struct CheckedMetrics {
    /// As the evaluator wrote them.
    pub bytes: Vec<u8>,
    pub data: Object,
}

/// A folder, and the one document in it that describes the rest.
pub(super) struct Described<T> {
    pub(super) tree: Tree,
    pub(super) path: RepositoryPath,
    pub(super) bytes: Vec<u8>,
    pub(super) value: Value,
    pub(super) document: T,
}

impl<T: Serialize + DeserializeOwned> Described<T> {
    pub(super) fn read(folder: &Path, name: &str) -> Result<Self, Flaw> {
        let path: RepositoryPath = name.parse().map_err(|error| format!("{error}"))?;
        if folder.is_symlink() {
            return Err("its folder was replaced by a link".into());
        }
        let tree = Tree::read(folder).map_err(|error| error.to_string())?;
        if let Some(link) =
            tree.entries.iter().find(|it| matches!(it.content, Content::Symlink { .. }))
        {
            return Err(format!("`{}` is a link", link.path));
        }
        let found = tree.entries.iter().find(|entry| entry.path == name);
        let Some(&Entry { content: Content::File { size_bytes, sha256, .. }, .. }) = found else {
            return Err(format!("there is no file `{path}`"));
        };
        if size_bytes > DOCUMENT_BYTES {
            return Err(format!("`{path}` is over {} MiB", DOCUMENT_BYTES >> 20));
        }
        let bytes = fs::read(folder.join(&path)).map_err(|error| format!("`{path}`: {error}"))?;
        if Digest::of(&bytes) != sha256 {
            return Err(format!("`{path}` changed while it was read"));
        }
        let value = canonical::parse(&bytes).map_err(|error| format!("`{path}`: {error}"))?;
        let document = record::from_value(&value).map_err(|error| format!("`{path}`: {error}"))?;
        Ok(Self { tree, path, bytes, value, document })
    }

    /// The folder must hold these files, the document, the folders that lead to them, and no more.
    fn require_exactly(&self, files: &[FileEntry]) -> Result<(), Flaw> {
        let mut listed = BTreeMap::new();
        for file in files {
            if file.path == self.path {
                return Err(format!("`{}` lists itself", file.path));
            }
            if listed.insert(file.path.as_str(), file).is_some() {
                return Err(format!("`{}` is listed twice", file.path));
            }
        }
        require_no_empty_folder(&self.tree)?;
        for Entry { path, content } in
            self.tree.entries.iter().filter(|entry| entry.path != *self.path)
        {
            let Content::File { size_bytes, sha256, .. } = content else { continue };
            let file =
                listed.remove(path.as_str()).ok_or_else(|| format!("`{path}` is not listed"))?;
            if file.size_bytes != *size_bytes {
                return Err(format!(
                    "`{path}` has {size_bytes} bytes, and not {}",
                    file.size_bytes
                ));
            }
            if file.sha256 != *sha256 {
                return Err(format!("`{path}` has the SHA-256 {sha256}, and not {}", file.sha256));
            }
        }
        listed
            .into_keys()
            .next()
            .map_or(Ok(()), |path| Err(format!("`{path}` is listed, and is no file")))
    }

    /// A worker cannot choose its own schema.
    fn require_fit(&self, named: Option<&RepositoryPath>, schema: &Schema) -> Result<(), Flaw> {
        if let Some(named) = named.filter(|named| **named != schema.path) {
            return Err(format!(
                "its `schema` is `{named}`, and not the contract's `{}`",
                schema.path
            ));
        }
        schema.objection(&self.value["data"]).map_or(Ok(()), |objection| {
            Err(format!("its `data` does not fit `{}`: {objection:.500}", schema.path))
        })
    }
}

/// An inventory lists only files, so it could not account for one.
fn require_no_empty_folder(Tree { entries, .. }: &Tree) -> Result<(), Flaw> {
    let is_empty = |folder: &&Entry| {
        let inside = format!("{}/", folder.path);
        let first = entries.get(entries.partition_point(|entry| entry.path < inside));
        !first.is_some_and(|entry| entry.path.starts_with(&inside))
    };
    let empty = entries.iter().filter(|entry| entry.content == Content::Directory).find(is_empty);
    empty.map_or(Ok(()), |folder| Err(format!("`{}` is an empty folder", folder.path)))
}

pub(super) fn check_result(
    folder: Folder,
    manifest: &str,
    schema: &Schema,
) -> Result<CheckedResult, Flaw> {
    let found = Described::<ResultManifest>::read(folder.path(), manifest)?;
    // An evaluator is not told the manifest's name, and would judge data that nothing has checked.
    let mut paths = found.tree.entries.iter().map(|entry| &entry.path);
    if paths.any(|path| path.eq_ignore_ascii_case(RESULT) && path != manifest) {
        return Err(format!("only its manifest may be named `{RESULT}`, and that is `{manifest}`"));
    }
    found.require_exactly(&found.document.files)?;
    found.require_fit(found.document.schema.as_ref(), schema)?;
    let Described { tree, path, bytes, document, .. } = found;
    Ok(CheckedResult {
        folder,
        tree,
        manifest_path: path,
        manifest_bytes: bytes,
        manifest: document,
    })
}

pub(super) fn check_metrics(folder: &Path, schema: &Schema) -> Result<CheckedMetrics, Flaw> {
    let found = Described::<Metrics>::read(folder, METRICS)?;
    found.require_exactly(&[])?;
    found.require_fit(found.document.schema.as_ref(), schema)?;
    Ok(CheckedMetrics { bytes: found.bytes, data: found.document.data })
}

pub(super) fn check_dataset(
    folder: &Path,
    manifest: &str,
) -> Result<Described<ArtifactManifest>, Flaw> {
    let found = Described::<ArtifactManifest>::read(folder, manifest)?;
    found.require_exactly(&found.document.files).map(|()| found)
}

/// Adds `dataset-manifest.json` to a folder of plain files, and gives what it wrote.
pub fn inventory(folder: &Path) -> io::Result<Value> {
    let (tree, mut files) = (Tree::read(folder)?, Vec::new());
    require_no_empty_folder(&tree).map_err(io::Error::other)?;
    for Entry { path, content } in tree.entries {
        if path == DATASET_MANIFEST {
            return Err(io::Error::other(format!(
                "`{path}` is the name of a fixed dataset's inventory"
            )));
        }
        if let Content::File { size_bytes, sha256, .. } = content {
            let media_type = vetrun_cache::media_type(&path).to_owned();
            let path = path.parse().map_err(io::Error::other)?;
            files.push(FileEntry { path, sha256, size_bytes, media_type, representation: None });
        }
    }
    let manifest = serde_json::to_value(ArtifactManifest::new(files))?;
    fs::write(folder.join(DATASET_MANIFEST), canonical::to_vec(&manifest)).map(|()| manifest)
}
