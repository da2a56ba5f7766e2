//! Checks on the order of calls. Calls of one reply have no order: the model made the second
//! without the result of the first.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_input::{Shorthand, ShorthandFor};

use super::call_pattern::{CallPattern, Wanted};
use super::calls::{at_least, describe};
use super::finding::{Finding, Truth};
use super::written::List;
use crate::grader::Scene;
use crate::text::start_of;
use crate::trajectory::Call;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Before {
    pub(super) first: Shorthand<CallPattern>,
    pub(super) then: Shorthand<CallPattern>,
}

impl Before {
    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Finding {
        let Self { first, then } = self;
        let expected = format!(
            "{} before any call to {}",
            first.describe(Wanted::Succeeded),
            then.describe(Wanted::Any)
        );
        let each = each_was_called([first, then].map(|pattern| &pattern.0), scene);
        let (firsts, thens) =
            (first.search(Wanted::Succeeded, scene), then.search(Wanted::Any, scene));
        let (Some(earliest), Some(next), Truth::Yes) =
            (firsts.calls.first(), thens.calls.first(), each.truth)
        else {
            return Finding { expected, ..each };
        };
        let is_in_order = earliest.turn < next.turn;
        let seen = match earliest.turn == next.turn {
            _ if is_in_order => in_order(&scene.trajectory.calls),
            true => format!("both in one reply: {}", describe(next)),
            false => format!("this came first: {}", describe(next)),
        };
        // A call that was not recognised could have come earlier still.
        match if is_in_order { thens.doubt } else { firsts.doubt } {
            Some((truth, doubt)) => Finding::new(
                if is_in_order { !truth } else { truth },
                expected,
                format!("{seen}, but {doubt}"),
            ),
            None => Finding::new(is_in_order, expected, seen),
        }
        .decided_by(Some(next))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sequence {
    pub(super) calls: List<Shorthand<CallPattern>>,
    /// Where other calls may be.
    #[serde(default, skip_serializing_if = "Others::is_anywhere")]
    pub(super) others: Others,
    /// Calls of one reply are then taken in the order that they are listed in.
    #[serde(skip_deserializing, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub(super) ignores_replies: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Others {
    #[default]
    Anywhere,
    /// Before and after, and not between.
    Around,
    Nowhere,
}

impl Others {
    fn is_anywhere(&self) -> bool {
        *self == Self::Anywhere
    }
}

impl ShorthandFor for Sequence {
    type Short = List<Shorthand<CallPattern>>;

    fn expand(calls: Self::Short) -> Self {
        Self { calls, others: Others::Anywhere, ignores_replies: false }
    }
}

impl Sequence {
    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Finding {
        let names = Vec::from_iter(self.calls.iter().map(|step| step.describe(Wanted::Any)));
        let others = match self.others {
            Others::Anywhere => "",
            Others::Around => ", with no call between",
            Others::Nowhere => ", and no other call",
        };
        let expected = format!("{}{others}", names.join(", then "));
        let each = each_was_called(self.calls.iter().map(|step| &step.0), scene);
        if each.truth != Truth::Yes {
            return Finding { expected, ..each };
        }
        let searches =
            Vec::from_iter(self.calls.iter().map(|step| step.search(Wanted::Succeeded, scene)));
        let steps = Vec::from_iter(searches.iter().map(|found| {
            found.calls.iter().map(|call| std::ptr::from_ref(*call)).collect::<HashSet<_>>()
        }));
        let is_step = |step: usize, call: &Call| steps[step].contains(&std::ptr::from_ref(call));
        let calls = &scene.trajectory.calls;
        // Calls lie in one slice, so their addresses are in their order.
        let moment = |call: &Call| {
            if self.ignores_replies { std::ptr::from_ref(call).addr() } else { call.turn }
        };
        let is_whole = |run: &[Call]| {
            run.len() == steps.len()
                && run.iter().enumerate().all(|(step, call)| is_step(step, call))
                && run.is_sorted_by(|call, next| moment(call) < moment(next))
        };
        let holds = match self.others {
            Others::Anywhere => {
                let after = |turn: Option<usize>, calls: &[&Call]| {
                    calls.iter().map(|call| Some(moment(call))).find(|later| *later > turn)
                };
                searches.iter().try_fold(None, |turn, found| after(turn, &found.calls)).is_some()
            }
            Others::Around => calls.windows(steps.len()).any(is_whole),
            Others::Nowhere => is_whole(calls),
        };
        let doubt = match holds {
            true => scene
                .trajectory
                .blind_spots
                .first()
                .filter(|_| !self.others.is_anywhere())
                .map(|reason| (Truth::Unknown, reason.clone())),
            false => {
                searches.into_iter().filter_map(|found| found.doubt).max_by_key(|(truth, _)| *truth)
            }
        };
        match doubt {
            Some((truth, doubt)) => {
                Finding::new(truth, expected, format!("{}, but {doubt}", in_order(calls)))
            }
            None => Finding::new(holds, expected, in_order(calls)),
        }
    }
}

fn each_was_called<'a>(
    patterns: impl IntoIterator<Item = &'a CallPattern>,
    scene: &Scene<'_>,
) -> Finding {
    let each = patterns.into_iter().map(|pattern| at_least(1, pattern, Wanted::Succeeded, scene));
    let least = Finding::all_of(each);
    Finding { seen: format!("looking for {}: {}", least.expected, least.seen), ..least }
}

/// The tools' names, reply by reply.
fn in_order(calls: &[Call]) -> String {
    let reply =
        |calls: &[Call]| Vec::from_iter(calls.iter().map(|call| call.name.as_str())).join(" + ");
    start_of(&Vec::from_iter(calls.chunk_by(|a, b| a.turn == b.turn).map(reply)).join(" → "))
}
