//! What an attempt leaves.

use std::time::Duration;

use serde_json::{Value, json};
use vetrun_engine::Secrets;
use vetrun_metewand::protocol::HelloReply;
use vetrun_metewand::record::{
    Completion, CpuTimeScope, Measurement, Measurements, Object, WorkerEnvironment,
};
use vetrun_metewand::{Id, TimingScope, Warmup, kind};
use vetrun_process::{Enforced, Logs, Restrained};

use super::provenance::{self, object};
use super::resolve::mask_value;
use super::session::Session;
use super::{CheckedMetrics, CheckedResult, Conditions, Failure, Job, Stop, controls};

#[derive(Debug)]
pub struct Measured {
    pub outcome: Result<Observed, Failure>,
    /// All but `materialization_time_ns`, which only the caller knows.
    pub measurements: Measurements,
    /// Each is absent if it was not started.
    pub implementation: Option<Seen>,
    pub evaluator: Option<Seen>,
    /// Known once the implementation's process has ended.
    pub enforced: Option<Enforced>,
    /// Our part of `provenance.data.context`.
    pub context: Object,
    /// The rest of `provenance.data`, but for `measurements`.
    pub provenance: Object,
}

impl Measured {
    /// With the secrets of all workers, since an evaluator may quote one from a result.
    pub fn mask(&mut self, secrets: &Secrets) {
        for seen in self.implementation.iter_mut().chain(&mut self.evaluator) {
            secrets.mask(&mut seen.logs.stdout.head);
            secrets.mask(&mut seen.logs.stderr.head);
        }
        if let Err(failure) = &mut self.outcome {
            secrets.mask_text(&mut failure.message);
            if let Some(error) = failure.details.get_mut("worker_error") {
                mask_value(secrets, error);
            }
        }
        let reuse = self.context.get_mut("worker_reuse");
        let warmups = reuse.and_then(|it| it.get_mut("warmups_on_this_attempt")?.as_array_mut());
        for warmup in warmups.into_iter().flatten() {
            for key in ["result", "metrics", "message"] {
                if let Some(quoted) = warmup.get_mut(key) {
                    mask_value(secrets, quoted);
                }
            }
        }
    }
}

/// A valid result. It may still have missed the problem's target.
#[derive(Debug)]
pub struct Observed {
    pub completion: Completion,
    pub result: CheckedResult,
    pub metrics: CheckedMetrics,
    pub statistics: Value,
    /// The implementation's own word.
    pub implementation_time: Option<Duration>,
    pub timed_wall_time: Duration,
    pub evaluation_time: Duration,
}

/// One process, up to the attempt's end.
#[derive(Debug)]
pub struct Seen {
    pub logs: Logs,
    /// Whether the logs start where an earlier attempt's ended.
    pub(super) is_continued: bool,
    pub(super) command_line: Vec<String>,
    pub(super) environment: WorkerEnvironment,
    pub(super) greeting: Option<HelloReply>,
}

impl Seen {
    pub(super) fn of(session: &Session<'_>) -> Self {
        Self::with(session, session.logs(), false)
    }

    /// With only the logs that no earlier attempt has.
    pub(super) fn lately(session: &mut Session<'_>) -> Self {
        let is_continued = session.taken_bytes() > 0;
        let logs = session.take_logs();
        Self::with(session, logs, is_continued)
    }

    fn with(session: &Session<'_>, logs: Logs, is_continued: bool) -> Self {
        Self {
            logs,
            is_continued,
            command_line: session.command_line.clone(),
            environment: session.environment.clone(),
            greeting: session.greeting.clone(),
        }
    }
}

/// What is noted as an attempt goes on.
pub(super) struct Notes {
    pub(super) measurements: Measurements,
    warmups: Vec<Value>,
    /// Of a process that was started for a warm-up.
    startup: Measurement,
    has_warmup_reached_evaluator: bool,
}

pub(super) fn not_started(job: &Job<'_>) -> Measurements {
    Measurements::not_started(match job.policy().timing_scope {
        TimingScope::ColdEndToEnd => CpuTimeScope::WorkerLifetimeThroughExecute,
        TimingScope::PrepareAndExecute => CpuTimeScope::PrepareAndExecute,
        TimingScope::ExecuteOnly => CpuTimeScope::ExecuteOnly,
    })
}

fn reaches_evaluator(noted: &Measurements) -> bool {
    [noted.evaluator_startup_time_ns, noted.evaluation_time_ns] != [Measurement::NOT_STARTED; 2]
}

impl Notes {
    pub(super) fn new(job: &Job<'_>) -> Self {
        Self {
            measurements: not_started(job),
            warmups: Vec::new(),
            startup: Measurement::NOT_STARTED,
            has_warmup_reached_evaluator: false,
        }
    }

    pub(super) fn was_evaluated(&self) -> bool {
        self.has_warmup_reached_evaluator || reaches_evaluator(&self.measurements)
    }

    pub(super) fn warmed_up(
        &mut self,
        job: &Job<'_>,
        warmup: &Warmup,
        noted: Measurements,
        outcome: &Result<Observed, Stop>,
    ) {
        let slot = json!({"logical_slot": warmup.id, "specification": job.resolved});
        let mut entry = json!({
            "resolved_slot_id": Id::<kind::ResolvedAttemptSlot>::of(slot),
            "index": warmup.index,
            "implementation_seed": job.specification.seed.value,
            "measurements": noted,
        });
        match outcome {
            Ok(observed) => {
                entry["status"] = "validated".into();
                entry["result"] = json!(observed.result.manifest.data);
                entry["metrics"] = json!(observed.metrics.data);
            }
            Err(Stop::Failed(failure)) => {
                entry["status"] = "failed".into();
                entry["code"] = failure.code.as_str().into();
                entry["message"] = failure.message.as_str().into();
            }
            Err(_) => {}
        }
        self.warmups.push(entry);
        self.has_warmup_reached_evaluator |= reaches_evaluator(&noted);
        if warmup.index == 0 {
            self.startup = noted.worker_startup_time_ns;
        }
    }

    pub(super) fn conclude(
        self,
        job: &Job<'_>,
        conditions: Conditions,
        outcome: Result<Observed, Failure>,
        [implementation, evaluator]: [Option<Seen>; 2],
        restrained: Restrained,
        enforced: Option<Enforced>,
    ) -> Measured {
        let controls = controls::report(job.policy(), restrained, outcome.as_ref().err());
        let mut context = provenance::terms(job, conditions, &controls);
        let seen = [implementation.as_ref(), evaluator.as_ref()];
        let provenance = provenance::data(job, context.clone(), seen, outcome.as_ref().ok());
        let startups = [self.startup, self.measurements.worker_startup_time_ns];
        let reuse = json!({
            "enabled": job.policy().worker_reuse,
            "filesystem_cache": "clear_all_between_slots",
            "worker_startup_time_ns": startups.into_iter().find(|time| *time != Measurement::NOT_STARTED),
            "warmups_on_this_attempt": self.warmups,
        });
        context.extend(object([
            ("worker_reuse", reuse),
            ("implementation", provenance::identities(job.implementation)),
            ("evaluator", provenance::identities(job.evaluator)),
        ]));
        Measured {
            outcome,
            measurements: self.measurements,
            implementation,
            evaluator,
            enforced,
            context,
            provenance,
        }
    }
}
