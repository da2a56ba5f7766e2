//! A record as one row for each of its metrics.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use vetrun_metewand::record::{Coverage, ExportRecord, ExportRow, Measurement, Object};

pub(super) fn of(record: &ExportRecord) -> impl Iterator<Item = ExportRow<'_>> {
    let mut metrics = Vec::new();
    record.metrics.iter().for_each(|data| leaves("", data, &mut metrics));
    if metrics.is_empty() {
        metrics.push((None, &Value::Null));
    }
    let measured = |name: &str| {
        let measurement =
            record.provenance.as_ref()?.get("data")?.get("measurements")?.get(name)?;
        Measurement::deserialize(measurement).ok()
    };
    let timed = |name: &str| record.timing.as_ref()?.get(name)?.as_u64();
    let figure = move |name| measured(name).and_then(Measurement::value);
    let status = move |name| measured(name).map_or(Coverage::Unavailable, Measurement::coverage);
    metrics.into_iter().map(move |(metric_name, value)| ExportRow {
        record: Cow::Borrowed(record),
        metric_name,
        metric_value: Cow::Borrowed(value),
        metric_unit: None,
        metric_direction: None,
        timed_wall_time_ns: figure("timed_wall_time_ns"),
        timed_wall_time_status: status("timed_wall_time_ns"),
        implementation_time_ns: timed("implementation_time_ns"),
        evaluation_time_ns: figure("evaluation_time_ns"),
        cpu_time_ns: figure("cpu_time_ns"),
        cpu_time_status: status("cpu_time_ns"),
        peak_rss_bytes: figure("peak_rss_bytes"),
        peak_rss_status: status("peak_rss_bytes"),
    })
}

/// Each by its JSON Pointer. An array stays whole, since its items are no repetitions.
fn leaves<'a>(parent: &str, data: &'a Object, found: &mut Vec<(Option<String>, &'a Value)>) {
    let mut fields = Vec::from_iter(data);
    fields.sort_unstable_by_key(|(key, _)| *key);
    for (key, value) in fields {
        let pointer = format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"));
        match value {
            Value::Object(inner) if !inner.is_empty() => leaves(&pointer, inner, found),
            leaf => found.push((Some(pointer), leaf)),
        }
    }
}
