//! The two projections, as JSON lines.

use std::io::{self, Write};

use serde_json::{Value, json};
use vetrun_report::export::known;

use super::Contents;
use super::reference::Comparison;
use crate::harness_eval::documents::report::{Cell, Number, Repetition, ReportFile, View};

pub(super) fn write(
    out: &mut dyn Write,
    report: &ReportFile,
    contents: Contents,
    rows_of: fn(&Cell, &Repetition) -> Vec<Value>,
) -> io::Result<()> {
    for cell in &report.cells {
        for entry in &cell.repetitions {
            for mut row in rows_of(cell, &report.repetition(entry)?) {
                if contents.cell_labels {
                    row["cellLabel"] = json!(cell.cell.label);
                }
                writeln!(out, "{row}")?;
            }
        }
    }
    Ok(())
}

pub(super) fn of_trajectory(cell: &Cell, repetition: &Repetition) -> Vec<Value> {
    let view = repetition.session().ok().map(|session| &session.view);
    vec![known(json!({
        "caseId": cell.case_id,
        "repetitionIndex": repetition.repetition_index,
        "prompt": cell.prompt,
        "response": view.map(|view| &view.final_response),
        "evaluationInstance": view.map(|view| evaluation_instance(cell, view)),
        "latencySeconds": latency(repetition),
        "failure": u8::from(view.is_none_or(|view| !view.success)),
        "humanRatings": cell.human_ratings,
    }))]
}

pub(super) fn of_instances(cell: &Cell, repetition: &Repetition) -> Vec<Value> {
    let comparison = repetition.session().ok().and_then(|it| Comparison::of(cell, &it.view));
    let row = |(key, instance): (&str, Value)| {
        json!({
            "messageType": format!("Trajectory{}{}Instance", key[..1].to_uppercase(), &key[1..]),
            "caseId": cell.case_id,
            "repetitionIndex": repetition.repetition_index,
            "instance": instance,
        })
    };
    comparison.iter().flat_map(Comparison::instances).map(row).collect()
}

pub(super) fn evaluation_instance(cell: &Cell, view: &View) -> Value {
    let prompt = cell.prompt.as_deref().unwrap_or_default();
    json!({"prompt": {"text": prompt}, "response": {"text": view.final_response}})
}

/// By the agent's own clock, or by the runner's where the agent gave no time.
pub(super) fn latency(repetition: &Repetition) -> Number {
    let own = repetition.session().ok().map(|session| session.view.usage.duration_ms.0);
    Number(own.filter(|ms| *ms > 0.0).unwrap_or(repetition.duration_ms as f64) / 1000.0)
}
