//! An attempt's folders. A lane writes them with no sync, and all that are waiting are published
//! together just before the run file's next commit, which takes two syncs however many they are.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use vetrun_cache::{Sealed, Shelf};
use vetrun_engine::{Error, Evidence, Trial};
use vetrun_metewand::record::{AttemptSummary, ComparisonRow};
use vetrun_metewand::{RepositoryPath, canonical};

use super::Runner;
use crate::evidence::{self, Summary};
use crate::history::{self, ARTIFACTS, Slot};
use crate::worker::Observed;

const OUTCOME: &str = "outcome.json";

pub(super) struct Publisher {
    folder: PathBuf,
    shelf: Shelf,
    sealed: Mutex<Vec<(Sealed, String)>>,
    untold: Mutex<HashMap<Trial, Published>>,
}

/// An attempt, as a run reports it.
pub struct Published {
    pub summary: AttemptSummary,
    pub row: ComparisonRow,
}

impl Runner<'_> {
    /// Gives the trial's latest attempt, once. It is durable when the trial has settled.
    pub fn take_published(&self, trial: Trial) -> Option<Published> {
        locked(&self.publisher.as_ref()?.untold).remove(&trial)
    }
}

impl Publisher {
    pub(super) fn open(folder: PathBuf) -> io::Result<Self> {
        let shelf = Shelf::open(&folder)?;
        shelf.sweep()?;
        Ok(Self { folder, shelf, sealed: Mutex::default(), untold: Mutex::default() })
    }

    /// Writes the folders of an attempt whose documents are in `parts`, and notes them in `summary`.
    pub(super) fn stage(
        &self,
        (trial, slot, retry_index): (Trial, &Slot, u64),
        parts: &Evidence,
        observed: Option<&Observed>,
        summary: &mut Summary,
    ) -> Result<(), Error> {
        let mut stage = || {
            let sealed = self.seal(slot, retry_index, parts, observed, summary)?;
            let published = Published::of(slot, retry_index, observed, summary)?;
            locked(&self.sealed).extend(sealed);
            locked(&self.untold).insert(trial, published);
            Ok(())
        };
        stage().map_err(|error| self.failure(error))
    }

    /// The observation comes first, since the attempt speaks of it.
    fn seal(
        &self,
        slot: &Slot,
        retry_index: u64,
        parts: &Evidence,
        observed: Option<&Observed>,
        summary: &mut Summary,
    ) -> io::Result<Vec<(Sealed, String)>> {
        let stage = |names: &[&str]| {
            let staged = self.shelf.stage()?;
            let part = |name: &str| parts.get(name).map_or(&[][..], Vec::as_slice);
            names.iter().try_for_each(|name| staged.write(name, part(name))).map(|()| staged)
        };
        let mut folders = Vec::new();
        if let (Some(Observed { result, .. }), Some(noted)) = (observed, &mut summary.observation) {
            let staged = stage(&[evidence::OBSERVATION, evidence::METRICS])?;
            staged.copy_tree(evidence::RESULT, result.folder.path(), result.tree.sha256)?;
            let sealed = staged.seal()?;
            let name = history::observation_folder(*noted.artifact.insert(sealed.digest()));
            folders.push((sealed, name));
        }
        let staged = stage(&[&[evidence::ATTEMPT], &evidence::LOGS[..]].concat())?;
        staged.write(OUTCOME, &canonical::to_vec(&outcome(slot, retry_index, summary)))?;
        let sealed = staged.seal()?;
        let name = history::attempt_folder(*summary.artifact.insert(sealed.digest()));
        folders.push((sealed, name));
        Ok(folders)
    }

    pub(super) fn publish(&self) -> Result<(), Error> {
        let sealed = std::mem::take(&mut *locked(&self.sealed));
        self.shelf.publish(sealed).map_err(|error| self.failure(error))
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::Storage { path: self.folder.clone(), source: error.into() }
    }
}

/// What the run file says of the attempt. It names the observation's folder, as `attempt.json` cannot.
fn outcome(slot: &Slot, retry_index: u64, summary: &Summary) -> Value {
    let reference = |tree_hash| {
        let path = format!("{ARTIFACTS}/{}", history::observation_folder(tree_hash));
        json!({"role": "observation", "content_sha256": tree_hash, "relative_path": path})
    };
    json!({
        "run_store_version": 1,
        "attempt_id": slot.attempt(retry_index),
        "slot_id": slot.resolved_slot(),
        "retry_index": retry_index,
        "state": summary.status(),
        "finished_at_ns": summary.finished_at.as_nanosecond().to_string(),
        "references": Vec::from_iter(summary.observation.iter().filter_map(|it| it.artifact).map(reference)),
    })
}

impl Published {
    fn of(
        slot: &Slot,
        retry_index: u64,
        observed: Option<&Observed>,
        summary: &Summary,
    ) -> io::Result<Self> {
        let place = |name: String| format!("{ARTIFACTS}/{name}").parse::<RepositoryPath>().ok();
        let observation = summary.observation.as_ref();
        let attempt_directory = summary.artifact.map(history::attempt_folder).and_then(place);
        let metrics = json!(observed.map(|it| &it.metrics.data));
        let summary_of_attempt = AttemptSummary {
            logical_slot_id: slot.logical_slot,
            resolved_slot_id: slot.resolved_slot(),
            attempt_id: slot.attempt(retry_index),
            status: summary.status(),
            observation_id: observation.map(|it| it.id),
            attempt_directory: attempt_directory.ok_or(io::ErrorKind::InvalidFilename)?,
            observation_directory: observation
                .and_then(|it| place(history::observation_folder(it.artifact?))),
            result: json!(observed.map(|it| &it.result.manifest.data)),
            metrics: metrics.clone(),
            diagnostic: summary.brief(),
        };
        Ok(Self { summary: summary_of_attempt, row: slot.row(retry_index, summary, metrics) })
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
