//! What a conformance run shows beyond any run: the cases on which programs differ, those that
//! are flaky, and the processes of a trial.

use std::io::Write;

use anstyle::Style;
use vetrun_conformance::evidence::{self, Role, Transcript};
use vetrun_engine::{Tally, Trial};

use super::Page;
use super::style::{BOLD, DIM, counted, inert, paint};
use super::trial::{MAX_TEXT_LINES, clipped, heading, write_changes, write_excerpt};
use crate::{Error, Report};

const MAX_ROWS: usize = 60;

/// A case, with its trials on each program.
type Row<'a> = (&'a str, Vec<Tally>);

pub(super) fn write_contrasts(out: &mut dyn Page, report: &Report) -> Result<(), Error> {
    let plan = &report.run.plan;
    if plan.kind != vetrun_conformance::KIND || plan.trial_count() == plan.cases.len() as u64 {
        return Ok(());
    }
    let tallies = vec![Tally::default(); plan.arms.len()];
    let mut rows = Vec::from_iter(plan.cases.iter().map(|case| (&*case.id, tallies.clone())));
    for (index, cell) in plan.cells.iter().enumerate() {
        rows[cell.case].1[cell.arm] = report.counted_of_cell(index).map(|it| it.outcome).collect();
    }
    if plan.arms.len() > 1 {
        write_differences(out, report, &rows)?;
    }
    let flaky = Vec::from_iter(rows.iter().filter(|(_, tallies)| tallies.iter().any(is_flaky)));
    if !flaky.is_empty() {
        heading(
            out,
            &format!("Flaky: {} both passed and failed", counted(flaky.len() as u64, "case")),
        )?;
        write_rows(out, report, &flaky)?;
    }
    Ok(())
}

fn is_flaky(tally: &Tally) -> bool {
    tally.passed > 0 && tally.failed > 0
}

/// Only a case that has a result on every program is compared.
fn write_differences(out: &mut dyn Page, report: &Report, rows: &[Row<'_>]) -> Result<(), Error> {
    let compared =
        rows.iter().filter(|(_, tallies)| tallies.iter().all(|it| it.passed + it.failed > 0));
    let results = |tally: &Tally| (tally.passed > 0, tally.failed > 0);
    let differs =
        |(_, tallies): &&Row<'_>| tallies.windows(2).any(|it| results(&it[0]) != results(&it[1]));
    let differing = Vec::from_iter(compared.clone().filter(differs));
    let all = counted(compared.count() as u64, "case");
    if differing.is_empty() {
        return Ok(heading(out, &format!("The programs have the same outcome on {all}"))?);
    }
    heading(out, &format!("The programs differ on {} of {all}", differing.len()))?;
    write_rows(out, report, &differing)
}

fn write_rows(out: &mut dyn Page, report: &Report, rows: &[&Row<'_>]) -> Result<(), Error> {
    let result = |tally: &Tally| match (tally.passed, tally.failed) {
        (0, 0) => "no result".to_owned(),
        (_, 0) => "passed".to_owned(),
        (0, _) => "failed".to_owned(),
        (passed, failed) => format!("passed {passed} of {}", passed + failed),
    };
    let shown = rows.iter().take(MAX_ROWS).map(|(case, tallies)| {
        (Style::new(), [(*case).to_owned()].into_iter().chain(tallies.iter().map(result)).collect())
    });
    let names = Vec::from_iter(report.run.plan.arms.iter().map(|arm| inert(&arm.name)));
    let header = Vec::from_iter(["case"].into_iter().chain(names.iter().map(String::as_str)));
    out.table(&header, header.len(), &Vec::from_iter(shown))?;
    if let rest @ 1.. = rows.len().saturating_sub(MAX_ROWS) {
        writeln!(out, "  {}", paint(DIM, format!("{rest} more; --format json has all")))?;
    }
    Ok(())
}

pub(super) fn write_evidence(
    out: &mut dyn Write,
    report: &Report,
    trial: Trial,
) -> Result<(), Error> {
    let transcript: Transcript = report.json_part(trial, evidence::TRANSCRIPT)?.unwrap_or_default();
    let write_part = |out: &mut dyn Write, name: String| {
        if let Some(bytes) = report.part(trial, &name)? {
            writeln!(out, "    {}", paint(DIM, inert(&name)))?;
            write_excerpt(out, "    ", &String::from_utf8_lossy(&bytes), MAX_TEXT_LINES)?;
        }
        Ok::<_, Error>(())
    };
    for steps in transcript.steps.chunk_by(|one, next| one.role == next.role) {
        let title = match steps[0].role {
            Role::Setup => "Setup",
            Role::Server => "Server",
            Role::Invocation => "Invocation",
        };
        heading(out, title)?;
        for step in steps {
            let (line, ending) = (clipped(&step.command_line()), inert(&step.ending.to_string()));
            writeln!(out, "  → {}  {ending}", paint(BOLD, line))?;
            write_part(out, step.stdout_part())?;
            write_part(out, step.stderr_part())?;
        }
    }
    for (index, exchange) in transcript.exchanges.into_iter().enumerate() {
        if index == 0 {
            heading(out, "Requests")?;
        }
        let request = clipped(&format!("{} {}", exchange.request.method, exchange.request.path));
        let status = exchange.status.map_or_else(|why| inert(&why), |status| status.to_string());
        writeln!(out, "  → {}  {status}", paint(BOLD, request))?;
        write_part(out, evidence::reply(index))?;
    }
    if let Some(changes) = report.json_part(trial, evidence::CHANGES)? {
        heading(out, "Workspace")?;
        write_changes(out, &changes)?;
    }
    Ok(())
}
