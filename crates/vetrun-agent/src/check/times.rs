//! How many calls there may be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_input::{ShorthandFor, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Bounds")]
pub(crate) struct Times {
    #[serde(rename = "gte")]
    pub(super) least: u32,
    #[serde(rename = "lte", skip_serializing_if = "Option::is_none")]
    pub(super) most: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Bounds {
    gt: Option<u32>,
    /// By default, 1.
    gte: Option<u32>,
    lt: Option<u32>,
    lte: Option<u32>,
}

impl Times {
    pub(super) const AT_LEAST_ONCE: Self = Self { least: 1, most: None };

    pub(super) fn is_usual(&self) -> bool {
        *self == Self::AT_LEAST_ONCE
    }
}

impl TryFrom<Bounds> for Times {
    type Error = serde::de::value::Error;

    fn try_from(Bounds { gt, gte, lt, lte }: Bounds) -> Result<Self, Self::Error> {
        let least = gte.max(gt.map(|count| count.saturating_add(1))).unwrap_or(1);
        let most = lte.into_iter().chain(lt.map(|count| count.saturating_sub(1))).min();
        match most {
            Some(most) if most < least || lt == Some(0) => Err(invalid(
                "no number of calls meets this",
                "mend the bounds; for no call at all, use `not_called`",
            )),
            None if least == 0 => Err(invalid("any number of calls meets this", "add `lte`")),
            _ => Ok(Self { least, most }),
        }
    }
}

impl ShorthandFor for Times {
    type Short = u32;

    fn expand(count: u32) -> Self {
        Self { least: count, most: Some(count) }
    }
}

impl std::fmt::Display for Times {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.least, self.most) {
            (1, None) => write!(formatter, "a call"),
            (1, Some(1)) => write!(formatter, "exactly one call"),
            (least, None) => write!(formatter, "at least {least} calls"),
            (least, Some(most)) if least == most => write!(formatter, "exactly {most} calls"),
            (least, Some(most)) => write!(formatter, "{least} to {most} calls"),
        }
    }
}
