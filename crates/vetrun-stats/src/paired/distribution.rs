//! Exact distributions of sums, by convolution.

use statrs::function::factorial::ln_binomial;

/// Tails below this are cut off, so a distribution's width grows as the root of its trials.
const NEGLIGIBLE: f64 = 1e-24;

/// The chances of consecutive whole numbers.
pub(super) struct Distribution {
    first: u64,
    chances: Vec<f64>,
}

impl Distribution {
    pub(super) fn zero() -> Self {
        Self { first: 0, chances: vec![1.0] }
    }

    /// How many of the `marked` are among `drawn` of `all`.
    pub(super) fn hypergeometric(all: u64, marked: u64, drawn: u64) -> Self {
        let (first, ways) = (drawn.saturating_sub(all - marked), ln_binomial(all, drawn));
        let chance = |hits| {
            (ln_binomial(marked, hits) + ln_binomial(all - marked, drawn - hits) - ways).exp()
        };
        Self::trimmed(first, (first..=marked.min(drawn)).map(chance).collect())
    }

    /// The heads of so many fair coins.
    pub(super) fn heads(coins: u64) -> Self {
        let ways = coins as f64 * std::f64::consts::LN_2;
        Self::trimmed(
            0,
            (0..=coins).map(|heads| (ln_binomial(coins, heads) - ways).exp()).collect(),
        )
    }

    fn trimmed(first: u64, mut chances: Vec<f64>) -> Self {
        let matters = |chance: &f64| *chance >= NEGLIGIBLE;
        chances.truncate(chances.iter().rposition(matters).map_or(0, |last| last + 1));
        let start = chances.iter().position(matters).unwrap_or(0);
        chances.drain(..start);
        Self { first: first + start as u64, chances }
    }

    /// Of this number plus `weight` times another that is independent of it.
    pub(super) fn plus(&self, weight: u64, other: &Self) -> Self {
        let step = weight as usize;
        let mut chances = vec![0.0; self.chances.len() + step * other.chances.len()];
        for (index, theirs) in other.chances.iter().enumerate() {
            for (sum, ours) in chances[index * step..].iter_mut().zip(&self.chances) {
                *sum += ours * theirs;
            }
        }
        Self::trimmed(self.first + weight * other.first, chances)
    }

    /// Of the sum of a number for each item. Adding by halves takes `n log n` steps.
    pub(super) fn sum<T>(items: &[T], of: &impl Fn(&T) -> Self) -> Self {
        match items {
            [] => Self::zero(),
            [item] => of(item),
            _ => {
                let (left, right) = items.split_at(items.len() / 2);
                Self::sum(left, of).plus(1, &Self::sum(right, of))
            }
        }
    }

    /// The chance of `value` or less. What was cut off keeps it above 0.
    pub(super) fn at_most(&self, value: u64) -> f64 {
        let count = (value + 1).saturating_sub(self.first) as usize;
        if count >= self.chances.len() {
            return 1.0;
        }
        self.chances[..count].iter().sum::<f64>().clamp(NEGLIGIBLE, 1.0)
    }
}
