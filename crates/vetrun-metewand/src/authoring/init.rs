//! A first manifest.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::changes::{Changes, Obstacle};
use super::{CreatedPath, Initialized, Refusal};
use crate::{Diagnostic, MANIFEST};

const EMPTY: &str = "version: 1\nname: benchmark\n";

/// Writes a manifest that defines nothing into `folder`, which is made if need be.
pub fn init(folder: &Path, dry_run: bool) -> Result<Initialized, Refusal> {
    let (manifest, mut changes) = (folder.join(MANIFEST), Changes::default());
    let mut write = || {
        let mut above = PathBuf::new();
        for part in folder.components() {
            above.push(part);
            changes.folder(&above, fs::metadata(&above))?;
        }
        changes.file(&manifest, EMPTY.to_owned())?;
        if dry_run { Ok(()) } else { changes.make() }
    };
    let created = |(path, kind)| CreatedPath { path, kind };
    if let Err(obstacle) = write() {
        let (code, next_step) = match obstacle.is_conflict() {
            true => ("init_path_exists", "choose another folder; nothing is overwritten"),
            false => ("init_io_failed", "check the folder's permissions and the free space"),
        };
        let Obstacle { path, error } = obstacle;
        let diagnostic =
            Diagnostic::new(code, format!("cannot create {}: {error}", path.display()))
                .with_detail("path", path.display().to_string())
                .with_detail("created_paths", json!(Vec::from_iter(changes.made().map(created))));
        return Err(Refusal::Io(diagnostic.with_remediation(next_step)));
    }
    let paths = changes.planned().map(created).collect();
    Ok(Initialized { dry_run, manifest: manifest.display().to_string(), paths })
}
