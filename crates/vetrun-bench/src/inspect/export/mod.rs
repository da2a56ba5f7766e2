//! A run as a table, and its disposable index.

mod conditions;
mod records;
mod rows;
mod selection;
mod table;

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use vetrun_input::Digest;
use vetrun_metewand::record::{
    ExportManifest, ExportReceipt, ExportRecord, RecordType, TOOL_VERSION,
};
use vetrun_metewand::{Version1, canonical};

use super::{Reason, Refusal, Stored};
use crate::history::ARTIFACTS;
use selection::Selection;
pub use table::Format;
use table::{Table, write_line};

const INDEX: &str = "index.jsonl";
const MANIFEST: &str = "export.json";

pub struct Export {
    /// A folder that is not there yet.
    pub destination: Option<PathBuf>,
    pub format: Format,
    /// Without any, the whole run.
    pub selector: Vec<String>,
    /// The index is always of the whole run.
    pub rebuilds_index: bool,
}

impl Export {
    /// Nothing takes its name until all is written.
    pub fn write(&self, stored: &Stored) -> Result<ExportReceipt, Refusal> {
        let selection = Selection::of(stored, &self.selector)?;
        let index = self.rebuilds_index.then(|| stage_index(stored)).transpose()?;
        let mut destination = match &self.destination {
            Some(path) => Some(Destination::stage(path, self.format, stored)?),
            None => None,
        };

        let mut receipt = ExportReceipt {
            schema_version: Version1,
            records: 0,
            rows: 0,
            destination: None,
            index_path: None,
            manifest: ExportManifest {
                tool_version: TOOL_VERSION.to_owned(),
                selector: self.selector.iter().cloned().collect(),
                ..ExportManifest::default()
            },
        };
        records::visit(stored, &selection, &mut |record| {
            for row in rows::of(&record) {
                receipt.rows += 1;
                if let Some(Destination { table, path, .. }) = &mut destination {
                    table.add(&row).map_err(unwritten(path))?;
                }
            }
            receipt.records += 1;
            note(record, &mut receipt.manifest);
            Ok(())
        })?;

        if let Some(destination) = destination {
            let path = destination.path.clone();
            destination.publish(self.format, &mut receipt.manifest).map_err(unwritten(&path))?;
            receipt.destination = Some(path.display().to_string());
        }
        if let Some(staged) = index {
            let path = stored.folder.join(INDEX);
            staged.persist(&path).map_err(|failed| unwritten(&path)(failed.error))?;
            receipt.index_path = Some(path.display().to_string());
        }
        Ok(receipt)
    }
}

fn note(record: ExportRecord, manifest: &mut ExportManifest) {
    let add = |ids: &mut BTreeSet<String>, id: Option<String>| ids.extend(id);
    add(&mut manifest.candidate_ids, Some(record.candidate_id));
    add(&mut manifest.attempt_ids, record.attempt_id);
    add(&mut manifest.result_schemas, record.result_schema);
    add(&mut manifest.metric_schemas, record.metric_schema);
    if record.record_type == RecordType::Observation {
        manifest.observation_ids.insert(record.id);
    }
    manifest.compatibility_classes.insert(record.compatibility_id, record.compatibility);
}

fn stage_index(stored: &Stored) -> Result<tempfile::NamedTempFile, Refusal> {
    let path = stored.folder.join(INDEX);
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(misplaced(&path, "is not a regular file", "move it away"));
    }
    let staged = staging(0o666).tempfile_in(&stored.folder).map_err(unwritten(&path))?;
    let mut out = BufWriter::new(staged.as_file());
    let whole = Selection::Everything;
    records::visit(stored, &whole, &mut |it| write_line(&mut out, &it).map_err(unwritten(&path)))?;
    out.flush().map_err(unwritten(&path))?;
    drop(out);
    Ok(staged)
}

struct Destination {
    /// Absolute.
    path: PathBuf,
    staged: TempDir,
    table: Table<BufWriter<File>>,
}

impl Destination {
    fn stage(written: &Path, format: Format, stored: &Stored) -> Result<Self, Refusal> {
        if written.symlink_metadata().is_ok() {
            return Err(unwritten(written)(io::ErrorKind::AlreadyExists.into()));
        }
        let absolute = std::path::absolute(written).map_err(unwritten(written))?;
        let (Some(parent), Some(name)) = (absolute.parent(), absolute.file_name()) else {
            return Err(misplaced(written, "names no new folder", NEW_FOLDER));
        };
        let parent = parent.canonicalize().map_err(unwritten(written))?;
        if parent.starts_with(stored.folder.join(ARTIFACTS)) {
            return Err(misplaced(written, "is among the run's artifacts", NEW_FOLDER));
        }
        let path = parent.join(name);
        let staged = staging(0o777).tempdir_in(&parent).map_err(unwritten(&path))?;
        let file = File::create(staged.path().join(format.file_name()));
        let table = file.and_then(|file| Table::new(format, BufWriter::new(file)));
        Ok(Self { table: table.map_err(unwritten(&path))?, path, staged })
    }

    fn publish(mut self, format: Format, manifest: &mut ExportManifest) -> io::Result<()> {
        self.table.flush()?;
        let table = File::open(self.staged.path().join(format.file_name()))?;
        manifest.files.insert(format.file_name().to_owned(), Digest::of_reader(table)?);
        let lineage = canonical::to_vec(&serde_json::to_value(manifest)?);
        fs::write(self.staged.path().join(MANIFEST), lineage)?;
        // A rename would replace an empty folder, so the only one that it finds is our own.
        fs::create_dir(&self.path)?;
        fs::rename(self.staged.path(), &self.path)?;
        self.staged.disable_cleanup(true);
        Ok(())
    }
}

/// What is staged gets the permissions of any new file, and not those of a temporary one.
fn staging(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".export-").permissions(Permissions::from_mode(mode));
    builder
}

const NEW_FOLDER: &str = "give `--destination` a new folder inside one that exists";

fn misplaced(path: &Path, flaw: &str, next_step: &str) -> Refusal {
    let message = format!("{} {flaw}", path.display());
    Reason::Usage.because("invalid_export_destination", message, next_step)
}

fn unwritten(path: &Path) -> impl Fn(io::Error) -> Refusal {
    move |error| {
        let next_step = match error.kind() {
            io::ErrorKind::AlreadyExists | io::ErrorKind::NotFound => NEW_FOLDER,
            _ => "check the free space and permissions there",
        };
        let message = format!("cannot write {}: {error}", path.display());
        Reason::Io.because("export_write_failed", message, next_step)
    }
}
