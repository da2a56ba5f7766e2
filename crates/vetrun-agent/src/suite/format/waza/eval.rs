//! What Waza's command line changes in an eval, and what its results need of one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use vetrun_engine::{AccuracyRule, Gate, Rules};
use vetrun_input::{Count, Glob};

use super::hooks::Hook;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub context_dir: Option<PathBuf>,
    /// Over ids and names.
    pub tasks: Vec<Glob>,
    pub tags: Vec<Glob>,
    pub model: Option<String>,
    pub judge_model: Option<String>,
    /// For tasks. A trigger test is always run once.
    pub trials: Option<Count>,
    pub baseline: bool,
    pub no_skills: bool,
    pub skip_graders: bool,
}

/// The plan's cases are its tasks and then its trigger tests. The baseline is the second arm.
pub struct Eval {
    pub name: String,
    pub skill: String,
    /// `mock`, `copilot-sdk`, or the name of another agent.
    pub engine: &'static str,
    pub is_mock: bool,
    pub model: Option<String>,
    pub judge_model: Option<String>,
    pub trials: u32,
    pub timeout_seconds: u32,
    pub max_attempts: u32,
    pub is_parallel: bool,
    /// 0 leaves it open.
    pub workers: u32,
    pub fails_fast: bool,
    pub groups_by_model: bool,
    pub has_baseline: bool,
    pub skips_graders: bool,
    pub tasks: Vec<Task>,
    pub triggers: Vec<TriggerTest>,
    pub accuracy: Option<Metric>,
    /// It has trigger tests that cannot be run, for want of their skill.
    pub lacks_trigger_skill: bool,
    pub(crate) before_run: Vec<Hook>,
    pub(crate) after_run: Vec<Hook>,
    pub(super) is_strict: bool,
}

pub struct Task {
    pub id: String,
    pub name: String,
    pub is_golden: bool,
    pub graders: Vec<TaskGrader>,
    /// Why it cannot be run. Its attempts end in an error before an agent starts.
    pub obstacle: Option<String>,
}

pub struct TaskGrader {
    pub name: String,
    pub kind: &'static str,
    pub weight: f64,
}

pub struct TriggerTest {
    pub(super) id: String,
    pub prompt: String,
    pub should_trigger: bool,
    pub confidence: Confidence,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    #[default]
    High,
    Medium,
}

#[derive(Clone, Copy)]
pub struct Metric {
    pub threshold: f64,
    pub weight: f64,
}

impl Confidence {
    pub fn weight(self) -> f64 {
        match self {
            Self::High => 1.0,
            Self::Medium => 0.5,
        }
    }
}

impl Eval {
    /// Every trial of a task must pass. Trigger tests are held to their threshold, if they have one.
    pub(super) fn gate(&self) -> Gate {
        let threshold = self.accuracy.map(|it| it.threshold).filter(|threshold| *threshold > 0.0);
        let at_least = threshold.or((!self.is_strict).then_some(0.0));
        let weights = self.triggers.iter().map(|it| (it.id.clone(), it.confidence.weight()));
        match (at_least.filter(|_| !self.triggers.is_empty()), Gate::EVERY_TRIAL) {
            _ if self.skips_graders => Gate::MeasureOnly,
            (Some(at_least), Gate::Rules(rules)) => {
                let accuracy = AccuracyRule { at_least, weights: weights.collect() };
                Gate::Rules(Rules { accuracy: Some(accuracy), ..rules })
            }
            (_, every_trial) => every_trial,
        }
    }
}
