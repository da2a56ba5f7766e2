//! A run in Metewand's terms: the slots of every plan that it has had, and all that was tried in
//! them. Reading it changes nothing, and works while the run goes on.

pub(crate) mod roster;
mod row;

use std::path::Path;

use indexmap::IndexMap;
use jiff::Timestamp;
use vetrun_engine::{Error, RunFile, StoredAttempt};
use vetrun_input::Digest;
use vetrun_metewand::record::{AttemptState, SlotState};
use vetrun_metewand::{Diagnostic, Id, kind};

use crate::evidence::{self, Summary};
pub use roster::{Candidate, Roster, Slot};

/// In an output folder.
pub const RUN_FILE: &str = "run.sqlite3";
pub const ARTIFACTS: &str = "artifacts";

/// The name of an attempt's folder in [`ARTIFACTS`].
pub fn attempt_folder(tree_hash: Digest) -> String {
    format!("attempt-{tree_hash}")
}

pub fn observation_folder(tree_hash: Digest) -> String {
    format!("observation-{tree_hash}")
}

#[derive(Debug)]
pub struct History {
    /// In the order in which they were first planned.
    pub slots: IndexMap<Id<kind::ResolvedAttemptSlot>, SlotHistory>,
}

#[derive(Debug)]
pub struct SlotHistory {
    pub slot: Slot,
    /// By retry index.
    pub attempts: Vec<Attempt>,
}

#[derive(Debug)]
pub struct Attempt {
    pub id: Id<kind::Attempt>,
    pub retry_index: u64,
    pub started_at: Timestamp,
    pub fate: Fate,
}

#[derive(Debug)]
pub enum Fate {
    Running,
    /// The runner was interrupted or died. Nothing was published, and a resume tries the slot again.
    Lost,
    /// The same, and the slot has been tried again since.
    Replaced,
    Ended(Box<Summary>),
}

impl History {
    pub fn open(output_folder: &Path) -> Result<Self, Error> {
        Self::of(&RunFile::open(&output_folder.join(RUN_FILE))?)
    }

    pub fn of(run: &RunFile) -> Result<Self, Error> {
        let rosters = Roster::all(run)?;
        let mut slots = IndexMap::new();
        for (_, slot) in rosters.iter().flat_map(Roster::slots) {
            slots.insert(slot.resolved_slot(), SlotHistory { slot, attempts: Vec::new() });
        }
        let mut read = |plan: usize, stored: StoredAttempt| {
            let slot = rosters.get(plan).and_then(|roster| roster.slot(stored.trial));
            let found = slot.and_then(|slot| slots.get_mut(&slot.resolved_slot()));
            let found = found.ok_or_else(|| run.damaged("it holds an attempt that has no slot"))?;
            found.add(stored.started, Fate::of(run, &stored)?);
            Ok::<_, Error>(())
        };
        let mut failure = None;
        run.for_each_attempt_ever(&mut |plan, stored| {
            failure = failure.take().or_else(|| read(plan, stored).err());
        })?;
        failure.map_or(Ok(Self { slots }), Err)
    }

    /// The names of the folders in [`ARTIFACTS`] that are part of the run. Any other proves nothing.
    pub fn folders(&self) -> impl Iterator<Item = String> {
        let attempts = self.slots.values().flat_map(|slot| &slot.attempts);
        attempts.filter_map(Attempt::summary).flat_map(|summary| {
            let observation = summary.observation.as_ref().and_then(|it| it.artifact);
            summary
                .artifact
                .map(attempt_folder)
                .into_iter()
                .chain(observation.map(observation_folder))
        })
    }
}

impl SlotHistory {
    fn add(&mut self, started_at: Timestamp, fate: Fate) {
        if let Some(before) = self.attempts.last_mut().filter(|it| it.summary().is_none()) {
            before.fate = Fate::Replaced;
        }
        let retry_index = self.attempts.len() as u64;
        self.attempts.push(Attempt {
            id: self.slot.attempt(retry_index),
            retry_index,
            started_at,
            fate,
        });
    }

    /// An accepted attempt is its slot's last.
    pub fn state(&self) -> SlotState {
        match self.attempts.last().map(|attempt| &attempt.fate) {
            None => SlotState::Pending,
            Some(Fate::Running) => SlotState::Active,
            Some(Fate::Lost) => SlotState::RecoveryRequired,
            Some(Fate::Ended(summary)) if summary.failure.is_none() => SlotState::Satisfied,
            Some(Fate::Ended(_) | Fate::Replaced) => SlotState::RetryRequired,
        }
    }
}

impl Attempt {
    pub fn summary(&self) -> Option<&Summary> {
        match &self.fate {
            Fate::Ended(summary) => Some(summary),
            Fate::Running | Fate::Lost | Fate::Replaced => None,
        }
    }

    /// The run file learns of an attempt's start and end, and of no phase between them.
    pub fn state(&self) -> AttemptState {
        match &self.fate {
            Fate::Running | Fate::Lost => AttemptState::Executing,
            Fate::Ended(summary) if summary.failure.is_none() => AttemptState::Accepted,
            Fate::Ended(_) | Fate::Replaced => AttemptState::Failed,
        }
    }

    /// Why it failed, if it did.
    pub fn diagnostic(&self) -> Option<Diagnostic> {
        match &self.fate {
            Fate::Running | Fate::Lost => None,
            Fate::Replaced => {
                Some(Diagnostic::new("interrupted", "the runner stopped before the attempt ended"))
            }
            Fate::Ended(summary) => summary.failure.clone(),
        }
    }
}

impl Fate {
    fn of(run: &RunFile, stored: &StoredAttempt) -> Result<Self, Error> {
        if stored.record.is_none() {
            return Ok(if run.is_live { Self::Running } else { Self::Lost });
        }
        let Some(summary) = run.part(stored.id, evidence::SUMMARY)? else { return Ok(Self::Lost) };
        let summary = serde_json::from_slice(&summary);
        summary.map(Self::Ended).map_err(|_| run.damaged("an attempt's summary cannot be read"))
    }
}
