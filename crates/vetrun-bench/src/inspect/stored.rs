//! An output folder, and the documents in its artifacts.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use vetrun_engine::Error;
use vetrun_input::Digest;
use vetrun_metewand::record::{self, Metrics, Observation, ResultManifest};

use super::{Reason, Refusal};
use crate::evidence::{self, Observed};
use crate::history::{
    ARTIFACTS, Attempt, History, RUN_FILE, Slot, SlotHistory, attempt_folder, observation_folder,
};

pub struct Stored {
    /// Absolute.
    pub(super) folder: PathBuf,
    pub(super) history: History,
}

/// What an observation's folder holds.
pub(super) struct Findings {
    /// The tree hash of the folder.
    pub(super) artifact: Digest,
    pub(super) observation: Observation,
    pub(super) result: ResultManifest,
    pub(super) metrics: Metrics,
}

impl Stored {
    /// Reads the run file and checks every artifact that it names. It changes nothing.
    pub fn open(folder: &Path) -> Result<Self, Refusal> {
        let run_file = folder.join(RUN_FILE);
        let folder =
            fs::metadata(&run_file).and_then(|_| folder.canonicalize()).map_err(|error| {
                let next_step = "give `--output-dir` the folder of a `vetrun as metewand run`";
                unavailable(format_args!("cannot read {}: {error}", run_file.display()), next_step)
            })?;
        let mut history = History::open(&folder).map_err(of_run_file)?;
        history.slots.sort_by_cached_key(|_, SlotHistory { slot, .. }| {
            (slot.candidate.id, slot.implementation_repetition, slot.measurement_index)
        });
        let stored = Self { folder, history };
        for summary in stored.attempts().filter_map(|(_, attempt)| attempt.summary()) {
            stored.verify(summary.artifact, attempt_folder)?;
            if let Some(observed) = &summary.observation {
                stored.verify(observed.artifact, observation_folder)?;
            }
        }
        Ok(stored)
    }

    /// By candidate, repetition, measurement, revision of the plan and retry index.
    pub(super) fn attempts(&self) -> impl Iterator<Item = (&Slot, &Attempt)> {
        let slots = self.history.slots.values();
        slots.flat_map(|tried| tried.attempts.iter().map(|attempt| (&tried.slot, attempt)))
    }

    /// An attempt that never ended has no document.
    pub(super) fn attempt(&self, attempt: &Attempt) -> Result<Option<record::Attempt>, Refusal> {
        let folder = attempt.summary().and_then(|summary| summary.artifact).map(attempt_folder);
        folder.map(|folder| self.read(&folder, evidence::ATTEMPT)).transpose()
    }

    pub(super) fn findings(&self, attempt: &Attempt) -> Result<Option<Findings>, Refusal> {
        let observed = attempt.summary().and_then(|summary| summary.observation.as_ref());
        let Some(observed) = observed else { return Ok(None) };
        let artifact = published(observed.artifact)?;
        let folder = observation_folder(artifact);
        let result = format!("{}/{}", evidence::RESULT, observed.result_manifest);
        Ok(Some(Findings {
            artifact,
            observation: self.read(&folder, evidence::OBSERVATION)?,
            result: self.read(&folder, &result)?,
            metrics: self.metrics(observed)?,
        }))
    }

    pub(super) fn metrics(&self, observed: &Observed) -> Result<Metrics, Refusal> {
        self.read(&observation_folder(published(observed.artifact)?), evidence::METRICS)
    }

    pub(super) fn read<T>(&self, artifact: &str, name: &str) -> Result<T, Refusal>
    where
        T: Serialize + DeserializeOwned,
    {
        let path = self.folder.join(ARTIFACTS).join(artifact).join(name);
        let bytes = fs::read(&path).map_err(|error| {
            of_artifact(&io::Error::new(error.kind(), format!("{}: {error}", path.display())))
        })?;
        record::read(&bytes).map_err(|cause| {
            let is_newer = matches!(cause, record::Unreadable::Newer(_));
            let next_step = if is_newer { "upgrade vetrun" } else { RESTORE };
            invalid(format_args!("cannot read {}: {cause}", path.display()), next_step)
        })
    }

    fn verify(&self, artifact: Option<Digest>, name: fn(Digest) -> String) -> Result<(), Refusal> {
        let expected = published(artifact)?;
        let folder = self.folder.join(ARTIFACTS).join(name(expected));
        let found = vetrun_cache::verify_artifact(&folder).map_err(|error| match error.kind() {
            ErrorKind::NotFound if folder.is_dir() => damaged(&error),
            _ => of_artifact(&error),
        })?;
        if found != expected {
            let message = format!("{} has changed since it was published", folder.display());
            return Err(invalid(message, RESTORE));
        }
        Ok(())
    }
}

const RESTORE: &str = "restore the output folder from a copy";

fn published(artifact: Option<Digest>) -> Result<Digest, Refusal> {
    let next_step = "read a run of `vetrun run` with `vetrun show` or `vetrun export`";
    artifact.ok_or_else(|| invalid("this run published no artifacts", next_step))
}

fn invalid(message: impl Display, next_step: &str) -> Refusal {
    Reason::Invalid.because("invalid_inspection_evidence", message, next_step)
}

fn unavailable(message: impl Display, next_step: &str) -> Refusal {
    Reason::Unavailable.because("inspection_input_unavailable", message, next_step)
}

fn of_run_file(error: Error) -> Refusal {
    match &error {
        Error::Damaged { .. } => {
            invalid(error, "restore it from a copy; only Metewand reads a folder that it wrote")
        }
        Error::TooNew { .. } => invalid(&error, error.next_step()),
        Error::InUse { .. } => Reason::Io.because("inspection_store_busy", error, "try again"),
        _ => unavailable(error, "check the folder's permissions"),
    }
}

fn damaged(error: &io::Error) -> Refusal {
    invalid(format_args!("an artifact is damaged: {error}"), RESTORE)
}

fn of_artifact(error: &io::Error) -> Refusal {
    match error.kind() {
        ErrorKind::InvalidData => damaged(error),
        ErrorKind::NotFound => {
            unavailable(format_args!("an artifact is missing: {error}"), RESTORE)
        }
        _ => unavailable(format_args!("cannot read {error}"), "check the folder's permissions"),
    }
}
