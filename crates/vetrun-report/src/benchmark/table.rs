//! The table of implementations.

use std::io::{self, Write};

use anstyle::Style;
use vetrun_metewand::RunOrder;
use vetrun_stats::Median;

use super::{CaseTimings, ImplementationTimings, MedianEstimate, Timings};
use crate::terminal::Page;
use crate::terminal::style::{DIM, UNSURE, counted, paint};

const MAX_ROWS: usize = 200;
const HEADER: [&str; 7] =
    ["case", "implementation", "accepted", "median", "95% interval", "speed", "95% interval"];

impl Timings {
    /// With no colour.
    pub fn write_plain(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Vec::new();
        write_timings(&mut (&mut table as &mut dyn Write), self)?;
        out.write_all(&anstream::adapter::strip_bytes(&table).into_vec())
    }
}

pub(crate) fn write_timings(out: &mut dyn Page, timings: &Timings) -> io::Result<()> {
    let all =
        timings.cases.iter().flat_map(|case| case.implementations.iter().map(move |it| (case, it)));
    let has_rivals = timings.cases.iter().any(|case| case.implementations.len() > 1);
    let columns = if has_rivals { HEADER.len() } else { HEADER.len() - 2 };
    let rows = all.clone().take(MAX_ROWS).map(|(case, it)| {
        let colour = UNSURE.get_fg_color().filter(|_| is_incomplete(it));
        (Style::new().fg_color(colour), row(case, it)[..columns].to_vec())
    });
    out.table(&HEADER[..columns], 2, &Vec::from_iter(rows))?;

    let mut scopes = Vec::from_iter(timings.cases.iter().map(|case| case.timing_scope.as_str()));
    scopes.sort_unstable();
    scopes.dedup();
    let mut estimates = all.clone().flat_map(|(_, it)| [it.median_seconds, it.speed]).flatten();
    let unshown = all.clone().count().saturating_sub(MAX_ROWS) as u64;
    let notes = [
        (true, format!("Timed: {}.", scopes.join(", "))),
        (has_rivals, "Speed is the median ratio of paired trials; above 1× is faster.".to_owned()),
        (
            estimates.any(|it| it.interval.is_none()),
            format!(
                "An interval needs {} accepted answers; --trials sets the number.",
                Median::FEWEST
            ),
        ),
        (
            all.clone().any(|(_, it)| is_incomplete(it) && !it.seconds.is_empty()),
            "Times are of accepted answers alone, which flatters one that timed out.".to_owned(),
        ),
        (
            all.clone()
                .any(|(case, it)| it.speed.is_some() && case.run_order == RunOrder::Sequential),
            "One implementation ran after another; `run-order: randomized` evens out drift."
                .to_owned(),
        ),
        (unshown > 0, format!("{} not shown; --format json has all.", counted(unshown, "row"))),
    ];
    let mut notes = notes.into_iter().filter(|(holds, _)| *holds);
    notes.try_for_each(|(_, note)| writeln!(out, "  {}", paint(DIM, note)))
}

fn is_incomplete(implementation: &ImplementationTimings) -> bool {
    (implementation.seconds.len() as u64) < implementation.planned
}

fn row(case: &CaseTimings, implementation: &ImplementationTimings) -> [String; 7] {
    let ImplementationTimings { arm, planned, seconds, median_seconds, speed } = implementation;
    let [median, median_range] = cells(*median_seconds, duration);
    let [speed, speed_range] = match case.reference.as_ref() == Some(arm) {
        true => ["1×".to_owned(), "reference".to_owned()],
        false => cells(*speed, |ratio| three_digits(ratio) + "×"),
    };
    let accepted = format!("{}/{planned}", seconds.len());
    [case.case.clone(), arm.clone(), accepted, median, median_range, speed, speed_range]
}

fn cells(estimate: Option<MedianEstimate>, show: fn(f64) -> String) -> [String; 2] {
    let interval = estimate.and_then(|it| it.interval).map(|ends| ends.map(show).join("–"));
    [estimate.map(|it| show(it.value)), interval].map(|cell| cell.unwrap_or("–".to_owned()))
}

/// To three digits, however short: a solver's time is often far below a millisecond.
pub(super) fn duration(seconds: f64) -> String {
    let mut units = [(1e9, "ns"), (1e6, "µs"), (1e3, "ms")].into_iter();
    let (scale, unit) = units.find(|(scale, _)| seconds * scale < 999.5).unwrap_or((1.0, "s"));
    three_digits(seconds * scale) + unit
}

fn three_digits(number: f64) -> String {
    let decimals = (2.0 - (number * 1.0005).log10().floor()).clamp(0.0, 9.0) as usize;
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits() {
        let times = [4.26e-7, 1.234e-5, 0.000_999_9, 0.25, 1.0, 7200.4];
        assert_eq!(times.map(duration), ["426ns", "12.3µs", "1.00ms", "250ms", "1.00s", "7200s"]);
        assert_eq!([0.003_141, 9.999, 31.41].map(three_digits), ["0.00314", "10.0", "31.4"]);
    }
}
