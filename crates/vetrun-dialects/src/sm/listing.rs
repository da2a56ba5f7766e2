//! Gathers the results of cases, and lists them on stderr in the suite's order.

use std::collections::BTreeMap;

use vetrun_conformance::evidence::{Role, TRANSCRIPT, Transcript};
use vetrun_conformance::{Suite, sanitise};
use vetrun_engine::{Error, Event, Trial};
use vetrun_report::{Report, console};

use super::document::{CaseResult, pass_count};

const INDENT: &str = "        ";
const MAX_STREAM_LINES: usize = 40;

pub(super) struct Listing<'a> {
    suite: &'a Suite,
    is_shown: bool,
    /// Of the suite's first cases.
    pub(super) results: Vec<CaseResult>,
    /// Of those that ended before an earlier one.
    ahead: BTreeMap<usize, CaseResult>,
    /// How many scopes have been listed to their end.
    scopes_done: usize,
}

impl<'a> Listing<'a> {
    pub(super) fn new(suite: &'a Suite, is_shown: bool) -> Self {
        Self { suite, is_shown, results: Vec::new(), ahead: BTreeMap::new(), scopes_done: 0 }
    }

    /// There is one program and one trial, so a cell is a case.
    pub(super) fn observe(&mut self, event: Event) {
        let Event::Settled { trial: Trial { cell, .. }, outcome, checks, fault, .. } = event else {
            return;
        };
        self.ahead.insert(
            cell,
            CaseResult::new(&self.suite.cases[cell], outcome, &checks, fault.as_ref()),
        );
        while let Some(scope) = self.suite.scopes.get(self.scopes_done) {
            let (label, next) = (&scope.label, self.results.len());
            if scope.cases.is_empty() {
                self.show(&format!("Conformance scope {label} has no cases."));
            } else if next == scope.cases.end {
                let passed = pass_count(&self.results[scope.cases.clone()]);
                self.show(&format!("{label}: {passed}/{} passed.", scope.cases.len()));
            } else {
                let Some(result) = self.ahead.remove(&next) else { return };
                if next == scope.cases.start {
                    self.show(&format!(
                        "Running conformance scope {label} ({} case(s)) ...",
                        scope.cases.len()
                    ));
                }
                self.show_case(&result);
                self.results.push(result);
                continue;
            }
            self.scopes_done += 1;
        }
    }

    fn show_case(&self, result: &CaseResult) {
        self.show(&format!(
            "  {:4}  {}",
            if result.has_passed() { "ok" } else { "FAIL" },
            result.id
        ));
        for failure in &result.failures {
            let text = format!("- [{}] {}", failure.kind(), failure.reason());
            text.lines().for_each(|line| self.show(&format!("{INDENT}{line}")));
        }
    }

    /// What the invocation of each failed case printed.
    pub(super) fn show_streams(&self, report: &Report) -> Result<(), Error> {
        let results = self.results.iter().enumerate();
        for (cell, result) in results.filter(|(_, result)| self.is_shown && !result.has_passed()) {
            let part = |name: &str| {
                report.part(Trial { cell, repetition: 1 }, name).map(Option::unwrap_or_default)
            };
            let transcript: Transcript =
                serde_json::from_slice(&part(TRANSCRIPT)?).unwrap_or_default();
            for step in transcript.steps.iter().filter(|step| step.role == Role::Invocation) {
                self.show_stream(&result.id, "stdout", &part(&step.stdout_part())?);
                self.show_stream(&result.id, "stderr", &part(&step.stderr_part())?);
            }
        }
        Ok(())
    }

    fn show_stream(&self, id: &str, name: &str, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let mut lines = text.lines();
        if !text.is_empty() {
            self.show(&format!("  --- {name} of {id} ---"));
        }
        for line in lines.by_ref().take(MAX_STREAM_LINES) {
            self.show(&format!("{INDENT}{}", sanitise(line)));
        }
        if let rest @ 1.. = lines.count() {
            self.show(&format!("{INDENT}… {rest} more; `vetrun show` has them"));
        }
    }

    fn show(&self, line: &str) {
        if self.is_shown {
            console::note(line);
        }
    }
}
