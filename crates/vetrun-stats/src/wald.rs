//! Wald's (1945) sequential probability ratio test between two rates.

use crate::root::times;

/// The logarithms of the evidence at which a sequential test stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub pass: f64,
    pub fail: f64,
}

impl Bounds {
    /// By Ville's inequality, evidence ever reaches `1/α` by chance with a probability of at most
    /// `α`. Wald's own `(1-β)/α` is a little nearer, but lets one error rate borrow from the other.
    pub fn for_error_rates(false_pass: f64, false_fail: f64) -> Self {
        Self { pass: -false_pass.ln(), fail: false_fail.ln() }
    }

    /// Wald's own, for the same rate of either error. Those who test game engines expect these.
    pub fn of_wald(error: f64) -> Self {
        let pass = ((1.0 - error) / error).ln();
        Self { pass, fail: -pass }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wald {
    on_pass: f64,
    on_fail: f64,
}

impl Wald {
    /// For `0 < low < high <= 1`.
    pub fn between(low: f64, high: f64) -> Self {
        Self { on_pass: (high / low).ln(), on_fail: ((1.0 - high) / (1.0 - low)).ln() }
    }

    /// The logarithm of the likelihood of the high rate over that of the low one.
    pub fn log_ratio(self, passed: u64, failed: u64) -> f64 {
        times(passed as f64, self.on_pass) + times(failed as f64, self.on_fail)
    }

    /// About how many more trials reach a bound if the observed rate keeps up, by Wald's
    /// approximation of the walk with Brownian motion. Absent before the first trial.
    pub fn trials_to_bound(self, passed: u64, failed: u64, bounds: Bounds) -> Option<f64> {
        let trials = Some((passed + failed) as f64).filter(|trials| *trials > 0.0)?;
        let position = self.log_ratio(passed, failed);
        let (up, down) = (bounds.pass - position, position - bounds.fail);
        if up <= 0.0 || down <= 0.0 {
            return Some(0.0);
        }
        let drift = position / trials;
        if passed == 0 || failed == 0 {
            return Some(if failed == 0 { up } else { down } / drift.abs());
        }
        let variance =
            passed as f64 * failed as f64 * ((self.on_pass - self.on_fail) / trials).powi(2);
        let tilt = 2.0 * drift.abs() / variance;
        if tilt < 1e-6 {
            return Some(up * down / variance);
        }
        let behind = if drift > 0.0 { down } else { up };
        let ends_ahead = (-tilt * behind).exp_m1() / (-tilt * (up + down)).exp_m1();
        Some((ends_ahead * (up + down) - behind) / drift.abs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean number of trials, and the chances of a pass and a fail, over every path.
    fn exactly(wald: Wald, bounds: Bounds, rate: f64, cap: u64) -> String {
        let (mut open, mut mean, mut pass, mut fail) = (vec![1.0], 0.0, 0.0, 0.0);
        for trials in 1..=cap {
            mean += open.iter().sum::<f64>();
            let mut next = vec![0.0; open.len() + 1];
            for (passed, chance) in open.iter().enumerate() {
                next[passed] += chance * (1.0 - rate);
                next[passed + 1] += chance * rate;
            }
            for (passed, chance) in (0..).zip(&mut next) {
                match wald.log_ratio(passed, trials - passed) {
                    ratio if ratio >= bounds.pass => pass += std::mem::take(chance),
                    ratio if ratio <= bounds.fail => fail += std::mem::take(chance),
                    _ => {}
                }
            }
            open = next;
        }
        format!("{mean:.1} {pass:.3} {fail:.3}")
    }

    #[test]
    fn the_walk_between_walds_bounds_has_its_exact_figures() {
        let bounds = Bounds { pass: 19_f64.ln(), fail: -19_f64.ln() };
        let figures = [0.98, 0.95, 0.9, 0.8, 0.7, 0.5, 0.2]
            .map(|rate| exactly(Wald::between(0.7, 0.9), bounds, rate, 60));
        let expected = [
            "13.6 1.000 0.000",
            "16.6 0.998 0.002",
            "24.0 0.930 0.033",
            "31.6 0.338 0.493",
            "19.8 0.043 0.931",
            "8.0 0.000 1.000",
            "4.0 0.000 1.000",
        ];
        assert_eq!(figures, expected);
    }

    #[test]
    fn fourteen_straight_passes_show_a_rate_above_four_fifths() {
        let (wald, bounds) = (Wald::between(0.8, 1.0), Bounds::for_error_rates(0.05, 0.05));
        assert_eq!((1..).find(|passed| wald.log_ratio(*passed, 0) >= bounds.pass), Some(14));
        assert!(wald.log_ratio(13, 1) <= bounds.fail);
    }

    #[test]
    fn the_trials_to_a_bound_follow_the_observed_rate() {
        let (wald, bounds) = (Wald::between(0.7, 0.9), Bounds::for_error_rates(0.05, 0.05));
        let more = |passed, failed| wald.trials_to_bound(passed, failed, bounds).map(f64::ceil);
        assert_eq!([more(0, 0), more(5, 0), more(0, 2)], [None, Some(7.0), Some(1.0)]);
        assert_eq!([more(12, 0), more(8, 2)], [Some(0.0), Some(31.0)]);
    }
}
