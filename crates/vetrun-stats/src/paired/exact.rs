//! Permutation tests, computed and never sampled.

use std::collections::BTreeMap;

use super::distribution::Distribution;
use super::{Pair, Table};

/// Rates are whole numbers of these parts, exactly so up to 6 trials a case and for 10, 12, 15, 20,
/// 30 and 60. Others are rounded, which is blind to the sign and so keeps the test exact.
const PARTS: f64 = 60.0;

/// The chance of as few passes on the candidate, had each case's outcomes been dealt to the two
/// sides at random (Birch 1964). For one case this is Fisher's exact test, and for one trial a
/// side it is the exact McNemar test.
pub(super) fn chance_of_fall(tables: &[Table]) -> f64 {
    let passes = |Table { baseline, candidate }: &Table| {
        let (all, passed) =
            (baseline.trials + candidate.trials, baseline.passed + candidate.passed);
        Distribution::hypergeometric(all, passed, candidate.trials)
    };
    let seen = tables.iter().map(|table| table.candidate.passed).sum();
    Distribution::sum(tables, &passes).at_most(seen)
}

/// The two-sided p-value of the sign-flip test on the cases' differences. It takes cases, and not
/// trials, as its sample. Missing trials count against a difference.
pub fn sign_flip(pairs: &[Pair]) -> f64 {
    let fall = chance_of_signs(pairs.iter().map(|pair| pair.range().high));
    let rise = chance_of_signs(pairs.iter().map(|pair| -pair.range().low));
    (2.0 * fall.min(rise)).min(1.0)
}

/// The chance of as low a sum, had each difference been given its sign by a coin. Differences of
/// one size are added at once, so that the work grows in step with the cases.
fn chance_of_signs(differences: impl Iterator<Item = f64>) -> f64 {
    let (mut by_size, mut gains) = (BTreeMap::<u64, u64>::new(), 0);
    for difference in differences.filter(|difference| *difference != 0.0) {
        let size = (difference.abs() * PARTS).round().max(1.0) as u64;
        *by_size.entry(size).or_default() += 1;
        gains += if difference > 0.0 { size } else { 0 };
    }
    let add = |sum: Distribution, (size, count)| sum.plus(size, &Distribution::heads(count));
    by_size.into_iter().fold(Distribution::zero(), add).at_most(gains)
}

#[cfg(test)]
mod tests {
    use super::super::tests::pairs;
    use super::*;

    fn two_sided(pairs: &[Pair]) -> String {
        let tables = Vec::from_iter(pairs.iter().map(|pair| pair.at_best()));
        format!("{:.6}", 2.0 * chance_of_fall(&tables))
    }

    #[test]
    fn one_trial_a_side_is_the_exact_mcnemar_test() {
        let cases = [vec![(1, 0); 10], vec![(0, 1); 2], vec![(1, 1); 7], vec![(0, 0); 3]].concat();
        assert_eq!(two_sided(&pairs(1, &cases)), "0.038574");
    }

    #[test]
    fn one_case_is_fishers_exact_test() {
        // The lady tasting tea: 1 and 17 of the 70 ways.
        assert_eq!(two_sided(&pairs(4, &[(4, 0)])), "0.028571");
        assert_eq!(two_sided(&pairs(4, &[(3, 1)])), "0.485714");
    }

    #[test]
    fn the_sign_flip_test_matches_scipy() {
        let cases = pairs(5, &[(5, 3), (5, 5), (4, 2), (1, 0), (0, 0), (3, 1)]);
        assert_eq!(format!("{:.6}", sign_flip(&cases)), "0.125000");
        assert_eq!(sign_flip(&[]), 1.0);
    }

    #[test]
    fn the_sign_flip_test_agrees_with_trying_every_sign() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let steps = Vec::from_iter((0..8).map(|_| random.i32(-5..=5)));
            let sum = |signs: i32| -> i32 {
                steps.iter().enumerate().map(|(at, step)| step * (1 - 2 * (signs >> at & 1))).sum()
            };
            let counted = (0..256).filter(|signs| sum(*signs) <= sum(0)).count() as f64 / 256.0;
            let computed = chance_of_signs(steps.iter().map(|step| f64::from(*step) / 5.0));
            assert!((computed - counted).abs() < 1e-12, "{steps:?}");
        }
    }

    #[test]
    fn both_tests_hold_their_digits_over_many_cases() {
        let cases = pairs(1, &[vec![(1, 0); 5100], vec![(0, 1); 4900]].concat());
        // Twice the binomial tail, summed apart in whole numbers.
        assert_eq!(two_sided(&cases), "0.046586");
        assert_eq!(format!("{:.6}", sign_flip(&cases)), "0.046586");
    }
}
