//! The times in a log.

use serde_json::Value;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

/// Turns the log's time of day into the time since the attempt started.
#[derive(Clone, Copy)]
pub(super) struct Clock(u64);

impl Clock {
    pub(super) fn new(main: &[Value], started_ms: u64) -> Self {
        let start = main.iter().find(|record| record["payload"]["type"] == "task_started");
        Self(start.and_then(time_of_day).unwrap_or(0) + DAY_MS - started_ms % DAY_MS)
    }

    pub(super) fn read(self, record: &Value) -> Option<u64> {
        Some((time_of_day(record)? + 2 * DAY_MS - self.0 % DAY_MS) % DAY_MS)
    }
}

fn time_of_day(record: &Value) -> Option<u64> {
    let stamp = record["timestamp"].as_str()?;
    let part = |from: usize, to: usize| stamp.get(from..to)?.parse::<u64>().ok();
    Some(((part(11, 13)? * 60 + part(14, 16)?) * 60 + part(17, 19)?) * 1000 + part(20, 23)?)
}
