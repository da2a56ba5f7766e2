//! Waza's graders as checks. Most become our own, under the grader's name. What ours cannot ask is
//! a [`Leaf`].

mod code;
mod expected;
mod files;
mod go_regex;
mod grader;
mod relevance;
mod steps;
mod text;
mod tools;
pub(crate) mod view;

use serde::Serialize;
use vetrun_engine::{Answer, Error};

use super::Check;
use super::finding::{Finding, Truth};
use super::pattern::TextPattern;
use super::share::Share;
use crate::grader::Scene;
pub(crate) use expected::Expected;
pub(crate) use go_regex::GoRegex;
pub(crate) use grader::{Grader, Setting};
pub(super) use tools::ToolName;

/// A check that is reported under a name, and has a score.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Graded {
    pub(super) name: String,
    pub(super) check: Check,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Leaf {
    /// The [output](view::output) is like this.
    Output(TextPattern),
    Code(code::Code),
    Steps(steps::Steps),
    AllowOnly(tools::AllowOnly),
    /// No evidence bears on it.
    Settled {
        answer: Answer,
        score: Option<f64>,
        expected: String,
        seen: String,
    },
    /// The weighted mean of the scores of these graders, which come before it.
    Floor {
        weights: Vec<(String, f64)>,
        at_least: f64,
    },
}

impl From<Leaf> for Check {
    fn from(leaf: Leaf) -> Self {
        Self::Waza(Box::new(leaf))
    }
}

impl Check {
    pub(crate) fn named(self, name: &str) -> Self {
        Self::Graded(Box::new(Graded { name: name.to_owned(), check: self }))
    }

    pub(crate) fn settled(answer: Answer, expected: &str, seen: &str) -> Self {
        let (expected, seen) = (expected.to_owned(), seen.to_owned());
        Leaf::Settled { answer, score: None, expected, seen }.into()
    }

    pub(crate) fn score_floor(weights: Vec<(String, f64)>, at_least: f64) -> Self {
        Leaf::Floor { weights, at_least }.into()
    }

    /// Passes if all do, and scores the share that does. `None` if there are none.
    fn fraction(checks: Vec<Self>) -> Option<Self> {
        (!checks.is_empty()).then(|| Self::Share(Share::whole(checks)))
    }

    /// Whether it passes with this output. `None` if it asks about more than that.
    pub(crate) fn holds_for_output(&self, output: &str) -> Option<bool> {
        Some(self.find_in_output(output)?.truth == Truth::Yes)
    }

    fn find_in_output(&self, output: &str) -> Option<Finding> {
        match self {
            Self::Share(share) => {
                let findings = share.of.iter().map(|check| check.find_in_output(output));
                Some(Share::weigh(share.at_least, findings.collect::<Option<_>>()?))
            }
            Self::Waza(leaf) => leaf.find_in_output(output),
            _ => None,
        }
    }
}

impl Graded {
    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Result<Finding, Error> {
        let mut found = self.check.find(scene)?;
        let by_truth = match found.truth {
            Truth::Yes => Some(1.0),
            Truth::No | Truth::Suspect => Some(0.0),
            Truth::Unknown | Truth::Unasked => None,
        };
        found.score = found.score.or(by_truth);
        // A prompt's relevance is a score in Waza's results, and says nothing of the attempt.
        let is_settled =
            matches!(&self.check, Check::Waza(it) if matches!(**it, Leaf::Settled { .. }));
        let merit = if is_settled { by_truth } else { found.score };
        scene.scores.borrow_mut().extend(merit.map(|score| (self.name.clone(), score)));
        Ok(found)
    }
}

impl Leaf {
    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Result<Finding, Error> {
        Ok(match self {
            Self::Output(pattern) => text::fit(pattern, &view::output(&scene.trajectory)),
            Self::Code(code) => code.put_to(scene)?,
            Self::Steps(steps) => steps.put_to(scene),
            Self::AllowOnly(allowed) => allowed.put_to(scene),
            Self::Settled { answer, score, expected, seen } => {
                Finding { score: *score, ..Finding::new(*answer, expected, seen) }
            }
            Self::Floor { weights, at_least } => floor(weights, *at_least, scene),
        })
    }

    fn find_in_output(&self, output: &str) -> Option<Finding> {
        match self {
            Self::Output(pattern) => Some(text::fit(pattern, output)),
            Self::Settled { answer, expected, seen, .. } => {
                Some(Finding::new(*answer, expected, seen))
            }
            _ => None,
        }
    }

    /// A floor may count a grader that is.
    pub(super) fn is_about_skills(&self) -> bool {
        matches!(self, Self::Steps(steps) if steps.are_skills())
            || matches!(self, Self::Floor { .. })
    }

    pub(super) fn patterns(&mut self) -> Option<&mut TextPattern> {
        if let Self::Output(pattern) = self { Some(pattern) } else { None }
    }
}

/// A grader with no score could not tell or was not asked, and its own answer says so.
fn floor(weights: &[(String, f64)], at_least: f64, scene: &Scene<'_>) -> Finding {
    let (scores, expected) = (scene.scores.borrow(), format!("a score of at least {at_least}"));
    let scored = weights.iter().filter_map(|(name, weight)| Some((scores.get(name)?, weight)));
    let (sum, total) = scored
        .fold((0.0, 0.0), |(sum, total), (score, weight)| (sum + score * weight, total + weight));
    if total == 0.0 {
        return match scene.trajectory.scripted {
            true => Finding::not_rehearsed(&expected),
            false => Finding::new(Truth::Unknown, expected, "no grader gave one"),
        };
    }
    let score = sum / total;
    Finding::new(score >= at_least - 1e-9, expected, format!("{score:.2}")).scored(score)
}
