//! What `k` tries of one case would give. Both estimates are unbiased, as powers of the observed
//! rate are not (Chen et al., arXiv 2107.03374). Neither exists for fewer than `k` trials.

/// pass@k: the chance that at least one of `k` tries passes.
pub fn pass_at_k(passed: u64, trials: u64, k: u64) -> Option<f64> {
    Some(1.0 - pass_all_k(trials.checked_sub(passed)?, trials, k)?)
}

/// pass^k: the chance that all of `k` tries pass.
pub fn pass_all_k(passed: u64, trials: u64, k: u64) -> Option<f64> {
    let draw = |drawn| passed.saturating_sub(drawn) as f64 / (trials - drawn) as f64;
    (k <= trials).then(|| (0..k).map(draw).product())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_match_their_binomial_coefficients() {
        assert_eq!(format!("{:.6}", pass_all_k(8, 10, 3).unwrap()), "0.466667");
        assert_eq!(format!("{:.6}", pass_at_k(3, 10, 5).unwrap()), "0.916667");
        assert_eq!((pass_all_k(2, 10, 3), pass_at_k(8, 10, 3)), (Some(0.0), Some(1.0)));
        assert_eq!((pass_all_k(2, 2, 3), pass_at_k(2, 2, 3)), (None, None));
    }
}
