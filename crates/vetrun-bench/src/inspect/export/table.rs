//! Rows as JSON Lines or CSV.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use vetrun_metewand::canonical;
use vetrun_metewand::record::ExportRow;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Jsonl,
    Csv,
}

impl Format {
    pub(super) fn file_name(self) -> &'static str {
        match self {
            Self::Jsonl => "results.jsonl",
            Self::Csv => "results.csv",
        }
    }
}

const COLUMNS: &str = "schema_version record_type id candidate_id logical_run_id resolved_run_id \
    logical_slot_id resolved_slot_id logical_observation_slot_id resolved_observation_slot_id \
    attempt_id retry_index attempt_state outcome valid selected completion failure_code warmup \
    compatibility_id timing_scope primary_time environment_class control_class control_evidence \
    metric_name metric_value metric_unit metric_direction timed_wall_time_ns \
    timed_wall_time_status implementation_time_ns evaluation_time_ns cpu_time_ns cpu_time_status \
    peak_rss_bytes peak_rss_status metric_schema result_schema timing compatibility provenance \
    evidence";

pub(super) enum Table<W: Write> {
    Jsonl(W),
    Csv(Box<csv::Writer<W>>),
}

impl<W: Write> Table<W> {
    pub(super) fn new(format: Format, out: W) -> io::Result<Self> {
        if format == Format::Jsonl {
            return Ok(Self::Jsonl(out));
        }
        let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
        csv.write_record(COLUMNS.split(' '))?;
        Ok(Self::Csv(Box::new(csv)))
    }

    pub(super) fn add(&mut self, row: &ExportRow<'_>) -> io::Result<()> {
        match self {
            Self::Jsonl(out) => write_line(out, row),
            Self::Csv(csv) => {
                let row = serde_json::to_value(row)?;
                Ok(csv.write_record(COLUMNS.split(' ').map(|column| cell(&row, column)))?)
            }
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Jsonl(out) => out.flush(),
            Self::Csv(csv) => csv.flush(),
        }
    }
}

pub(super) fn write_line(out: &mut impl Write, record: &impl Serialize) -> io::Result<()> {
    out.write_all(&canonical::to_vec(&serde_json::to_value(record)?))?;
    out.write_all(b"\n")
}

/// No cell is a formula to a spreadsheet. Users' text is either inside JSON, where it follows a
/// quote or a bracket, or a pointer, which starts with `/`, or the path of a schema.
fn cell(row: &Value, column: &str) -> String {
    match row.get(column).unwrap_or(&row["compatibility"][column]) {
        value if column == "metric_value" => canonical::to_string(value),
        Value::Null => String::new(),
        Value::String(path) if path.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("./{path}")
        }
        Value::String(text) => text.clone(),
        value => canonical::to_string(value),
    }
}
