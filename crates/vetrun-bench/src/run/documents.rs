//! `attempt.json` and `observation.json`.

use std::io;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use vetrun_engine::{Evidence, Turn};
use vetrun_input::Digest;
use vetrun_metewand::record::{
    ArtifactReference, Attempt, Clock, Completion, Measurement, Measurements, Observation, Outcome,
    Provenance, Timing, True, Validity,
};
use vetrun_metewand::{Diagnostic, Id, Version1, canonical};

use super::{Entrant, Runner};
use crate::evidence::{self, Summary};
use crate::history::Slot;
use crate::worker::{Job, Measured, Observed};

/// All that is known of an attempt before it starts.
pub(super) struct Occasion<'a> {
    pub(super) runner: &'a Runner<'a>,
    pub(super) entrant: Entrant<'a>,
    pub(super) slot: &'a Slot,
    pub(super) job: &'a Job<'a>,
    pub(super) turn: Turn,
    pub(super) started_at: Timestamp,
}

impl Occasion<'_> {
    /// It takes the provenance out of `measured`.
    pub(super) fn documents(&self, measured: &mut Measured) -> io::Result<(Summary, Evidence)> {
        measured.measurements.materialization_time_ns = self.entrant.dataset.materialization_time();
        let (mut data, mut context) = (std::mem::take(&mut measured.provenance), self.context());
        context.append(&mut measured.context);
        data.insert("context".to_owned(), context.into());
        let mut provenance = Provenance::new(Some(measured.measurements), data);

        let mut summary = Summary {
            // The clock may have been set back since.
            finished_at: Timestamp::now().max(self.started_at),
            failure: measured.outcome.as_ref().map_or_else(|it| Some(it.diagnostic()), shortfall),
            timed_wall_time_ns: measured.measurements.timed_wall_time_ns,
            artifact: None,
            observation: None,
        };
        let mut parts = Evidence::new();
        if let Ok(observed) = &measured.outcome {
            let observation = self.observation(observed, &measured.measurements, provenance)?;
            parts.insert(evidence::OBSERVATION.to_owned(), bytes(&observation));
            summary.observation = Some(evidence::Observed {
                id: observation.id,
                completion: observed.completion,
                artifact: None,
                result_manifest: observed.result.manifest_path.to_string(),
            });
            provenance = observation.provenance;
        }
        let retry_index = self.turn.earlier_attempts.into();
        let attempt = Attempt {
            schema_version: Version1,
            id: self.slot.attempt(retry_index),
            slot_id: self.slot.resolved_slot(),
            retry_index,
            outcome: summary
                .failure
                .clone()
                .map_or(Outcome::Accepted, |diagnostic| Outcome::Failed { diagnostic }),
            observations: summary.observation.iter().map(|it| it.id).collect(),
            started_at: self.started_at,
            finished_at: summary.finished_at,
            provenance,
        };
        parts.insert(evidence::ATTEMPT.to_owned(), bytes(&attempt));
        Ok((summary, parts))
    }

    fn observation(
        &self,
        observed: &Observed,
        measurements: &Measurements,
        provenance: Provenance,
    ) -> io::Result<Observation> {
        let reference = |id, path: &str, sha256| {
            Ok::<_, io::Error>(ArtifactReference {
                id,
                path: path.parse().map_err(io::Error::other)?,
                sha256,
            })
        };
        let (tree, file) = (observed.result.tree.sha256, Digest::of(&observed.metrics.bytes));
        let result = reference(Id::of_tree(tree), evidence::RESULT, tree)?;
        let metrics = reference(Id::of_file(file), evidence::METRICS, file)?;
        // A figure that covers only a part stays in the provenance, where it says so.
        let whole =
            |figure| if let Measurement::Complete { value } = figure { Some(value) } else { None };
        let nanoseconds =
            |time: Duration| time.as_nanos().min(canonical::MAX_SAFE_INTEGER.into()) as u64;
        let timing = Timing {
            primary_time: Clock::TimedWallTime,
            timed_wall_time_ns: nanoseconds(observed.timed_wall_time),
            implementation_time_ns: observed.implementation_time.map(nanoseconds),
            evaluation_time_ns: nanoseconds(observed.evaluation_time),
            cpu_time_ns: whole(measurements.cpu_time_ns),
            peak_rss_bytes: whole(measurements.peak_rss_bytes),
        };
        let (slot_id, attempt_id) = (
            self.slot.resolved_observation_slot(),
            self.slot.attempt(self.turn.earlier_attempts.into()),
        );
        let id = Id::of(json!({
            "slot": slot_id,
            "producing_attempt": attempt_id,
            "result": result,
            "metrics": metrics,
            "completion": observed.completion,
            "timing": timing_record(&timing),
        }));
        let validity = Validity { valid: True, completion: observed.completion };
        Ok(Observation {
            schema_version: Version1,
            id,
            slot_id,
            attempt_id,
            result,
            metrics,
            timing,
            validity,
            provenance,
        })
    }
}

/// A valid result fails its attempt if it misses the problem's target.
fn shortfall(observed: &Observed) -> Option<Diagnostic> {
    let message = "the result is valid, and does not meet the problem's target";
    (observed.completion == Completion::NotReached)
        .then(|| Diagnostic::new("completion_target_not_reached", message))
}

/// As an observation's identity holds it.
fn timing_record(timing: &Timing) -> Value {
    let split =
        |time: u64| json!({"seconds": time / 1_000_000_000, "nanoseconds": time % 1_000_000_000});
    json!({
        "primary_time": timing.primary_time,
        "timed_wall_time": split(timing.timed_wall_time_ns),
        "implementation_time": timing.implementation_time_ns.map(split),
        "evaluation_time": split(timing.evaluation_time_ns),
        "cpu_time": timing.cpu_time_ns.map(split),
        "peak_rss_bytes": timing.peak_rss_bytes,
    })
}

fn bytes(document: &impl Serialize) -> Vec<u8> {
    canonical::to_vec(&json!(document))
}
