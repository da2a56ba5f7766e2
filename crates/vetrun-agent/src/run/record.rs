//! What the engine is told of an attempt.

use std::collections::BTreeMap;

use vetrun_engine::{AttemptRecord, Measurements};

use super::ending::{self, Observed};
use crate::prices::Prices;
use crate::suite::Arm;
use crate::trajectory::Trajectory;

/// Fills in the cost where the agent gave tokens and no dollars. Returns whether it did.
pub(super) fn estimate_cost(trajectory: &mut Trajectory, arm: &Arm, prices: &Prices) -> bool {
    if trajectory.cost_usd.is_some() {
        return false;
    }
    let model = arm.model_name().or(trajectory.session.model.as_deref());
    trajectory.cost_usd =
        model.zip(trajectory.tokens).and_then(|(model, tokens)| prices.cost(model, tokens));
    trajectory.cost_usd.is_some()
}

pub(super) fn of(observed: &Observed<'_>, seconds: f64, _cost_is_estimate: bool) -> AttemptRecord {
    let Observed { trajectory, output, .. } = *observed;
    AttemptRecord {
        ending: ending::judge(observed),
        measurements: Measurements {
            seconds,
            cost_usd: trajectory.cost_usd,
            counts: counts(trajectory),
        },
        enforced: output.enforced,
    }
}

fn counts(trajectory: &Trajectory) -> BTreeMap<String, u64> {
    let mut counts = Vec::new();
    if trajectory.blind_spots.is_empty() {
        counts.extend([
            ("turns", trajectory.main_turns() as u64),
            ("calls", trajectory.calls.len() as u64),
        ]);
    }
    if let Some(tokens) = trajectory.tokens {
        counts.extend([
            ("tokens_uncached", tokens.uncached),
            ("tokens_cache_read", tokens.cache_read),
            ("tokens_cache_write", tokens.cache_write),
            ("tokens_output", tokens.output),
        ]);
    }
    counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}
