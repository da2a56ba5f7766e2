//! The numbers that are shown for a group of trials.

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::{Tally, TrialStanding};
use vetrun_stats::{robbins, wilson};

use crate::Report;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Figures {
    pub(crate) trials: Tally,
    /// Those that came before a stopping point, and that rates are taken over. Absent if all did.
    #[serde(skip_serializing_if = "Option::is_none")]
    counted: Option<Tally>,
    /// The share of trials that passed. Absent while any is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pass_rate: Option<f64>,
    /// At 95%, for these cases: Wilson's, or Robbins' where outcomes can stop the run. Its low end
    /// counts missing trials as failed, its high end as passed.
    pub(crate) interval: [f64; 2],
    /// The total over all attempts that reported a cost. Absent if none did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cost_usd: Option<f64>,
    /// How many attempts reported no cost.
    pub(crate) unpriced_attempts: u64,
    /// The mean wall time of a trial.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) mean_seconds: Option<f64>,
}

impl Figures {
    pub(crate) fn of<'a>(
        report: &Report,
        group: impl IntoIterator<Item = &'a TrialStanding>,
    ) -> Self {
        let (mut trials, mut counted) = (Tally::default(), Tally::default());
        let (mut cost_usd, mut unpriced_attempts) = (None, 0);
        let (mut seconds, mut timed) = (0.0, 0_u32);
        for trial in group {
            trials.add(trial.outcome);
            if report.ruling.counts(trial.trial) {
                counted.add(trial.outcome);
            }
            unpriced_attempts += u64::from(trial.unpriced_attempts);
            if let Some(cost) = trial.cost_usd {
                *cost_usd.get_or_insert(0.0) += cost;
            }
            seconds += trial.seconds.unwrap_or(0.0);
            timed += u32::from(trial.seconds.is_some());
        }
        let Tally { planned, passed, failed, .. } = counted;
        Self {
            trials,
            counted: (counted != trials).then_some(counted),
            pass_rate: (planned > 0 && counted.missing() == 0)
                .then(|| passed as f64 / planned as f64),
            interval: report.interval(passed, planned - failed, planned),
            cost_usd,
            unpriced_attempts,
            mean_seconds: (timed > 0).then(|| seconds / f64::from(timed)),
        }
    }

    pub(crate) fn counted(&self) -> Tally {
        self.counted.unwrap_or(self.trials)
    }
}

/// A rate with its 95% interval.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub(crate) struct Share {
    /// Absent while a trial is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rate: Option<f64>,
    pub(crate) interval: [f64; 2],
}

impl Report {
    /// For a rate of `least` to `most` in `trials`. It holds wherever the run may have stopped.
    pub(crate) fn interval(&self, least: u64, most: u64, trials: u64) -> [f64; 2] {
        let method = if self.run.rubric.can_stop() { robbins } else { wilson };
        let at_worst = method(least, trials);
        [at_worst.low, if most == least { at_worst } else { method(most, trials) }.high]
    }
}
