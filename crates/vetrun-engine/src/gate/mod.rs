//! From outcomes to a verdict.

mod accuracy;
mod arm;
mod course;
mod each_check;
mod games;
mod lift;
mod outlook;
mod referee;
mod rounds;
mod ruling;
#[cfg(test)]
mod tests;
mod walks;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Arm, Outcome, Rubric, Score, TrialStanding};
pub use accuracy::AccuracyRule;
pub use course::Course;
pub use each_check::{CheckScore, Thresholds};
pub use games::StrengthRule;
pub use lift::Lift;
pub use outlook::{Outlook, Reach};
pub use referee::{Position, Referee};
pub use ruling::Ruling;

/// What a run must show to pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// All that are given must hold.
    Rules(Rules),
    /// No trial is missing, whether it passed or not.
    MeasureOnly,
    /// Every check of every cell passes in its share of the trials. It never stops a run.
    EachCheck(Thresholds),
    /// The trials are games, and one that fails stops the run. The test decides if there is one, and
    /// otherwise every game must pass.
    Games(Option<StrengthRule>),
}

/// `rate` and `each_case` apply to each arm but a baseline. Arms are never pooled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub rate: Option<RateRule>,
    /// The share of its trials that every case must pass.
    pub each_case: Option<f64>,
    pub lift: Option<LiftRule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<AccuracyRule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RateRule {
    /// At least this share of the planned trials passes.
    Fixed(f64),
    /// A test of `pass_rate - margin` against `pass_rate + margin`, for the mean of the cases' rates.
    Sequential { pass_rate: f64, margin: f64, confidence: f64 },
}

/// The rate of `arm` less that of `over` is above `at_least`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiftRule {
    pub arm: String,
    pub over: String,
    pub at_least: f64,
    pub confidence: f64,
}

impl Gate {
    pub const EVERY_TRIAL: Self = Self::Rules(Rules {
        rate: Some(RateRule::Fixed(1.0)),
        each_case: None,
        lift: None,
        accuracy: None,
    });

    pub fn lift(&self) -> Option<&LiftRule> {
        match self {
            Self::Rules(rules) => rules.lift.as_ref(),
            Self::MeasureOnly | Self::EachCheck(_) | Self::Games(_) => None,
        }
    }

    pub fn is_sequential(&self) -> bool {
        matches!(self, Self::Rules(Rules { rate: Some(RateRule::Sequential { .. }), .. }))
            || self.lift().is_some()
            || self.strength().is_some()
    }

    pub fn strength(&self) -> Option<&StrengthRule> {
        if let Self::Games(rule) = self { rule.as_ref() } else { None }
    }

    /// A rate of passes then says nothing of the subject.
    pub fn is_of_games(&self) -> bool {
        matches!(self, Self::Games(_))
    }

    /// Whether a failed trial of this arm weighs against a pass.
    pub fn holds_to_account(&self, arm: &Arm) -> bool {
        let Self::Rules(Rules { rate, each_case, lift, .. }) = self else {
            return *self != Self::MeasureOnly && !arm.baseline;
        };
        (!arm.baseline && (rate.is_some() || each_case.is_some()))
            || lift.as_ref().is_some_and(|lift| lift.arm == arm.name)
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(rule @ StrengthRule { stronger, than, .. }) = self.strength() {
            return write!(formatter, "{stronger} must be stronger than {than}: {}", rule.terms());
        }
        let Self::Rules(Rules { rate, each_case, lift, accuracy }) = self else {
            return formatter.write_str(match self {
                Self::MeasureOnly => "the suite only measures",
                Self::Games(_) => "every game must be rated",
                _ => "each check must meet its threshold in every case",
            });
        };
        let rate = rate.map(|rate| match rate {
            RateRule::Fixed(1.0) => "every trial must pass".to_owned(),
            RateRule::Fixed(rate) => format!("{}% of trials must pass", hundredths(rate)),
            RateRule::Sequential { pass_rate, margin, confidence } => format!(
                "the rate is tested for {}% against {}%{}",
                hundredths(pass_rate + margin),
                hundredths(pass_rate - margin),
                at_confidence(confidence)
            ),
        });
        let floor = each_case.map(|floor| format!("each case needs {}%", hundredths(floor)));
        let lift = lift.as_ref().map(|lift| {
            format!("{} must be {}{}", lift.arm, lift.claim(), at_confidence(lift.confidence))
        });
        let accuracy = accuracy
            .as_ref()
            .map(|rule| format!("trigger tests need {}%", hundredths(rule.at_least)));
        formatter.write_str(
            &Vec::from_iter([rate, floor, lift, accuracy].into_iter().flatten()).join("; "),
        )
    }
}

impl Rubric {
    /// Whether the outcomes decide where the run stops, so that an ordinary interval is not valid.
    pub fn can_stop(&self) -> bool {
        self.gate.is_sequential()
            || self.gate.is_of_games()
            || (self.stop_early && matches!(self.gate, Gate::Rules(_)))
    }
}

/// What a gate needs to know of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcomes {
    /// By all its checks.
    pub own: Outcome,
    /// By the checks that the arms under comparison share. Absent if it has no such check.
    pub comparable: Option<Outcome>,
    /// Only of a game.
    pub score: Option<Score>,
}

impl From<Outcome> for Outcomes {
    fn from(own: Outcome) -> Self {
        Self { own, comparable: Some(own), score: None }
    }
}

impl From<&TrialStanding> for Outcomes {
    fn from(trial: &TrialStanding) -> Self {
        Self { own: trial.outcome, comparable: trial.comparable, score: trial.score }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Inconclusive => "inconclusive",
        })
    }
}

/// A share as a percentage or in points, without the dust of binary fractions.
fn hundredths(share: f64) -> f64 {
    (share * 1e8).round() / 1e6
}

fn at_confidence(confidence: f64) -> String {
    format!(" at {}% confidence", hundredths(confidence))
}
