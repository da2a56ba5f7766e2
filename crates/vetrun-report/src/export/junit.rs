//! JUnit XML: a test suite for each arm, a test case for each trial.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use vetrun_engine::{Outcome, TrialStanding, Verdict};

use super::Warnings;
use crate::terminal::style::steers;
use crate::{Error, Report};

pub fn junit(report: &Report, out: &mut dyn Write) -> Result<Warnings, Error> {
    let Report { run, standing, ruling } = report;
    let label = if run.plan.scripted { " (scripted)" } else { "" };
    let mut suites: Vec<_> =
        run.plan.arms.iter().map(|arm| TestSuite::new(format!("{}{label}", arm.name))).collect();
    for trial in standing.trials() {
        let mut case = TestCase::new(run.plan.name(trial.trial), status(report, trial)?);
        case.set_classname(&run.plan.case(trial.trial).id);
        case.time = trial.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        suites[run.plan.cells[trial.trial.cell].arm].add_test_case(case);
    }
    // A gate can miss with no failed trial, and readers of JUnit look only at test cases.
    let is_red = suites.iter().any(|suite| suite.failures + suite.errors > 0);
    if !report.is_success() && !is_red {
        let is_fail = ruling.verdict == Verdict::Fail;
        let mut status = TestCaseStatus::non_success(if is_fail {
            NonSuccessKind::Failure
        } else {
            NonSuccessKind::Error
        });
        status.set_type(ruling.verdict.to_string()).set_message(&*ruling.reason);
        let mut gate = TestSuite::new(format!("gate{label}"));
        gate.add_test_case(TestCase::new("verdict", status));
        suites.push(gate);
    }
    let verdict = report.verdict().map_or("none".to_owned(), |verdict| verdict.to_string());
    let scripted = run.plan.scripted.to_string();
    for suite in &mut suites {
        suite.add_properties([
            ("run", &*run.id),
            ("verdict", &verdict),
            ("reason", &ruling.reason),
            ("scripted", &scripted),
        ]);
    }
    let mut document = quick_junit::Report::new(format!("{}{label}", run.plan.suite));
    document.add_test_suites(suites);
    write_xml(&document, out)?;
    Ok(Warnings::new())
}

/// The library leaves in some characters that make a reader refuse the whole file.
pub fn write_xml(document: &quick_junit::Report, out: &mut dyn Write) -> io::Result<()> {
    let xml = document.to_string().map_err(io::Error::other)?;
    let mut safe = String::with_capacity(xml.len());
    for c in xml.chars() {
        match steers(c) && !c.is_ascii_whitespace() {
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    out.write_all(safe.as_bytes())
}

fn status(report: &Report, trial: &TrialStanding) -> Result<TestCaseStatus, Error> {
    let is_gated = report.run.rubric.gate.holds_to_account(report.run.plan.arm(trial.trial));
    if !report.ruling.counts(trial.trial) {
        let mut status = TestCaseStatus::skipped();
        status.set_message("past the stopping point, and not counted");
        return Ok(status);
    }
    let mut status = match trial.outcome {
        Outcome::Passed => return Ok(TestCaseStatus::success()),
        Outcome::Failed if is_gated => TestCaseStatus::non_success(NonSuccessKind::Failure),
        // Readers of JUnit go red on any failure, and a baseline is there to fail.
        Outcome::Failed => TestCaseStatus::skipped(),
        // They stay green on skipped tests, and an unfinished run must not.
        Outcome::Skipped if report.ruling.verdict != Verdict::Inconclusive => {
            TestCaseStatus::skipped()
        }
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let grounds = report.grounds(trial)?;
    let checks = grounds.checks.iter().filter(|check| check.is_trouble());
    let checks = checks.map(|check| {
        format!("{}\nexpected: {}\nseen: {}", check.check, check.expected, check.seen)
    });
    let fault = grounds
        .fault
        .iter()
        .map(|fault| format!("{}: {}\nnext: {}", fault.cause, fault.detail, fault.next_step));
    let description = fault.chain(checks).collect::<Vec<_>>().join("\n\n");
    let message = description.lines().next().unwrap_or("the trial was not run");
    let ungated =
        if trial.outcome == Outcome::Failed && !is_gated { "failed, but not gated: " } else { "" };
    status
        .set_type(trial.outcome.name())
        .set_message(format!("{ungated}{message}"))
        .set_description(description);
    Ok(status)
}
