//! Managed outputs: a worker that cannot hash lists its files in a draft, and vetrun does the rest.

use std::fs;
use std::path::Path;

use serde_json::json;
use vetrun_metewand::protocol::{Draft, DraftFile, DraftKind, ManifestLocation};
use vetrun_metewand::record::FileEntry;
use vetrun_metewand::tree::Content;
use vetrun_metewand::{Capability, canonical};

use super::Stop;
use super::outputs::{DATASET_MANIFEST, Described, Flaw, METRICS, RESULT};
use super::session::Session;

impl Session<'_> {
    /// The name of the manifest in `folder`, by a reply that names either that or a draft.
    pub(super) fn manifest(
        &self,
        method: &str,
        (folder, kind): (&Path, DraftKind),
        named: Option<ManifestLocation>,
        draft: Option<String>,
    ) -> Result<String, Stop> {
        match (named, draft) {
            (Some(named), None) => Ok(named.manifest),
            (None, Some(draft)) => self.complete(method, (folder, kind), &draft).map(Into::into),
            _ => Err(self.violation(method, "it must name either a manifest or a draft")),
        }
    }

    /// Replaces a draft with the document that it stands for, and gives that one's name.
    pub(super) fn complete(
        &self,
        method: &str,
        (folder, kind): (&Path, DraftKind),
        draft: &str,
    ) -> Result<&'static str, Stop> {
        let completed = match self.can(Capability::ManagedOutputs) {
            true => complete(folder, kind, draft),
            false => Err("its `capabilities` lack `managed_outputs`".to_owned()),
        };
        completed.map_err(|flaw| {
            self.failure(
                self.failure_code(),
                method,
                format_args!("left an unusable draft: {flaw}"),
            )
        })
    }
}

/// What this writes is then checked like any worker's own.
fn complete(folder: &Path, kind: DraftKind, draft: &str) -> Result<&'static str, Flaw> {
    let Described::<Draft> { tree, path, document: draft, .. } = Described::read(folder, draft)?;
    let entry = |DraftFile { path, media_type, representation }| {
        let at = tree.entries.binary_search_by(|entry| entry.path.as_str().cmp(&path));
        match at.map(|at| &tree.entries[at].content) {
            Ok(&Content::File { size_bytes, sha256, .. }) => {
                Ok(FileEntry { path, sha256, size_bytes, media_type, representation })
            }
            _ => Err(format!("`{path}` is listed, and is no file")),
        }
    };
    let mut files = draft.files.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?;
    files.sort_by(|one, other| one.path.cmp(&other.path));
    let (name, mut document) = match (kind, draft.data) {
        _ if draft.kind != kind => return Err(format!("its `kind` is not {}", json!(kind))),
        (DraftKind::Dataset, None) => (DATASET_MANIFEST, json!({"complete": true, "files": files})),
        (DraftKind::Result, Some(data)) => (RESULT, json!({"data": data, "files": files})),
        (DraftKind::Metrics, Some(data)) if files.is_empty() => (METRICS, json!({"data": data})),
        _ => {
            return Err(
                "a dataset has no `data`, the others must, and metrics have no `files`".into()
            );
        }
    };
    document["schema_version"] = 1.into();
    let written = fs::remove_file(folder.join(path)).and_then(|()| {
        std::io::Write::write_all(
            &mut fs::File::create_new(folder.join(name))?,
            &canonical::to_vec(&document),
        )
    });
    written.map(|()| name).map_err(|error| format!("cannot write `{name}`: {error}"))
}
