//! The smallest drop that a comparison is likely to show.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::difference::suite_level;
use super::{Change, Counts, Difference, Pair, boundary, deviate};

/// Drops in the pass rate that a [`Difference`] calls worse with the chance [`Self::POWER`], when
/// every case drops alike. One is absent if not even a drop to nothing would be called so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detectable {
    /// From a baseline that always passes.
    pub from_perfect: Option<f64>,
    /// Around 50%, where outcomes vary most. A drop of this size shows from any rate.
    pub from_any: Option<f64>,
}

impl Detectable {
    pub const POWER: f64 = 0.8;

    /// For two runs with this many trials of each case.
    pub fn new(trials: &[u64], error_rate: f64) -> Self {
        let from_perfect = from_perfect(trials, error_rate);
        let from_any = from_perfect.map(|least| around_half(trials, error_rate).max(least));
        Self { from_perfect, from_any }
    }
}

/// The test itself says how many failures it takes, and the binomial how large a drop gives them.
fn from_perfect(trials: &[u64], error_rate: f64) -> Option<f64> {
    // Each failure at least halves the p-value, so more are never needed.
    const MOST_FAILURES: usize = 64;
    let perfect = |passed| Counts { passed, ..Counts::default() };
    let mut pairs = Vec::from_iter(
        trials.iter().map(|count| Pair { baseline: perfect(*count), candidate: perfect(*count) }),
    );
    let rounds = 0..trials.iter().copied().max()?;
    let spread =
        rounds.flat_map(|round| (0..trials.len()).filter(move |case| trials[*case] > round));
    let survived = spread.take(MOST_FAILURES).position(|case| {
        pairs[case].candidate.passed -= 1;
        pairs[case].candidate.failed += 1;
        Difference::new(&pairs, error_rate).is_some_and(|it| it.suite.change == Some(Change::Worse))
    })?;
    let all = trials.iter().sum();
    Some(boundary(1.0, 0.0, |drop| {
        Binomial::new(drop, all)
            .is_ok_and(|failures| failures.sf(survived as u64) >= Detectable::POWER)
    }))
}

/// The normal approximation, corrected for continuity.
fn around_half(trials: &[u64], error_rate: f64) -> f64 {
    let cases = trials.len() as f64;
    let pairs = cases * cases / trials.iter().map(|count| 1.0 / *count as f64).sum::<f64>();
    let (z, z_power) =
        (deviate(suite_level(trials.len(), error_rate) / 2.0), deviate(1.0 - Detectable::POWER));
    // Where cases differ in size the interval must agree too, and it is as wide as for single trials.
    let is_even = trials.array_windows().all(|[a, b]| a == b);
    let each = if is_even { pairs / cases } else { 1.0 };
    boundary(1.0, 0.0, |drop| {
        // The variances of a pair of trials: as it is, and as the permutation test takes it to be.
        let actual = (1.0 - drop * drop) / 2.0;
        let permuted = (each - actual) / (2.0 * each - 1.0);
        pairs * drop - 1.0 >= z * (pairs * permuted).sqrt() + z_power * (pairs * actual).sqrt()
    })
}
