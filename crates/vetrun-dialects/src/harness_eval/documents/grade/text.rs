//! A grading's progress, and its summary for people.

use std::io::{self, Write};
use std::time::Instant;

use serde_json::json;
use vetrun_report::terminal::{counted, inert};

use crate::harness_eval::documents::grading::{Graded, Grading, Summary};
use crate::harness_eval::progress::{Mode, Paint, Progress, duration};

pub(super) struct Ticker<'a> {
    progress: &'a Progress,
    started: Instant,
    total: u64,
    done: u64,
    expectations: u64,
    passed: u64,
}

impl<'a> Ticker<'a> {
    pub(super) fn start(progress: &'a Progress, total: u64, jobs: usize) -> Self {
        match progress.mode {
            Mode::Quiet => {}
            Mode::Json => {
                progress
                    .json(&json!({"kind": "grade-start", "total": total, "maxConcurrent": jobs}));
            }
            Mode::Default | Mode::Verbose => progress.line(&format!(
                "Grading {} (max-concurrent {jobs})\n",
                counted(total, "repetition")
            )),
        }
        Self { progress, started: Instant::now(), total, done: 0, expectations: 0, passed: 0 }
    }

    pub(super) fn tick(&mut self, graded: &Graded) {
        self.done += 1;
        self.expectations += graded.summary.total;
        self.passed += graded.summary.passed;
        match self.progress.mode {
            Mode::Quiet => self.progress.dot(graded.passes()),
            Mode::Json => self.event(graded),
            Mode::Default | Mode::Verbose => self.line(graded),
        }
    }

    fn event(&self, graded: &Graded) {
        let mut event = json!({
            "kind": "grade-complete",
            "index": self.done,
            "total": self.total,
            "caseId": graded.case_id,
            "cellLabel": graded.cell_label,
            "repetitionIndex": graded.repetition_index,
            "passed": graded.summary.passed,
            "failed": graded.summary.failed,
            "durationMs": graded.duration_ms,
        });
        if let Some(error) = &graded.grader_error {
            event["graderError"] = json!(error);
        }
        self.progress.json(&event);
    }

    fn line(&self, graded: &Graded) {
        let Self { progress, done, total, .. } = *self;
        let Graded { case_id, cell_label, repetition_index, summary, .. } = graded;
        progress.line(&format!(
            "{} [{done}/{total}] {} #{repetition_index}  {}  {}  expectations {}/{}{}{}",
            progress.paint.mark(graded.passes()),
            inert(&format!("{case_id} @ {cell_label}")),
            progress.paint.by_result(graded.passes(), "ok", "FAIL"),
            duration(graded.duration_ms),
            summary.passed,
            summary.total,
            progress.remaining(self.elapsed_ms(), done, total),
            graded.grader_error.as_deref().map(|error| progress.trouble(error)).unwrap_or_default(),
        ));
        let failed = graded.expectations.iter().filter(|expectation| !expectation.passed);
        for expectation in failed.filter(|_| progress.mode == Mode::Verbose) {
            let (text, why) = (inert(&expectation.text), progress.trouble(&expectation.evidence));
            progress.line(&format!("    {} {text}{why}", progress.paint.mark(false)));
        }
    }

    pub(super) fn finish(self) {
        let Self { progress, expectations, passed, .. } = self;
        match progress.mode {
            Mode::Quiet => progress.line(""),
            Mode::Json => progress.json(&json!({
                "kind": "grade-done",
                "durationMs": self.elapsed_ms(),
                "totalExpectations": expectations,
                "passedExpectations": passed,
            })),
            Mode::Default | Mode::Verbose => progress.line(&format!(
                "\nGraded in {} ({passed}/{expectations} expectations passed)\n",
                duration(self.elapsed_ms())
            )),
        }
    }

    fn elapsed_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }
}

pub(super) fn write_grading(
    out: &mut dyn Write,
    grading: &Grading,
    paint: Paint,
) -> io::Result<()> {
    for graded in &grading.results {
        let name = inert(&format!("{} @ {}", graded.case_id, graded.cell_label));
        let status = paint.by_result(graded.passes(), "PASS", "FAIL");
        writeln!(out, "{name} rep{}  {status}", graded.repetition_index)?;
        if let Some(error) = &graded.grader_error {
            writeln!(out, "  grader error: {}", inert(error))?;
        }
        for expectation in &graded.expectations {
            writeln!(out, "  ├─ {} {}", inert(&expectation.text), paint.mark(expectation.passed))?;
            for line in expectation.evidence.lines().filter(|_| graded.grader_error.is_none()) {
                writeln!(out, "  │  {}", inert(line))?;
            }
        }
        writeln!(out, "  └─ {} expectations\n", share(graded.summary))?;
    }
    writeln!(out, "Overall: {} expectations passed", share(grading.summary))
}

fn share(Summary { passed, failed, total, pass_rate }: Summary) -> String {
    // Rounding must not claim that all passed.
    let percent = (pass_rate.0 * 100.0).round().min(if failed > 0 { 99.0 } else { 100.0 });
    format!("{passed}/{total} ({percent}%)")
}
