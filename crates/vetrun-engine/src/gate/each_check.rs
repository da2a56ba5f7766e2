//! A gate that holds each check of each cell to a share of its own, whatever the others answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::arm::Score;
use super::{Verdict, hundredths};
use crate::{Answer, Bearing, Error, Outcome, Plan, RunFile, TrialStanding};

/// More of these make the verdict's sentence no clearer.
const MOST_NAMED: usize = 3;

/// For each case by its id, the share of trials that each of its checks must pass, in their order.
/// A check beyond those must always pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thresholds(pub BTreeMap<String, Vec<f64>>);

impl Thresholds {
    pub(super) fn highest(&self) -> f64 {
        self.0.values().flatten().copied().fold(0.0, f64::max)
    }

    /// `trials` are those of one cell.
    pub(crate) fn score(
        &self,
        run: &RunFile,
        cell: usize,
        trials: &[TrialStanding],
    ) -> Result<Vec<CheckScore>, Error> {
        let cell = run.plan.cells[cell];
        let thresholds = self.0.get(&run.plan.cases[cell.case].id).map_or(&[][..], Vec::as_slice);
        let unasked = |threshold| CheckScore {
            check: None,
            threshold,
            planned: cell.trials.into(),
            passed: 0,
            failed: 0,
            graded: 0,
        };
        let mut scores = Vec::from_iter(thresholds.iter().copied().map(unasked));
        let mut overran = 0;
        for trial in trials.iter().filter(|trial| !trial.needs_attempt() && !trial.ungraded) {
            let checks = trial.decisive.map(|attempt| run.checks(attempt)).transpose()?;
            let checks = checks.unwrap_or_default();
            // A trial that overran a limit has no answers, and fails every check.
            overran += u64::from(checks.is_empty() && trial.outcome == Outcome::Failed);
            scores.resize_with(scores.len().max(checks.len()), || unasked(1.0));
            for (score, check) in scores.iter_mut().zip(checks) {
                let is_waived = check.bearing == Bearing::NotRehearsed;
                score.graded += 1;
                score.passed += u64::from(check.answer == Answer::Pass || is_waived);
                score.failed += u64::from(check.answer == Answer::Fail);
                score.check.get_or_insert(check.check);
            }
        }
        scores.iter_mut().for_each(|score| score.failed += overran);
        Ok(scores)
    }
}

/// One check over the trials of one cell.
#[derive(Clone, Debug)]
pub struct CheckScore {
    /// Absent if it was never asked.
    pub check: Option<String>,
    pub threshold: f64,
    pub planned: u64,
    pub passed: u64,
    pub failed: u64,
    /// The trials that it was put to.
    pub graded: u64,
}

impl CheckScore {
    /// Even a threshold of 0 is not met where there is no evidence at all.
    pub fn verdict(&self) -> Verdict {
        match self.score().against(self.threshold) {
            Verdict::Pass if self.graded == 0 => Verdict::Inconclusive,
            verdict => verdict,
        }
    }

    fn score(&self) -> Score {
        let Self { planned, passed, failed, .. } = *self;
        Score { planned, counted: planned, passed, failed }
    }
}

/// The verdict and its reason. `scores` are by cell.
pub(super) fn rule(plan: &Plan, scores: &[Vec<CheckScore>]) -> (Verdict, String) {
    let gated = plan.cells.iter().zip(scores).filter(|(cell, _)| !plan.arms[cell.arm].baseline);
    let all = gated.flat_map(|(cell, scores)| scores.iter().map(move |score| (cell, score)));
    let verdict = Verdict::of_all(all.clone().map(|(_, score)| score.verdict()));
    if verdict == Verdict::Pass {
        return (verdict, "every check met its threshold in every case".to_owned());
    }
    let short = all.filter(|(_, score)| score.verdict() == verdict);
    let mut facts = Vec::from_iter(short.clone().take(MOST_NAMED).map(|(cell, score)| {
        let place =
            format!(" in case {} on {}", plan.cases[cell.case].id, plan.arms[cell.arm].name);
        format!(
            "{}: {}, and it needs {}%",
            score.check.as_deref().unwrap_or("a check"),
            score.score().describe(score.planned, &place),
            hundredths(score.threshold)
        )
    }));
    let rest = short.count() - facts.len();
    facts.extend((rest > 0).then(|| format!("and {rest} more")));
    (verdict, facts.join("; "))
}
