//! `report.json`, written from the run file with one repetition in memory at a time.

use std::cell::Cell;
use std::io::Write;
use std::time::Duration;

use serde::ser::{Error as _, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use vetrun_agent::harness_eval::{HarnessCase, HarnessEval};
use vetrun_engine::{CheckScore, Outcome, Secrets, Verdict};
use vetrun_report::terminal::counted;
use vetrun_report::{Error, Report, write_json};

use super::repetition::Repetition;
use crate::harness_eval::documents::report::{Number, Stat};
use crate::harness_eval::summary::Row;

/// A run that has ended, with the suite that it is of.
pub(super) struct Finished<'a> {
    pub(super) report: Report,
    /// By cell.
    pub(super) rows: Vec<Row>,
    pub(super) duration_ms: u64,
    pub(super) is_interrupted: bool,
    suite: &'a HarnessEval,
    secrets: Secrets,
    /// How many views have been written with a 0 for what is not known.
    gaps: Cell<u64>,
}

impl<'a> Finished<'a> {
    pub(super) fn read(
        report: Report,
        suite: &'a HarnessEval,
        secrets: Secrets,
        took: Duration,
        is_interrupted: bool,
    ) -> Result<Self, vetrun_engine::Error> {
        let rows = (0..report.run.plan.cells.len()).map(|cell| row(&report, suite, cell));
        let (rows, duration_ms) = (rows.collect::<Result<_, _>>()?, took.as_millis() as u64);
        Ok(Self { report, rows, duration_ms, is_interrupted, suite, secrets, gaps: Cell::new(0) })
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> Result<(), Error> {
        self.gaps.set(0);
        Ok(write_json(out, self)?)
    }

    /// For after it has been written.
    pub(super) fn warnings(&self) -> Vec<String> {
        let gaps = (self.gaps.get() > 0).then(|| {
            let repetitions = counted(self.gaps.get(), "repetition");
            format!("the agent gave no cost, time or tokens for {repetitions}; `usage` has 0 there")
        });
        let is_open = self.is_interrupted || self.report.standing.stopped_by.is_some();
        let resume = "the run was cut short; what has finished is stored, and --resume goes on";
        gaps.into_iter().chain(is_open.then(|| resume.to_owned())).collect()
    }
}

fn row(report: &Report, suite: &HarnessEval, index: usize) -> Result<Row, vetrun_engine::Error> {
    let (plan, scores) = (&report.run.plan, report.standing.check_scores.get(index));
    let (cell, scores) = (plan.cells[index], scores.map_or(&[][..], Vec::as_slice));
    let case = suite.cases.get(&plan.cases[cell.case].id);
    let text = |key: &str| Some(case?.fields.get(key)?.as_str()?.to_owned());
    let descriptions = case.into_iter().flat_map(|HarnessCase { descriptions, .. }| descriptions);
    let mut row = Row {
        case_id: plan.cases[cell.case].id.clone(),
        label: plan.arms[cell.arm].name.clone(),
        category: text("category"),
        notes: text("notes"),
        repetitions: cell.trials.into(),
        adapter_errors: 0,
        first_error: None,
        stats: descriptions.zip(scores).map(|(description, it)| stat(description, it)).collect(),
        passed: Verdict::of_all(scores.iter().map(CheckScore::verdict)) == Verdict::Pass,
    };
    for trial in report.standing.of_cell(index).iter().filter(|it| it.outcome != Outcome::Passed) {
        match Repetition::new(report, trial).accounts()? {
            Ok(accounts) => {
                for (stat, account) in row.stats.iter_mut().zip(accounts) {
                    let failure = (!account.passed).then_some(account.details);
                    stat.first_failure = stat.first_failure.take().or(failure);
                }
            }
            Err(error) => {
                row.adapter_errors += 1;
                row.first_error.get_or_insert(error);
            }
        }
    }
    Ok(row)
}

fn stat(description: &str, score: &CheckScore) -> Stat {
    Stat {
        description: description.to_owned(),
        threshold: Number(score.threshold),
        passed_count: score.passed,
        evaluated_count: score.graded,
        pass_rate: Number(score.passed as f64 / score.planned as f64),
        meets_threshold: score.verdict() == Verdict::Pass,
        first_failure: None,
    }
}

impl Serialize for Finished<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut root, run) = (serializer.serialize_map(None)?, &self.report.run);
        root.serialize_entry("startedAt", &format!("{:.3}", run.created))?;
        root.serialize_entry("durationMs", &self.duration_ms)?;
        // Two fields of ours, written only where a reader would assume otherwise.
        if self.suite.adapter != "claude-code" {
            root.serialize_entry("adapter", self.suite.adapter)?;
        }
        if run.plan.scripted {
            root.serialize_entry("scripted", &true)?;
        }
        let cells =
            self.rows.iter().enumerate().map(|(index, row)| WholeCell { of: self, index, row });
        root.serialize_entry("cells", &Vec::from_iter(cells))?;
        root.end()
    }
}

struct WholeCell<'a> {
    of: &'a Finished<'a>,
    index: usize,
    row: &'a Row,
}

impl Serialize for WholeCell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut cell, row, suite) = (serializer.serialize_map(None)?, self.row, self.of.suite);
        cell.serialize_entry("caseId", &row.case_id)?;
        for (key, value) in suite.cases.get(&row.case_id).into_iter().flat_map(|it| &it.fields) {
            cell.serialize_entry(key, value)?;
        }
        // An option can hold settings in place, with a key among them.
        let mut entry =
            serde_json::to_vec(&suite.entries.get(&row.label)).map_err(S::Error::custom)?;
        self.of.secrets.mask(&mut entry);
        cell.serialize_entry(
            "cell",
            &serde_json::from_slice::<serde_json::Value>(&entry).map_err(S::Error::custom)?,
        )?;
        cell.serialize_entry("repetitions", &Repetitions(self))?;
        cell.serialize_entry("assertionStats", &row.stats)?;
        cell.serialize_entry("adapterErrors", &row.adapter_errors)?;
        cell.serialize_entry("passed", &row.passed)?;
        cell.end()
    }
}

struct Repetitions<'a>(&'a WholeCell<'a>);

impl Serialize for Repetitions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut list, Finished { report, gaps, .. }) =
            (serializer.serialize_seq(None)?, self.0.of);
        for trial in report.standing.of_cell(self.0.index) {
            let (written, has_gap) =
                Repetition::new(report, trial).whole().map_err(S::Error::custom)?;
            gaps.set(gaps.get() + u64::from(has_gap));
            list.serialize_element(&written)?;
        }
        list.end()
    }
}
