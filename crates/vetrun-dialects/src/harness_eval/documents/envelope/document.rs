//! The `EvalRunEnvelope`. Its repetitions are read from the report as they are written.

use std::io;

use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use vetrun_report::export::known;

use super::grades::Grades;
use super::reference::{Comparison, Steps};
use super::{Contents, rows, transcript};
use crate::harness_eval::documents::report::{Cell, Entry, ReportFile};
use crate::harness_eval::documents::suite_file::SuiteFile;

const SCHEMA_VERSION: &str = "1.0";

#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    #[serde(flatten)]
    head: Value,
    summary: Summary,
    cells: Vec<CellResult<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    cells_total: usize,
    cells_passed: usize,
    behavioral_pass: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome_pass: Option<bool>,
}

#[derive(Serialize)]
struct CellResult<'a> {
    #[serde(flatten)]
    head: Value,
    repetitions: Repetitions<'a>,
}

struct Repetitions<'a> {
    report: &'a ReportFile,
    cell: &'a Cell,
    grades: &'a Grades<'a>,
    contents: Contents,
}

impl<'a> Envelope<'a> {
    pub(super) fn new(
        report: &'a ReportFile,
        grades: &'a Grades<'a>,
        suite: Option<&SuiteFile>,
        contents: Contents,
    ) -> io::Result<Self> {
        let reference = |suite: &SuiteFile| {
            let uri = suite.named.to_string_lossy();
            json!({"uri": uri, "contentHash": suite.digest})
        };
        let version = concat!("vetrun ", env!("CARGO_PKG_VERSION"));
        let head = known(json!({
            "schemaVersion": SCHEMA_VERSION,
            "runId": random_uuid(),
            "startedAt": report.started_at,
            "durationMs": report.duration_ms,
            "suite": suite.map(reference),
            "harness": {"adapter": adapter(report, suite)?, "frameworkVersion": version},
        }));
        let cells_passed = report.cells.iter().filter(|cell| cell.passed).count();
        let outcomes = report.cells.iter().filter_map(|cell| grades.outcome_pass(cell));
        let summary = Summary {
            cells_total: report.cells.len(),
            cells_passed,
            behavioral_pass: cells_passed == report.cells.len() && cells_passed > 0,
            outcome_pass: outcomes.reduce(|all, passes| all && passes),
        };
        let cell = |cell| CellResult {
            head: cell_head(cell, grades.outcome_pass(cell)),
            repetitions: Repetitions { report, cell, grades, contents },
        };
        Ok(Self { head, summary, cells: report.cells.iter().map(cell).collect() })
    }

    pub(super) fn passes(&self) -> bool {
        self.summary.behavioral_pass && self.summary.outcome_pass != Some(false)
    }
}

fn cell_head(cell: &Cell, outcome_pass: Option<bool>) -> Value {
    known(json!({
        "caseId": cell.case_id,
        "category": cell.category,
        "notes": cell.notes,
        "prompt": cell.prompt,
        "expectations": cell.expectations,
        "referenceTrajectory": cell.reference.as_ref().map(Steps::of_reference),
        "humanRatings": cell.human_ratings,
        "cellLabel": cell.cell.label,
        "axes": cell.cell.axes,
        "assertionStats": cell.assertion_stats,
        "adapterErrors": cell.adapter_errors,
        "behavioralPass": cell.passed,
        "outcomePass": outcome_pass,
    }))
}

impl Serialize for Repetitions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.cell.repetitions.len()))?;
        for entry in &self.cell.repetitions {
            list.serialize_element(&self.one(entry).map_err(Error::custom)?)?;
        }
        list.end()
    }
}

impl Repetitions<'_> {
    fn one(&self, entry: &Entry) -> io::Result<Value> {
        let (cell, repetition) = (self.cell, self.report.repetition(entry)?);
        let session = match repetition.session() {
            Ok(session) => session,
            Err(fault) => {
                return Ok(json!({
                    "repetitionIndex": repetition.repetition_index,
                    "durationMs": repetition.duration_ms,
                    "assertionResults": repetition.assertion_results,
                    "error": fault,
                }));
            }
        };
        let mut trajectory = json!(session.view);
        trajectory["schemaVersion"] = json!(SCHEMA_VERSION);
        let Contents { transcript, raw_events, .. } = self.contents;
        let artifacts = known(json!({
            "transcript": transcript.then(|| transcript::of(cell.prompt.as_deref(), &session.view)),
            "rawStreamEvents": session.raw_events.as_ref().filter(|_| raw_events),
        }));
        let comparison = Comparison::of(cell, &session.view);
        Ok(known(json!({
            "repetitionIndex": repetition.repetition_index,
            "durationMs": repetition.duration_ms,
            "assertionResults": repetition.assertion_results,
            "trajectory": trajectory,
            "diagnostics": session.diagnostics,
            "artifacts": Some(artifacts).filter(|artifacts| *artifacts != json!({})),
            "outcomeGrades": self.grades.of_repetition(cell, entry),
            "evaluationInstance": rows::evaluation_instance(cell, &session.view),
            "latencySeconds": rows::latency(&repetition),
            "failure": u8::from(!session.view.success),
            "trajectoryInstances": comparison.as_ref().map(|it| Value::from_iter(it.instances())),
            "harnessMetrics": comparison.as_ref().map(Comparison::metrics),
        })))
    }
}

/// harness-eval's reports do not name it, but the `init` event that it makes up for Codex and
/// Gemini CLI has an empty `cwd`, and only Gemini's has a model.
fn adapter(report: &ReportFile, suite: Option<&SuiteFile>) -> io::Result<String> {
    let mut entries = report.cells.iter().flat_map(|cell| &cell.repetitions);
    let first = entries.find(|entry| entry.error.is_none());
    let first = first.map(|entry| report.repetition(entry)).transpose()?;
    let events = first.iter().flat_map(|it| it.session().ok()?.raw_events.as_ref());
    let made_up = events.flatten().find(|event| event["subtype"] == "init" && event["cwd"] == "");
    let seen = made_up.map(|init| match (init["model"] == "", init["session_id"].as_str()) {
        (false, _) | (_, Some("gemini-session")) => "gemini-cli",
        (true, _) => "codex",
    });
    let named = suite.and_then(|suite| suite.adapter.as_deref());
    Ok(report.adapter.as_deref().or(named).or(seen).unwrap_or("claude-code").to_owned())
}

/// Version 4 of RFC 9562.
fn random_uuid() -> String {
    let (version, variant) = (0x4000 | fastrand::u16(..0x1000), 0x8000 | fastrand::u16(..0x4000));
    let (first, second, last) = (fastrand::u32(..), fastrand::u16(..), fastrand::u64(..1 << 48));
    format!("{first:08x}-{second:04x}-{version:04x}-{variant:04x}-{last:012x}")
}
