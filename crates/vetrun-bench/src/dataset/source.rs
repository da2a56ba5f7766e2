//! The files that a materializer starts from: none, a pinned download, or Datamonger's export.

use std::path::Path;

use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::record::{
    AcquiredSource, Decoding, DerivationSource, Object, SourceFile, True,
};
use vetrun_metewand::tree::{self, Content, Entry, Tree};
use vetrun_metewand::{RemoteSource, Version1};
use vetrun_process::Folder;

use super::Site;
use super::datamonger::{self, Bridge};
use super::download::{download, follows_redirects};
use super::fault::Fault;

/// A download is handed over under this name, whatever it holds.
const DOWNLOAD: &str = "source";

#[derive(Debug)]
pub(super) enum Provider<'a> {
    Nobody,
    Remote(&'a RemoteSource),
    Datamonger(Box<Bridge>),
}

/// Files that have been held against their pins.
#[derive(Debug)]
pub(super) struct Source {
    folder: Folder,
    tree_sha256: Digest,
    /// What a derivation says of them, and what a receipt does.
    pub(super) described: Option<(DerivationSource, AcquiredSource)>,
}

impl Provider<'_> {
    /// What a derivation says of a download, if the cache can tell without fetching it again.
    pub(super) fn recall(&self, site: &Site<'_>) -> Option<DerivationSource> {
        let Self::Remote(remote) = self else { return None };
        Some(part(selection(remote), None, site.cache.tree_of_download(remote.sha256)?))
    }

    pub(super) fn acquire(&self, site: &Site<'_>) -> Result<Source, Fault> {
        let folder = site.supervisor.folder()?;
        let (tree, described) = match self {
            Self::Nobody => (Tree::read(folder.path())?, None),
            Self::Remote(remote) => {
                let (tree, acquired) = fetch(remote, folder.path(), site)?;
                let part = part(selection(remote), None, tree.sha256);
                (tree, Some((part, acquired)))
            }
            Self::Datamonger(bridge) => {
                let (tree, decoding, acquired) = export(bridge, folder.path(), site)?;
                let selection = json!({"provider": "datamonger", "selector": bridge.selector});
                let part = part(selection, Some(decoding), tree.sha256);
                (tree, Some((part, acquired)))
            }
        };
        Ok(Source { folder, tree_sha256: tree.sha256, described })
    }
}

impl Source {
    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn is_intact(&self) -> bool {
        tree::hash(self.folder()).is_ok_and(|now| now == self.tree_sha256)
    }
}

fn selection(remote: &RemoteSource) -> Value {
    json!({"kind": "pinned_url", "url": remote.url, "sha256": remote.sha256})
}

fn part(selection: Value, decoding: Option<Decoding>, tree_sha256: Digest) -> DerivationSource {
    let selection = if let Value::Object(fields) = selection { fields } else { Object::new() };
    DerivationSource { selection, decoding, tree_hash_version: Version1, tree_sha256 }
}

fn fetch(
    remote: &RemoteSource,
    folder: &Path,
    site: &Site<'_>,
) -> Result<(Tree, AcquiredSource), Fault> {
    let (RemoteSource { url, sha256: pin }, conditions) = (remote, site.launcher.conditions());
    download(url, &folder.join(DOWNLOAD), conditions, site.supervisor.interrupt())?;
    let tree = Tree::read(folder)?;
    let files = files_of(&tree).unwrap_or_default();
    match &files[..] {
        [file] if file.sha256 == *pin => site.cache.note_download(*pin, tree.sha256)?,
        other => {
            let found = other.first().map(|file| file.sha256.to_string()).unwrap_or_default();
            return Err(Fault::of_source(
                format_args!("{url} has the SHA-256 {found}, and the manifest pins {pin}"),
                "check the URL, and change the pin only if the file is meant to have changed",
            ));
        }
    }
    let acquisition = json!({"transport": "http", "redirects": follows_redirects(conditions)});
    Ok((tree, AcquiredSource { raw_bytes_verified: True, files, acquisition }))
}

fn export(
    bridge: &Bridge,
    folder: &Path,
    site: &Site<'_>,
) -> Result<(Tree, Decoding, AcquiredSource), Fault> {
    let response = bridge.export(site.supervisor, folder)?;
    let (tree, files) = (Tree::read(folder)?, datamonger::inventory(&response));
    // The one entry that is no file is the folder `artifacts`.
    if files_of(&tree).as_ref() != Some(&files) || tree.entries.len() != files.len() + 1 {
        return Err(Fault::of_source(
            format_args!(
                "what was exported is not what the registry pins for {}",
                response.dataset_id
            ),
            "clean Datamonger's cache, and run it again",
        ));
    }
    let decoding = datamonger::decoding(&response);
    let acquisition = json!({"datamonger": response, "external_dataset": decoding});
    Ok((tree, decoding, AcquiredSource { raw_bytes_verified: True, files, acquisition }))
}

/// `None` if it holds a link.
fn files_of(tree: &Tree) -> Option<Vec<SourceFile>> {
    let file = |Entry { path, content }: &Entry| match *content {
        Content::File { size_bytes, sha256, .. } => {
            Some(SourceFile { path: path.parse().ok()?, size_bytes, sha256 })
        }
        _ => None,
    };
    tree.entries.iter().filter(|entry| entry.content != Content::Directory).map(file).collect()
}
