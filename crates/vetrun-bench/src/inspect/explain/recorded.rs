//! Every ID of an output folder.

use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::record::{self, ArtifactManifest};
use vetrun_metewand::{Id, Kind, kind};

use super::{Entry, Visit};
use crate::evidence;
use crate::history::{ARTIFACTS, Attempt, Slot, SlotHistory};
use crate::inspect::stored::Findings;
use crate::inspect::{Key, Refusal, Stored, described};

const MANIFEST: &str = "manifest.json";

pub(super) fn visit(stored: &Stored, visit: Visit<'_>) -> Result<(), Refusal> {
    for SlotHistory { slot, attempts } in stored.history.slots.values() {
        let candidate = slot.candidate.id;
        visit(Entry::new(Key::Applicability(candidate), described::applicability(candidate)));
        visit(Entry::new(slot.resolved_slot(), described::attempt_slot(slot)));
        visit(Entry::new(slot.resolved_observation_slot(), described::observation_slot(slot)));
        attempts.iter().try_for_each(|it| attempt(stored, slot, it, visit))?;
    }
    // Last, since of two entries the first counts, and that of an attempt says more.
    for SlotHistory { slot, .. } in stored.history.slots.values() {
        visit(Entry::new(slot.resolved_run, described::resolved_run(slot, None)));
    }
    Ok(())
}

fn attempt(
    stored: &Stored,
    slot: &Slot,
    attempt: &Attempt,
    visit: Visit<'_>,
) -> Result<(), Refusal> {
    let (document, findings) = (stored.attempt(attempt)?, stored.findings(attempt)?);
    let published = attempt.summary().and_then(|summary| summary.artifact);
    let mut links = Vec::from([
        Key::Applicability(slot.candidate.id),
        slot.candidate.id.into(),
        slot.logical_run.into(),
        slot.resolved_run.into(),
        slot.logical_slot.into(),
    ]);
    if let Some(findings) = findings {
        let record::Observation { result, metrics, .. } = &findings.observation;
        links.extend([
            result.id.into(),
            metrics.id.into(),
            Key::Artifact("observation", findings.artifact),
        ]);
        observation(slot, attempt, &findings, visit);
        visit(artifact(stored, "observation", findings.artifact)?);
    }
    if let Some(document) = &document {
        visit(Entry::new(slot.resolved_run, described::resolved_run(slot, Some(document))));
        document
            .provenance
            .data
            .other
            .get("context")
            .into_iter()
            .for_each(|it| resolved(it, visit));
    }
    if let Some(tree_hash) = published {
        visit(artifact(stored, "attempt", tree_hash)?);
    }
    failure(slot, attempt).into_iter().for_each(&mut *visit);
    let paths = published.iter().flat_map(|tree_hash| {
        let folder = folder("attempt", *tree_hash);
        [evidence::ATTEMPT, "outcome.json"].map(|name| format!("{folder}/{name}"))
    });
    let described = described::attempt(slot, attempt, document.as_ref());
    visit(Entry::new(attempt.id, described).linked(links).at(paths));
    Ok(())
}

fn observation(slot: &Slot, attempt: &Attempt, findings: &Findings, visit: Visit<'_>) {
    let record::Observation { id, result, metrics, .. } = &findings.observation;
    let path = |name: &str| [format!("{}/{name}", folder("observation", findings.artifact))];
    let links = [slot.candidate.id.into(), slot.logical_run.into(), slot.resolved_run.into()];
    let described = described::observation(slot, attempt, findings);
    visit(Entry::new(*id, described).linked(links).at(path(evidence::OBSERVATION)));
    visit(Entry::new(result.id, described::result(findings)).at(path(&result.path)));
    visit(Entry::new(metrics.id, described::metrics(findings)).at(path(&metrics.path)));
}

pub(in crate::inspect) fn failure(slot: &Slot, attempt: &Attempt) -> Option<Entry> {
    let diagnostic = attempt.diagnostic()?;
    let links = [attempt.id.into(), slot.resolved_slot().into()];
    Some(Entry::new(diagnostic.id(), json!(diagnostic)).linked(links))
}

fn folder(kind: &str, tree_hash: Digest) -> String {
    format!("{ARTIFACTS}/{kind}-{tree_hash}")
}

fn artifact(stored: &Stored, kind: &'static str, tree_hash: Digest) -> Result<Entry, Refusal> {
    let (key, path) = (Key::Artifact(kind, tree_hash), folder(kind, tree_hash));
    let manifest: ArtifactManifest = stored.read(&format!("{kind}-{tree_hash}"), MANIFEST)?;
    let manifest = json!(manifest);
    let record = json!({
        "id": key,
        "kind": kind,
        "storage_kind": "directory",
        "path": path,
        "sha256": tree_hash,
        "manifest_sha256": Digest::of(&vetrun_metewand::canonical::to_vec(&manifest)),
        "manifest": manifest,
    });
    Ok(Entry::new(key, record).at([path]))
}

/// The identities whose bodies an attempt keeps in its provenance.
fn resolved(context: &Value, visit: Visit<'_>) {
    body::<kind::DatasetInstance>(&context["dataset_instance"], visit);
    body::<kind::DatasetDerivation>(&context["dataset_materialization"]["derivation"], visit);
    body::<kind::ProblemInstance>(&context["problem_instance"], visit);
    for worker in [&context["implementation"], &context["evaluator"]] {
        body::<kind::ResolvedEnvironment>(&worker["environment"], visit);
        body::<kind::ResolvedLaunch>(&worker["launch"], visit);
        body::<kind::ResolvedWorker>(&worker["worker"], visit);
    }
}

fn body<K: Kind>(body: &Value, visit: Visit<'_>) {
    if body.is_object() {
        visit(Entry::new(Id::<K>::of(body.clone()), body.clone()));
    }
}
