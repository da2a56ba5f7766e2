//! `metewand explain`.

use std::io::{self, Write};

use regex::Regex;
use vetrun_bench::inspect;
use vetrun_metewand::record::{Explanation, OfCommand, STORED_ID, Subject};
use vetrun_report::terminal::{inert, inert_lines};

use super::output::{Exit, Output, Stop};
use super::status::Sources;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// A whole ID, as `plan`, `run` or `status` prints it
    #[arg(value_name = "ID", value_parser = whole_id)]
    id: String,
    #[command(flatten)]
    sources: Sources,
}

fn whole_id(written: &str) -> Result<String, &'static str> {
    let is_whole = Regex::new(STORED_ID).is_ok_and(|pattern| pattern.is_match(written));
    is_whole.then(|| written.to_owned()).ok_or("it is not a whole ID, `mw1-<kind>-<64 hex digits>`")
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let (plan, stored) = flags.sources.read()?;
    let subject = inspect::explain(&flags.id, plan.as_ref(), stored.as_ref())?;
    let data = OfCommand { command: "explain", report: Explanation { subject } };
    output.result(&data, |out| write(out, &data.report.subject))?;
    Ok(Exit::Success)
}

fn write(out: &mut dyn Write, subject: &Subject) -> io::Result<()> {
    writeln!(out, "{} {}", subject.kind, subject.id)?;
    subject.label.iter().try_for_each(|label| writeln!(out, "Name: {}", inert(label)))?;
    write!(out, "{}", inert_lines(&serde_json::to_string_pretty(&subject.record)?))?;
    subject.paths.iter().try_for_each(|path| writeln!(out, "Path: {}", inert(path)))?;
    subject.related_ids.iter().try_for_each(|id| writeln!(out, "Related: {id}"))
}
