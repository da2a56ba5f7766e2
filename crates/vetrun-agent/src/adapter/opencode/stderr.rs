//! opencode's warnings, the only sign of a retry or of a server that did not start.

use serde_json::json;

use super::part::Clock;
use crate::trajectory::{Recorder, Server};

/// Warnings are read after the events, so only their times tell whether a reply followed.
#[derive(Default)]
pub(super) struct Retries {
    /// One for each of the trajectory's retries.
    times: Vec<Option<u64>>,
    last_reply: Option<u64>,
}

impl Retries {
    pub(super) fn note_reply(&mut self, time: Option<u64>) {
        self.last_reply = self.last_reply.max(time);
    }

    pub(super) fn settle(&self, recorder: &mut Recorder) {
        for (retry, time) in recorder.trajectory.retries.iter_mut().zip(&self.times) {
            retry.recovered = time.is_some() && *time < self.last_reply;
        }
    }
}

pub(super) fn read(stderr: &[u8], retries: &mut Retries, clock: Clock, recorder: &mut Recorder) {
    let stderr = String::from_utf8_lossy(stderr);
    let mut failed_requests = Vec::new();
    for line in stderr.lines().filter(|line| line.starts_with("timestamp=")) {
        match field(line, "message") {
            Some("stream error") => failed_requests.push(line),
            // It gave up, so the request that failed last was not sent again.
            Some("process") if field(line, "level") == Some("ERROR") => {
                let session = field(line, "session.id");
                if let Some(last) =
                    failed_requests.iter().rposition(|line| field(line, "session.id") == session)
                {
                    failed_requests.remove(last);
                }
            }
            Some("server unavailable") => {
                let name = field(line, "key").unwrap_or_default().to_owned();
                let server = Server { name, status: "failed".to_owned() };
                recorder.trajectory.session.servers.push(server);
            }
            _ => {}
        }
    }
    for line in failed_requests {
        let time = time(line);
        // The warning has no HTTP status.
        recorder.retry(None, json!(line));
        if let Some(retry) = recorder.trajectory.retries.last_mut() {
            retry.at_ms = clock.since_start(time).unwrap_or(retry.at_ms);
        }
        retries.times.push(time);
    }
    retries.settle(recorder);
}

/// From `name=value` or `name="some words"`.
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = line.split_once(&format!(" {name}="))?;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(' ').next(),
    }
}

fn time(line: &str) -> Option<u64> {
    let written = line.strip_prefix("timestamp=")?.split(' ').next()?;
    written.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}
