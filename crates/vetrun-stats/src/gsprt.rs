//! The generalised sequential probability ratio test on pairs of games, as fishtest computes it.

use crate::root::boundary;

/// What a pair can score, as a share of its two points.
const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
/// Stands in for a count of 0, so that every mean has a likeliest distribution.
const EMPTY_CELL: f64 = 1e-3;

/// The logarithm of the likelihood of an Elo difference of `high` over that of `low`, given how
/// many pairs had each score.
pub fn pentanomial_log_ratio(counts: [u64; 5], low: f64, high: f64) -> f64 {
    let counts = counts.map(|count| (count as f64).max(EMPTY_CELL));
    log_likelihood(counts, high) - log_likelihood(counts, low)
}

/// Of the likeliest distribution with the mean that `elo` implies, over that of the observed one.
fn log_likelihood(counts: [f64; 5], elo: f64) -> f64 {
    let mean = 1.0 / (1.0 + 10_f64.powf(-elo / 400.0));
    let cells = || counts.into_iter().zip(SCORES.map(|score| score - mean));
    let tilt = boundary(-1.0 / (1.0 - mean), 1.0 / mean, |tilt| {
        cells().map(|(count, excess)| count * excess / (1.0 + tilt * excess)).sum::<f64>() > 0.0
    });
    cells().map(|(count, excess)| -count * (tilt * excess).ln_1p()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_fishtest() {
        let ratio = pentanomial_log_ratio([100, 2000, 5000, 2200, 120], 0.0, 2.0);
        assert_eq!(format!("{ratio:.6}"), "3.967425");
    }

    #[test]
    fn empty_cells_give_a_number() {
        assert!(pentanomial_log_ratio([0, 0, 0, 0, 50], 0.0, 5.0) > 0.0);
        assert!(pentanomial_log_ratio([0; 5], 0.0, 5.0).abs() < 1e-3);
    }
}
