//! The graders on order: `action_sequence` and `skill_invocation`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Leaf, view};
use crate::check::Check;
use crate::check::finding::{Finding, Truth};
use crate::check::skill_order::skills_loaded;
use crate::grader::Scene;
use crate::text::start_of;
use crate::trajectory::Call;

/// What a wholly surplus list of skills takes off the score.
const SURPLUS_PENALTY: f64 = 0.6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ActionSequence {
    expected_actions: Vec<String>,
    matching_mode: Mode,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SkillInvocation {
    #[serde(default)]
    required_skills: Vec<String>,
    #[serde(default)]
    forbidden_skills: Vec<String>,
    mode: Option<Mode>,
    allow_extra: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    ExactMatch,
    #[serde(alias = "in_order_match")]
    InOrder,
    #[serde(alias = "any_order_match")]
    AnyOrder,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Steps {
    wanted: Vec<String>,
    mode: Mode,
    of: Subject,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Tools,
    Skills { forbidden: Vec<String>, allow_extra: bool },
}

impl ActionSequence {
    pub(super) fn check(self) -> Option<Check> {
        let Self { expected_actions: wanted, matching_mode: mode } = self;
        (!wanted.is_empty()).then(|| Leaf::Steps(Steps { wanted, mode, of: Subject::Tools }).into())
    }
}

impl SkillInvocation {
    pub(super) fn check(self) -> Option<Check> {
        let Self { required_skills: wanted, forbidden_skills: forbidden, mode, allow_extra } = self;
        let asks = !wanted.is_empty() || !forbidden.is_empty();
        let of = Subject::Skills { forbidden, allow_extra: allow_extra.unwrap_or(true) };
        asks.then(|| Leaf::Steps(Steps { wanted, mode: mode.unwrap_or(Mode::AnyOrder), of }).into())
    }
}

impl Steps {
    pub(super) fn are_skills(&self) -> bool {
        matches!(self.of, Subject::Skills { .. })
    }

    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Finding {
        let Self { wanted, mode, of } = self;
        let trajectory = &scene.trajectory;
        let name = |call: &Call| match wanted.contains(&call.name) {
            true => call.name.clone(),
            false => view::tool_name(call),
        };
        let (actual, forbidden): (Vec<String>, &[String]) = match of {
            Subject::Tools => (trajectory.calls.iter().map(name).collect(), &[]),
            Subject::Skills { forbidden, .. } => {
                (skills_loaded(trajectory).into_iter().map(str::to_owned).collect(), forbidden)
            }
        };
        let expected = self.expected(forbidden);
        let seen = if actual.is_empty() { "none".to_owned() } else { start_of(&actual.join(", ")) };
        if actual.iter().any(|step| forbidden.contains(step)) {
            return Finding::new(false, expected, seen);
        }
        let (shared, mut rest) = (overlap(wanted, &actual), actual.iter());
        let holds = match mode {
            Mode::ExactMatch => *wanted == actual,
            Mode::InOrder => wanted.iter().all(|step| rest.any(|taken| taken == step)),
            Mode::AnyOrder => shared == wanted.len(),
        };
        let is_certain = holds && *mode != Mode::ExactMatch && forbidden.is_empty();
        if let Some(reason) = trajectory.blind_spots.first().filter(|_| !is_certain) {
            return Finding::new(Truth::Unknown, expected, format!("{seen}, but {reason}"));
        }
        let mut score = match wanted.len() {
            0 => f64::from(holds),
            size => 2.0 * shared as f64 / (size + actual.len()) as f64,
        };
        if matches!(of, Subject::Skills { allow_extra: false, .. }) && actual.len() > wanted.len() {
            score *=
                1.0 - SURPLUS_PENALTY * (actual.len() - wanted.len()) as f64 / actual.len() as f64;
        }
        Finding::new(holds, expected, seen).scored(score)
    }

    fn expected(&self, forbidden: &[String]) -> String {
        let noun = if self.are_skills() { "the skills" } else { "calls to" };
        let how = match self.mode {
            Mode::ExactMatch => "and no others, in that order",
            Mode::InOrder => "in that order",
            Mode::AnyOrder => "in any order",
        };
        let parts = [
            (!self.wanted.is_empty()).then(|| format!("{noun} {} {how}", self.wanted.join(", "))),
            (!forbidden.is_empty()).then(|| format!("none of {noun} {}", forbidden.join(", "))),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", and ")
    }
}

/// The size of the intersection of two multisets.
fn overlap(wanted: &[String], actual: &[String]) -> usize {
    let mut open = HashMap::<&str, usize>::new();
    wanted.iter().for_each(|step| *open.entry(step).or_default() += 1);
    let mut take = |step: &&String| {
        open.get_mut(step.as_str()).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    };
    actual.iter().filter(|step| take(step)).count()
}
