//! The engine's events, as harness-eval's progress.

use serde::Deserialize;
use serde_json::json;
use vetrun_agent::harness_eval::Account;
use vetrun_engine::{Answer, CheckResult, Event, Plan, Trial};
use vetrun_report::export::known;
use vetrun_report::terminal::inert;

use super::repetition::{milliseconds, overrun};
use crate::harness_eval::progress::{Mode, Progress, duration};
use crate::harness_eval::summary::Row;

pub(super) struct Ticker<'a> {
    progress: &'a Progress,
    jobs: usize,
    /// Absent until attempts start. A resumed run may first grade what it has.
    total: Option<u64>,
    done: u64,
    spent_ms: u64,
}

impl<'a> Ticker<'a> {
    pub(super) fn new(progress: &'a Progress, jobs: usize) -> Self {
        Self { progress, jobs, total: None, done: 0, spent_ms: 0 }
    }

    pub(super) fn observe(&mut self, plan: &Plan, event: Event) {
        let (progress, jobs) = (self.progress, self.jobs);
        match event {
            Event::Begun { trials, grading_only: false, .. } => {
                self.total = Some(trials);
                match progress.mode {
                    Mode::Quiet => {}
                    Mode::Json => progress.json(
                        &json!({"kind": "suite-start", "totalReps": trials, "maxConcurrent": jobs}),
                    ),
                    _ => progress.line(&format!(
                        "Running {trials} repetitions (max-concurrent {jobs})...\n"
                    )),
                }
            }
            Event::Settled { trial, seconds, checks, fault, .. } => {
                let limit = checks.first().filter(|check| check.detail.is_none()).map(overrun);
                let error = fault.map(|fault| fault.detail).or(limit);
                self.settled(plan, trial, milliseconds(seconds), &checks, error);
            }
            Event::Stopping(fault) => {
                progress.warn(&format!("no more repetitions start: {}", fault.cause));
            }
            _ => {}
        }
    }

    fn settled(
        &mut self,
        plan: &Plan,
        trial: Trial,
        took_ms: u64,
        checks: &[CheckResult],
        error: Option<String>,
    ) {
        let (Some(total), progress) = (self.total, self.progress) else { return };
        self.done += 1;
        self.spent_ms += took_ms;
        let (case, label, index) =
            (&plan.case(trial).id, &plan.arm(trial).name, trial.repetition - 1);
        let account = checks.first().and_then(|it| Account::deserialize(it.detail.as_ref()?).ok());
        let (calls, is_ok, paint) =
            (account.and_then(|it| it.calls_made), error.is_none(), progress.paint);
        match progress.mode {
            Mode::Quiet => return progress.dot(is_ok),
            Mode::Json => {
                return progress.json(&known(json!({
                    "kind": "rep-complete",
                    "index": self.done,
                    "total": total,
                    "caseId": case,
                    "cellLabel": label,
                    "repIndex": index,
                    "ok": is_ok,
                    "durationMs": took_ms,
                    "toolCallCount": calls,
                    "errorMessage": error,
                })));
            }
            Mode::Default | Mode::Verbose => {}
        }
        let mut line = format!(
            "{} [{}/{total}] {} #{index}  {}  {}",
            paint.mark(is_ok),
            self.done,
            inert(&format!("{case} @ {label}")),
            paint.by_result(is_ok, "ok", "FAIL"),
            duration(took_ms)
        );
        line += &progress.remaining(self.spent_ms / self.jobs as u64, self.done, total);
        line.extend(error.map(|error| progress.trouble(&error)));
        if let Some(calls) = calls.filter(|_| progress.mode == Mode::Verbose) {
            let result = |check: &CheckResult| {
                format!("{} {}", paint.mark(check.answer == Answer::Pass), inert(&check.check))
            };
            let results = Vec::from_iter(checks.iter().map(result)).join(", ");
            line += &format!("  tools={calls}  {results}");
        }
        progress.line(&line);
    }

    pub(super) fn conclude(&self, rows: &[Row], took_ms: u64) {
        match self.progress.mode {
            Mode::Quiet => self.progress.line(""),
            Mode::Json => self.conclude_in_json(rows, took_ms),
            Mode::Default | Mode::Verbose => self.conclude_in_words(rows, took_ms),
        }
    }

    fn conclude_in_json(&self, rows: &[Row], took_ms: u64) {
        for row in rows {
            let stats = row.stats.iter().map(|it| {
                json!({"description": it.description, "passRate": it.pass_rate, "meetsThreshold": it.meets_threshold})
            });
            self.progress.json(&json!({
                "kind": "cell-complete",
                "caseId": row.case_id,
                "cellLabel": row.label,
                "passed": row.passed,
                "adapterErrors": row.adapter_errors,
                "assertionStats": Vec::from_iter(stats),
            }));
        }
        self.progress.json(&json!({
            "kind": "suite-complete",
            "durationMs": took_ms,
            "cellsTotal": rows.len(),
            "cellsPassed": rows.iter().filter(|row| row.passed).count(),
        }));
    }

    fn conclude_in_words(&self, rows: &[Row], took_ms: u64) {
        let (progress, paint) = (self.progress, self.progress.paint);
        for row in rows {
            let stats =
                row.stats.iter().map(|it| format!("{} {}", inert(&it.description), row.rate(it)));
            let stats = Vec::from_iter(stats).join(" · ");
            progress.line(&format!("{} {}  {stats}", paint.mark(row.passed), row.heading(paint)));
        }
        let all: u64 = rows.iter().map(|row| row.repetitions).sum();
        let errors: u64 = rows.iter().map(|row| row.adapter_errors).sum();
        let trouble =
            if errors == 0 { String::new() } else { format!(", {errors} adapter error(s)") };
        let (took, fine) = (duration(took_ms), all - errors);
        progress.line(&format!("\nFinished in {took} ({fine}/{all} reps ok{trouble})\n"));
    }
}
