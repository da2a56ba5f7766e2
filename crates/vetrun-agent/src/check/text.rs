//! Checks on a whole text: the answer, a file, or what a probe printed.

use vetrun_engine::Error;
use vetrun_input::{Located, Regex};

use super::finding::{Finding, Truth};
use super::pattern::{Pattern, Subject, Test, TextPattern};
use super::reference::Schema;
use super::written::{Text, WorkspacePath, in_brief, quoted};
use crate::evidence::{self, Probes};
use crate::grader::{NoFile, Scene};

pub(super) fn answer_contains(Text(text): &Text, scene: &Scene<'_>) -> Finding {
    let answer = &scene.trajectory.answer;
    let truth = Subject::Text(answer).search(&|answer| answer.contains(text)).truth;
    Finding::new(truth, format!("an answer with {}", quoted(text)), show(answer))
}

pub(super) fn answer_matches(regex: &Regex, scene: &Scene<'_>) -> Finding {
    let (answer, expected) =
        (&scene.trajectory.answer, format!("an answer that matches /{}/", regex.as_str()));
    Finding::new(
        Subject::Text(answer).search(&|answer| regex.is_match(answer)).truth,
        expected,
        show(answer),
    )
}

pub(super) fn answer_schema(schema: &Schema, scene: &Scene<'_>) -> Finding {
    let pattern = Pattern::Tests(vec![Test::Schema(schema.clone())]);
    fit(&pattern, unfenced(&scene.trajectory.answer), "an answer that fits the schema".to_owned())
}

pub(super) fn answer(TextPattern(pattern): &TextPattern, scene: &Scene<'_>) -> Finding {
    fit(
        pattern,
        unfenced(&scene.trajectory.answer),
        format!("an answer like {}", in_brief(pattern)),
    )
}

/// Models put data in a Markdown code block, even when it is all that they say.
fn unfenced(answer: &str) -> &str {
    let block = answer.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let inside = block.and_then(|block| block.split_once('\n')).filter(|(language, inside)| {
        language.trim().chars().all(char::is_alphanumeric) && !inside.contains("\n```")
    });
    inside.map_or(answer, |(_, inside)| inside)
}

pub(super) fn file(
    path: &WorkspacePath,
    TextPattern(pattern): &TextPattern,
    scene: &Scene<'_>,
) -> Result<Finding, Error> {
    let expected = format!("{} like {}", path.0, in_brief(pattern));
    Ok(match scene.file(path.as_path())? {
        Ok(bytes) => fit(pattern, &vetrun_input::decode(&bytes), expected),
        Err(absence @ NoFile::NotKept(_)) => {
            Finding::new(Truth::Unknown, expected, absence.to_string())
        }
        Err(absence) => Finding::new(Truth::Suspect, expected, absence.to_string()),
    })
}

pub(super) fn probe(
    name: &Located<String>,
    TextPattern(pattern): &TextPattern,
    scene: &Scene<'_>,
) -> Finding {
    let expected = format!("the probe {name} to print something like {}", in_brief(pattern));
    let probes: Probes = evidence::read(scene.evidence, evidence::PROBES).unwrap_or_default();
    match probes.get(name.as_str()) {
        Some(Ok(printed)) => fit(pattern, printed, expected),
        Some(Err(trouble)) => Finding::new(Truth::Unknown, expected, trouble),
        None => Finding::new(Truth::Unknown, expected, "this attempt was made without that probe"),
    }
}

pub(super) fn fit(pattern: &Pattern, text: &str, expected: String) -> Finding {
    let fit = pattern.fit(Subject::Text(text));
    let remark = fit.remark().filter(|_| fit.truth != Truth::Yes);
    let seen = remark.map_or_else(|| show(text), |remark| format!("{remark}, in {}", show(text)));
    Finding::new(fit.truth, expected, seen)
}

fn show(text: &str) -> String {
    if text.is_empty() { "no text".to_owned() } else { quoted(text) }
}
