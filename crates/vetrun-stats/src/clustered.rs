//! The rate on cases like a suite's, whose trials of one case are alike.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Interval;
use crate::interval::{MISS, Z_95, robbins_at, wilson_at};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clustered {
    /// Of the cases' rates.
    pub mean: f64,
    /// Clustered by case (Miller, arXiv 2411.00640). It is 0 when all cases have the same rate.
    pub standard_error: f64,
    /// Wilson's, at the number of independent trials that these are worth. It is never empty.
    pub interval: Interval,
    /// The same by Robbins' sequence, for when the outcomes decided where to stop.
    pub interval_after_stopping: Interval,
}

impl Clustered {
    /// Each case is how many of its trials passed, and how many it had. It takes two that had any.
    pub fn of(cases: &[(u64, u64)]) -> Option<Self> {
        let tried = cases.iter().filter(|(_, trials)| *trials > 0);
        let rates = Vec::from_iter(tried.clone().map(|&(passed, of)| passed as f64 / of as f64));
        let count = rates.len() as f64;
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(1.0 - MISS / 2.0);
        let (mean, variance) = moments(&rates);

        // Korn and Graubard's (1998) effective size. A few cases that agree do not show that all
        // would, so the spread is taken with one more that never passes and one that always does.
        let (centre, spread) = moments(&[&rates[..], &[0.0, 1.0]].concat());
        let worth = count * centre * (1.0 - centre) / spread * (Z_95 / student).powi(2);
        // A case is worth one trial at the least, and no more than it had.
        let most = count * count / tried.map(|(_, trials)| 1.0 / *trials as f64).sum::<f64>();
        let size = worth.min(most).max(count);
        Some(Self {
            mean,
            standard_error: (variance / (count - 1.0)).sqrt(),
            interval: wilson_at(mean, size),
            interval_after_stopping: robbins_at(mean, size),
        })
    }
}

/// The mean, and the mean square of the distance from it.
fn moments(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wilson;

    #[test]
    fn standard_errors_match_statsmodels() {
        let by_case = Clustered::of(&[5, 5, 4, 1, 0, 3].map(|passed| (passed, 5))).unwrap();
        let by_trial = Vec::from_iter((0..30).map(|trial| (u64::from(trial < 18), 1)));
        let naive = Clustered::of(&by_trial).unwrap();
        let errors = format!("{:.6} {:.6}", naive.standard_error, by_case.standard_error);
        assert_eq!(errors, "0.090972 0.171270");
        assert_eq!(naive.interval, wilson(18, 30));
    }

    #[test]
    fn cases_that_all_pass_are_worth_one_trial_each() {
        assert_eq!(Clustered::of(&[(50, 50); 20]).unwrap().interval, wilson(20, 20));
        assert_eq!(Clustered::of(&[(5, 5), (0, 0)]), None);
        assert_eq!(Clustered::of(&[]), None);
    }

    #[test]
    fn the_interval_covers_the_rate_of_cases_like_these() {
        let mut random = fastrand::Rng::with_seed(1);
        let populations: [&[f64]; 3] =
            [&[0.8], &[1.0, 1.0, 0.9, 0.5, 0.0], &[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.95, 0.0]];
        for (rates, cases) in populations.iter().flat_map(|rates| [(rates, 5), (rates, 20)]) {
            let truth = rates.iter().sum::<f64>() / rates.len() as f64;
            let mut case = || {
                let rate = rates[random.usize(..rates.len())];
                ((0..10).filter(|_| random.f64() < rate).count() as u64, 10)
            };
            let misses = (0..1000).filter(|_| {
                let suite = Vec::from_iter((0..cases).map(|_| case()));
                let Interval { low, high } = Clustered::of(&suite).unwrap().interval;
                !(low..=high).contains(&truth)
            });
            let misses = misses.count();
            assert!(misses <= 50, "{misses} misses with {cases} cases from {rates:?}");
        }
    }
}
