//! Precision and recall over a run's labelled cases, which are its triggers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::{Ending, Error, Outcome};

use crate::Report;
use crate::figures::Share;

/// How well one arm told when a skill was wanted. Missing trials are not counted.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Recognition {
    pub(crate) skill: String,
    pub(crate) arm: String,
    /// Trials that loaded the skill, and should have.
    hits: u64,
    /// Trials that should have, and did not.
    pub(crate) missed: u64,
    /// Trials that loaded it, and should not have.
    pub(crate) false_alarms: u64,
    /// Absent if no trial loaded the skill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) precision: Option<Share>,
    /// Absent if none should have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) recall: Option<Share>,
}

impl Recognition {
    pub(crate) fn all(report: &Report) -> Result<Vec<Self>, Error> {
        let plan = &report.run.plan;
        let mut counts = BTreeMap::<_, [u64; 3]>::new();
        for trial in report.standing.trials().iter().filter(|it| report.ruling.counts(it.trial)) {
            let Some(label) = &plan.case(trial.trial).label else { continue };
            let [hits, missed, false_alarms] =
                counts.entry((&label.class, plan.cells[trial.trial.cell].arm)).or_default();
            match (label.is_member, trial.outcome) {
                (true, Outcome::Passed) => *hits += 1,
                (true, Outcome::Failed) => *missed += 1,
                // One that failed by overrunning a limit had not loaded the skill.
                (false, Outcome::Failed) => {
                    *false_alarms += u64::from(
                        report
                            .grounds(trial)?
                            .record
                            .is_some_and(|record| record.ending == Ending::Finished),
                    );
                }
                _ => {}
            }
        }
        let share = |part: u64, rest: u64| {
            (part + rest > 0).then(|| Share {
                rate: Some(part as f64 / (part + rest) as f64),
                interval: report.interval(part, part, part + rest),
            })
        };
        let recognition =
            |((skill, arm), [hits, missed, false_alarms]): ((&String, usize), [u64; 3])| Self {
                skill: skill.clone(),
                arm: plan.arms[arm].name.clone(),
                hits,
                missed,
                false_alarms,
                precision: share(hits, false_alarms),
                recall: share(hits, missed),
            };
        Ok(counts.into_iter().map(recognition).collect())
    }
}
