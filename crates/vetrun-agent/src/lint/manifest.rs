//! A `SKILL.md`: its front matter and its body.

use std::ops::Range;
use std::path::Path;

use serde_json::{Map, Value};
use vetrun_input::Reader;

const FENCE: &str = "---";

pub struct Manifest {
    text: String,
    pub(super) front_matter: FrontMatter,
    pub(super) fields: Vec<Field>,
    body_start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FrontMatter {
    Absent,
    Unclosed,
    Closed,
}

pub(super) struct Field {
    pub(super) key: String,
    /// Text, a list or a mapping. A number or a boolean is the text that was written.
    pub(super) value: Value,
    pub(super) place: Range<usize>,
}

impl Manifest {
    /// Agents accept front matter that is not quite YAML, such as `description: Use when: asked`.
    /// So each field is read by itself, and one that is not YAML is the text after its key.
    pub fn parse(text: String) -> Self {
        let mut end = 0;
        let mut lines = text.split_inclusive('\n').map(|line| {
            end += line.len();
            (end - line.len()..end, line.trim_start_matches('\u{feff}').trim_end())
        });
        let (mut front_matter, mut body_start) = (FrontMatter::Absent, 0);
        let mut places: Vec<Range<usize>> = Vec::new();
        if lines.find(|(_, line)| !line.is_empty()).is_some_and(|(_, line)| line.trim() == FENCE) {
            front_matter = FrontMatter::Unclosed;
            for (place, line) in lines {
                if line == FENCE {
                    (front_matter, body_start) = (FrontMatter::Closed, place.end);
                    break;
                } else if key_and_rest(line).is_some() {
                    places.push(place);
                } else if let Some(field) = places.last_mut() {
                    field.end = place.end;
                }
            }
        }
        let closed = places.into_iter().filter(|_| front_matter == FrontMatter::Closed);
        let fields = closed.filter_map(|place| Field::read(&text, place)).collect();
        Self { text, front_matter, fields, body_start }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// All that follows the front matter.
    pub fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.fields.iter().map(|field| (field.key.as_str(), &field.value))
    }

    pub fn value(&self, key: &str) -> Option<&Value> {
        self.fields().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// A field that is text, and not blank.
    pub fn field(&self, key: &str) -> Option<&str> {
        Some(self.value(key)?.as_str()?.trim()).filter(|text| !text.is_empty())
    }
}

impl Field {
    fn read(text: &str, place: Range<usize>) -> Option<Self> {
        let written = &text[place.clone()];
        let (key, rest) = key_and_rest(written)?;
        let mut reader = Reader::default();
        let entry = reader.yaml_text::<Map<String, Value>>(Path::new(""), written.to_owned());
        let value = entry.filter(|_| !reader.has_failed()).and_then(|it| it.into_values().next());
        let value = match value {
            Some(Value::Null) => "".into(),
            Some(Value::Bool(_) | Value::Number(_)) => rest.split_whitespace().next()?.into(),
            Some(value) => value,
            None => {
                let words = Vec::from_iter(rest.split_whitespace()).join(" ");
                words.trim_matches(['"', '\'']).into()
            }
        };
        Some(Self { key: key.to_owned(), value, place })
    }
}

/// A field starts with one word and a colon, at the margin.
fn key_and_rest(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_end_matches(' ').trim_matches(['"', '\'']);
    let is_word = key.starts_with(char::is_alphanumeric)
        && key.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    (is_word && !rest.starts_with("//")).then_some((key, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_reads_the_same_however_it_is_written() {
        for written in [
            "Use when: asked",
            "\"Use when: asked\" # why",
            ">-\n  Use when:\n  asked",
            "Use when:\n  asked",
            "\n  'Use when: asked'",
            "\tUse when: asked  ",
        ] {
            let text = format!("\n--- \n# note\ndescription: {written}\nname: 007\n---\nBody\n");
            for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
                let manifest = Manifest::parse(text);
                assert_eq!(manifest.field("description"), Some("Use when: asked"), "{written}");
                assert_eq!((manifest.field("name"), manifest.body().trim()), (Some("007"), "Body"));
            }
        }
    }
}
