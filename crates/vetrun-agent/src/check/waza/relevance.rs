//! The `trigger` grader: how much of a prompt is in a skill's own words. No agent has a part in it.

use std::collections::HashSet;

use serde::Deserialize;
use vetrun_input::{Fraction, Located};

use super::Leaf;
use crate::check::Check;

const DEFAULT_THRESHOLD: f64 = 0.6;
const STOP_WORDS: &str = "the and for with this that from into your you are was were what where \
    how why not can should using about have has had but all any too out get let";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TriggerConfig {
    pub(super) skill_path: Located<String>,
    mode: Mode,
    threshold: Option<Fraction>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Positive,
    Negative,
}

#[derive(Clone)]
pub(super) struct Relevance {
    keywords: HashSet<String>,
    phrases: Vec<String>,
    mode: Mode,
    threshold: f64,
}

impl Relevance {
    pub(super) fn new(config: &TriggerConfig, name: &str, description: &str, body: &str) -> Self {
        let wanted = description.to_ascii_uppercase().find("DO NOT USE FOR:");
        let description = &description[..wanted.unwrap_or(description.len())];
        Self {
            keywords: [name, description, body].into_iter().flat_map(words).collect(),
            phrases: phrases(description),
            mode: config.mode,
            threshold: config.threshold.map_or(DEFAULT_THRESHOLD, Fraction::get),
        }
    }

    pub(super) fn check(&self, prompt: &str) -> Check {
        let (score, threshold) = (self.of(prompt), self.threshold);
        let side = if self.mode == Mode::Positive { "of at least" } else { "under" };
        let settled = Leaf::Settled {
            answer: ((score >= threshold) == (self.mode == Mode::Positive)).into(),
            score: Some(score),
            expected: format!("a prompt with a relevance {side} {threshold}"),
            seen: format!("{score:.2}"),
        };
        settled.into()
    }

    fn of(&self, prompt: &str) -> f64 {
        let (asked, prompt) = (words(prompt), prompt.to_lowercase());
        let share = |of: &HashSet<String>, among: &HashSet<String>| {
            of.intersection(among).count() as f64 / of.len().max(1) as f64
        };
        let of_phrase = |phrase: &String| match prompt.contains(phrase) {
            true => 1.0,
            false => share(&words(phrase), &asked),
        };
        self.phrases.iter().map(of_phrase).fold(share(&asked, &self.keywords), f64::max)
    }
}

fn words(text: &str) -> HashSet<String> {
    let counts = |word: &&str| word.len() >= 3 && !STOP_WORDS.split(' ').any(|stop| stop == *word);
    let text = text.to_lowercase();
    text.split(|sign: char| !sign.is_alphanumeric()).filter(counts).map(str::to_owned).collect()
}

/// Those after `USE FOR:`: the quoted ones if there are any, or else those between commas.
fn phrases(description: &str) -> Vec<String> {
    let description = description.to_lowercase();
    let Some((_, listed)) = description.split_once("use for:") else { return Vec::new() };
    let quoted = Vec::from_iter(listed.split('"').skip(1).step_by(2));
    let listed = if quoted.is_empty() { listed.split(',').collect() } else { quoted };
    let trimmed = listed.into_iter().map(|phrase| phrase.trim().trim_end_matches('.'));
    trimmed.filter(|phrase| !phrase.is_empty()).map(str::to_owned).collect()
}
