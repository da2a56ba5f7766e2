//! Facts of an attempt that other tools' formats ask about, and ours has no key for.

use serde::Serialize;
use serde_json::Value;

use super::finding::{Finding, Truth};
use super::pattern::{Pattern, Subject};
use super::written::in_brief;
use crate::grader::Scene;
use crate::text::start_of;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fact {
    /// All that the main agent said.
    Response,
    /// Null if the last reply gave none.
    StopReason,
    /// By the agent's own count, if it has one.
    Turns,
    CostUsd,
    /// By the agent's own clock, if it has one.
    DurationMs,
}

impl Fact {
    pub(super) fn put_to(self, pattern: &Pattern, scene: &Scene<'_>) -> Finding {
        let expected = format!("{} like {}", self.noun(), in_brief(pattern));
        let Some(value) = self.of(scene) else {
            return Finding::new(Truth::Unknown, expected, "the agent reports none");
        };
        let (fit, shown) = (pattern.fit(Subject::Json(&value)), start_of(&value.to_string()));
        Finding::new(fit.truth, expected, fit.remark().unwrap_or(shown))
    }

    pub(super) fn of(self, Scene { trajectory, context, .. }: &Scene<'_>) -> Option<Value> {
        Some(match self {
            Self::Response => trajectory.response().into(),
            Self::StopReason => trajectory.last_stop_reason().into(),
            Self::Turns => trajectory.turns_by_own_count().into(),
            Self::CostUsd => trajectory.cost_usd?.into(),
            Self::DurationMs => {
                trajectory.duration_ms.unwrap_or((context.seconds * 1000.0).ceil() as u64).into()
            }
        })
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Response => "a response",
            Self::StopReason => "a stop reason",
            Self::Turns => "a number of turns",
            Self::CostUsd => "a cost in dollars",
            Self::DurationMs => "a time in milliseconds",
        }
    }
}
