//! A grading, matched with the repetitions of a report.

use std::collections::HashMap;

use serde_json::{Value, json};
use vetrun_report::export::known;
use vetrun_report::terminal::counted;

use crate::harness_eval::documents::grading::{Graded, Grading};
use crate::harness_eval::documents::report::{Cell, Entry, ReportFile};

pub(super) struct Grades<'a> {
    grading: Option<&'a Grading>,
    by_repetition: HashMap<(&'a str, &'a str, u64), &'a Graded>,
}

impl<'a> Grades<'a> {
    pub(super) fn of(grading: Option<&'a Grading>) -> Self {
        let mut by_repetition = HashMap::new();
        for graded in grading.iter().flat_map(|grading| &grading.results) {
            let key = (&*graded.case_id, &*graded.cell_label, graded.repetition_index);
            // harness-eval lets two cases share an id. One's pass must not hide the other's failure.
            let kept = by_repetition.entry(key).or_insert(graded);
            if kept.passes() {
                *kept = graded;
            }
        }
        Self { grading, by_repetition }
    }

    fn find(&self, cell: &'a Cell, entry: &Entry) -> Option<&'a Graded> {
        let key = (&*cell.case_id, &*cell.cell.label, entry.index);
        let is_of_cell = |graded: &&Graded| {
            let texts = graded.expectations.iter().map(|expectation| &expectation.text);
            cell.expectations
                .as_ref()
                .is_none_or(|listed| listed.is_empty() || listed.iter().eq(texts))
        };
        self.by_repetition.get(&key).copied().filter(|_| entry.error.is_none()).filter(is_of_cell)
    }

    /// Absent if there was nothing to grade. Expectations that a grading lacks are not met.
    pub(super) fn outcome_pass(&self, cell: &'a Cell) -> Option<bool> {
        let is_expected = self.grading.is_some()
            && cell.expectations.as_ref().is_some_and(|listed| !listed.is_empty());
        let passes =
            |entry| self.find(cell, entry).map(Graded::passes).or(is_expected.then_some(false));
        cell.repetitions.iter().filter_map(passes).reduce(|all, passes| all && passes)
    }

    /// A repetition's `outcomeGrades`.
    pub(super) fn of_repetition(&self, cell: &'a Cell, entry: &Entry) -> Option<Value> {
        let (judge, graded) = (&self.grading?.judge, self.find(cell, entry)?);
        Some(known(json!({
            "judge": known(json!({"id": judge.id, "model": judge.model})),
            "expectations": graded.expectations,
            "summary": graded.summary,
            "evalFeedback": graded.eval_feedback,
            "error": graded.grader_error,
        })))
    }

    /// Signs that the grading is not of this report, or not of all of it.
    pub(super) fn misfits(&self, report: &'a ReportFile) -> Vec<String> {
        let (mut matched, mut ungraded) = (0, 0);
        for cell in report.cells.iter().filter(|_| self.grading.is_some()) {
            let is_expected = cell.expectations.as_ref().is_some_and(|listed| !listed.is_empty());
            for entry in cell.repetitions.iter().filter(|entry| entry.error.is_none()) {
                let is_graded = self.find(cell, entry).is_some();
                matched += u64::from(is_graded);
                ungraded += u64::from(is_expected && !is_graded);
            }
        }
        let strays = (self.by_repetition.len() as u64).saturating_sub(matched);
        let misfits = [(ungraded, "lacks", "with expectations"), (strays, "has", "from elsewhere")];
        let word = |(count, verb, which)| {
            format!("the grading {verb} {} {which}", counted(count, "repetition"))
        };
        misfits.into_iter().filter(|(count, ..)| *count > 0).map(word).collect()
    }
}
