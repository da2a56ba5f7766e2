//! A forecast for people.

use std::io::{self, Write};

use anstyle::Style;

use super::{ArmForecast, Basis, Estimate, Forecast, Likely};
use crate::terminal::style::{BOLD, DIM, counted, dollars, inert, paint, percent, seconds};
use crate::terminal::table::write_table;

pub fn write_forecast(out: &mut dyn Write, forecast: &Forecast) -> io::Result<()> {
    let size = format!(
        "{} on {}",
        counted(forecast.cases as u64, "case"),
        counted(forecast.arms.len() as u64, "arm")
    );
    writeln!(out, "{}  {}", paint(BOLD, inert(&forecast.suite)), paint(DIM, size))?;
    for arm in &forecast.arms {
        let role = if arm.baseline { " (baseline, not gated)" } else { "" };
        writeln!(out, "  {}{role}", inert(&of_arm(forecast, arm, &arm.summary)))?;
    }
    writeln!(out)?;
    write_amounts(out, forecast)?;
    writeln!(out)?;

    let mut gate = vec![forecast.gate.clone()];
    gate.extend(forecast.stopping.as_ref().and_then(|it| it.likely.as_ref()).map(chances));
    gate.extend((!forecast.can_pass).then(|| "it cannot be passed with these trials".to_owned()));
    let mut detected = for_arms(forecast, |arm| detects(arm, forecast.stopping.is_some()));
    detected.retain(|_| forecast.kind != vetrun_arena::KIND);
    let sections = [
        ("gate", gate),
        ("rests on", for_arms(forecast, |arm| basis(&arm.basis, forecast.scripted))),
        ("--reuse", reuse(forecast)),
        ("detects", detected),
    ];
    for (heading, lines) in sections {
        for (index, line) in lines.iter().enumerate() {
            let heading = if index == 0 { heading } else { "" };
            writeln!(out, "  {}  {}", paint(DIM, format!("{heading:8}")), inert(line))?;
        }
    }
    Ok(())
}

fn write_amounts(out: &mut dyn Write, forecast: &Forecast) -> io::Result<()> {
    let unknown = || "unknown".to_owned();
    let cost = |cost: Option<String>| match forecast.scripted {
        true => "free (scripted)".to_owned(),
        false => cost.unwrap_or_else(unknown),
    };
    let mut rows = Vec::new();
    let mut row = |style, name: &str, trials: String, cost: String, time: String| {
        rows.push((style, vec![name.to_owned(), trials, cost, time]));
    };
    for arm in forecast.arms.iter().filter(|_| forecast.arms.len() > 1) {
        let cost = cost(arm.cost_usd.map(|cost| amount(cost, dollars)));
        row(Style::new(), &arm.arm, arm.trials.to_string(), cost, String::new());
    }
    if let Some(stopping) = &forecast.stopping {
        if let Some(fewest) = stopping.fewest_trials_to_pass {
            row(Style::new(), "quickest pass", fewest.to_string(), String::new(), String::new());
        }
        if let Some(likely) = &stopping.likely {
            let (cost, time) = (cost(likely.cost_usd.map(dollars)), likely.seconds.map(seconds));
            row(
                BOLD,
                "likely",
                format!("{:.0}", likely.trials),
                cost,
                time.unwrap_or_else(unknown),
            );
        }
    }
    row(
        BOLD,
        if forecast.stopping.is_some() { "at most" } else { "in all" },
        forecast.trials.to_string(),
        cost(forecast.cost_usd.map(|cost| amount(cost, dollars))),
        forecast.seconds.map_or_else(unknown, |time| amount(time, seconds)),
    );
    let is_list_price = forecast.arms.iter().any(|arm| arm.list_price);
    let cost = if is_list_price { "likely list price" } else { "likely cost" };
    let time = format!("likely time, {}", counted(forecast.jobs as u64, "job"));
    write_table(out, &["", "trials", cost, &time], 1, &rows)?;
    match forecast.cost_usd.map_or(0, |cost| cost.unknown_trials) {
        0 => Ok(()),
        trials => writeln!(out, "  No earlier run gives a cost for {}.", counted(trials, "trial")),
    }
}

fn amount(estimate: Estimate, unit: fn(f64) -> String) -> String {
    format!("{}{}", if estimate.unknown_trials > 0 { "≥" } else { "" }, unit(estimate.total))
}

fn of_arm(forecast: &Forecast, arm: &ArmForecast, text: &str) -> String {
    if forecast.arms.len() > 1 { format!("{}: {text}", arm.arm) } else { text.to_owned() }
}

/// A line for each arm, or one if they would all say the same.
fn for_arms(forecast: &Forecast, say: impl Fn(&ArmForecast) -> String) -> Vec<String> {
    let mut lines = Vec::from_iter(forecast.arms.iter().map(&say));
    lines.dedup();
    match lines.len() {
        1 => lines,
        _ => forecast.arms.iter().map(|arm| of_arm(forecast, arm, &say(arm))).collect(),
    }
}

fn chances(likely: &Likely) -> String {
    format!(
        "chances at the rates of earlier runs: pass {}%, fail {}%, inconclusive {}%",
        percent(likely.pass),
        percent(likely.fail),
        percent(likely.inconclusive)
    )
}

fn basis(basis: &Basis, scripted: bool) -> String {
    if basis.trials == 0 {
        let which = if scripted { "scripted" } else { "real" };
        return format!("no trials, as no earlier {which} run has these cases");
    }
    let similar = match basis.changed.join(", ") {
        changed if changed.is_empty() => "matched by name only".to_owned(),
        changed => format!("since changed in {changed}"),
    };
    let kinds = [
        (basis.identical_cases, "unchanged"),
        (basis.similar_cases, &*similar),
        (basis.unknown_cases, "with no earlier result"),
    ];
    let kinds = kinds.into_iter().filter(|(count, _)| *count > 0);
    format!(
        "{} of {}: {}",
        counted(basis.trials, "trial"),
        counted(basis.runs.len() as u64, "earlier run"),
        Vec::from_iter(kinds.map(|(count, kind)| format!("{} {kind}", counted(count, "case"))))
            .join("; ")
    )
}

fn reuse(forecast: &Forecast) -> Vec<String> {
    let has_history = forecast.arms.iter().any(|arm| arm.basis.trials > 0);
    let Some(reuse) = forecast.reuse.as_ref().filter(|it| it.trials > 0 || has_history) else {
        return Vec::new();
    };
    let worth = reuse.cost_usd.map(|cost| format!(", worth {}", amount(cost, dollars)));
    let all = counted(forecast.trials, "trial");
    let taken = format!("would take {} of the {all}{}", reuse.trials, worth.unwrap_or_default());
    [taken].into_iter().chain(reuse.obstacles.iter().cloned()).collect()
}

fn detects(arm: &ArmForecast, can_stop: bool) -> String {
    let Some(drop) = &arm.detectable_drop else {
        return "nothing: with so few trials `compare` could not show any drop".to_owned();
    };
    format!(
        "a drop of {:.0} points from 100%, or of {:.0} from any rate, in 80% of comparisons{}",
        (drop.from_perfect * 100.0).ceil(),
        (drop.from_any * 100.0).ceil(),
        if can_stop { " at best" } else { "" }
    )
}
