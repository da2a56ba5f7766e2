//! One entry of a trial's timeline, whatever its kind of work.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Serialize;

use super::text::Excerpt;

const BRIEF_CHARS: usize = 200;

#[derive(Serialize)]
pub(super) struct Step {
    pub(super) role: Role,
    /// How many callers lie above it: 1 for a sub-agent of the main agent.
    pub(super) depth: usize,
    /// A tool's name, or a word for who speaks.
    pub(super) title: String,
    /// One line on what it was asked.
    pub(super) brief: String,
    /// A few words on the circumstances.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) note: Option<String>,
    /// The heading of the steps that start with this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) section: Option<String>,
    /// What went in, or what was said.
    pub(super) inputs: Vec<Field>,
    pub(super) outputs: Vec<Field>,
    /// How it ended, unless that was as usual.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) mishap: Option<String>,
    /// The id by which a check names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) call: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) started_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ended_ms: Option<u64>,
    /// Equal in two trials that did the same here. It covers what the excerpts leave out.
    pub(super) action: String,
    /// Likewise, for what came of it.
    pub(super) effect: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Prompt,
    Reasoning,
    Message,
    Answer,
    Call,
    Retry,
    Probe,
    /// What was measured or logged.
    Record,
}

#[derive(Serialize)]
pub(super) struct Field {
    name: String,
    #[serde(flatten)]
    value: Excerpt,
}

impl Step {
    pub(super) fn new(role: Role, title: impl Into<String>) -> Self {
        Self {
            role,
            depth: 0,
            title: title.into(),
            brief: String::new(),
            note: None,
            section: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            mishap: None,
            call: None,
            started_ms: None,
            ended_ms: None,
            action: String::new(),
            effect: String::new(),
        }
    }

    pub(super) fn log(name: &str, text: &[u8]) -> Self {
        let (outputs, effect) = (vec![Field::new("text", text)], fingerprint(text));
        Self { outputs, effect, ..Self::new(Role::Record, name) }
    }
}

impl Field {
    pub(super) fn new(name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        Self { name: name.into(), value: Excerpt::of(text) }
    }
}

pub(super) fn brief(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1);
    let mut letters = words.flat_map(str::chars);
    let start: String = letters.by_ref().take(BRIEF_CHARS).collect();
    if letters.next().is_some() { start + "…" } else { start }
}

/// It is only compared with others that the same binary made.
pub(super) fn fingerprint(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
