//! A run in other formats. Trials come by case, then arm, then repetition.

mod junit;
mod trajectory_view;

use std::io::Write;

pub use junit::junit;
pub use trajectory_view::trajectory_view;

use crate::{Error, Report, TrialRecord};

/// What the reader should know of an export, such as a number that its format forced on us.
pub type Warnings = Vec<String>;

/// A [`TrialRecord`] a line.
pub fn jsonl(report: &Report, out: &mut dyn Write) -> Result<Warnings, Error> {
    for trial in report.standing.trials() {
        write_line(out, &TrialRecord::new(report, trial.trial)?)?;
    }
    Ok(Warnings::new())
}

fn write_line(out: &mut dyn Write, record: &impl serde::Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, record)?;
    writeln!(out)
}
