//! The grading report: what `grade` writes and `envelope` reads.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vetrun_agent::judge::Feedback;
use vetrun_report::Failure;

use super::report::Number;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Grading {
    #[serde(default)]
    pub(super) graded_at: String,
    #[serde(default)]
    pub(super) source_report: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) grading_config_path: Option<String>,
    /// Early versions of harness-eval name none.
    #[serde(default)]
    pub(super) judge: JudgeInfo,
    pub(super) results: Vec<Graded>,
    #[serde(skip_deserializing)]
    pub(super) summary: Summary,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JudgeInfo {
    pub(super) id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) adapter: Option<String>,
}

impl Default for JudgeInfo {
    fn default() -> Self {
        Self { id: "unknown".to_owned(), model: None, adapter: None }
    }
}

/// One repetition's grades.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Graded {
    pub(super) case_id: String,
    pub(super) cell_label: String,
    pub(super) repetition_index: u64,
    #[serde(skip_deserializing)]
    pub(super) prompt: Arc<str>,
    pub(super) expectations: Vec<Expectation>,
    #[serde(skip_deserializing)]
    pub(super) summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) eval_feedback: Option<Feedback>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) grader_error: Option<String>,
    #[serde(default)]
    pub(super) duration_ms: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Expectation {
    pub(super) text: String,
    pub(super) passed: bool,
    #[serde(default)]
    pub(super) evidence: String,
}

/// Always counted anew, and never read from a file.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    pub(super) passed: u64,
    pub(super) failed: u64,
    pub(super) total: u64,
    pub(super) pass_rate: Number,
}

impl Summary {
    pub(super) fn of<'a>(expectations: impl IntoIterator<Item = &'a Expectation>) -> Self {
        let count = |(passed, total), it: &Expectation| (passed + u64::from(it.passed), total + 1);
        let (passed, total) = expectations.into_iter().fold((0, 0), count);
        let pass_rate = Number(passed as f64 / total.max(1) as f64);
        Self { passed, failed: total - passed, total, pass_rate }
    }
}

impl Graded {
    pub(super) fn passes(&self) -> bool {
        self.grader_error.is_none() && self.summary.failed == 0 && self.summary.total > 0
    }
}

impl Grading {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let shown = path.display();
        let file = File::open(path).map_err(|error| {
            Failure::new(format!("cannot read {shown}: {error}"), "check the path and the file")
        })?;
        let mut grading: Self = serde_json::from_reader(BufReader::new(file)).map_err(|error| {
            let help = "name the file that `grade --output` wrote, which is JSON in UTF-8";
            Failure::new(format!("{shown} is not a whole grading: {error}"), help)
        })?;
        grading.results.iter_mut().for_each(|it| it.summary = Summary::of(&it.expectations));
        Ok(grading)
    }
}
