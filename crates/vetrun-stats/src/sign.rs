//! The two-sided sign test, as an exact fraction.

use num_bigint::BigUint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignTest {
    /// The p-value is this over two to the power of `halvings`, in lowest terms.
    numerator: BigUint,
    halvings: u64,
}

impl SignTest {
    pub fn new(wins: u64, losses: u64) -> Self {
        if wins.abs_diff(losses) <= 1 {
            return Self { numerator: 1_u8.into(), halvings: 0 };
        }
        let (tosses, mut ways) = (wins + losses, BigUint::from(1_u8));
        let mut tail = ways.clone();
        for heads in 1..=wins.min(losses) {
            ways = ways * (tosses + 1 - heads) / heads;
            tail += &ways;
        }
        let shared = tail.trailing_zeros().unwrap_or(0);
        Self { numerator: tail >> shared, halvings: tosses - 1 - shared }
    }

    /// The numerator and the denominator, in decimal.
    pub fn fraction(&self) -> [String; 2] {
        [self.numerator.to_string(), (BigUint::from(1_u8) << self.halvings).to_string()]
    }

    pub fn p_value(&self) -> f64 {
        let dropped = self.numerator.bits().saturating_sub(u64::BITS.into());
        let leading = (&self.numerator >> dropped).iter_u64_digits().next().unwrap_or(0);
        leading as f64 * (dropped as f64 - self.halvings as f64).exp2()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fraction_is_exact_and_in_lowest_terms() {
        for (wins, losses, fraction) in [
            (37, 1, ["39", "137438953472"]),
            (0, 63, ["1", "4611686018427387904"]),
            (1, 4, ["3", "8"]),
            (2, 0, ["1", "2"]),
            (3, 2, ["1", "1"]),
            (0, 0, ["1", "1"]),
        ] {
            assert_eq!(SignTest::new(wins, losses).fraction(), fraction);
        }
    }

    #[test]
    fn it_is_a_number_where_both_terms_are_too_large_for_one() {
        assert_eq!(format!("{:.6}", SignTest::new(10, 2).p_value()), "0.038574");
        assert_eq!(format!("{:.4}", SignTest::new(1050, 950).p_value()), "0.0268");
    }
}
