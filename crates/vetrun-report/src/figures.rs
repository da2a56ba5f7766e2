//! The numbers that are shown for a group of trials.

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::{Tally, TrialStanding};
use vetrun_stats::wilson;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Figures {
    pub(crate) trials: Tally,
    /// The share of trials that passed. Absent while any is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pass_rate: Option<f64>,
    /// Wilson's 95% interval. Its low end counts missing trials as failed, its high end as passed.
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
    pub(crate) fn of<'a>(group: impl IntoIterator<Item = &'a TrialStanding>) -> Self {
        let (mut trials, mut cost_usd, mut unpriced_attempts) = (Tally::default(), None, 0);
        let (mut seconds, mut timed) = (0.0, 0_u32);
        for trial in group {
            trials.add(trial.outcome);
            unpriced_attempts += u64::from(trial.unpriced_attempts);
            if let Some(cost) = trial.cost_usd {
                *cost_usd.get_or_insert(0.0) += cost;
            }
            seconds += trial.seconds.unwrap_or(0.0);
            timed += u32::from(trial.seconds.is_some());
        }
        let Tally { planned, passed, failed, .. } = trials;
        Self {
            trials,
            pass_rate: (planned > 0 && trials.missing() == 0)
                .then(|| passed as f64 / planned as f64),
            interval: [wilson(passed, planned).low, wilson(planned - failed, planned).high],
            cost_usd,
            unpriced_attempts,
            mean_seconds: (timed > 0).then(|| seconds / f64::from(timed)),
        }
    }
}
