//! What a rehearsal found.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};

use vetrun_agent::rehearse::{Finding, Play, Showing};
use vetrun_engine::Verdict;

use super::style::{DIM, answer, counted, inert, of_verdict, paint};

/// A suite is sound if no case is empty, and every script and solution passes.
pub fn verdict(showings: &[Showing]) -> Verdict {
    match showings.iter().map(|showing| showing.finding).max() {
        Some(Finding::Unsound) => Verdict::Fail,
        Some(Finding::Unsure) => Verdict::Inconclusive,
        _ => Verdict::Pass,
    }
}

pub fn write_rehearsal(out: &mut dyn Write, showings: &[Showing]) -> io::Result<()> {
    let has_arms = showings.windows(2).any(|pair| pair[0].arm != pair[1].arm);
    let mut notable: Vec<&Showing> =
        showings.iter().filter(|showing| showing.finding != Finding::Sound).collect();
    notable.sort_by_key(|showing| (showing.finding, showing.play, &showing.case, &showing.arm));
    for alike in notable.chunk_by(|one, other| {
        (one.finding, one.play, &one.case) == (other.finding, other.play, &other.case)
    }) {
        let arms = Vec::from_iter(alike.iter().map(|showing| showing.arm.as_str())).join(", ");
        write_showing(out, alike[0], has_arms.then_some(&arms))?;
    }
    for warning in BTreeSet::from_iter(showings.iter().flat_map(|showing| &showing.warnings)) {
        writeln!(out, "warning: {}", inert(warning))?;
    }

    let count = |play: Play, findings: &[Finding]| {
        let meant = showings.iter().filter(|it| it.play == play && findings.contains(&it.finding));
        HashSet::<&String>::from_iter(meant.map(|showing| &showing.case)).len() as u64
    };
    let all = [Finding::Sound, Finding::Unasked, Finding::Unsure, Finding::Unsound];
    let [empty, scripts, solutions] = Play::ALL.map(|play| count(play, &[Finding::Unsound]));
    if empty > 0 {
        let help = "Add a check that only the work can pass. Where doing nothing is right, write `may_do_nothing: true`.";
        writeln!(out, "{}", paint(DIM, help))?;
    }
    let verdict = verdict(showings);
    let word = match verdict {
        Verdict::Pass => "PASS",
        Verdict::Fail => "FAIL",
        Verdict::Inconclusive => "INCONCLUSIVE",
    };
    writeln!(
        out,
        "\n{} (rehearsal): {empty} of {} empty, {scripts} of {} failing, {solutions} of {} failing",
        paint(of_verdict(verdict), word),
        counted(count(Play::Idle, &all), "case"),
        counted(count(Play::Script, &all), "script"),
        counted(count(Play::Solution, &all), "solution"),
    )
}

fn write_showing(out: &mut dyn Write, showing: &Showing, arms: Option<&String>) -> io::Result<()> {
    let (label, sentence) = match (showing.finding, showing.play) {
        (Finding::Unsound, Play::Idle) => ("empty", "it passes with no work done"),
        (Finding::Unsound, Play::Script) => ("failing", "its script does not pass"),
        (Finding::Unsound, Play::Solution) => ("failing", "its solution does not pass"),
        (Finding::Unsure, Play::Idle) => ("unsure", "no check failed with no work done"),
        (Finding::Unsure, Play::Script) => ("unsure", "its script neither passed nor failed"),
        (Finding::Unsure, Play::Solution) => ("unsure", "its solution neither passed nor failed"),
        (_, Play::Idle) => ("unasked", "with no work done, only a judge could fail it"),
        (_, Play::Script) => ("unasked", "its script met no check that is free"),
        (_, Play::Solution) => ("unasked", "no check looks at what its solution leaves"),
    };
    let style = match showing.finding {
        Finding::Unsound => of_verdict(Verdict::Fail),
        Finding::Unsure => of_verdict(Verdict::Inconclusive),
        Finding::Sound | Finding::Unasked => DIM,
    };
    let on = arms.map(|arms| format!(" on {arms}")).unwrap_or_default();
    let name = inert(&format!("{}{on}", showing.case));
    writeln!(out, "{} {name}: {sentence}", paint(style, format_args!("{label:7}")))?;
    for check in &showing.checks {
        writeln!(out, "  {} {}", answer(check.answer), inert(&check.check))?;
        writeln!(out, "    expected: {}", inert(&check.expected))?;
        writeln!(out, "    seen:     {}", inert(&check.seen))?;
    }
    if let Some(fault) = &showing.fault {
        writeln!(out, "  {}", inert(&format!("{}: {}", fault.cause, fault.detail)))?;
    }
    Ok(())
}
