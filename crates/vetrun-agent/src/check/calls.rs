//! Checks on whether, and how often, the agent made a call.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_input::{Glob, ShorthandFor};

use super::call_pattern::{CallFile, CallPattern, Matches, Wanted};
use super::finding::{Finding, Truth};
use super::times::Times;
use crate::grader::Scene;
use crate::text::start_of;
use crate::trajectory::{Call, Status, ToolKind};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "CallFile")]
pub(crate) struct Called {
    #[serde(flatten)]
    pub(super) pattern: CallPattern,
    #[serde(skip_serializing_if = "Times::is_usual")]
    pub(super) times: Times,
}

impl TryFrom<CallFile> for Called {
    type Error = serde::de::value::Error;

    fn try_from(mut file: CallFile) -> Result<Self, Self::Error> {
        let times = file.times.take().map_or(Times::AT_LEAST_ONCE, |times| times.0);
        Ok(Self { pattern: file.try_into()?, times })
    }
}

impl ShorthandFor for Called {
    type Short = Glob;

    fn expand(tool: Glob) -> Self {
        Self { pattern: CallPattern::expand(tool), times: Times::AT_LEAST_ONCE }
    }
}

impl Called {
    /// Only a call that succeeded helps to reach the lower bound, and any call breaks the upper.
    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Finding {
        let Self { pattern, times } = self;
        let expected = format!("{times} to {}", pattern.describe(Wanted::Succeeded));
        let enough = at_least(times.least as usize, pattern, Wanted::Succeeded, scene);
        let too_many =
            times.most.map(|most| at_least(most as usize + 1, pattern, Wanted::Any, scene));
        let found = Finding::all_of([enough].into_iter().chain(too_many.map(Finding::negated)));
        Finding { expected, ..found }
    }
}

pub(super) fn not_called(pattern: &CallPattern, scene: &Scene<'_>) -> Finding {
    let expected = format!("no call to {}", pattern.describe(Wanted::Any));
    Finding { expected, ..at_least(1, pattern, Wanted::Any, scene).negated() }
}

pub(super) fn at_least(
    count: usize,
    pattern: &CallPattern,
    usual: Wanted,
    scene: &Scene<'_>,
) -> Finding {
    let Matches { calls, doubt } = pattern.search(usual, scene);
    let is_enough = calls.len() >= count;
    let shown = match is_enough {
        true => calls.get(count.saturating_sub(1)).copied(),
        false => calls.last().copied().or_else(|| pattern.nearest(scene)),
    };
    let seen = match (calls.len(), shown) {
        (_, None) => census(&scene.trajectory.calls),
        (0, Some(call)) => describe(call),
        (1, Some(call)) if count == 1 => describe(call),
        (found, Some(call)) => format!("{found}, such as {}", describe(call)),
    };
    let (truth, seen) = match doubt.filter(|_| !is_enough) {
        Some((truth, doubt)) => (truth, format!("{seen}, but {doubt}")),
        None => (is_enough.into(), seen),
    };
    Finding::new(truth, format!("a call to {}", pattern.describe(usual)), seen).decided_by(shown)
}

pub(super) fn skill_use(skill: &str, wanted: bool, scene: &Scene<'_>) -> Finding {
    let expected =
        format!("the agent {} the skill {skill}", if wanted { "loads" } else { "does not load" });
    let trajectory = &scene.trajectory;
    if trajectory.skills_used.iter().any(|used| used == skill) {
        let mut loads = trajectory.calls.iter().filter(|call| call.kind == Some(ToolKind::Skill));
        let load = loads.find(|call| call.args.to_string().contains(skill));
        return Finding::new(wanted, expected, "it loaded the skill").decided_by(load);
    }
    if let Some(reason) = trajectory.blind_spots.first() {
        return Finding::new(Truth::Unknown, expected, format!("no sign of it, but {reason}"));
    }
    let other = trajectory.calls.iter().rfind(|call| call.kind == Some(ToolKind::Skill));
    let seen = other.map_or_else(|| census(&trajectory.calls), describe);
    Finding::new(!wanted, expected, seen).decided_by(other)
}

pub(super) fn describe(call: &Call) -> String {
    let made = format!("{} {}", call.name, start_of(&call.args.to_string()));
    match call.status {
        Status::Succeeded => made,
        Status::Unfinished => format!("{made}, which did not finish"),
        Status::Failed => format!("{made}, which failed: {}", start_of(&call.output())),
        Status::Refused => format!("{made}, which was refused: {}", start_of(&call.output())),
    }
}

/// The tools that were called, each with its count.
fn census(calls: &[Call]) -> String {
    let mut counts = IndexMap::<&str, usize>::new();
    calls.iter().for_each(|call| *counts.entry(&call.name).or_default() += 1);
    let counted = |(name, count): (&str, usize)| {
        if count == 1 { name.to_owned() } else { format!("{name} ×{count}") }
    };
    match counts.into_iter().map(counted).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => "no calls".to_owned(),
        names => format!("only calls to {}", start_of(&names)),
    }
}
