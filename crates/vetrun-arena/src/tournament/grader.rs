//! The one check of a game: that the validator found nothing while it was played.

use vetrun_engine::{
    CheckResult, Error, Evidence, Grader, Inputs, Plan, Receipts, Rubric, Trial, Unready,
};

use super::Suite;
use super::ledger::{self, Row};
use super::schedule::Schedule;

pub struct SuiteGrader {
    rubric: Rubric,
}

impl SuiteGrader {
    /// The config may have another gate by now, but not other matchups.
    pub fn new(suite: &Suite, plan: &Plan) -> Result<Self, Unready> {
        let ids = |plan: &Plan| Vec::from_iter(plan.cases.iter().map(|case| case.id.clone()));
        if ids(plan) != ids(&suite.outline()) {
            let next_step = "put them back, or name the right config with --suite";
            return Err(Unready::new("the run has other matchups than the config", next_step));
        }
        Ok(Self { rubric: Schedule::of(&suite.config).rubric() })
    }

    pub fn rubric(&self) -> Rubric {
        self.rubric.clone()
    }
}

impl Grader for SuiteGrader {
    fn grade(
        &self,
        _: Trial,
        evidence: &Evidence,
        _: &dyn Inputs,
        _: &dyn Receipts,
    ) -> Result<Vec<CheckResult>, Error> {
        let Row { result, .. } = Row::read(evidence.get(ledger::PART).map_or(&[], Vec::as_slice))?;
        let seen = match result.broken_rule() {
            Some(rule) => format!("{rule}: {}", result.detail().unwrap_or_default()),
            None => format!("{} decisions that keep to them", result.decisions_checked),
        };
        let expected = "an engine that keeps to the rules V1 to V10";
        Ok(vec![CheckResult::new("validator", result.broken_rule().is_none(), expected, seen)])
    }
}
