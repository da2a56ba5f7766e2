//! A betting confidence sequence for the mean of paired differences (Waudby-Smith and Ramdas,
//! arXiv 2010.09686). Ties are evidence too, so it can show that one side is no worse.
//!
//! Each bettor stakes the same fraction throughout. One who adapted within a round could profit from
//! knowing which cases are still to come, and the test would lose its error rate.

use crate::Interval;
use crate::interval::MISS;
use crate::root::{boundary, times};

/// The fractions staked: the midpoints of eight equal parts of the arcsine distribution, which is
/// the mixture of Cover's universal portfolio.
const STAKES: [f64; 8] = [0.0096, 0.0843, 0.2222, 0.4025, 0.5975, 0.7778, 0.9157, 0.9904];

/// Pairs of trials, by how the first did against the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pairs {
    pub better: u64,
    pub same: u64,
    pub worse: u64,
}

impl Pairs {
    pub fn add(&mut self, first_passed: bool, second_passed: bool) {
        *match (first_passed, second_passed) {
            (true, false) => &mut self.better,
            (false, true) => &mut self.worse,
            _ => &mut self.same,
        } += 1;
    }

    pub fn count(self) -> u64 {
        self.better + self.same + self.worse
    }

    /// The first's rate less the second's.
    pub fn mean(self) -> Option<f64> {
        (self.count() > 0).then(|| (self.better as f64 - self.worse as f64) / self.count() as f64)
    }

    /// The logarithm of the evidence that the true mean is above `mean`, which is between -1 and 1.
    pub fn evidence_above(self, mean: f64) -> f64 {
        self.evidence_at_scale(mean, 1.0)
    }

    pub fn evidence_below(self, mean: f64) -> f64 {
        self.reversed().evidence_above(-mean)
    }

    /// Covers the true mean at all sizes at once, in 95% of runs.
    pub fn interval(self) -> Interval {
        let Some(mean) = self.mean() else { return Interval { low: -1.0, high: 1.0 } };
        let needed = -(MISS / 2.0).ln();
        Interval {
            low: boundary(mean, -1.0, |low| low > -1.0 && self.evidence_above(low) < needed),
            high: boundary(mean, 1.0, |high| high < 1.0 && self.evidence_below(high) < needed),
        }
    }

    /// How many pairs in these proportions give `needed` evidence above `mean`, if `most` do.
    pub fn needed_above(self, mean: f64, needed: f64, most: f64) -> Option<f64> {
        let suffice = |pairs| self.evidence_at_scale(mean, pairs / self.count() as f64) >= needed;
        (self.count() > 0 && suffice(most)).then(|| boundary(most, 0.0, suffice))
    }

    pub fn reversed(self) -> Self {
        Self { better: self.worse, same: self.same, worse: self.better }
    }

    fn evidence_at_scale(self, mean: f64, scale: f64) -> f64 {
        // A bet pays in proportion to the difference's height above its least, -1.
        let wealth = STAKES.map(|stake| {
            let gain = |count: u64, height: f64| {
                times(count as f64, (1.0 - stake + stake * height / (1.0 + mean)).ln())
            };
            scale * (gain(self.better, 2.0) + gain(self.same, 1.0) + gain(self.worse, 0.0))
        });
        let richest = wealth.into_iter().fold(f64::MIN, f64::max);
        let total: f64 = wealth.iter().map(|wealth| (wealth - richest).exp()).sum();
        richest + (total / STAKES.len() as f64).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_is_the_mean_wealth_of_the_bettors() {
        let wealth = |stake: f64| {
            let paid = |difference: f64| 1.0 + stake * (difference - 0.1) / 1.1;
            paid(1.0).powi(9) * paid(0.0).powi(4) * paid(-1.0).powi(2)
        };
        let expected = (STAKES.map(wealth).iter().sum::<f64>() / 8.0).ln();
        let found = Pairs { better: 9, same: 4, worse: 2 }.evidence_above(0.1);
        assert!((found - expected).abs() < 1e-12);
    }

    #[test]
    fn ties_alone_narrow_the_interval() {
        let ties = |same| Pairs { same, ..Pairs::default() };
        let Interval { low, high } = ties(100).interval();
        assert!(-0.05 < low && low < 0.0 && high == -low, "{low} {high}");
        assert_eq!(ties(3).needed_above(-0.05, 40_f64.ln(), 1e6).map(f64::ceil), Some(98.0));
        assert_eq!(ties(3).needed_above(0.0, 40_f64.ln(), 1e6), None);
        assert_eq!(ties(0).interval(), Interval { low: -1.0, high: 1.0 });
    }

    #[test]
    fn a_one_sided_result_reaches_its_end() {
        let Interval { low, high } = Pairs { better: 3, ..Pairs::default() }.interval();
        assert!(low < 0.0 && high == 1.0, "{low} {high}");
    }
}
