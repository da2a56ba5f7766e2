//! Waza's JUnit XML: a test suite for each eval and model, a test case for each task.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use vetrun_engine::Error;

use super::scores::{Scores, means, spread};
use super::trial::Status;

pub(super) fn suite(scores: &Scores<'_>, duration: Duration) -> Result<TestSuite, Error> {
    let eval = scores.eval;
    let mut suite = TestSuite::new(&eval.name);
    let score = format!("{:.4}", spread(&means(&scores.tasks, |task| &task.scores)).mean);
    suite.set_time(duration).add_properties([
        ("skill", &*eval.skill),
        ("model", eval.model.as_deref().unwrap_or_default()),
        ("engine", eval.engine),
        ("score", &score),
    ]);
    for task in &scores.tasks {
        let status = match task.status() {
            Status::Passed => TestCaseStatus::success(),
            Status::Skipped => TestCaseStatus::skipped(),
            Status::Failed | Status::Error => {
                let message = format!("{}: score={:.2}", task.task.name, spread(&task.scores).mean);
                let mut status = failure("GraderFailure", &message);
                status.set_description(scores.reasons(task)?.join("\n"));
                status
            }
        };
        let mut case = TestCase::new(&task.task.name, status);
        case.set_classname(&eval.skill).set_time(Duration::from_millis(task.mean_duration_ms));
        suite.add_test_case(case);
    }
    // Readers of JUnit look only at test cases.
    for (name, reason) in scores.shortfalls() {
        let mut case = TestCase::new(name, failure("MetricFailure", &reason));
        case.set_classname(&eval.skill);
        suite.add_test_case(case);
    }
    Ok(suite)
}

fn failure(kind: &str, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(kind).set_message(message);
    status
}

pub(super) fn write(suites: &[TestSuite], out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new("waza");
    report.set_time(suites.iter().filter_map(|suite| suite.time).sum());
    report.add_test_suites(suites.iter().cloned());
    vetrun_report::export::write_junit(&report, out)
}
