//! Where a replay's results differ from those that its replies were written for.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use regex::Regex;
use serde_json::Value;
use vetrun_engine::{Answer, CheckResult};

use super::{RECORDED, Take, Tolerance};
use crate::evidence;
use crate::grader::Scene;
use crate::text::start_of;
use crate::trajectory::{Call, Relocation, Status, ToolKind};

/// How the name of a check on drift starts. The tool's name follows.
pub const DRIFT: &str = "drift: ";
/// How much is shown of what comes before a difference.
const LEAD_CHARS: usize = 40;

/// One result for each call that has drifted, and none for an attempt that is not a replay.
///
/// A call that no longer succeeds is a fail. After any other change the real model might have gone
/// another way, so the recorded replies prove nothing: that is unknown.
pub(crate) fn drift(scene: &Scene<'_>, tolerance: &Tolerance) -> Vec<CheckResult> {
    if !scene.evidence.contains_key(RECORDED) {
        return Vec::new();
    }
    let doubt = |seen: &str| CheckResult::new("replay", Answer::Unknown, "a whole recording", seen);
    let Some(take) = evidence::read::<Take>(scene.evidence, RECORDED) else {
        return vec![doubt("one that cannot be read")];
    };

    let patterns = tolerance.ignore.iter().map(vetrun_input::Regex::as_str);
    let comparison = Comparison {
        moved: Relocation::between(&take.trajectory, &scene.trajectory),
        ignored: (scene.profile.volatile.iter().copied().chain(patterns))
            .filter_map(|pattern| Regex::new(pattern).ok())
            .collect(),
        tolerance,
    };
    let adapter = scene.context.agent.adapter();
    let is_played = |call: &&Call| call.is_indirect || adapter.recall(call).is_some();
    let [then, now] = [&take.trajectory, &scene.trajectory]
        .map(|trajectory| trajectory.calls.iter().filter(is_played).collect::<Vec<_>>());
    let drifted = comparison.pair(&then, &now).into_iter();
    let drifted = drifted.filter_map(|(then, now)| comparison.difference(then, now));
    let overran = take.overran.clone().map(|limit| CheckResult {
        seen: format!("when it was recorded, {}", limit.seen),
        ..limit
    });
    let unseen = take.trajectory.blind_spots.first().map(|reason| doubt(reason));
    drifted.chain(overran).chain(unseen).collect()
}

struct Comparison<'a> {
    /// From the recording to the replay.
    moved: Relocation,
    ignored: Vec<Regex>,
    tolerance: &'a Tolerance,
}

type Pair<'a> = (Option<&'a Call>, Option<&'a Call>);

impl Comparison<'_> {
    /// Ids are made anew, and parallel calls end in any order. So calls are paired by their
    /// arguments, and what is left of them by name.
    fn pair<'a>(&self, then: &[&'a Call], now: &[&'a Call]) -> Vec<Pair<'a>> {
        let mut pairs: Vec<Pair<'a>> = then.iter().map(|call| (Some(*call), None)).collect();
        let mut unpaired = now.to_vec();
        for by_args in [true, false] {
            let key = |call: &'a Call, args: &Value| {
                (&call.name, call.parent.is_some(), by_args.then(|| args.to_string()))
            };
            let mut waiting = HashMap::<_, VecDeque<usize>>::new();
            for (index, call) in then.iter().enumerate().filter(|(at, _)| pairs[*at].1.is_none()) {
                waiting
                    .entry(key(call, &self.moved.value(&call.args)))
                    .or_default()
                    .push_back(index);
            }
            unpaired.retain(|call| {
                let partner = waiting.get_mut(&key(call, &call.args)).and_then(VecDeque::pop_front);
                partner.map(|index| pairs[index].1 = Some(call)).is_none()
            });
        }
        pairs.extend(unpaired.into_iter().map(|call| (None, Some(call))));
        pairs
    }

    fn difference(&self, then: Option<&Call>, now: Option<&Call>) -> Option<CheckResult> {
        let has_succeeded =
            |call: Option<&Call>| call.is_some_and(|it| it.status == Status::Succeeded);
        let [was, is] = match (then, now) {
            // It was cut off, so the model never saw a result.
            (Some(then), _) if then.status == Status::Unfinished => return None,
            (Some(then), Some(now))
                if (then.status, then.exit_code) == (now.status, now.exit_code) =>
            {
                self.changed_output(then, now)?
            }
            _ => [then, now].map(ending),
        };
        let is_broken = has_succeeded(then) && !has_succeeded(now);
        let answer = if is_broken { Answer::Fail } else { Answer::Unknown };
        let call = then.or(now)?;
        let expected = format!("as recorded for {}: {was}", start_of(&call.args.to_string()));
        let found =
            CheckResult::new(format!("{DRIFT}{}", start_of(&call.name)), answer, expected, is);
        Some(CheckResult { call: now.map(|now| now.id.clone()), ..found })
    }

    /// Each output from where the two part ways, if they do.
    fn changed_output(&self, then: &Call, now: &Call) -> Option<[String; 2]> {
        let is_named = |tool: &vetrun_input::Glob| {
            tool.matches(&then.name) || then.kind.is_some_and(|kind| kind.name() == tool.as_str())
        };
        // What these return is written by a model, and not by the tool.
        let is_authored = matches!(then.kind, Some(ToolKind::Subagent | ToolKind::Web));
        if is_authored || self.tolerance.ignore_output_of.iter().any(is_named) {
            return None;
        }
        let outputs = [self.moved.text(&then.output()).into_owned(), now.output()];
        let [was, is] = outputs.map(|output| self.steady(output, then.kind));
        let json =
            |text: &str| serde_json::from_str::<Value>(text).ok().filter(|it| !it.is_number());
        if was == is || json(&was).is_some_and(|was| Some(was) == json(&is)) {
            return None;
        }
        let shared = was.chars().zip(is.chars()).take_while(|(was, is)| was == is).count();
        let skipped = shared.saturating_sub(LEAD_CHARS);
        let rest = |text: &str| text.chars().skip(skipped).collect::<String>();
        let ellipsis = if skipped > 0 { "… " } else { "" };
        Some([was, is].map(|text| format!("\"{ellipsis}{}\"", start_of(&rest(&text)))))
    }

    /// An output without what may change.
    fn steady(&self, mut output: String, kind: Option<ToolKind>) -> String {
        for pattern in &self.ignored {
            if let Cow::Owned(blanked) = pattern.replace_all(&output, "[ignored]") {
                output = blanked;
            }
        }
        if kind != Some(ToolKind::Search) {
            return output;
        }
        // Files are found in the order of the disk, or of their times.
        let mut lines: Vec<&str> = output.lines().collect();
        lines.sort_unstable();
        lines.join("\n")
    }
}

fn ending(call: Option<&Call>) -> String {
    let Some(call) = call else { return "no such call".to_owned() };
    let code = call.exit_code.map(|code| format!(" with exit code {code}")).unwrap_or_default();
    format!("{}{code}, \"{}\"", call.status.name(), start_of(&call.output()))
}
