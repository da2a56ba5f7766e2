//! Numbers with a meaning, read as people write them.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use crate::invalid;

/// A whole number from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub struct Count(NonZeroU32);

impl Count {
    pub const ONE: Self = Self(NonZeroU32::MIN);

    pub fn new(count: u32) -> Option<Self> {
        NonZeroU32::new(count).map(Self)
    }

    pub fn get(self) -> u32 {
        self.0.get()
    }
}

impl From<NonZeroU32> for Count {
    fn from(count: NonZeroU32) -> Self {
        Self(count)
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let count = NonZeroU32::new(u32::deserialize(deserializer)?);
        count.map(Self).ok_or_else(|| invalid("this cannot be 0", "write 1 or more"))
    }
}

/// A length of time above zero, such as `90s` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct TimeLimit(Duration);

impl TimeLimit {
    /// Keeps every deadline far from the end of the clock's range.
    const LONGEST: Duration = Duration::from_hours(30 * 24);

    pub const fn seconds(seconds: u32) -> Self {
        Self(Duration::from_secs(seconds as u64))
    }

    pub fn milliseconds(milliseconds: u64) -> Self {
        Self(Duration::from_millis(milliseconds.max(1)).min(Self::LONGEST))
    }

    pub fn get(self) -> Duration {
        self.0
    }
}

impl FromStr for TimeLimit {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        if written.parse::<f64>().is_ok() {
            return Err(format!("`{written}` has no unit"));
        }
        let parsed = written.to_lowercase().parse::<SignedDuration>();
        match parsed.map(Duration::try_from) {
            Ok(Ok(length)) if !length.is_zero() && length <= Self::LONGEST => Ok(Self(length)),
            Ok(_) => Err(format!("`{written}` is not above zero and within 30 days")),
            Err(_) => Err(format!("`{written}` is not a length of time")),
        }
    }
}

impl<'de> Deserialize<'de> for TimeLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = String::deserialize(deserializer)?.parse();
        parsed.map_err(|cause| invalid(cause, "write it like `90s`, `5m` or `1h 30m`"))
    }
}

impl fmt::Display for TimeLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#}", SignedDuration::try_from(self.0).map_err(|_| fmt::Error)?)
    }
}

/// A share from 0 to 1, written `0.8` or `80%`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Fraction(f64);

impl Fraction {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl<'de> Deserialize<'de> for Fraction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        let number = match written.strip_suffix('%') {
            // Shifting the exponent rounds once; a division would round again.
            Some(percent) => format!("{}e-2", percent.trim()).parse(),
            None => written.parse(),
        };
        number.ok().filter(|share| (0.0..=1.0).contains(share)).map(Self).ok_or_else(|| {
            invalid(
                format_args!("`{written}` is not a share from 0 to 1"),
                "write it like `0.8` or `80%`, with a point and not a comma",
            )
        })
    }
}

impl JsonSchema for Fraction {
    fn schema_name() -> Cow<'static, str> {
        "Fraction".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"], "minimum": 0, "maximum": 1, "pattern": "^[0-9.]+ ?%?$"})
    }
}

/// An amount of US dollars above zero, written `0.50` or `$0.50`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Dollars(f64);

impl Dollars {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let amount = written.strip_prefix('$').unwrap_or(written).parse::<f64>().ok();
        amount
            .filter(|amount| amount.is_finite() && *amount > 0.0)
            .map(Self)
            .ok_or_else(|| format!("`{written}` is not an amount of dollars above zero"))
    }
}

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = String::deserialize(deserializer)?.parse();
        parsed.map_err(|cause| invalid(cause, "write it like `0.50`, with a point and not a comma"))
    }
}

impl JsonSchema for Dollars {
    fn schema_name() -> Cow<'static, str> {
        "Dollars".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"], "exclusiveMinimum": 0, "pattern": "^\\$?[0-9.]+$"})
    }
}
