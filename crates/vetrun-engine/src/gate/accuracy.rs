//! A rule for cases that are right only most of the time, such as tests of a skill's trigger.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::referee::Finding;
use super::{Verdict, hundredths};
use crate::{Cell, Outcome, Plan};

/// The weighted share of these cases' trials that must pass. No other rate counts them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccuracyRule {
    pub at_least: f64,
    /// By the id of the case.
    pub weights: BTreeMap<String, f64>,
}

impl AccuracyRule {
    pub(super) fn weight(&self, plan: &Plan, cell: &Cell) -> Option<f64> {
        self.weights.get(&plan.cases[cell.case].id).copied()
    }
}

/// As for a rate, missing trials are bounded and never dropped.
#[derive(Clone)]
pub(super) struct AccuracyTest {
    at_least: f64,
    planned: f64,
    passed: f64,
    failed: f64,
}

impl AccuracyTest {
    /// `None` if the arm has none of the rule's cases.
    pub(super) fn new(plan: &Plan, arm: usize, rule: &AccuracyRule) -> Option<Self> {
        let cells = plan.cells.iter().filter(|cell| cell.arm == arm);
        let weights = cells.filter_map(|it| Some(rule.weight(plan, it)? * f64::from(it.trials)));
        let planned = weights.reduce(|sum, weight| sum + weight)?;
        Some(Self { at_least: rule.at_least, planned, passed: 0.0, failed: 0.0 })
    }

    pub(super) fn count(&mut self, weight: f64, outcome: Outcome) {
        match outcome {
            Outcome::Passed => self.passed += weight,
            Outcome::Failed => self.failed += weight,
            _ => {}
        }
    }

    fn bounds(&self) -> [f64; 2] {
        [self.passed, self.planned - self.failed].map(|right| right / self.planned)
    }

    pub(super) fn verdict(&self) -> Verdict {
        match self.bounds().map(|share| share >= self.at_least) {
            [true, _] => Verdict::Pass,
            [_, false] => Verdict::Fail,
            _ => Verdict::Inconclusive,
        }
    }

    pub(super) fn finding(&self) -> Finding {
        let [least, most] = self.bounds().map(|share| format!("{:.1}%", share * 100.0));
        let share = if least == most { least } else { format!("{least} to {most}") };
        let rule = format!("; the gate needs {}%", hundredths(self.at_least));
        Finding { fact: format!("the trigger accuracy is {share}"), rule }
    }
}
