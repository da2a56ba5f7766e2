//! The `share` check: enough of several checks pass.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_engine::Error;
use vetrun_input::{Fraction, invalid};

use super::Check;
use super::finding::{Finding, Truth};
use super::written::{Filled, List};
use crate::grader::Scene;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Share {
    /// The checks. Every one is asked.
    pub(super) of: List<Check>,
    /// The share of them that must pass.
    #[serde(deserialize_with = "above_zero")]
    #[schemars(with = "Fraction")]
    pub(super) at_least: f64,
}

fn above_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let share = Some(Fraction::deserialize(deserializer)?.get()).filter(|share| *share > 0.0);
    share.ok_or_else(|| invalid("a share of 0 always passes", "write it like `0.8`"))
}

impl Share {
    /// All must pass, and the score says how many did.
    pub(super) fn whole(checks: Vec<Check>) -> Self {
        Self { of: Filled(checks), at_least: 1.0 }
    }

    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Result<Finding, Error> {
        let findings = self.of.iter().map(|check| check.find(scene));
        Ok(Self::weigh(self.at_least, findings.collect::<Result<_, _>>()?))
    }

    /// It cannot tell while the findings that cannot would decide.
    pub(super) fn weigh(at_least: f64, findings: Vec<Finding>) -> Finding {
        let total = findings.len();
        let count = |least: Truth| findings.iter().filter(|found| found.truth >= least).count();
        let share = |least: Truth| count(least) as f64 / total as f64;
        let truth = [Truth::Yes, Truth::Unasked, Truth::Unknown, Truth::Suspect]
            .into_iter()
            .find(|least| share(*least) >= at_least)
            .unwrap_or(Truth::No);
        let tally = format!("{} of {total} hold", count(Truth::Yes));
        let missed = Vec::from_iter(findings.iter().filter(|found| found.truth != Truth::Yes));
        let mut seen = Vec::from_iter(missed.iter().map(|found| &*found.seen));
        seen.dedup();
        let shown = if missed.is_empty() { findings.iter().collect() } else { missed };
        let expected = Vec::from_iter(shown.iter().map(|found| &*found.expected)).join(", and ");
        let seen = if seen.is_empty() { tally } else { format!("{} ({tally})", seen.join("; ")) };
        let call = shown.iter().find_map(|found| found.call.clone());
        let site = shown.iter().find_map(|found| found.site.clone());
        let found = Finding { call, site, ..Finding::new(truth, expected, seen) };
        match truth {
            Truth::Unknown | Truth::Unasked => found,
            _ => found.scored(share(Truth::Yes)),
        }
    }
}
