//! What went wrong in a run, each thing once.

use std::collections::HashMap;
use std::io::{self, Write};

use vetrun_engine::{Answer, CheckResult, Fault, Outcome, Trial};

use super::Page;
use super::style::{self, BOLD, DIM, UNSURE, counted, inert, paint};
use crate::{Error, Report};

const MAX_SHOWN: usize = 20;

/// The first trial that met something, and how many did.
struct Trouble {
    first: Trial,
    trials: u64,
    what: What,
}

enum What {
    Check(CheckResult),
    Fault(Fault),
}

pub(super) fn write_trouble(out: &mut dyn Page, report: &Report) -> Result<(), Error> {
    let plan = &report.run.plan;
    let mut troubles = gather(report)?;
    troubles.sort_by_key(|trouble| {
        (matches!(trouble.what, What::Check(_)), plan.arm(trouble.first).baseline)
    });
    for Trouble { first, trials, what } in troubles.iter().take(MAX_SHOWN) {
        let outcome = match what {
            What::Fault(_) => Outcome::Errored,
            What::Check(check) if check.answer == Answer::Fail => Outcome::Failed,
            What::Check(_) => Outcome::Unknown,
        };
        let others = if *trials > 1 { format!(" and {} more", trials - 1) } else { String::new() };
        let is_baseline = plan.arm(*first).baseline && outcome != Outcome::Errored;
        let (colour, role) =
            if is_baseline { (DIM, " (baseline)") } else { (style::of_outcome(outcome), "") };
        writeln!(
            out,
            "\n{} {}{others}{role}",
            paint(colour, outcome),
            paint(BOLD, inert(&plan.name(*first)))
        )?;
        match what {
            What::Check(check) => {
                out.fields(&[
                    ("check", &check.check),
                    ("expected", &check.expected),
                    ("seen", &check.seen),
                ])?;
            }
            What::Fault(fault) => write_fault(out, fault)?,
        }
    }
    if troubles.len() > MAX_SHOWN {
        let rest = counted((troubles.len() - MAX_SHOWN) as u64, "more problem");
        writeln!(out, "\n{rest}; `vetrun export --format jsonl` has all.")?;
    }
    Ok(write_warnings(out, report)?)
}

fn write_warnings(out: &mut dyn Write, Report { run, standing, .. }: &Report) -> io::Result<()> {
    if standing.warning_count > 0 {
        writeln!(out)?;
    }
    for (trial, warning) in &standing.warnings {
        let what = inert(&format!("{}: {warning}", run.plan.name(*trial)));
        writeln!(out, "{} {what}", paint(UNSURE, "warning"))?;
    }
    match standing.warning_count - standing.warnings.len() as u64 {
        0 => Ok(()),
        rest => writeln!(out, "and {}", counted(rest, "more warning")),
    }
}

/// Checks are told apart by cell. A fault is the same wherever it strikes.
fn gather(report: &Report) -> Result<Vec<Trouble>, Error> {
    let mut troubles: Vec<Trouble> = Vec::new();
    let mut index_of = HashMap::new();
    let counted = report.standing.trials().iter().filter(|trial| report.ruling.counts(trial.trial));
    for trial in counted.filter(|trial| trial.outcome != Outcome::Passed) {
        let grounds = report.grounds(trial)?;
        let checks = grounds.checks.into_iter().enumerate().filter(|(_, check)| check.is_trouble());
        let checks = checks.map(|(place, check)| {
            (
                (
                    Some((trial.trial.cell, place, check.answer == Answer::Fail)),
                    check.check.clone(),
                ),
                What::Check(check),
            )
        });
        let fault = grounds
            .fault
            .map(|fault| ((None, format!("{} {}", fault.cause, fault.detail)), What::Fault(fault)));
        for (key, what) in checks.chain(fault) {
            let index = *index_of.entry(key).or_insert(troubles.len());
            match troubles.get_mut(index) {
                Some(known) => known.trials += 1,
                None => troubles.push(Trouble { first: trial.trial, trials: 1, what }),
            }
        }
    }
    Ok(troubles)
}

pub(super) fn write_fault(out: &mut dyn Page, fault: &Fault) -> io::Result<()> {
    out.fields(&[
        ("cause", &format!("{}: {}", fault.cause, fault.detail)),
        ("next", &fault.next_step),
    ])
}

pub(super) fn write_fields(out: &mut dyn Write, fields: &[(&str, &str)]) -> io::Result<()> {
    fields.iter().try_for_each(|(name, value)| {
        writeln!(out, "  {}  {}", paint(DIM, format!("{name:8}")), inert(value))
    })
}
