//! A comparison for people: what changed, the cases, the figures, and last of all the verdict.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::Style;
use vetrun_engine::{Tally, Verdict};

use super::verdict::{points, some_of, span};
use super::{ArmComparison, CaseComparison, Change, Comparison, LeftOut, MeanComparison};
use crate::terminal::style::{self, BOLD, DIM, counted, dollars, inert, paint, percent, seconds};
use crate::terminal::table::write_table;

/// A longer table shows only the cases that differ.
const MAX_ROWS: usize = 30;

pub fn write_comparison(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    for (role, run) in [("baseline ", &comparison.baseline), ("candidate", &comparison.candidate)] {
        let id = paint(DIM, format!("run {}", inert(&run.run)));
        writeln!(out, "{role}  {}  {id}", paint(BOLD, inert(&run.suite)))?;
    }
    for arm in &comparison.arms {
        writeln!(out)?;
        write_changes(out, arm, comparison.arms.len() > 1)?;
        if !arm.cases.is_empty() {
            writeln!(out)?;
            write_cases(out, &arm.cases)?;
            writeln!(out)?;
            write_figures(out, arm, comparison.scripted)?;
        }
        write_notes(out, "  ", &notes(arm))?;
    }
    let arms = [("new", &comparison.new_arms), ("gone", &comparison.gone_arms)];
    let arms =
        arms.iter().filter_map(|(cause, names)| named(&format!("Arms left out as {cause}"), names));
    let sequential = comparison.sequential.then(|| {
        "A run could stop at its verdict, so tests are stricter and intervals wider.".to_owned()
    });
    write_notes(out, "", &Vec::from_iter(arms.chain(sequential)))?;

    let Comparison { verdict, reason, caveats, .. } = comparison;
    let caveats =
        if caveats.is_empty() { String::new() } else { format!(" ({})", caveats.join(", ")) };
    let verdict = paint(style::of_verdict(*verdict), verdict);
    writeln!(out, "\n{verdict}: {}", inert(&format!("{reason}{caveats}")))
}

fn write_changes(out: &mut dyn Write, arm: &ArmComparison, has_others: bool) -> io::Result<()> {
    let (before, now) = (&arm.baseline, &arm.candidate);
    let both = |before: &str, now: &str| {
        inert(&if before == now { now.to_owned() } else { format!("{before} → {now}") })
    };
    if has_others || before.arm != now.arm {
        let role = if arm.gated { "" } else { " (baseline, not gated)" };
        writeln!(out, "{}{role}", paint(BOLD, both(&before.arm, &now.arm)))?;
    }
    writeln!(out, "  {}", both(&before.summary, &now.summary))?;
    let mut by_aspect = BTreeMap::<&str, Vec<&str>>::new();
    for case in &arm.cases {
        for aspect in &case.changed {
            by_aspect.entry(aspect).or_default().push(&case.case);
        }
    }
    let of_cases = by_aspect.into_iter();
    let of_cases =
        of_cases.map(|(aspect, cases)| format!("{aspect} of {}", some_of(cases.into_iter())));
    let of_arm = (!arm.changed.is_empty()).then(|| arm.changed.join(", "));
    match Vec::from_iter(of_arm.into_iter().chain(of_cases)).join("; ") {
        changes if changes.is_empty() => {
            writeln!(out, "  changed: nothing that shapes these trials")
        }
        changes => writeln!(out, "  changed: {}", inert(&changes)),
    }
}

fn write_cases(out: &mut dyn Write, cases: &[CaseComparison]) -> io::Result<()> {
    let differs = |case: &&CaseComparison| cases.len() <= MAX_ROWS || case.difference != Some(0.0);
    let mut shown = Vec::from_iter(cases.iter().filter(differs));
    // What needs a look comes first, and so is never cut off.
    shown.sort_by(|a, b| {
        let drop = |case: &CaseComparison| case.difference.unwrap_or(-f64::MIN_POSITIVE);
        a.change.is_none().cmp(&b.change.is_none()).then(drop(a).total_cmp(&drop(b)))
    });
    shown.truncate(MAX_ROWS);
    let any_moved = shown.iter().any(|case| case.change.is_some());
    let row = |case: &&CaseComparison| {
        let (colour, moved) = match case.change {
            Some(Change::Worse) => (style::of_verdict(Verdict::Fail), "worse"),
            Some(Change::Better) => (style::of_verdict(Verdict::Pass), "better"),
            None => (Style::new(), ""),
        };
        let difference = case.difference.map_or("–".to_owned(), points);
        let cells = [case.case.clone(), passes(case.baseline), passes(case.candidate), difference];
        (colour, cells.into_iter().chain(any_moved.then(|| moved.to_owned())).collect())
    };
    if !shown.is_empty() {
        let header = ["case", "baseline", "candidate", "points", "moved"];
        let rows = Vec::from_iter(shown.iter().map(row));
        write_table(out, &header[..4 + usize::from(any_moved)], 1, &rows)?;
    }
    match (cases.len() - shown.len()) as u64 {
        0 => Ok(()),
        all if shown.is_empty() => {
            writeln!(out, "  All {all} cases have the same rate in both runs.")
        }
        rest => {
            let note = format!("{} not shown; --format json has all", counted(rest, "case"));
            writeln!(out, "  {}", paint(DIM, note))
        }
    }
}

fn passes(trials: Tally) -> String {
    match trials.missing() {
        0 => format!("{}/{}", trials.passed, trials.planned),
        missing => format!("({missing} missing) {}/{}", trials.passed, trials.planned),
    }
}

fn write_figures(out: &mut dyn Write, arm: &ArmComparison, scripted: bool) -> io::Result<()> {
    let mut rows = Vec::new();
    if let Some(rate) = &arm.pass_rate {
        let shown = |[low, high]: [f64; 2]| match low == high {
            true => format!("{}%", percent(low)),
            false => format!("{}–{}%", percent(low), percent(high)),
        };
        let difference = rate.difference.map_or("–".to_owned(), |it| points(it) + " points");
        let cells = [shown(rate.baseline), shown(rate.candidate), difference, span(rate.interval)];
        rows.push((BOLD, "pass rate", cells));
        rows.extend(rate.similar_cases.as_ref().map(|similar| {
            let cells = [String::new(), String::new(), String::new(), span(similar.interval)];
            (DIM, "  on other cases like these", cells)
        }));
    }
    let cost = if scripted { "made-up cost a trial" } else { "cost a trial" };
    rows.extend(arm.cost_usd.as_ref().map(|mean| (Style::new(), cost, means(mean, dollars))));
    rows.extend(
        arm.seconds.as_ref().map(|mean| (Style::new(), "time a trial", means(mean, seconds))),
    );
    let rows = rows
        .into_iter()
        .map(|(style, name, cells)| (style, [name.to_owned()].into_iter().chain(cells).collect()));
    let header = ["", "baseline", "candidate", "difference", "95% interval"];
    write_table(out, &header, 1, &Vec::from_iter(rows))
}

fn means(mean: &MeanComparison, unit: fn(f64) -> String) -> [String; 4] {
    let signed = |amount: f64| match amount.abs() {
        ..1e-9 => "0".to_owned(),
        size => format!("{}{}", if amount < 0.0 { '-' } else { '+' }, unit(size)),
    };
    let interval = |[low, high]: [f64; 2]| format!("{} to {}", signed(low), signed(high));
    [
        unit(mean.baseline),
        unit(mean.candidate),
        signed(mean.candidate - mean.baseline),
        mean.interval.map_or("–".to_owned(), interval),
    ]
}

fn notes(arm: &ArmComparison) -> Vec<String> {
    let LeftOut { new, gone, checks_differ, no_common_check, shared } = &arm.left_out;
    let mut uncounted =
        Vec::from_iter(arm.cases.iter().flat_map(|case| &case.uncounted_checks).cloned());
    uncounted.sort();
    uncounted.dedup();
    let lists = [
        named("Left out as new", new),
        named("Left out as gone", gone),
        named("Left out, as their checks differ", checks_differ)
            .map(|note| note + " `vetrun grade` can bring the runs level."),
        named("Left out, as no check applies to both arms", no_common_check),
        named("Left out, as both runs hold the same trials of them", shared)
            .filter(|_| !arm.cases.is_empty()),
        named("Not counted, as they apply to one arm only", &uncounted),
        (arm.shared_trials > 0).then(|| {
            format!("The runs share {}; none counts twice.", counted(arm.shared_trials, "trial"))
        }),
    ];
    lists.into_iter().flatten().collect()
}

fn named(heading: &str, names: &[String]) -> Option<String> {
    (!names.is_empty())
        .then(|| format!("{heading}: {}.", some_of(names.iter().map(String::as_str))))
}

fn write_notes(out: &mut dyn Write, indent: &str, notes: &[String]) -> io::Result<()> {
    if !notes.is_empty() {
        writeln!(out)?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "{indent}{}", inert(note)))
}
