//! What a judge is shown: an attempt as labelled pieces of text.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::text::start_of;
use crate::trajectory::{Call, Trajectory};

/// The lines around an exhibit.
const FRAME_BYTES: usize = 100;
/// What two pieces of one text share, so that a sentence at the cut is whole in one of them.
const OVERLAP_BYTES: usize = 300;

#[derive(Clone, Debug)]
pub(crate) struct Exhibit {
    /// One line.
    pub(crate) label: String,
    pub(crate) text: String,
    pub(super) source: Source,
}

/// In the order in which exhibits are kept whole when not all can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Overview,
    Answer,
    Prompt,
    File,
    Step,
    /// The judge's own words on an earlier part.
    Note,
}

impl Source {
    /// A prompt says what was asked for, and a note what was thought. Neither shows what was done.
    pub(super) fn shows_work(self) -> bool {
        !matches!(self, Self::Prompt | Self::Note)
    }
}

impl Exhibit {
    pub(super) fn new(source: Source, label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into(), source }
    }

    /// A file's text, or why there is none.
    pub(crate) fn of_file(path: &Path, text: Result<String, String>) -> Self {
        let path = start_of(&path.to_string_lossy());
        match text {
            Ok(text) => Self::new(Source::File, format!("file {path:?}, at the end"), text),
            Err(lack) => Self::new(Source::File, "a file with no text", format!("{path}: {lack}")),
        }
    }

    fn size(&self) -> usize {
        FRAME_BYTES + self.label.len() + self.text.len()
    }
}

pub(super) fn size(exhibits: &[Exhibit]) -> usize {
    exhibits.iter().map(Exhibit::size).sum()
}

/// The prompts, messages, calls and results in their order, then the answer. The model's reasoning
/// is left out, and so are the names of the arm, the agent and the model.
pub(crate) fn transcript<'a>(
    prompts: impl Iterator<Item = &'a String>,
    trajectory: &Trajectory,
) -> Vec<Exhibit> {
    let mut prompts = prompts
        .zip(1..)
        .map(|(prompt, number)| Exhibit::new(Source::Prompt, format!("prompt {number}"), prompt));
    let mut exhibits = Vec::from_iter([overview(trajectory)].into_iter().chain(prompts.next()));
    let closing = trajectory.closing_turns();
    let mut calls = trajectory.calls.iter().zip(1..).peekable();
    for (index, turn) in trajectory.turns.iter().enumerate() {
        let is_answer = closing.last() == Some(&index) && turn.text.trim() == trajectory.answer;
        if !turn.text.trim().is_empty() && !is_answer {
            let speaker = if turn.parent.is_some() { "a sub-agent" } else { "the agent" };
            exhibits.push(Exhibit::new(Source::Step, format!("message of {speaker}"), &turn.text));
        }
        while let Some((call, number)) = calls.next_if(|(call, _)| call.turn <= index) {
            exhibits.extend(call_and_result(call, number));
        }
        exhibits.extend(closing.contains(&index).then(|| prompts.next()).flatten());
    }
    exhibits.extend(calls.flat_map(|(call, number)| call_and_result(call, number)));
    exhibits.extend(prompts);
    exhibits.push(Exhibit::new(Source::Answer, "answer", &trajectory.answer));
    exhibits
}

/// It gives a claim that something was never done a thing to cite, even when nothing was done.
fn overview(trajectory: &Trajectory) -> Exhibit {
    let mut counts = BTreeMap::<&str, usize>::new();
    trajectory.calls.iter().for_each(|call| *counts.entry(&call.name).or_default() += 1);
    let tools: String = counts.iter().map(|(tool, count)| format!("\n{tool}: {count}")).collect();
    let text = format!("Tool calls on record: {}{tools}", trajectory.calls.len());
    Exhibit::new(Source::Overview, "overview", text)
}

fn call_and_result(call: &Call, number: usize) -> [Exhibit; 2] {
    // Not as JSON, whose escapes a judge would not copy faithfully.
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let args = call.args.as_object().map_or_else(
        || format!("\n{}", plain(&call.args)),
        |args| args.iter().map(|(name, value)| format!("\n{name}: {}", plain(value))).collect(),
    );
    let block = |block: &Value| match (block["text"].as_str(), block["type"].as_str()) {
        (Some(text), _) => text.to_owned(),
        (None, Some(kind @ ("image" | "audio"))) => format!("[{kind}, which cannot be shown]"),
        _ => block.to_string(),
    };
    let output = (call.result.as_array()).map_or_else(
        || call.output(),
        |blocks| Vec::from_iter(blocks.iter().map(block)).join("\n"),
    );
    let caller = if call.parent.is_some() { ", by a sub-agent" } else { "" };
    let code = call.exit_code.map(|code| format!(", exit code {code}")).unwrap_or_default();
    [
        (format!("call {number}{caller}"), format!("{}{args}", call.name)),
        (format!("result {number}"), format!("{}{code}\n{output}", call.status.name())),
    ]
    .map(|(label, text)| Exhibit::new(Source::Step, label, text))
}

/// The task and what came of it, as far as they fit in `room`, and then all the rest.
pub(super) fn set_aside(exhibits: Vec<Exhibit>, mut room: usize) -> [Vec<Exhibit>; 2] {
    let mut by_rank = Vec::from_iter(exhibits.iter().enumerate());
    by_rank.sort_by_key(|(_, exhibit)| exhibit.source);
    let mut is_kept = vec![false; exhibits.len()];
    for (index, exhibit) in by_rank.into_iter().take_while(|(_, it)| it.source < Source::Step) {
        if let Some(left) = room.checked_sub(exhibit.size()) {
            (room, is_kept[index]) = (left, true);
        }
    }
    let mut sides = [Vec::new(), Vec::new()];
    exhibits
        .into_iter()
        .zip(is_kept)
        .for_each(|(it, is_kept)| sides[usize::from(!is_kept)].push(it));
    sides
}

/// All of the exhibits, in order, in parts of about `room` bytes at most.
pub(super) fn in_parts(exhibits: &[Exhibit], room: usize) -> Vec<Vec<Exhibit>> {
    let (mut parts, mut used) = (Vec::<Vec<Exhibit>>::new(), 0);
    for piece in exhibits.iter().flat_map(|exhibit| pieces(exhibit, room)) {
        used += piece.size();
        match parts.last_mut().filter(|_| used <= room) {
            Some(part) => part.push(piece),
            None => {
                used = piece.size();
                parts.push(vec![piece]);
            }
        }
    }
    parts
}

fn pieces(exhibit: &Exhibit, room: usize) -> Vec<Exhibit> {
    if exhibit.size() <= room {
        return vec![exhibit.clone()];
    }
    // A quarter each, so that the pieces fill up the parts around them.
    let (text, step) = (&exhibit.text, (room / 4).max(OVERLAP_BYTES));
    let count = text.len().div_ceil(step);
    let piece = |number: usize| {
        let [start, end] = [number * step, (number + 1) * step + OVERLAP_BYTES]
            .map(|at| text.floor_char_boundary(at));
        let label = format!("{}, piece {} of {count}", exhibit.label, number + 1);
        Exhibit::new(exhibit.source, label, &text[start..end])
    };
    (0..count).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_fit_and_lose_no_word() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let mut words = (0..).map(|number| format!("<é{number}>"));
            let mut exhibit = |_| {
                let length = random.usize(..3000) >> random.usize(..10);
                Exhibit::new(Source::Step, "call", words.by_ref().take(length).collect::<String>())
            };
            let exhibits = Vec::from_iter((0..8).map(&mut exhibit));
            let room = random.usize(3000..20_000);
            let parts = in_parts(&exhibits, room);
            assert!(parts.iter().all(|part| size(part) <= room));
            let whole_words = |exhibits: &[Exhibit]| {
                let pieces = exhibits.iter().flat_map(|it| it.text.split_inclusive('>'));
                let whole = pieces.filter(|word| word.starts_with('<') && word.ends_with('>'));
                std::collections::BTreeSet::from_iter(whole.map(str::to_owned))
            };
            assert_eq!(whole_words(&parts.concat()), whole_words(&exhibits));
        }
    }
}
