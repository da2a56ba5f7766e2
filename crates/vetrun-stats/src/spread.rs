//! The middle of some scores or timings, and how far they lie from it.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::Interval;
use crate::interval::MISS;

const Z_95: f64 = 1.96;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    pub count: usize,
    pub mean: f64,
    pub least: f64,
    pub most: f64,
    /// Of the values as a population.
    pub variance: f64,
}

impl Spread {
    pub fn of(values: &[f64]) -> Option<Self> {
        let (count, mean) = (values.len(), values.iter().sum::<f64>() / values.len() as f64);
        Some(Self {
            count,
            mean,
            least: values.iter().copied().reduce(f64::min)?,
            most: values.iter().copied().reduce(f64::max)?,
            variance: values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count as f64,
        })
    }

    /// The normal approximation, at 95%. One value has no spread, so it is its own interval.
    pub fn interval(self) -> Interval {
        let reach = Z_95 * (self.variance / self.count.saturating_sub(1).max(1) as f64).sqrt();
        Interval { low: self.mean - reach, high: self.mean + reach }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Median {
    pub value: f64,
    /// At least 95%, whatever the distribution. Absent for fewer than [`Self::FEWEST`] values.
    pub interval: Option<Interval>,
}

impl Median {
    /// With fewer, even the least and the greatest miss the median more than one time in twenty.
    pub const FEWEST: usize = 6;

    /// The interval is between two of the values (Thompson 1936): the number that fall below the
    /// true median is that of heads in as many tosses of a coin.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted = Vec::from_iter(values);
        sorted.sort_unstable_by(f64::total_cmp);
        let last = sorted.len().checked_sub(1)?;
        let heads = Binomial::new(0.5, sorted.len() as u64).ok()?;
        let ranks = Vec::from_iter(0..=last as u64 / 2);
        let outside = ranks.partition_point(|rank| heads.cdf(*rank) <= MISS / 2.0).checked_sub(1);
        Some(Self {
            value: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
            interval: outside.map(|rank| Interval { low: sorted[rank], high: sorted[last - rank] }),
        })
    }
}

/// The 95% percentile bootstrap of the mean (Efron and Tibshirani 1993, chapter 13). The same values
/// give the same interval. `None` for fewer than two.
pub fn bootstrap(values: &[f64], resamples: usize) -> Option<Interval> {
    let spread = Spread::of(values).filter(|spread| spread.count > 1 && resamples > 0)?;
    if spread.least == spread.most {
        return Some(Interval { low: spread.least, high: spread.most });
    }
    let (mut random, count) = (fastrand::Rng::with_seed(0), values.len());
    let resample =
        |_| (0..count).map(|_| values[random.usize(..count)]).sum::<f64>() / count as f64;
    let mut means = Vec::from_iter((0..resamples).map(resample));
    means.sort_unstable_by(f64::total_cmp);
    Some(Interval { low: means[resamples / 40], high: means[resamples * 39 / 40] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_of_a_median_has_the_ranks_of_the_sign_test() {
        let of = |count: u32| {
            let Median { value, interval } = Median::of((1..=count).rev().map(f64::from)).unwrap();
            (value, interval.map(|it| (it.low, it.high)))
        };
        assert_eq!((of(1), of(5)), ((1.0, None), (3.0, None)));
        assert_eq!(of(Median::FEWEST as u32), (3.5, Some((1.0, 6.0))));
        assert_eq!((of(10), of(100)), ((5.5, Some((2.0, 9.0))), (50.5, Some((40.0, 61.0)))));
        assert_eq!(Median::of([]), None);
    }

    #[test]
    fn the_bootstrap_of_many_values_is_near_the_normal_interval() {
        let values = Vec::from_iter((0..100).map(|at| f64::from(at % 2)));
        let spread = Spread::of(&values).unwrap();
        assert_eq!((spread.mean, spread.variance), (0.5, 0.25));
        let (normal, drawn) = (spread.interval(), bootstrap(&values, 2000).unwrap());
        assert!((normal.low - 0.4015).abs() < 1e-4, "{normal:?}");
        assert!((drawn.low - normal.low).abs() < 0.02 && (drawn.high - normal.high).abs() < 0.02);
        assert_eq!((Spread::of(&[]), bootstrap(&[1.0], 10)), (None, None));
    }
}
