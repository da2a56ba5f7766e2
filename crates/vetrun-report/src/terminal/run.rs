//! A run: what it was, its table, what went wrong, and last of all its verdict.

use std::io::{self, Write};

use anstyle::Style;
use vetrun_engine::{Outcome, Tally};

use super::style::{self, BOLD, DIM, counted, dollars, inert, paint, percent, seconds};
use super::table::write_table;
use super::trouble::write_trouble;
use crate::figures::Figures;
use crate::labels::{Recognition, Share};
use crate::{Error, Report, RunListing};

/// A longer table shows only the rows that need a look.
const MAX_ROWS: usize = 60;

pub fn write_run(out: &mut dyn Write, report: &Report) -> Result<(), Error> {
    let plan = &report.run.plan;
    writeln!(
        out,
        "{}  {}",
        paint(BOLD, inert(&plan.suite.to_string())),
        paint(DIM, format!("run {}", inert(&report.run.id)))
    )?;
    for arm in &plan.arms {
        let name = if plan.arms.len() > 1 { format!("{}: ", arm.name) } else { String::new() };
        let role = if arm.baseline { " (baseline, not gated)" } else { "" };
        writeln!(out, "  {}{role}", inert(&format!("{name}{}", arm.summary)))?;
    }
    writeln!(out)?;
    write_figures(out, report)?;
    write_triggers(out, report)?;
    write_trouble(out, report)?;
    writeln!(out)?;
    write_totals(out, report)?;
    let caveats = report.caveats();
    let caveats =
        if caveats.is_empty() { String::new() } else { format!(" ({})", caveats.join(", ")) };
    let verdict = paint(style::of_verdict(report.ruling.verdict), report.ruling.verdict);
    Ok(writeln!(out, "{verdict}: {}{caveats}", inert(&report.ruling.reason))?)
}

fn write_figures(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let plan = &report.run.plan;
    let row = |style: Style, case: &str, arm: usize, figures: &Figures| {
        let arm = (plan.arms.len() > 1).then(|| plan.arms[arm].name.clone());
        (style, [case.to_owned()].into_iter().chain(arm).chain(columns(figures)).collect())
    };
    let cells = plan.cells.iter().enumerate().map(|(index, cell)| (cell, report.of_cell(index)));
    let needs_a_look = |figures: &Figures| figures.trials.passed < figures.trials.planned;
    let shown = cells
        .filter(|(_, figures)| plan.cells.len() <= MAX_ROWS || needs_a_look(figures))
        .take(MAX_ROWS);
    let mut rows: Vec<_> = shown
        .map(|(cell, figures)| {
            let worst = if figures.trials.failed > 0 { Outcome::Failed } else { Outcome::Unknown };
            let is_plain = !needs_a_look(&figures) || plan.arms[cell.arm].baseline;
            let colour = Style::new()
                .fg_color(style::of_outcome(worst).get_fg_color().filter(|_| !is_plain));
            row(colour, &plan.cases[cell.case].id, cell.arm, &figures)
        })
        .collect();
    let unshown = plan.cells.len() - rows.len();
    if plan.cases.len() > 1 {
        rows.extend(
            (0..plan.arms.len()).map(|arm| row(BOLD, "all cases", arm, &report.of_arm(arm))),
        );
    }
    let names = &["case", "arm"][..plan.arms.len().clamp(1, 2)];
    write_table(
        out,
        &[names, &["passed", "rate", "95% interval", "cost", "mean time"]].concat(),
        names.len(),
        &rows,
    )?;
    if unshown > 0 {
        writeln!(
            out,
            "  {}",
            paint(
                DIM,
                format!("{} not shown; --format json has all", counted(unshown as u64, "row"))
            )
        )?;
    }
    Ok(())
}

fn write_triggers(out: &mut dyn Write, report: &Report) -> Result<(), Error> {
    let share = |share: &Option<Share>| match share {
        Some(Share { rate, interval: [low, high] }) => {
            format!("{}% ({}–{}%)", percent(*rate), percent(*low), percent(*high))
        }
        None => "–".to_owned(),
    };
    let row = |found: &Recognition| {
        let counts = [found.missed, found.false_alarms].map(|count| count.to_string());
        (
            Style::new(),
            [
                &[
                    found.skill.clone(),
                    found.arm.clone(),
                    share(&found.precision),
                    share(&found.recall),
                ][..],
                &counts,
            ]
            .concat(),
        )
    };
    let rows = Vec::from_iter(Recognition::all(report)?.iter().map(row));
    if !rows.is_empty() {
        writeln!(out)?;
        write_table(
            out,
            &["triggers of", "arm", "precision", "recall", "missed", "false alarms"],
            2,
            &rows,
        )?;
    }
    Ok(())
}

fn columns(figures: &Figures) -> [String; 5] {
    let Tally { planned, passed, failed, .. } = figures.trials;
    let range = |low, high| format!("{}–{}%", percent(low), percent(high));
    let share = |trials: u64| trials as f64 / planned.max(1) as f64;
    [
        format!("{passed}/{planned}"),
        figures.pass_rate.map_or_else(
            || range(share(passed), share(planned - failed)),
            |rate| percent(rate) + "%",
        ),
        range(figures.interval[0], figures.interval[1]),
        cost(figures).unwrap_or("–".to_owned()),
        figures.mean_seconds.map_or("–".to_owned(), seconds),
    ]
}

fn cost(figures: &Figures) -> Option<String> {
    Some(format!(
        "{}{}",
        if figures.unpriced_attempts > 0 { "≥" } else { "" },
        dollars(figures.cost_usd?)
    ))
}

fn write_totals(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let (standing, figures) = (&report.standing, Figures::of(report.standing.trials()));
    let Tally { planned, passed, failed, unknown, errored, skipped } = figures.trials;
    let outcomes = [
        (passed, "passed"),
        (failed, "failed"),
        (unknown, "unknown"),
        (errored, "errored"),
        (skipped, "skipped"),
    ];
    let outcomes = outcomes
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"));
    let mut line = format!(
        "{}: {}. {}",
        counted(planned, "trial"),
        Vec::from_iter(outcomes).join(", "),
        counted(standing.attempts, "attempt")
    );
    if !standing.faults.is_empty() {
        let faults = standing.faults.iter().map(|(cause, count)| format!("{count} × {cause}"));
        line += &format!(" ({})", Vec::from_iter(faults).join(", "));
    }
    line += &match (report.run.plan.scripted, cost(&figures)) {
        (true, Some(_)) => ". The scripted model is free; its costs are made up.".to_owned(),
        (false, Some(cost)) if report.run.plan.arms.iter().any(|arm| arm.list_price) => {
            format!(", {cost} at list price (a subscription paid).")
        }
        (false, Some(cost)) => format!(", {cost}."),
        (_, None) => ".".to_owned(),
    };
    writeln!(out, "{}", inert(&line))?;
    match &standing.stopped_by {
        Some(fault) => writeln!(
            out,
            "{}",
            inert(&format!("The run stopped early ({}): {}.", fault.cause, fault.next_step))
        ),
        None if skipped + errored > 0
            && report.ruling.counted == planned
            && !report.run.is_live =>
        {
            writeln!(
                out,
                "Run it with --resume to make up the {} without a result.",
                counted(skipped + errored, "trial")
            )
        }
        None => Ok(()),
    }
}

pub fn write_listing(out: &mut dyn Write, runs: &[RunListing]) -> io::Result<()> {
    let row = |run: &RunListing| {
        let verdict = run
            .verdict
            .filter(|_| !run.running)
            .map_or("running".to_owned(), |verdict| verdict.to_string());
        let [passed, _, _, cost, _] = columns(&run.figures);
        let cost = if run.scripted { "scripted".to_owned() } else { cost };
        let size =
            run.bytes.map(|bytes| indicatif::HumanBytes(bytes).to_string()).unwrap_or_default();
        (Style::new(), vec![run.run.clone(), run.suite.clone(), verdict, passed, cost, size])
    };
    write_table(
        out,
        &["run", "suite", "verdict", "passed", "cost", "size"],
        3,
        &Vec::from_iter(runs.iter().map(row)),
    )
}
