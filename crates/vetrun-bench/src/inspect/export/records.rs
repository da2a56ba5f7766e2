//! One record for each candidate, attempt and observation. None is averaged or dropped.

use serde_json::{Value, json};
use vetrun_metewand::record::{self, AttemptState, ExportRecord, Object, RecordType};
use vetrun_metewand::{Id, RepositoryPath, Version1, kind};

use super::conditions;
use super::selection::Selection;
use crate::history::{Attempt, Slot, SlotHistory};
use crate::inspect::stored::Findings;
use crate::inspect::{Key, Refusal, Stored, described};

const EVIDENCE: [&str; 7] =
    ["source", "resolved_run", "attempt_slot", "observation_slot", "attempt", "result", "metrics"];

/// A candidate comes before its attempts, and an attempt before its observation.
pub(super) fn visit(
    stored: &Stored,
    selection: &Selection,
    emit: &mut dyn FnMut(ExportRecord) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let mut last = None;
    for SlotHistory { slot, attempts } in stored.history.slots.values() {
        let candidate = slot.candidate.id;
        if last.replace(candidate) != Some(candidate) && selection.has_candidate(candidate) {
            emit(of_candidate(candidate))?;
        }
        for attempt in attempts.iter().filter(|attempt| selection.has_attempt(attempt.id)) {
            let record = of_attempt(slot, attempt, stored.attempt(attempt)?.as_ref());
            let findings = stored.findings(attempt)?;
            let observation = findings.map(|it| of_observation(slot, attempt, it, record.clone()));
            emit(record)?;
            observation.map(&mut *emit).transpose()?;
        }
    }
    Ok(())
}

fn bare(
    record_type: RecordType,
    id: Key,
    candidate: Id<kind::LogicalCandidate>,
    provenance: Value,
    evidence: impl IntoIterator<Item = (&'static str, Value)>,
) -> ExportRecord {
    let compatibility = conditions::of(&id.to_string(), &provenance);
    let parts = EVIDENCE.map(|name| (name, Value::Null)).into_iter().chain(evidence);
    ExportRecord {
        schema_version: Version1,
        record_type,
        id: id.to_string(),
        candidate_id: candidate.to_string(),
        logical_run_id: None,
        resolved_run_id: None,
        logical_slot_id: None,
        resolved_slot_id: None,
        logical_observation_slot_id: None,
        resolved_observation_slot_id: None,
        attempt_id: None,
        retry_index: None,
        attempt_state: None,
        outcome: None,
        valid: None,
        selected: None,
        completion: None,
        failure_code: None,
        warmup: None,
        compatibility_id: conditions::id(&compatibility),
        compatibility,
        metric_schema: None,
        result_schema: None,
        metrics: None,
        timing: None,
        provenance: object(provenance),
        evidence: parts.map(|(name, part)| (name.to_owned(), part)).collect(),
    }
}

fn of_candidate(candidate: Id<kind::LogicalCandidate>) -> ExportRecord {
    let (id, source) = (Key::Applicability(candidate), described::applicability(candidate));
    let bare = bare(RecordType::Applicability, id, candidate, Value::Null, [("source", source)]);
    ExportRecord { outcome: text("applicable"), ..bare }
}

fn of_attempt(slot: &Slot, attempt: &Attempt, document: Option<&record::Attempt>) -> ExportRecord {
    let (state, provenance) = (attempt.state(), document.map(|document| &document.provenance));
    let failure_code = attempt.diagnostic().map(|diagnostic| diagnostic.code);
    let is_invalid = failure_code.as_deref() == Some("invalid_result");
    let source = described::attempt(slot, attempt, document);
    let evidence = [
        ("attempt", source.clone()),
        ("source", source),
        ("resolved_run", described::resolved_run(slot, document)),
        ("attempt_slot", described::attempt_slot(slot)),
    ];
    ExportRecord {
        logical_run_id: text(slot.logical_run),
        resolved_run_id: text(slot.resolved_run),
        logical_slot_id: text(slot.logical_slot),
        resolved_slot_id: text(slot.resolved_slot()),
        attempt_id: text(attempt.id),
        retry_index: Some(attempt.retry_index),
        attempt_state: text(state),
        outcome: text(if is_invalid { "invalid" } else { state.as_str() }),
        valid: is_invalid.then_some(false),
        failure_code,
        warmup: Some(false),
        timing: object(json!(provenance.and_then(|it| it.data.measurements))),
        ..bare(
            RecordType::Attempt,
            attempt.id.into(),
            slot.candidate.id,
            json!(provenance),
            evidence,
        )
    }
}

/// `record` is its attempt's.
fn of_observation(
    slot: &Slot,
    attempt: &Attempt,
    findings: Findings,
    mut record: ExportRecord,
) -> ExportRecord {
    let evidence = [
        ("source", described::observation(slot, attempt, &findings)),
        ("observation_slot", described::observation_slot(slot)),
        ("result", described::result(&findings)),
        ("metrics", described::metrics(&findings)),
    ];
    record.evidence.extend(evidence.map(|(name, part)| (name.to_owned(), part)));
    let Findings { observation, result, metrics, .. } = findings;
    // An envelope need not name the schema that it was checked against.
    let schema = |named: Option<RepositoryPath>, key: &str| {
        let execution = observation.provenance.data.other.get("execution");
        named.as_deref().or_else(|| execution?[key].as_str()).map(str::to_owned)
    };
    let provenance = json!(observation.provenance);
    let compatibility = conditions::of(&observation.id.to_string(), &provenance);
    ExportRecord {
        record_type: RecordType::Observation,
        id: observation.id.to_string(),
        logical_observation_slot_id: text(slot.logical_observation_slot),
        resolved_observation_slot_id: text(observation.slot_id),
        valid: Some(true),
        selected: Some(attempt.state() == AttemptState::Accepted),
        completion: text(observation.validity.completion),
        compatibility_id: conditions::id(&compatibility),
        compatibility,
        metric_schema: schema(metrics.schema, "metric_schema"),
        result_schema: schema(result.schema, "result_schema"),
        metrics: Some(metrics.data),
        timing: object(json!(observation.timing)),
        provenance: object(provenance),
        ..record
    }
}

fn text(word: impl ToString) -> Option<String> {
    Some(word.to_string())
}

fn object(value: Value) -> Option<Object> {
    if let Value::Object(fields) = value { Some(fields) } else { None }
}
