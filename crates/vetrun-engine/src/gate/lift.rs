//! How much better one arm does than another, in pairs of the same case and repetition.

use std::collections::BTreeMap;

use vetrun_stats::{Bounds, Interval, Pairs};

use super::referee::{Finding, Position};
use super::rounds::Rounds;
use super::walks::Walks;
use super::{LiftRule, Verdict, at_confidence, hundredths};
use crate::{Outcome, Plan, Trial};

/// A lift that would take more pairs than this is too close to its mark to tell.
const MOST_PAIRS: f64 = 100_000.0;

/// Pairs of outcomes by the checks that both arms have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lift {
    /// With every missing trial against the arm, and with every one for it.
    at_worst: Pairs,
    at_best: Pairs,
    /// Those with no trial missing.
    pub known: Pairs,
}

impl Lift {
    /// A pair in which a trial has no shared check is no evidence either way.
    pub fn add(&mut self, arm: Option<Outcome>, over: Option<Outcome>) {
        let (Some(arm), Some(over)) = (arm, over) else { return };
        self.at_worst.add(arm == Outcome::Passed, over != Outcome::Failed);
        self.at_best.add(arm != Outcome::Failed, over == Outcome::Passed);
        if [arm, over].iter().all(|outcome| matches!(outcome, Outcome::Passed | Outcome::Failed)) {
            self.known.add(arm == Outcome::Passed, over == Outcome::Passed);
        }
    }

    pub fn pairs(self) -> u64 {
        self.at_worst.count()
    }

    /// The least and the most that the missing trials leave of the observed difference.
    pub fn range(self) -> Option<Interval> {
        Some(Interval { low: self.at_worst.mean()?, high: self.at_best.mean()? })
    }

    /// At 95%. It is valid after stopping, however the missing trials would have ended.
    pub fn interval(self) -> Interval {
        Interval { low: self.at_worst.interval().low, high: self.at_best.interval().high }
    }
}

impl LiftRule {
    /// What a pass says of `arm`.
    pub(super) fn claim(&self) -> String {
        self.phrase(["no more than {} worse than", "better than", "more than {} better than"])
    }

    fn denial(&self) -> String {
        self.phrase(["more than {} worse than", "worse than", "less than {} better than"])
    }

    /// `wordings` are for a mark below, at and above 0.
    fn phrase(&self, wordings: [&str; 3]) -> String {
        let points = hundredths(self.at_least.abs());
        let points = format!("{points} point{}", if points == 1.0 { "" } else { "s" });
        let side = usize::from(self.at_least >= 0.0) + usize::from(self.at_least > 0.0);
        format!("{} {}", wordings[side].replace("{}", &points), self.over)
    }
}

#[derive(Clone)]
pub(super) struct LiftTest<'a> {
    pub(super) verdict: Verdict,
    rule: &'a LiftRule,
    /// The arm, and the one that it is held against. Absent if the run lacks either.
    arms: Option<[usize; 2]>,
    bounds: Bounds,
    /// How many pairs each case has.
    pairs_by_case: Vec<u32>,
    /// The first of each pair whose second has not come, by case and repetition.
    unpaired: BTreeMap<(usize, u32), Option<Outcome>>,
    rounds: Rounds,
    lift: Lift,
    walks: Walks,
}

impl<'a> LiftTest<'a> {
    /// Equal arms can be miscalled either way, so each way has half of the error rate. The gate's
    /// sequential `tests` share the false fails.
    pub(super) fn new(plan: &Plan, rule: &'a LiftRule, tests: usize) -> Self {
        let index = |name: &String| plan.arms.iter().position(|arm| arm.name == *name);
        let arms = index(&rule.arm).zip(index(&rule.over)).map(<[usize; 2]>::from);
        let mut trials = vec![[0; 2]; plan.cases.len()];
        for cell in &plan.cells {
            if let Some(side) = arms.iter().flatten().position(|arm| *arm == cell.arm) {
                trials[cell.case][side] = cell.trials;
            }
        }
        let pairs_by_case = Vec::from_iter(trials.into_iter().map(|[arm, over]| arm.min(over)));
        let error = 1.0 - rule.confidence;
        Self {
            verdict: Verdict::Inconclusive,
            rule,
            arms,
            bounds: Bounds::for_error_rates(error / 2.0, error / tests.max(2) as f64),
            rounds: Rounds::new(plan.order, pairs_by_case.iter().copied()),
            pairs_by_case,
            unpaired: BTreeMap::new(),
            lift: Lift::default(),
            walks: Walks::default(),
        }
    }

    pub(super) fn involves(&self, arm: usize) -> bool {
        self.arms.is_some_and(|arms| arms.contains(&arm))
    }

    pub(super) fn wants(&self, plan: &Plan, trial: Trial) -> bool {
        let cell = plan.cells[trial.cell];
        self.is_open()
            && self.involves(cell.arm)
            && trial.repetition <= self.pairs_by_case[cell.case]
    }

    pub(super) fn count(&mut self, plan: &Plan, trial: Trial, outcome: Option<Outcome>) {
        let cell = plan.cells[trial.cell];
        let Some(partner) = self.unpaired.remove(&(cell.case, trial.repetition)) else {
            self.unpaired.insert((cell.case, trial.repetition), outcome);
            return;
        };
        // As for a rate, a case that has no more trials is missing from each later round.
        let absent = self.rounds.enter(trial.repetition == self.pairs_by_case[cell.case]);
        self.lift.at_worst.worse += absent;
        self.lift.at_best.better += absent;
        match self.arms {
            Some([arm, _]) if arm == cell.arm => self.lift.add(outcome, partner),
            _ => self.lift.add(partner, outcome),
        }
        let (Some(at), Lift { at_worst, at_best, .. }) = (self.position(), self.lift) else {
            return;
        };
        let walks = match at_worst == at_best {
            true => [at; 2],
            false => [
                Position { toward_fail: -at_worst.evidence_below(self.rule.at_least), ..at },
                Position { toward_pass: at_best.evidence_above(self.rule.at_least), ..at },
            ],
        };
        let was_run = ![outcome, partner].contains(&Some(Outcome::Skipped));
        self.verdict = self.walks.step(walks.map(|walk| walk.verdict(self.rounds)), was_run);
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.walks.is_stuck || self.has_no_shared_check()
    }

    fn has_no_shared_check(&self) -> bool {
        self.rounds.has_whole_round() && self.lift.pairs() == 0
    }

    pub(super) fn is_open(&self) -> bool {
        self.verdict == Verdict::Inconclusive && !self.is_stuck()
    }

    pub(super) fn position(&self) -> Option<Position> {
        self.arms.map(|[arm, over]| Position {
            arm,
            over: Some(over),
            toward_pass: self.lift.at_worst.evidence_above(self.rule.at_least),
            toward_fail: -self.lift.at_best.evidence_below(self.rule.at_least),
            bounds: self.bounds,
        })
    }

    /// About how many more trials would decide it, if pairs kept coming in the same proportions.
    pub(super) fn more_trials(&self) -> Option<u64> {
        let (known, mark) = (self.lift.known, self.rule.at_least);
        let pairs = known
            .needed_above(mark, self.bounds.pass, MOST_PAIRS)
            .or_else(|| known.reversed().needed_above(-mark, -self.bounds.fail, MOST_PAIRS))?;
        Some(match (pairs.ceil() as u64).saturating_sub(known.count()) {
            0 => (self.lift.pairs() - known.count()).max(1),
            more => 2 * more,
        })
    }

    /// Why no outcomes could decide it.
    pub(super) fn obstacle(&self) -> Option<String> {
        let LiftRule { arm, over, .. } = self.rule;
        match self.arms {
            None => Some(format!("the gate compares {arm} with {over}, and the run lacks one")),
            _ if self.rounds.size() == 0 => Some(format!("{arm} and {over} share no case")),
            _ => None,
        }
    }

    pub(super) fn finding(&self) -> Finding {
        let LiftRule { arm, over, confidence, .. } = self.rule;
        let unshared = self
            .has_no_shared_check()
            .then(|| format!("no check applies to both {arm} and {over}"));
        if let Some(fact) = self.obstacle().or(unshared) {
            return Finding { fact, rule: String::new() };
        }
        let (claim, denial) = (self.rule.claim(), self.rule.denial());
        let mut rule = at_confidence(*confidence);
        let fact = match self.verdict {
            Verdict::Pass => format!("{arm} is {claim}"),
            Verdict::Fail => format!("{arm} is {denial}"),
            Verdict::Inconclusive => {
                if self.lift.known.count() > 0 && self.more_trials().is_none() {
                    rule += ", and the lift so far is too near that mark for more trials to tell";
                }
                format!("{arm} is not shown to be {claim}")
            }
        };
        Finding { fact, rule }
    }
}
