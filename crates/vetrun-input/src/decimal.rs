//! Decimal numbers with every digit that was written.

use std::fmt;

/// `digits` times ten to the `exponent`. It is written as `125e-2`, and zero as `0e0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimal {
    is_negative: bool,
    /// With no zero at either end, so none at all for zero.
    digits: String,
    exponent: i64,
}

impl Decimal {
    /// Reads forms such as `12`, `-1.50`, `.5` and `6E+4`.
    pub(crate) fn parse(written: &str) -> Option<Self> {
        let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let kept = all.trim_end_matches('0');
        let shift = i64::try_from(kept.len()).ok()? - i64::try_from(whole.len()).ok()?;
        let exponent = exponent.parse::<i64>().ok()?.checked_sub(shift)?;
        Some(Self {
            is_negative: written.starts_with('-'),
            digits: kept.trim_start_matches('0').to_owned(),
            exponent: if kept.is_empty() { 0 } else { exponent },
        })
    }

    /// `None` for a fraction, a negative number, or one that is too large.
    pub(crate) fn whole(&self) -> Option<u64> {
        if self.digits.is_empty() {
            return Some(0);
        }
        let scale = 10_u64.checked_pow(self.exponent.try_into().ok()?)?;
        self.digits.parse::<u64>().ok().filter(|_| !self.is_negative)?.checked_mul(scale)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative { "-" } else { "" };
        let digits = if self.digits.is_empty() { "0" } else { &self.digits };
        write!(formatter, "{sign}{digits}e{}", self.exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_has_one_form() {
        for (written, form, whole) in [
            ("1.25", "125e-2", None),
            ("+0012.500E+3", "125e2", Some(12_500)),
            ("600", "6e2", Some(600)),
            ("20e-1", "2e0", Some(2)),
            (".05", "5e-2", None),
            ("-0.0e9", "-0e0", Some(0)),
            ("-3", "-3e0", None),
            ("1.0000000000000000001", "10000000000000000001e-19", None),
            ("2e19", "2e19", None),
        ] {
            let number = Decimal::parse(written).unwrap();
            assert_eq!((number.to_string().as_str(), number.whole()), (form, whole));
        }
        for written in ["", ".", "1e", "e1", "--1", "1.2.3", "inf", "0x10"] {
            assert_eq!(Decimal::parse(written), None, "{written}");
        }
    }
}
