//! What `--id` picks.

use std::collections::HashSet;

use vetrun_metewand::{Id, kind};

use crate::history::{Attempt, Slot};
use crate::inspect::{Key, Reason, Refusal, Stored};

pub(super) enum Selection {
    Everything,
    Only { candidates: HashSet<Id<kind::LogicalCandidate>>, attempts: HashSet<Id<kind::Attempt>> },
}

impl Selection {
    /// An attempt comes with its observation, and with its candidate's applicability.
    pub(super) fn of(stored: &Stored, selector: &[String]) -> Result<Self, Refusal> {
        if selector.is_empty() {
            return Ok(Self::Everything);
        }
        let wanted: HashSet<Key> = selector.iter().filter_map(|id| id.parse().ok()).collect();
        let mut found = HashSet::new();
        let mut picks = |keys: &[Key]| {
            let picked = Vec::from_iter(keys.iter().filter(|key| wanted.contains(key)).copied());
            let is_picked = !picked.is_empty();
            found.extend(picked);
            is_picked
        };
        let (mut candidates, mut attempts) = (HashSet::new(), HashSet::new());
        for tried in stored.history.slots.values() {
            let is_whole = picks(&keys_of_slot(&tried.slot));
            let picked = tried.attempts.iter().filter(|it| picks(&keys_of_attempt(it)) || is_whole);
            let picked = Vec::from_iter(picked.map(|attempt| attempt.id));
            if is_whole || !picked.is_empty() {
                candidates.insert(tried.slot.candidate.id);
            }
            attempts.extend(picked);
        }
        match selector.iter().find(|id| !id.parse().is_ok_and(|key: Key| found.contains(&key))) {
            None => Ok(Self::Only { candidates, attempts }),
            Some(unknown) => Err(Reason::Unavailable.because(
                "export_id_not_found",
                format_args!("{unknown} is no candidate, run, slot, attempt or observation here"),
                "`status --output-dir` lists the IDs",
            )),
        }
    }

    pub(super) fn has_candidate(&self, id: Id<kind::LogicalCandidate>) -> bool {
        match self {
            Self::Everything => true,
            Self::Only { candidates, .. } => candidates.contains(&id),
        }
    }

    pub(super) fn has_attempt(&self, id: Id<kind::Attempt>) -> bool {
        match self {
            Self::Everything => true,
            Self::Only { attempts, .. } => attempts.contains(&id),
        }
    }
}

fn keys_of_slot(slot: &Slot) -> [Key; 8] {
    [
        slot.candidate.id.into(),
        Key::Applicability(slot.candidate.id),
        slot.logical_run.into(),
        slot.resolved_run.into(),
        slot.logical_slot.into(),
        slot.resolved_slot().into(),
        slot.logical_observation_slot.into(),
        slot.resolved_observation_slot().into(),
    ]
}

fn keys_of_attempt(attempt: &Attempt) -> Vec<Key> {
    let observation = attempt.summary().and_then(|summary| summary.observation.as_ref());
    [attempt.id.into()].into_iter().chain(observation.map(|it| it.id.into())).collect()
}
