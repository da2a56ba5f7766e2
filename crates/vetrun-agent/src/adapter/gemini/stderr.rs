//! What only stderr and the exit status tell: retries, and why a request failed.

use serde_json::json;
use vetrun_process::Ending as Exit;

use crate::trajectory::{End, Recorder, Status, ToolKind};

const RETRY: &str = "Attempt ";
const REQUEST_FAILED: &str = "Error when talking to Gemini API";
const SUBAGENT_FAILED: &str = "Subagent '";
const NO_CONNECTION: &str = "fetch failed";
const EXIT_NOT_SIGNED_IN: i32 = 41;

/// A line that announces an error, and the dump of that error below it.
struct Report<'a> {
    headline: &'a str,
    status: Option<u16>,
    is_retried: bool,
}

pub(super) fn read(stderr: &str, exit: &Exit, recorder: &mut Recorder) {
    let reports = reports(stderr);
    record_retries(&reports, recorder);
    let code = match exit {
        Exit::Exited { code } => Some(*code),
        _ => None,
    };
    let outage = match &recorder.trajectory.end {
        None if code == Some(EXIT_NOT_SIGNED_IN) => Some(provider_error(
            Some(401),
            stderr.trim_end().lines().last().unwrap_or("not signed in"),
        )),
        Some(End::Failed { message }) => failed_request(&reports, code, message),
        _ => None,
    };
    if let Some(end) = outage.or_else(|| subagent_outage(&reports)) {
        recorder.trajectory.end = Some(end);
    }
}

fn reports(stderr: &str) -> Vec<Report<'_>> {
    let number_after = |line: &str, label: &str| line.split_once(label)?.1.get(..3)?.parse().ok();
    let mut reports = Vec::new();
    for line in stderr.lines() {
        if [RETRY, REQUEST_FAILED, SUBAGENT_FAILED].iter().any(|start| line.starts_with(start)) {
            reports.push(Report {
                headline: line,
                status: number_after(line, "with status "),
                is_retried: false,
            });
        }
        if let Some(report) = reports.last_mut() {
            report.status = report.status.or_else(|| number_after(line, "  status: "));
            report.is_retried |= report.headline.starts_with(RETRY) && line.contains("Retrying ");
        }
    }
    reports
}

/// Stderr has no times. A retry is known to be over if the agent ended, or was busy with a tool.
fn record_retries(reports: &[Report<'_>], recorder: &mut Recorder) {
    let trajectory = &recorder.trajectory;
    let is_busy = trajectory
        .calls
        .iter()
        .any(|call| call.status == Status::Unfinished && call.kind != Some(ToolKind::Subagent));
    let recovered = is_busy || matches!(trajectory.end, Some(End::Completed | End::TurnLimit));
    for report in reports.iter().filter(|report| report.is_retried) {
        recorder.retry(report.status, json!({"stderr": report.headline}));
    }
    recorder.trajectory.retries.iter_mut().for_each(|retry| retry.recovered |= recovered);
}

fn failed_request(reports: &[Report<'_>], code: Option<i32>, message: &str) -> Option<End> {
    let report = reports.iter().rfind(|report| report.headline.starts_with(REQUEST_FAILED));
    let status = match code {
        Some(EXIT_NOT_SIGNED_IN) => Some(401),
        // It exits with the HTTP status, of which one byte survives.
        Some(code @ 144..=255) => u16::try_from(code + 256).ok(),
        _ => report.and_then(|report| report.status),
    };
    (status.is_some() || report.is_some() || message.contains(NO_CONNECTION))
        .then(|| provider_error(status, message))
}

/// The main agent carries on when a sub-agent's provider fails, but not as it would have.
fn subagent_outage(reports: &[Report<'_>]) -> Option<End> {
    let is_outage = |report: &&Report<'_>| {
        report.status.map_or(report.headline.contains(NO_CONNECTION), |status| status != 400)
    };
    let report = reports
        .iter()
        .filter(|report| report.headline.starts_with(SUBAGENT_FAILED))
        .find(is_outage)?;
    Some(provider_error(report.status, report.headline))
}

fn provider_error(status: Option<u16>, message: &str) -> End {
    // This API refuses a key with a 400.
    let is_bad_key =
        ["API key not valid", "API key expired"].iter().any(|phrase| message.contains(phrase));
    End::ProviderError {
        status: if is_bad_key { Some(401) } else { status },
        message: message.to_owned(),
    }
}
