//! The rules that one arm must meet by itself.

use vetrun_stats::{Bounds, Wald, robbins_excludes};

use super::referee::{Finding, Position};
use super::rounds::Rounds;
use super::walks::Walks;
use super::{RateRule, Verdict, at_confidence, hundredths};
use crate::{Outcome, Plan, Trial};

/// The chance, over all cases, that one whose true rate is at its floor is given up before its cap.
const GIVING_UP: f64 = 0.01;

/// The trials of a case or an arm. Missing ones are bounded and never dropped: a pass must hold if
/// all of them failed, and a fail if all of them passed.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub(super) planned: u64,
    /// Those whose turn has come, missing or not.
    pub(super) counted: u64,
    pub(super) passed: u64,
    pub(super) failed: u64,
}

impl Score {
    pub(super) fn add(&mut self, outcome: Outcome) {
        self.counted += 1;
        self.passed += u64::from(outcome == Outcome::Passed);
        self.failed += u64::from(outcome == Outcome::Failed);
    }

    fn without_result(self) -> u64 {
        self.planned - self.passed - self.failed
    }

    /// Whether the share of the planned trials is reached, however the rest end.
    pub(super) fn against(self, share: f64) -> Verdict {
        let reaches = |trials: u64| trials as f64 / self.planned as f64 >= share;
        match (reaches(self.passed), reaches(self.planned - self.failed)) {
            (true, _) => Verdict::Pass,
            (_, false) => Verdict::Fail,
            _ => Verdict::Inconclusive,
        }
    }

    pub(super) fn describe(self, of: u64, place: &str) -> String {
        let passed = format!("{} of {of} passed{place}", self.passed);
        match self.counted - self.passed - self.failed {
            0 => passed,
            1 => format!("{passed} and 1 is missing"),
            missing => format!("{passed} and {missing} are missing"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Rate {
    /// No trial is missing.
    Measured,
    Fixed(f64),
    Sequential {
        low: f64,
        high: f64,
        confidence: f64,
        wald: Wald,
        bounds: Bounds,
    },
}

impl Rate {
    /// Any of the gate's sequential `tests` can fail the run, so they share the false fails. A pass
    /// needs them all, so each may have the whole rate of false passes.
    pub(super) fn new(rule: RateRule, tests: usize) -> Self {
        match rule {
            RateRule::Fixed(share) => Self::Fixed(share),
            RateRule::Sequential { pass_rate, margin, confidence } => {
                let (low, high) = (pass_rate - margin, (pass_rate + margin).min(1.0));
                let error = 1.0 - confidence;
                let bounds = Bounds::for_error_rates(error, error / tests as f64);
                Self::Sequential { low, high, confidence, wald: Wald::between(low, high), bounds }
            }
        }
    }
}

/// The share that each case must pass.
#[derive(Clone, Copy)]
struct Floor {
    share: f64,
    /// Under a sequential gate it is held against the trials so far, and otherwise against all.
    is_sequential: bool,
    cases: u64,
    /// How many cases do not meet it now.
    below: u64,
    /// The cell of the first that never will.
    sunk: Option<usize>,
}

impl Floor {
    fn holds_for(self, case: Score) -> bool {
        let planned = if self.is_sequential { case.counted } else { case.planned };
        Score { planned, ..case }.against(self.share) == Verdict::Pass
    }

    fn is_beyond(self, case: Score) -> bool {
        // With a high cap, a dead case would otherwise be paid for over many more rounds.
        let at_best = case.counted - case.failed;
        let is_hopeless = || {
            (at_best as f64) < self.share * case.counted as f64
                && robbins_excludes(at_best, case.failed, self.share, GIVING_UP / self.cases as f64)
        };
        case.against(self.share) == Verdict::Fail || (self.is_sequential && is_hopeless())
    }

    fn count(&mut self, cell: usize, before: Score, after: Score) {
        self.below += u64::from(self.holds_for(before));
        self.below -= u64::from(self.holds_for(after));
        if self.sunk.is_none() && after.failed > before.failed && self.is_beyond(after) {
            self.sunk = Some(cell);
        }
    }
}

#[derive(Clone)]
pub(super) struct ArmTest {
    pub(super) arm: usize,
    pub(super) verdict: Verdict,
    rate: Option<Rate>,
    floor: Option<Floor>,
    score: Score,
    rounds: Rounds,
    /// Places in rounds that a case left empty, since it has fewer trials than others. They are
    /// missing, or the cases with the most trials would decide for all.
    absent: u64,
    walks: Walks,
    /// That of the sequential test, if there is one.
    walked: Verdict,
}

impl ArmTest {
    pub(super) fn new(
        plan: &Plan,
        arm: usize,
        rate: Option<Rate>,
        floor: Option<f64>,
        is_sequential: bool,
    ) -> Self {
        let trials = plan.cells.iter().filter(|cell| cell.arm == arm).map(|cell| cell.trials);
        let cases = trials.clone().count() as u64;
        let floor =
            floor.map(|share| Floor { share, is_sequential, cases, below: cases, sunk: None });
        Self {
            arm,
            verdict: Verdict::Inconclusive,
            rate,
            floor,
            score: Score { planned: trials.clone().map(u64::from).sum(), ..Score::default() },
            rounds: Rounds::new(plan.order, trials),
            absent: 0,
            walks: Walks::default(),
            walked: Verdict::Inconclusive,
        }
    }

    /// `case` is the score of the trial's cell before it.
    pub(super) fn count(&mut self, trial: Trial, outcome: Outcome, case: Score) {
        self.absent += self.rounds.enter(u64::from(trial.repetition) == case.planned);
        self.score.add(outcome);
        if let Some(floor) = &mut self.floor {
            let mut after = case;
            after.add(outcome);
            floor.count(trial.cell, case, after);
        }
        if let Some(at) = self.position() {
            let walk = |ratio| {
                Position { toward_pass: ratio, toward_fail: ratio, ..at }.verdict(self.rounds)
            };
            self.walked = self
                .walks
                .step([at.toward_pass, at.toward_fail].map(walk), outcome != Outcome::Skipped);
        }
        self.verdict = Verdict::of_all([self.rate_verdict(), self.floor_verdict()]);
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.walks.is_stuck && self.verdict == Verdict::Inconclusive
    }

    fn rate_verdict(&self) -> Verdict {
        match self.rate {
            None => Verdict::Pass,
            Some(Rate::Measured) if self.score.without_result() == 0 => Verdict::Pass,
            Some(Rate::Measured) => Verdict::Inconclusive,
            Some(Rate::Fixed(share)) => self.score.against(share),
            Some(Rate::Sequential { .. }) => self.walked,
        }
    }

    fn floor_verdict(&self) -> Verdict {
        match self.floor {
            None => Verdict::Pass,
            Some(Floor { sunk: Some(_), .. }) => Verdict::Fail,
            Some(Floor { below: 0, is_sequential, .. })
                if !is_sequential || self.rounds.is_at_end() =>
            {
                Verdict::Pass
            }
            Some(_) => Verdict::Inconclusive,
        }
    }

    pub(super) fn position(&self) -> Option<Position> {
        let Some(Rate::Sequential { wald, bounds, .. }) = self.rate else { return None };
        let Score { counted, passed, failed, .. } = self.score;
        let places = counted + self.absent;
        Some(Position {
            arm: self.arm,
            over: None,
            toward_pass: wald.log_ratio(passed, places - passed),
            toward_fail: wald.log_ratio(places - failed, failed),
            bounds,
        })
    }

    /// About how many more trials would decide it.
    pub(super) fn more_trials(&self) -> Option<u64> {
        let Score { passed, failed, .. } = self.score;
        let Some(Rate::Sequential { wald, bounds, .. }) = self.rate else {
            return Some(self.score.without_result());
        };
        match wald.trials_to_bound(passed, failed, bounds)?.ceil() as u64 {
            // The results would do, and it waits for those that are missing or for a round's end.
            0 => Some(self.score.without_result().min(self.rounds.size()).max(1)),
            more => Some(more),
        }
    }

    /// The rules that gave it its verdict. `cases` has the score of every cell.
    pub(super) fn findings(&self, plan: &Plan, cases: &[Score]) -> Vec<Finding> {
        let place = match plan.arms.len() {
            1 => String::new(),
            _ => format!(" on {}", plan.arms[self.arm].name),
        };
        let rate = self.rate.filter(|_| self.rate_verdict() == self.verdict);
        let floor = self.floor.filter(|_| self.floor_verdict() == self.verdict);
        let rate = rate.map(|rate| self.rate_finding(rate, &place));
        let floor = floor.map(|floor| {
            let share = hundredths(floor.share);
            let is_short = |cell: &usize| {
                self.verdict != Verdict::Pass
                    && plan.cells[*cell].arm == self.arm
                    && !floor.holds_for(cases[*cell])
            };
            let Some(cell) = floor.sunk.or_else(|| (0..cases.len()).find(is_short)) else {
                let fact = format!("each case{place} reached {share}%");
                return Finding { fact, rule: String::new() };
            };
            let (case, id) = (cases[cell], &plan.cases[plan.cells[cell].case].id);
            Finding {
                fact: case.describe(case.counted, &format!(" in case {id}{place}")),
                rule: format!("; each case needs {share}%"),
            }
        });
        rate.into_iter().chain(floor).collect()
    }

    fn rate_finding(&self, rate: Rate, place: &str) -> Finding {
        let tally = self.score.describe(self.score.counted, place);
        let (fact, rule) = match rate {
            Rate::Measured => (tally, "; the suite only measures".to_owned()),
            Rate::Fixed(1.0) => (tally, "; every trial must pass".to_owned()),
            Rate::Fixed(share) => {
                let planned = self.score.describe(self.score.planned, place);
                let fact = if self.verdict == Verdict::Fail { tally } else { planned };
                (fact, format!("; the gate needs {}%", hundredths(share)))
            }
            Rate::Sequential { low, high, confidence, .. } => {
                let (low, high) = (hundredths(low), hundredths(high));
                let confidence = at_confidence(confidence);
                match self.verdict {
                    Verdict::Pass => (format!("above {low}%{place}"), confidence),
                    Verdict::Fail => (format!("below {high}%{place}"), confidence),
                    Verdict::Inconclusive => {
                        (tally, format!("; neither above {low}% nor below {high}%{confidence}"))
                    }
                }
            }
        };
        Finding { fact, rule }
    }
}
