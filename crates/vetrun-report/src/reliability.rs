//! What an arm's cases say together: of cases like them, of repeated tries, and of weak spots.

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::Tally;
use vetrun_stats::{Clustered, Interval, pass_all_k, pass_at_k, robbins_at, wilson_at};

use crate::Report;
use crate::figures::Share;

/// The most tries that pass@k and pass^k are given for.
const MAX_K: u64 = 10;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Reliability {
    /// Absent with fewer than two cases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) clustered: Option<AcrossCases>,
    /// For each `k` from 2 to the fewest trials of a case, and 10 at most.
    pub(crate) repeats: Vec<Repeats>,
    /// Cases that both passed and failed.
    pub(crate) flaky: Vec<String>,
    /// Cases that failed more than once, and never passed.
    pub(crate) dead: Vec<String>,
}

/// The mean of the cases' rates, with an interval for cases like them.
#[derive(Serialize, JsonSchema)]
pub(crate) struct AcrossCases {
    #[serde(flatten)]
    pub(crate) share: Share,
    /// Clustered by case. Absent while a trial is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    standard_error: Option<f64>,
}

/// Means over the cases.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Repeats {
    pub(crate) k: u64,
    /// pass@k: the chance that at least one of `k` tries passes.
    pub(crate) pass_at_k: Share,
    /// pass^k: the chance that all of them pass.
    pub(crate) pass_all_k: Share,
}

/// An arm's cases that have a trial that counts.
struct Cases<'a> {
    report: &'a Report,
    tallies: Vec<Tally>,
}

impl Reliability {
    pub(crate) fn of(report: &Report, arm: usize) -> Self {
        let plan = &report.run.plan;
        let (mut flaky, mut dead, mut tallies) = (Vec::new(), Vec::new(), Vec::new());
        for (index, cell) in plan.cells.iter().enumerate().filter(|(_, cell)| cell.arm == arm) {
            let tally: Tally = report.counted_of_cell(index).map(|trial| trial.outcome).collect();
            let id = || plan.cases[cell.case].id.clone();
            match (tally.passed, tally.failed) {
                (1.., 1..) => flaky.push(id()),
                (0, 2..) => dead.push(id()),
                _ => {}
            }
            tallies.extend((tally.planned > 0).then_some(tally));
        }
        let most_k = tallies.iter().map(|tally| tally.planned).min().unwrap_or(0).min(MAX_K);
        let cases = Cases { report, tallies };
        let repeats = (2..=most_k).map(|k| Repeats {
            k,
            pass_at_k: cases.mean(
                |passed, trials| pass_at_k(passed, trials, k),
                |rate| 1.0 - (1.0 - rate).powi(k as i32),
            ),
            pass_all_k: cases
                .mean(|passed, trials| pass_all_k(passed, trials, k), |rate| rate.powi(k as i32)),
        });
        Self { clustered: cases.clustered(), repeats: repeats.collect(), flaky, dead }
    }
}

impl Cases<'_> {
    /// Passes and trials by case, with the missing trials failed, and with them passed.
    fn extremes(&self) -> [Vec<(u64, u64)>; 2] {
        let count = |passed: fn(&Tally) -> u64| {
            self.tallies.iter().map(|tally| (passed(tally), tally.planned)).collect()
        };
        [count(|tally| tally.passed), count(|tally| tally.planned - tally.failed)]
    }

    fn is_whole(&self) -> bool {
        self.tallies.iter().all(|tally| tally.missing() == 0)
    }

    fn clustered(&self) -> Option<AcrossCases> {
        let [at_worst, at_best] = self.extremes().map(|cases| Clustered::of(&cases));
        let (at_worst, at_best) = at_worst.zip(at_best)?;
        let interval = |found: Clustered| match self.report.run.rubric.can_stop() {
            true => found.interval_after_stopping,
            false => found.interval,
        };
        let whole = Some(at_worst).filter(|_| self.is_whole());
        Some(AcrossCases {
            share: Share {
                rate: whole.map(|found| found.mean),
                interval: [interval(at_worst).low, interval(at_best).high],
            },
            standard_error: whole.map(|found| found.standard_error),
        })
    }

    /// The mean of an estimate for each case, whose true value is `of_rate` of the case's rate.
    fn mean(
        &self,
        estimate: impl Fn(u64, u64) -> Option<f64>,
        of_rate: impl Fn(f64) -> f64,
    ) -> Share {
        let size = self.tallies.len() as f64;
        let [least, most] = self.extremes().map(|cases| {
            cases.iter().filter_map(|&(passed, trials)| estimate(passed, trials)).sum::<f64>()
                / size
        });
        let interval = if let [Tally { planned, passed, failed, .. }] = self.tallies[..] {
            self.report.interval(passed, planned - failed, planned).map(of_rate)
        } else {
            // A number from 0 to 1 varies no more than one trial does.
            let method: fn(f64, f64) -> Interval =
                if self.report.run.rubric.can_stop() { robbins_at } else { wilson_at };
            [method(least, size).low, method(most, size).high]
        };
        Share { rate: self.is_whole().then_some(least), interval }
    }
}
