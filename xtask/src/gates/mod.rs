//! Simulates the shipped gates, holds them to their stated error rates and savings, and prints the
//! tables of `docs/statistics.md`.

mod points;
mod simulate;

use points::{Claim, Row};
use simulate::Findings;

const RUNS: u32 = 20_000;
const ERROR_RATE: f64 = 0.05;
const RIGHT_VERDICTS: f64 = 0.92;
/// The fixed number of trials that tells 0.7 from 0.9 with both errors under 5%.
const FIXED_TRIALS: f64 = 41.0;
/// On one case with one job: a true rate, and the least share of the fixed trials to save.
const SAVINGS: [(f64, f64); 2] = [(0.98, 0.6), (0.2, 0.85)];
/// The most attempts of 8 jobs, for each of one job, on a subject at 0.98.
const PARALLEL_COST: f64 = 1.5;

pub(crate) fn run() -> anyhow::Result<()> {
    let misses = Study::make(RUNS, 0.0);
    anyhow::ensure!(misses.is_empty(), "missed: {}", misses.join("; "));
    Ok(())
}

struct Study {
    runs: u32,
    /// How far chance may take a share of the runs past its target.
    slack: f64,
    misses: Vec<String>,
}

impl Study {
    /// Prints the tables, and returns the targets that were missed.
    fn make(runs: u32, slack: f64) -> Vec<String> {
        let mut study = Self { runs, slack, misses: Vec::new() };
        study.savings();
        study.verdicts("Cases and their true rates", &points::rate_rows());
        study.verdicts("`at_least` | Cases of `arm` | Cases of `over`", &points::lift_rows());
        study.misses
    }

    fn require(&mut self, holds: bool, target: &str, situation: &str) {
        self.misses.extend((!holds).then(|| format!("{target} ({situation})")));
    }

    fn savings(&mut self) {
        print_header(
            "Cases | True rate | Attempts, 1 job | Saved | Attempts, 8 jobs | Pass | Fail",
        );
        for cases in [1, 20] {
            for rate in [0.98, 0.95, 0.9, 0.8, 0.7, 0.5, 0.2] {
                let [one, eight] =
                    [1, 8].map(|jobs| points::saving(cases, rate, jobs).simulate(self.runs));
                let saved = 1.0 - one.attempts / FIXED_TRIALS;
                println!(
                    "| {cases} | {rate} | {:.1} | {:.0}% | {:.1} | {} |",
                    one.attempts,
                    saved * 100.0,
                    eight.attempts,
                    percentages(&[one.pass, one.fail])
                );
                let situation = format!("{cases} at {rate}");
                let is_short = |(at, least)| cases == 1 && at == rate && saved < least;
                self.require(!SAVINGS.into_iter().any(is_short), "the saving", &situation);
                let is_thrifty = rate != 0.98 || eight.attempts <= PARALLEL_COST * one.attempts;
                self.require(is_thrifty, "the cost of 8 jobs", &situation);
            }
        }
    }

    fn verdicts(&mut self, situation: &str, rows: &[Row]) {
        print_header(&format!("{situation} | Attempts | Pass | Fail"));
        let (rare, usual) = (ERROR_RATE + self.slack, RIGHT_VERDICTS - self.slack);
        for Row { name, point, claims } in rows {
            let Findings { pass, fail, attempts, misses } = point.simulate(self.runs);
            println!("| {name} | {attempts:.1} | {} |", percentages(&[pass, fail]));
            for claim in *claims {
                let (holds, target) = match claim {
                    Claim::NoFalsePass => (pass <= rare, "the rate of false passes"),
                    Claim::NoFalseFail => (fail <= rare, "the rate of false fails"),
                    Claim::NoVerdict => (pass + fail <= rare, "the rate of false verdicts"),
                    Claim::Passes => (pass >= usual, "the rate of true passes"),
                    Claim::Fails => (fail >= usual, "the rate of true fails"),
                };
                self.require(holds, target, name);
            }
            // With uneven trials the interval is of the trials' rate, and not of the cases' mean.
            let is_even = point.trials.iter().all(|trials| *trials == point.trials[0]);
            self.require(!is_even || misses <= rare, "the interval's coverage", name);
        }
    }
}

fn print_header(columns: &str) {
    println!("\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

fn percentages(shares: &[f64]) -> String {
    Vec::from_iter(shares.iter().map(|share| format!("{:.1}%", share * 100.0))).join(" | ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_study_meets_its_targets() {
        // Three standard errors of a share of 5% in this many runs.
        assert_eq!(Study::make(150, 0.053), [""; 0]);
    }
}
