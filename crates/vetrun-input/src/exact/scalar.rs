//! The type and value of one scalar.

use jiff::civil::{Date, Time};
use num_bigint::BigInt;

use super::Exact;
use crate::Decimal;

pub(super) const UNKNOWN_TAG: &str = "this tag is not allowed";
/// A change of radix takes quadratic time.
const MAX_INTEGER_BYTES: usize = 10_000;

/// `tag` is a name of the core schema, such as `int`. Without one the text decides.
pub(super) fn read(text: &str, tag: Option<&str>) -> Result<Exact, &'static str> {
    let digits = || text.replace('_', "");
    let value = match tag {
        None => return untagged(text),
        Some("str") => Some(Exact::Text(text.to_owned())),
        Some("null") => word(text).filter(|word| *word == Exact::Null),
        Some("bool") => word(text).filter(|word| *word != Exact::Null),
        Some("int") => integer(&digits()).map(|integer| Exact::Integer(integer.to_string())),
        Some("float") => Decimal::parse(&digits()).map(Exact::Float),
        Some(_) => return Err(UNKNOWN_TAG),
    };
    value.ok_or("this is not a finite value of its tag's type")
}

fn word(text: &str) -> Option<Exact> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Exact::Null),
        "true" | "True" | "TRUE" => Some(Exact::Bool(true)),
        "false" | "False" | "FALSE" => Some(Exact::Bool(false)),
        _ => None,
    }
}

fn untagged(text: &str) -> Result<Exact, &'static str> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        Err("a number must be finite")
    } else if text == "<<" {
        Err("merges are not allowed")
    } else if timestamp(text).is_some() {
        Err("a timestamp must be in quotes")
    } else {
        Ok(word(text).or_else(|| number(text)).unwrap_or_else(|| Exact::Text(text.to_owned())))
    }
}

/// What overflows 64 bits as an integer is a float, and what overflows that is text.
fn number(text: &str) -> Option<Exact> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let digits = text.replace('_', "");
    let fits = |integer: &BigInt| {
        i64::try_from(integer).is_ok() || (u64::try_from(integer).is_ok() && !text.starts_with('+'))
    };
    match integer(&digits).filter(fits) {
        Some(integer) => Some(Exact::Integer(integer.to_string())),
        None if digits.parse().is_ok_and(f64::is_finite) => {
            Decimal::parse(&digits).map(Exact::Float)
        }
        None => None,
    }
}

fn integer(written: &str) -> Option<BigInt> {
    let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written).as_bytes();
    let (radix, digits) = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.len() > MAX_INTEGER_BYTES || !digits.iter().all(u8::is_ascii_hexdigit) {
        return None;
    }
    let magnitude = BigInt::parse_bytes(digits, radix)?;
    Some(if written.starts_with('-') { -magnitude } else { magnitude })
}

/// A real date, alone, or with `T`, a time and a zone, or with a space and a time.
fn timestamp(text: &str) -> Option<()> {
    let short = |part: &str| part.parse::<i8>().ok().filter(|_| is_digits(part, 1..=2));
    let (date, time) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    let [year, month, day] = in_three(date, '-').filter(|[year, ..]| is_digits(year, 4..=4))?;
    Date::new(year.parse().ok()?, short(month)?, short(day)?).ok()?;
    let time = match time.strip_prefix(['T', 't']) {
        None if time.is_empty() => return Some(()),
        None => time.trim_start_matches(' '),
        Some(zoned) => zoned.strip_suffix('Z').or_else(|| {
            let (time, offset) = zoned.rsplit_once(['+', '-'])?;
            let (hours, minutes) = offset.split_once(':')?;
            (is_digits(hours, 2..=2) && is_digits(minutes, 2..=2)).then_some(time)
        })?,
    };
    let (time, fraction) = time.split_once(['.', ',']).unwrap_or((time, "0"));
    let [hour, minute, second] = in_three(time, ':')?;
    Time::new(short(hour)?, short(minute)?, short(second)?, 0).ok()?;
    is_digits(fraction, 1..=usize::MAX).then_some(())
}

fn in_three(text: &str, separator: char) -> Option<[&str; 3]> {
    let mut parts = text.splitn(3, separator);
    Some([parts.next()?, parts.next()?, parts.next()?])
}

fn is_digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_digit())
}
