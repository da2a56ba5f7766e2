//! What a run says of each arm beyond its rate: repeated tries, tokens, lifts and weak cases.

use std::io;

use anstyle::Style;

use super::Page;
use super::style::{self, BOLD, UNSURE, counted, inert, paint, percent};
use crate::Report;
use crate::figures::Share;
use crate::lifts::LiftEntry;
use crate::reliability::Reliability;

/// A longer list of cases is cut short.
const MAX_NAMED: usize = 10;

/// `arms` has an entry for each arm of the plan.
pub(super) fn write_arms(
    out: &mut dyn Page,
    report: &Report,
    arms: &[Reliability],
) -> io::Result<()> {
    write_repeats_and_tokens(out, report, arms)?;
    let lifts = LiftEntry::all(report);
    let lines = Vec::from_iter(lifts.iter().map(lift_line).chain(weak_cases(report, arms)));
    if !lines.is_empty() {
        writeln!(out)?;
    }
    lines.iter().try_for_each(|line| writeln!(out, "  {line}"))
}

pub(super) fn share(Share { rate, interval: [low, high] }: Share) -> String {
    let rate = rate.map_or("–".to_owned(), |rate| percent(rate) + "%");
    format!("{rate} ({}–{}%)", percent(low), percent(high))
}

fn write_repeats_and_tokens(
    out: &mut dyn Page,
    report: &Report,
    arms: &[Reliability],
) -> io::Result<()> {
    let mut header = vec!["arm".to_owned()];
    let mut rows = Vec::from_iter(report.run.plan.arms.iter().map(|arm| vec![arm.name.clone()]));
    let mut add_column = |name: String, of_arm: &dyn Fn(usize) -> Option<String>| {
        let column = Vec::from_iter((0..arms.len()).map(of_arm));
        if column.iter().any(Option::is_some) {
            header.push(name);
            let texts = column.into_iter().map(|text| text.unwrap_or("–".to_owned()));
            rows.iter_mut().zip(texts).for_each(|(row, text)| row.push(text));
        }
    };
    if let Some(k) = arms.iter().filter_map(|arm| Some(arm.repeats.last()?.k)).min() {
        let repeats = |arm: usize| arms[arm].repeats.iter().find(|repeats| repeats.k == k);
        add_column(format!("pass@{k}"), &|arm| Some(share(repeats(arm)?.pass_at_k)));
        add_column(format!("pass^{k}"), &|arm| Some(share(repeats(arm)?.pass_all_k)));
    }
    let tokens = [
        ("tokens in", &["tokens_uncached", "tokens_cache_write", "tokens_cache_read"][..]),
        ("of them cached", &["tokens_cache_read"]),
        ("tokens out", &["tokens_output"]),
    ];
    for (name, parts) in tokens {
        add_column(name.to_owned(), &|arm| {
            let counts = parts.iter().filter_map(|part| report.standing.counts[arm].get(*part));
            let total = counts.copied().reduce(u64::saturating_add)?;
            Some(indicatif::HumanCount(total).to_string())
        });
    }
    if header.len() == 1 {
        return Ok(());
    }
    writeln!(out)?;
    let rows = Vec::from_iter(rows.into_iter().map(|row| (Style::new(), row)));
    out.table(&Vec::from_iter(header.iter().map(String::as_str)), 1, &rows)
}

fn lift_line(entry: &LiftEntry) -> String {
    let LiftEntry { arm, over, pairs, lift, interval: [low, high], .. } = entry;
    let points = |difference: f64| match difference {
        0.0 => "0".to_owned(),
        ..0.0 => format!("-{}", percent(-difference)),
        _ => format!("+{}", percent(difference)),
    };
    let finding = match (*low > 0.0, *high < 0.0) {
        (true, _) => "better",
        (_, true) => "worse",
        _ => "no difference shown",
    };
    let detail = match pairs {
        0 => "no pair of trials has a check that applies to both".to_owned(),
        _ => format!(
            "{}95% interval {} to {}, in {}: {finding}",
            lift.map(|lift| format!("{} points, ", points(lift))).unwrap_or_default(),
            points(*low),
            points(*high),
            counted(*pairs, "pair")
        ),
    };
    format!("{} {}", paint(BOLD, "lift"), inert(&format!("of {arm} over {over}: {detail}")))
}

/// A baseline is there to fail, so its cases are not named.
fn weak_cases(report: &Report, arms: &[Reliability]) -> Vec<String> {
    let plan = &report.run.plan;
    let mut lines = Vec::new();
    for (arm, found) in plan.arms.iter().zip(arms).filter(|(arm, _)| !arm.baseline) {
        let place = if plan.arms.len() > 1 { format!(" on {}", arm.name) } else { String::new() };
        let kinds = [
            (paint(style::BAD, "dead"), "never passed", &found.dead),
            (paint(UNSURE, "flaky"), "passed and failed", &found.flaky),
        ];
        for (kind, meaning, cases) in kinds.into_iter().filter(|(.., cases)| !cases.is_empty()) {
            let (named, rest) = cases.split_at(cases.len().min(MAX_NAMED));
            let rest =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            let line = format!("{place} ({meaning}): {}{rest}", named.join(", "));
            lines.push(kind + &inert(&line));
        }
    }
    lines
}
