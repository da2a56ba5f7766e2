//! Where each measured slot stands.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::Value;
use vetrun_metewand::record::{
    AttemptStanding, AttemptState, ComparisonRow, ObservationStanding, SlotState, SlotStatus,
    Status, StatusSummary, Subject,
};
use vetrun_metewand::{Experiment, Repository};

use super::explain::failure;
use super::{Key, Refusal, Stored};
use crate::history::{Attempt, Fate, Slot, SlotHistory};

/// Of a plan, of an output folder, or of both.
pub fn status<'a>(plan: Option<&Repository>, stored: Option<&'a Stored>) -> Status<Comparison<'a>> {
    let attempts = || stored.into_iter().flat_map(Stored::attempts);
    let mut observations =
        Vec::from_iter(attempts().filter_map(|(slot, it)| observation(slot, it)));
    observations.sort_unstable_by_key(|observation| observation.id);

    let mut diagnostics = BTreeMap::<_, Subject>::new();
    for subject in attempts().filter_map(|(slot, it)| Some(failure(slot, it)?.into_subject())) {
        match diagnostics.get_mut(&subject.id) {
            Some(known) => known.related_ids.extend(subject.related_ids),
            None => drop(diagnostics.insert(subject.id.clone(), subject)),
        }
    }

    let slots = slots(plan, stored);
    let mut attempts = Vec::from_iter(attempts().map(|(slot, it)| attempt(slot, it)));
    attempts.sort_unstable_by_key(|attempt| (attempt.slot_id, attempt.retry_index));
    Status {
        benchmark: plan.map(|plan| plan.name.to_string()),
        manifest_hash: plan.map(|plan| plan.manifest_hash),
        output_directory: stored.map(|stored| stored.folder.display().to_string()),
        summary: summary(&slots, &attempts),
        slots,
        attempts,
        observations,
        diagnostics: diagnostics.into_values().collect(),
        comparison: stored.map(Comparison),
    }
}

/// A planned slot that the run has resolved is listed once for each way in which it did.
fn slots(plan: Option<&Repository>, stored: Option<&Stored>) -> Vec<SlotStatus> {
    let tried = stored.into_iter().flat_map(|stored| stored.history.slots.values());
    let mut slots = Vec::from_iter(tried.map(slot));
    if let Some(plan) = plan {
        let known = HashSet::<_>::from_iter(slots.iter().map(|slot| slot.logical_slot_id));
        let mut planned = HashSet::new();
        for slot in plan.experiments.iter().flat_map(Experiment::slots) {
            if planned.insert(slot.id) && !known.contains(&slot.id) {
                slots.push(SlotStatus {
                    logical_slot_id: slot.id,
                    resolved_slot_id: None,
                    logical_run_id: slot.specification.id,
                    resolved_run_id: None,
                    candidate_id: slot.specification.candidate.id,
                    in_current_plan: None,
                    state: SlotState::Pending,
                    attempt_ids: Vec::new(),
                    selected_observation_ids: Vec::new(),
                });
            }
        }
        for slot in &mut slots {
            slot.in_current_plan = Some(planned.contains(&slot.logical_slot_id));
        }
    }
    slots.sort_unstable_by_key(|slot| (slot.logical_slot_id, slot.resolved_slot_id));
    slots
}

fn slot(tried: &SlotHistory) -> SlotStatus {
    let SlotHistory { slot, attempts } = tried;
    let observations = attempts.iter().filter_map(|attempt| observation(slot, attempt));
    SlotStatus {
        logical_slot_id: slot.logical_slot,
        resolved_slot_id: Some(slot.resolved_slot()),
        logical_run_id: slot.logical_run,
        resolved_run_id: Some(slot.resolved_run),
        candidate_id: slot.candidate.id,
        in_current_plan: None,
        state: tried.state(),
        attempt_ids: attempts.iter().map(|attempt| attempt.id).collect(),
        selected_observation_ids: observations.filter(|it| it.selected).map(|it| it.id).collect(),
    }
}

pub(super) fn attempt(slot: &Slot, attempt: &Attempt) -> AttemptStanding {
    let epoch = |time: Timestamp| time.as_nanosecond().max(0).to_string();
    let (state, summary) = (attempt.state(), attempt.summary());
    let finished_at = summary.map(|summary| summary.finished_at);
    AttemptStanding {
        id: attempt.id,
        slot_id: slot.resolved_slot(),
        retry_index: attempt.retry_index,
        state,
        revision: state.is_final().into(),
        started_at_ns: epoch(attempt.started_at),
        updated_at_ns: epoch(finished_at.unwrap_or(attempt.started_at)),
        finished_at_ns: finished_at.map(epoch),
        // The runner's lock on the run file says whether it lives, and that has no term.
        lease_expires_at_ns: None,
        recovery_required: matches!(attempt.fate, Fate::Lost),
        artifact_id: summary
            .and_then(|it| Some(Key::Artifact("attempt", it.artifact?).to_string())),
        diagnostic_id: attempt.diagnostic().map(|diagnostic| diagnostic.id()),
    }
}

pub(super) fn observation(slot: &Slot, attempt: &Attempt) -> Option<ObservationStanding> {
    let observed = attempt.summary()?.observation.as_ref()?;
    Some(ObservationStanding {
        id: observed.id,
        slot_id: slot.resolved_observation_slot(),
        attempt_id: attempt.id,
        artifact_id: Key::Artifact("observation", observed.artifact?).to_string(),
        valid: true,
        completion: observed.completion,
        selected: attempt.state() == AttemptState::Accepted,
    })
}

fn summary(slots: &[SlotStatus], attempts: &[AttemptStanding]) -> StatusSummary {
    let slots_in = |state| slots.iter().filter(|slot| slot.state == state).count() as u64;
    let attempts_in = |state| attempts.iter().filter(|it| it.state == state).count() as u64;
    StatusSummary {
        attempt_slots: slots.len() as u64,
        pending_slots: slots_in(SlotState::Pending),
        active_slots: slots_in(SlotState::Active),
        satisfied_slots: slots_in(SlotState::Satisfied),
        retry_required_slots: slots_in(SlotState::RetryRequired),
        recovery_required_slots: slots_in(SlotState::RecoveryRequired),
        accepted_attempts: attempts_in(AttemptState::Accepted),
        failed_attempts: attempts_in(AttemptState::Failed),
        superseded_attempts: attempts_in(AttemptState::Superseded),
        censored_attempts: attempts_in(AttemptState::Censored),
        active_attempts: attempts.iter().filter(|it| !it.state.is_final()).count() as u64,
        selected_observations: slots
            .iter()
            .map(|it| it.selected_observation_ids.len() as u64)
            .sum(),
    }
}

/// A row for each attempt that ended. Rows hold metrics, so each is read only as it is written.
pub struct Comparison<'a>(&'a Stored);

impl Comparison<'_> {
    pub fn rows(&self) -> impl Iterator<Item = Result<ComparisonRow, Refusal>> {
        self.0.attempts().filter_map(|(slot, attempt)| {
            let summary = attempt.summary()?;
            let metrics = summary.observation.as_ref().map(|it| self.0.metrics(it)).transpose();
            let data = metrics.map(|metrics| metrics.map_or(Value::Null, |it| it.data.into()));
            Some(data.map(|data| slot.row(attempt.retry_index, summary, data)))
        })
    }
}

impl Serialize for Comparison<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for row in self.rows() {
            list.serialize_element(&row.map_err(|refusal| Error::custom(refusal.diagnostic))?)?;
        }
        list.end()
    }
}
