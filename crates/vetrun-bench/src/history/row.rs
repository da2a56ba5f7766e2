//! An attempt under the names that the manifest gives its parts.

use serde_json::{Value, json};
use vetrun_metewand::record::{AttemptStatus, BriefDiagnostic, ComparisonRow};

use super::Slot;
use crate::evidence::Summary;

impl Summary {
    pub fn status(&self) -> AttemptStatus {
        if self.failure.is_none() { AttemptStatus::Accepted } else { AttemptStatus::Failed }
    }

    pub fn brief(&self) -> Option<BriefDiagnostic> {
        let failure = self.failure.as_ref()?;
        Some(BriefDiagnostic { code: failure.code.clone(), message: failure.message.clone() })
    }
}

impl Slot {
    /// `metrics` is the evaluator's `data`, or null.
    pub fn row(&self, retry_index: u64, summary: &Summary, metrics: Value) -> ComparisonRow {
        let (candidate, observation) = (&self.candidate, summary.observation.as_ref());
        let word = |value: Value| value.as_str().map(str::to_owned);
        ComparisonRow {
            candidate_id: candidate.id.to_string(),
            attempt_id: self.attempt(retry_index).to_string(),
            observation_id: observation.map(|it| it.id.to_string()),
            experiment: Some(candidate.experiment.clone()),
            case: candidate.case.clone(),
            dataset: Some(candidate.dataset.clone()),
            problem: Some(candidate.problem.clone()),
            implementation: Some(candidate.implementation.clone()),
            parameters: candidate.parameters.clone(),
            implementation_repetition: Some(self.implementation_repetition),
            measurement_index: Some(self.measurement_index),
            retry_index,
            status: word(json!(summary.status())).unwrap_or_default(),
            valid: observation.map(|_| true),
            selected: observation.map(|_| summary.failure.is_none()),
            completion: observation.and_then(|it| word(json!(it.completion))),
            metrics,
            timing_scope: Some(candidate.timing_scope.to_string()),
            timed_wall_time_ns: summary.timed_wall_time_ns.value(),
            timed_wall_time_status: summary.timed_wall_time_ns.coverage(),
            instrumented_scope: None,
            instrumented_time_ns: None,
            diagnostic: summary.brief(),
        }
    }
}
