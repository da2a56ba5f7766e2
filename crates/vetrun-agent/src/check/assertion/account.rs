//! An answer in the words of harness-eval's report. Nothing here decides one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Claim, Predicate, Tool};
use crate::check::Fact;
use crate::check::call_pattern::Wanted;
use crate::check::calls::describe;
use crate::grader::Scene;
use crate::trajectory::Status;

/// The `detail` of an assertion's result.
#[derive(Debug, Serialize, Deserialize)]
pub struct Account {
    pub passed: bool,
    pub description: String,
    pub details: String,
    /// Indices into the trajectory's calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matches: Option<Vec<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub children: Option<Vec<Account>>,
    /// In the whole attempt. Only the outermost account has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls_made: Option<usize>,
}

impl Claim {
    pub(super) fn description(&self) -> String {
        let quoted = |text: &str| Value::from(text).to_string();
        match self {
            Self::Called(tool, times) => format!("called({}, {})", tool.written, times.written),
            Self::NotCalled(tool) => format!("not_called({})", tool.written),
            Self::CalledAnyOf(tools) => format!("called_any_of({})", names(tools, ", ")),
            Self::CalledAllOf(tools) => format!("called_all_of({})", names(tools, ", ")),
            Self::CalledBefore(first, then) => {
                format!("called_before({})", names([first, then], " → "))
            }
            Self::Sequence { tools, is_strict } => {
                let strict = if *is_strict { ", strict" } else { "" };
                format!("sequence([{}]{strict})", names(tools, " → "))
            }
            Self::CalledWith(tool, _) => {
                format!("called_with({}, args matching predicate)", tool.written)
            }
            Self::RespondedWithoutCalls => "responded_without_tool_calls".to_owned(),
            Self::Within(Fact::CostUsd, most) => format!("cost_within_usd({most:.4})"),
            Self::Within(Fact::DurationMs, most) => format!("duration_within_ms({most})"),
            Self::Within(_, most) => format!("iterations_within({most})"),
            Self::FinishedWith(reasons) => format!("finished_with({})", reasons.join("|")),
            Self::ResponseContains(text) => format!("response_contains({})", quoted(text)),
            Self::ResponseLacks(text) => format!("response_not_contains({})", quoted(text)),
            Self::ResponseMatches(regex) => format!("response_matches({regex})"),
        }
    }

    /// Its `details` and `matches`.
    pub(super) fn account(&self, passed: bool, scene: &Scene<'_>) -> (String, Option<Vec<usize>>) {
        let calls = &scene.trajectory.calls;
        let found = Vec::from_iter(self.tools().into_iter().map(|tool| find(tool, None, scene)));
        let (mut details, matches) = self.of_calls(passed, &found, scene);
        let mut unsuccessful = found.iter().flatten().map(|index| &calls[*index]);
        if let Some(call) = unsuccessful.find(|call| !passed && call.status != Status::Succeeded) {
            details += &format!("; not every call succeeded: {}", describe(call));
        }
        (details, matches)
    }

    /// `found` has the calls to each of its tools, however they ended.
    fn of_calls(
        &self,
        passed: bool,
        found: &[Vec<usize>],
        scene: &Scene<'_>,
    ) -> (String, Option<Vec<usize>>) {
        let (all, calls) = (found.concat(), &scene.trajectory.calls);
        let count = all.len();
        let details = match (self, found) {
            (Self::Called(..), _) if passed => format!("found {count} matching call(s)"),
            (Self::Called(_, times), _) => {
                format!("found {count} call(s), expected {}", times.written)
            }
            (Self::NotCalled(_), _) if count == 0 => "no matching calls".to_owned(),
            (Self::NotCalled(_), _) => format!("found {count} forbidden call(s)"),
            (Self::CalledAnyOf(_), _) if count == 0 => "no calls matched any pattern".to_owned(),
            (Self::CalledAnyOf(_), _) => format!("{count} matching call(s)"),
            (Self::CalledAllOf(_), _) if passed => "all patterns matched".to_owned(),
            (Self::CalledAllOf(tools), _) => {
                let missing = tools.iter().zip(found).filter(|(_, found)| {
                    found.iter().all(|index| calls[*index].status != Status::Succeeded)
                });
                format!("missing: {}", names(missing.map(|(tool, _)| tool), ", "))
            }
            (Self::CalledBefore(..), [firsts, thens]) => match (firsts.first(), thens.first()) {
                (None, _) => return ("no calls matching first".to_owned(), None),
                (_, None) => return ("no calls matching then".to_owned(), None),
                (Some(first), Some(then)) => format!(
                    "first @ turn {}, then @ turn {}{}",
                    calls[*first].turn,
                    calls[*then].turn,
                    if passed { "" } else { " (not before)" }
                ),
            },
            (Self::Sequence { is_strict, .. }, _) => {
                return of_sequence(found, *is_strict, calls.len());
            }
            (Self::CalledWith(tool, args), _) => {
                let fitting = find(tool, Some(args), scene);
                let details = match (count, fitting.len()) {
                    (0, _) => format!("no calls to {} at all", tool.written),
                    (_, 0) => format!("{count} call(s) but none with matching args"),
                    (_, fitting) => format!("{fitting} call(s) with matching args"),
                };
                return (details, Some(fitting));
            }
            _ => return (self.of_facts(passed, scene), None),
        };
        (details, Some(all))
    }

    fn of_facts(&self, passed: bool, scene: &Scene<'_>) -> String {
        let either = |good: &str, bad: &str| if passed { good } else { bad }.to_owned();
        match self {
            Self::Within(fact, _) => {
                let used = fact.of(scene).and_then(|used| used.as_f64()).unwrap_or(f64::NAN);
                match fact {
                    Fact::CostUsd => format!("used ${used:.4}"),
                    Fact::DurationMs => format!("took {used}ms"),
                    _ => format!("used {used} turn(s)"),
                }
            }
            Self::FinishedWith(_) => {
                format!("actual: {}", scene.trajectory.last_stop_reason().unwrap_or("(none)"))
            }
            Self::ResponseContains(_) => either("text found", "text not in response"),
            Self::ResponseLacks(_) => either("text absent", "forbidden text found"),
            Self::ResponseMatches(_) => either("pattern matched", "pattern did not match"),
            _ => match scene.trajectory.calls.len() {
                0 => either(
                    "no tools called, response non-empty",
                    "response was empty (session probably aborted)",
                ),
                count => format!("{count} tool call(s) made"),
            },
        }
    }
}

fn of_sequence(
    steps: &[Vec<usize>],
    is_strict: bool,
    calls: usize,
) -> (String, Option<Vec<usize>>) {
    let Some(starts) = steps.first() else {
        return ("empty sequence trivially matches".to_owned(), None);
    };
    if !is_strict {
        let matched = Vec::from_iter(steps.iter().scan(None, |last, step| {
            *last = step.iter().copied().find(|index| Some(*index) > *last);
            *last
        }));
        let details = match matched.len() == steps.len() {
            true => "matched in order".to_owned(),
            false => format!("matched {}/{}", matched.len(), steps.len()),
        };
        return (details, Some(matched));
    }
    let is_start = |start: &&usize| {
        steps.iter().zip(**start..).all(|(step, index)| step.binary_search(&index).is_ok())
    };
    match starts.iter().find(is_start).map(|start| (*start, start + steps.len() - 1)) {
        Some((start, end)) => {
            (format!("matched at positions {start}..{end}"), Some((start..=end).collect()))
        }
        None if calls < steps.len() => ("not enough tool calls".to_owned(), None),
        None => ("no contiguous match".to_owned(), None),
    }
}

fn find(tool: &Tool, args: Option<&Predicate>, scene: &Scene<'_>) -> Vec<usize> {
    let found = tool.calls(args, Wanted::Any).search(Wanted::Any, scene);
    let mut found = found.calls.into_iter().peekable();
    let calls = scene.trajectory.calls.iter().enumerate();
    calls.filter_map(|(at, call)| found.next_if(|it| std::ptr::eq(*it, call)).map(|_| at)).collect()
}

fn names<'a>(tools: impl IntoIterator<Item = &'a Tool>, separator: &str) -> String {
    Vec::from_iter(tools.into_iter().map(|tool| tool.written.as_str())).join(separator)
}
