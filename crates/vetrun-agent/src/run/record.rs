//! What the engine is told of an attempt.

use std::collections::BTreeMap;

use vetrun_engine::{AttemptRecord, Ending, Measurements, Remedy};

use super::ending::{self, Observed};
use crate::prices::Prices;
use crate::suite::Arm;
use crate::trajectory::{End, Trajectory};

/// "Too many requests", and Anthropic's "overloaded".
const SLOW_DOWN: [u16; 2] = [429, 529];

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

pub(super) fn of(observed: &Observed<'_>, seconds: f64, cost_is_estimate: bool) -> AttemptRecord {
    let Observed { trajectory, output, has_triggered, .. } = *observed;
    let ending = ending::judge(observed);
    AttemptRecord {
        rate_limited: met_rate_limit(trajectory, &ending),
        ending,
        measurements: Measurements {
            seconds,
            cost_usd: trajectory.cost_usd,
            cost_is_estimate,
            counts: counts(trajectory),
            score: None,
        },
        enforced: output.enforced,
        cut_short: has_triggered,
        warnings: Vec::new(),
    }
}

/// For an attempt that ended before its agent started, and so cost nothing.
pub(super) fn without_agent(ending: Ending, seconds: f64) -> AttemptRecord {
    AttemptRecord::new(
        ending,
        Measurements { seconds, cost_usd: Some(0.0), ..Measurements::default() },
    )
}

/// A spent quota can come as a 429 too, and is not mended by slowing down.
fn met_rate_limit(trajectory: &Trajectory, ending: &Ending) -> bool {
    let last = match trajectory.end {
        Some(End::ProviderError { status, .. }) => status,
        _ => None,
    };
    let mut statuses = trajectory.retries.iter().filter_map(|retry| retry.status).chain(last);
    !matches!(ending, Ending::Errored(fault) if fault.remedy == Remedy::Wait)
        && statuses.any(|status| SLOW_DOWN.contains(&status))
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
