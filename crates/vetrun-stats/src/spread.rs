//! The mean of some scores, and how far they lie from it.

use crate::Interval;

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
