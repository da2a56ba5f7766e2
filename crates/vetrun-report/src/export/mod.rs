//! A run in other formats. Trials come by case, then arm, then repetition.

mod atif;
mod csv;
pub mod dialogue;
mod junit;
mod markdown;
mod otlp;
mod traced;
mod trajectory_view;

use std::io::Write;

use serde_json::Value;

pub use self::csv::csv;
pub use junit::{junit, write_xml as write_junit};
pub use markdown::markdown;
pub use otlp::{Attributes, Span, Trace};
pub use traced::{FileNames, Traced};
pub use trajectory_view::{trajectory_view, view as view_of};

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

/// A format with a whole document for each trial.
#[derive(Clone, Copy)]
pub enum Traces {
    Otlp,
    Atif,
}

impl Traces {
    /// A document a line.
    pub fn write(self, report: &Report, out: &mut dyn Write) -> Result<Warnings, Error> {
        self.for_each(report, |_, document| Ok(write_line(out, document)?))
    }

    /// Hands on each document, with a name for its file.
    pub fn for_each<E: From<Error>>(
        self,
        report: &Report,
        mut take: impl FnMut(String, &Value) -> Result<(), E>,
    ) -> Result<Warnings, E> {
        let (plan, mut names, mut left_out) = (&report.run.plan, FileNames::default(), 0);
        for standing in report.standing.trials() {
            let Some(traced) = Traced::read(report, standing)? else {
                left_out += 1;
                continue;
            };
            let (document, extension) = match self {
                Self::Otlp => (Trace::of(&traced).request(), "otlp.json"),
                Self::Atif => (atif::document(&traced), "atif.json"),
            };
            let (case, arm) = (&plan.case(standing.trial).id, &plan.arm(standing.trial).name);
            let repetition = standing.trial.repetition.to_string();
            take(names.next(case, arm, &repetition, extension), &document)?;
        }
        let gap =
            (left_out > 0).then(|| format!("trials with no trajectory, left out: {left_out}"));
        Ok(gap.into_iter().collect())
    }
}

/// An object without its null fields: what is not known is absent.
pub fn known(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

fn write_line(out: &mut dyn Write, record: &impl serde::Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, record)?;
    writeln!(out)
}
