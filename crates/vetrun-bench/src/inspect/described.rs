//! What an output folder holds, as `explain` shows it and as an export carries it in `evidence`.

use serde_json::{Value, json};
use vetrun_metewand::record::{self, ArtifactReference};
use vetrun_metewand::{Id, kind};

use super::stored::Findings;
use super::{Key, status};
use crate::history::{Attempt, Slot};

pub(super) fn applicability(candidate: Id<kind::LogicalCandidate>) -> Value {
    json!({
        "id": Key::Applicability(candidate),
        "candidate_id": candidate,
        "applicable": true,
        "definition": {
            "candidate_id": candidate,
            "applicable": true,
            "outcome": "applicable",
            "basis": "unconditional_one_shot",
            "code": "unconditional_one_shot",
            "reason": "a one-shot implementation is tried on all that its experiment selects",
            "checked_inputs": null,
        },
    })
}

/// Only an attempt's document says what the run was resolved to.
pub(super) fn resolved_run(slot: &Slot, document: Option<&record::Attempt>) -> Value {
    let context = document.and_then(|it| it.provenance.data.other.get("context"));
    json!({
        "id": slot.resolved_run,
        "logical_specification_id": slot.logical_run,
        "candidate_id": slot.candidate.id,
        "applicability_id": Key::Applicability(slot.candidate.id),
        "definition": context.and_then(|context| context.get("resolved_specification")),
    })
}

pub(super) fn attempt_slot(slot: &Slot) -> Value {
    let mut described = resolved_slot(slot, slot.resolved_slot().into(), slot.logical_slot.into());
    described["kind"] = "one_shot".into();
    described["role"] = "measurement".into();
    described
}

pub(super) fn observation_slot(slot: &Slot) -> Value {
    resolved_slot(
        slot,
        slot.resolved_observation_slot().into(),
        slot.logical_observation_slot.into(),
    )
}

fn resolved_slot(slot: &Slot, id: Key, logical: Key) -> Value {
    json!({
        "id": id,
        "logical_slot_id": logical,
        "resolved_run_id": slot.resolved_run,
        "definition": {"logical_slot": logical, "specification": slot.resolved_run, "version": 1},
    })
}

pub(super) fn attempt(slot: &Slot, attempt: &Attempt, document: Option<&record::Attempt>) -> Value {
    let mut described = json!(status::attempt(slot, attempt));
    described["failure_code"] = json!(attempt.diagnostic().map(|diagnostic| diagnostic.code));
    described["document"] = json!(document);
    described
}

pub(super) fn observation(slot: &Slot, attempt: &Attempt, findings: &Findings) -> Value {
    let mut described = json!(status::observation(slot, attempt));
    described["attempt_slot_id"] = json!(slot.resolved_slot());
    described["document"] = json!(findings.observation);
    described
}

pub(super) fn result(findings: &Findings) -> Value {
    part(findings, "result", &findings.observation.result, json!(findings.result))
}

pub(super) fn metrics(findings: &Findings) -> Value {
    part(findings, "metrics", &findings.observation.metrics, json!(findings.metrics))
}

fn part(findings: &Findings, role: &str, reference: &ArtifactReference, document: Value) -> Value {
    let stored = Key::Artifact("observation", findings.artifact);
    let mut described = json!({"role": role, "reference": reference, "stored_artifact_id": stored});
    described["document"] = document;
    described
}
