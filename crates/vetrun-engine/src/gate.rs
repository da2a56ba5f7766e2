//! From outcomes to a verdict.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Outcome, Plan, Rubric, Trial};

/// The rule that each arm must meet. Arms are never pooled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// At least this share of trials passes.
    PassRate(f64),
    /// No trial is missing, whether it passed or not.
    MeasureOnly,
}

impl Gate {
    pub const EVERY_TRIAL: Self = Self::PassRate(1.0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Inconclusive => "inconclusive",
        })
    }
}

/// A verdict with its grounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Ruling {
    pub verdict: Verdict,
    pub reason: String,
    /// How many trials, in plan order, came before the stopping point. Later ones do not count.
    pub counted: u64,
}

impl Ruling {
    /// A pure function of the outcomes in plan order.
    pub fn new(plan: &Plan, rubric: &Rubric, outcome: impl Fn(Trial) -> Outcome) -> Self {
        let mut referee = Referee::new(plan, rubric);
        let mut counted = 0;
        for trial in plan.trials() {
            if referee.says_stop() {
                break;
            }
            referee.count(trial, outcome(trial));
            counted += 1;
        }
        Self { verdict: referee.verdict(), reason: referee.reason(), counted }
    }
}

/// Keeps the score as outcomes come in. A trial that has not come in is missing.
pub(crate) struct Referee<'a> {
    plan: &'a Plan,
    rubric: &'a Rubric,
    scores: Vec<Score>,
}

#[derive(Clone, Copy, Default)]
struct Score {
    planned: u64,
    passed: u64,
    failed: u64,
}

impl Score {
    fn missing(self) -> u64 {
        self.planned - self.passed - self.failed
    }

    /// Missing trials are bounded and never dropped: a pass must hold if all of them failed, and
    /// a fail if all of them passed.
    fn verdict(self, gate: Gate) -> Verdict {
        let share = |trials: u64| trials as f64 / self.planned as f64;
        match gate {
            _ if self.planned == 0 => Verdict::Inconclusive,
            Gate::MeasureOnly if self.missing() == 0 => Verdict::Pass,
            Gate::PassRate(rate) if share(self.passed) >= rate => Verdict::Pass,
            Gate::PassRate(rate) if share(self.planned - self.failed) < rate => Verdict::Fail,
            _ => Verdict::Inconclusive,
        }
    }
}

impl<'a> Referee<'a> {
    pub(crate) fn new(plan: &'a Plan, rubric: &'a Rubric) -> Self {
        let mut scores = vec![Score::default(); plan.arms.len()];
        for cell in &plan.cells {
            scores[cell.arm].planned += u64::from(cell.trials);
        }
        Self { plan, rubric, scores }
    }

    pub(crate) fn count(&mut self, trial: Trial, outcome: Outcome) {
        let score = &mut self.scores[self.plan.cells[trial.cell].arm];
        score.passed += u64::from(outcome == Outcome::Passed);
        score.failed += u64::from(outcome == Outcome::Failed);
    }

    pub(crate) fn says_stop(&self) -> bool {
        self.rubric.stop_early && self.verdict() != Verdict::Inconclusive
    }

    fn gated(&self) -> impl Iterator<Item = (&str, Score)> {
        let is_gated = |baseline: bool| !baseline || self.rubric.gate == Gate::MeasureOnly;
        let arms = self.plan.arms.iter().zip(&self.scores);
        arms.filter(move |(arm, _)| is_gated(arm.baseline)).map(|(arm, score)| (&*arm.name, *score))
    }

    fn verdict(&self) -> Verdict {
        let any =
            |verdict| self.gated().any(|(_, score)| score.verdict(self.rubric.gate) == verdict);
        [Verdict::Fail, Verdict::Inconclusive, Verdict::Pass]
            .into_iter()
            .find(|verdict| any(*verdict))
            .unwrap_or(Verdict::Inconclusive)
    }

    /// Speaks of the arms that decided the verdict.
    fn reason(&self) -> String {
        let (gate, verdict) = (self.rubric.gate, self.verdict());
        let describe = |(name, score): (&str, Score)| {
            let mut text = format!("{} of {} passed", score.passed, score.planned);
            if self.plan.arms.len() > 1 {
                text += &format!(" on {name}");
            }
            match score.missing() {
                0 => text,
                1 => format!("{text} and 1 is missing"),
                missing => format!("{text} and {missing} are missing"),
            }
        };
        let deciding: Vec<String> = self
            .gated()
            .filter(|(_, score)| score.verdict(gate) == verdict)
            .map(describe)
            .collect();
        let rule = match gate {
            _ if deciding.is_empty() => {
                return "only a baseline was run, which is not gated".to_owned();
            }
            Gate::EVERY_TRIAL => "every trial must pass".to_owned(),
            Gate::PassRate(rate) => format!("the gate needs {}%", (rate * 1e6).round() / 1e4),
            Gate::MeasureOnly => "the suite only measures".to_owned(),
        };
        format!("{}; {rule}", deciding.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use Outcome::{Errored, Failed, Passed, Skipped, Unknown};
    use Verdict::{Fail, Inconclusive, Pass};

    use super::*;
    use crate::plan::tests::plan;

    /// One case. Each arm is a name and its outcomes.
    fn rule(gate: Gate, arms: &[(&str, &[Outcome])]) -> Ruling {
        let names: Vec<&str> = arms.iter().map(|(name, _)| *name).collect();
        let plan = plan(1, &names, arms[0].1.len() as u32);
        let rubric = Rubric { checks: Vec::new(), gate, stop_early: false };
        Ruling::new(&plan, &rubric, |trial| arms[trial.cell].1[trial.repetition as usize - 1])
    }

    #[test]
    fn missing_trials_are_bounded() {
        let verdict = |outcomes: &[Outcome]| rule(Gate::PassRate(0.8), &[("a", outcomes)]).verdict;
        assert_eq!(verdict(&[Passed, Passed, Passed, Passed, Errored]), Pass);
        assert_eq!(verdict(&[Passed, Passed, Passed, Failed, Unknown]), Inconclusive);
        assert_eq!(verdict(&[Failed, Failed, Skipped, Skipped, Skipped]), Fail);
    }

    #[test]
    fn arms_are_not_pooled_and_a_baseline_is_not_gated() {
        let (good, bad): (&[_], &[_]) = (&[Passed, Passed], &[Failed, Failed]);
        let pooled = rule(Gate::PassRate(0.5), &[("a", good), ("b", bad)]);
        assert_eq!(
            (pooled.verdict, &*pooled.reason),
            (Fail, "0 of 2 passed on b; the gate needs 50%")
        );
        assert_eq!(rule(Gate::EVERY_TRIAL, &[("a", good), ("baseline", bad)]).verdict, Pass);
    }

    #[test]
    fn nothing_to_gate_is_never_a_pass() {
        assert_eq!(rule(Gate::PassRate(0.0), &[("a", &[])]).verdict, Inconclusive);
        assert_eq!(rule(Gate::MeasureOnly, &[("a", &[])]).verdict, Inconclusive);
        assert_eq!(rule(Gate::EVERY_TRIAL, &[("baseline", &[Passed])]).verdict, Inconclusive);
    }

    #[test]
    fn measuring_passes_when_nothing_is_missing() {
        assert_eq!(rule(Gate::MeasureOnly, &[("a", &[Failed])]).verdict, Pass);
        assert_eq!(
            rule(Gate::MeasureOnly, &[("a", &[Passed]), ("baseline", &[Errored])]).verdict,
            Inconclusive
        );
    }

    #[test]
    fn a_decided_verdict_holds_however_the_missing_trials_end() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let gate = Gate::PassRate(f64::from(random.u8(..=10)) / 10.0);
            let mut outcomes: Vec<_> =
                (0..6).filter_map(|_| random.choice([Passed, Failed, Errored])).collect();
            let early = rule(gate, &[("a", &outcomes)]).verdict;
            for outcome in outcomes.iter_mut().filter(|outcome| **outcome == Errored) {
                *outcome = if random.bool() { Passed } else { Failed };
            }
            assert!(early == Inconclusive || early == rule(gate, &[("a", &outcomes)]).verdict);
        }
    }
}
