//! Confidence intervals for a rate.

/// The 97.5th percentile of the standard normal distribution.
const Z_95: f64 = 1.959_963_984_540_054;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// Wilson's (1927) 95% score interval. Unlike the normal interval it keeps its width at 0 and 1.
pub fn wilson(passed: u64, trials: u64) -> Interval {
    if trials == 0 {
        return Interval { low: 0.0, high: 1.0 };
    }
    let (successes, n, z2) = (passed as f64, trials as f64, Z_95 * Z_95);
    let centre = (successes + z2 / 2.0) / (n + z2);
    let reach = Z_95 * (successes * (n - successes) / n + z2 / 4.0).sqrt() / (n + z2);
    Interval {
        low: if passed == 0 { 0.0 } else { centre - reach },
        high: if passed == trials { 1.0 } else { centre + reach },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_matches_statsmodels() {
        let rounded = |passed, trials| {
            let Interval { low, high } = wilson(passed, trials);
            format!("{low:.6} {high:.6}")
        };
        assert_eq!(rounded(8, 10), "0.490162 0.943318");
        assert_eq!(rounded(3, 3), "0.438503 1.000000");
        assert_eq!(rounded(0, 10), "0.000000 0.277533");
        assert_eq!(rounded(0, 0), "0.000000 1.000000");
    }
}
