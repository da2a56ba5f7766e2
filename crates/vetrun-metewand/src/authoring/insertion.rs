//! Adds one definition to a manifest's text, and leaves every byte that is there.

use std::path::Path;

use serde_json::{Value, json};
use vetrun_input::{Reader, Unread};

use crate::manifest::typing;

/// `None` if no edit means just that, as when the section is shared through an anchor.
pub(super) fn insert(text: &str, section: &str, name: &str, definition: &Value) -> Option<String> {
    let (root, mut wanted) = parse(text)?;
    wanted[section][name] = definition.clone();
    let (holder, entry) = match root.get(section) {
        Some(holder) => (holder, json!({name: definition})),
        None => (root.clone(), json!({section: {name: definition}})),
    };
    let start = holder.span().bytes().start;
    let edit = |at: usize, new: &str| Some([text.get(..at)?, new, text.get(at..)?].concat());
    let means_it = |edited: &String| parse(edited).is_some_and(|(_, meaning)| meaning == wanted);
    if text.get(start..)?.starts_with('{') {
        let comma = if holder.keys().next().is_some() { ", " } else { "" };
        let (key, value) = entry.as_object()?.iter().next()?;
        return edit(start + 1, &format!("{}: {value}{comma}", json!(key))).filter(means_it);
    }

    let first_line = start_of_line(text, start);
    let mut lines = String::new();
    write_block(&mut lines, &entry, start - first_line);
    let next_section =
        root.keys().map(|key| key.span.bytes().start).filter(|key| *key > start).min();
    let last = match next_section.filter(|_| holder.span() != root.span()) {
        Some(key) => above_comments(text, start_of_line(text, key)),
        None => text.len(),
    };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    // At the end it reads best. The start works where the end is inside something else.
    [last, first_line].into_iter().find_map(|at| {
        let unended = if at == text.len() && !text.ends_with('\n') { "\n" } else { "" };
        edit(at, &format!("{unended}{lines}").replace('\n', line_end)).filter(means_it)
    })
}

fn parse(text: &str) -> Option<(Unread, Value)> {
    let mut reader = Reader::default().typed(typing);
    let root = reader.parse_text(Path::new(""), text.to_owned())?;
    let meaning: Value = reader.decode(&root, None)?;
    (meaning.is_object() && !reader.has_failed()).then_some((root, meaning))
}

fn start_of_line(text: &str, offset: usize) -> usize {
    text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1)
}

/// The blank lines and comments before a line belong to it.
fn above_comments(text: &str, line: usize) -> usize {
    let before = text.get(..line).unwrap_or_default().split_inclusive('\n').rev();
    let aside = before.take_while(|line| line.trim().is_empty() || line.starts_with('#'));
    line - aside.map(str::len).sum::<usize>()
}

fn write_block(out: &mut String, mapping: &Value, indent: usize) {
    for (key, value) in mapping.as_object().into_iter().flatten() {
        *out += &format!("{:indent$}{}:", "", scalar(&key.as_str().into()));
        match value {
            Value::Object(_) => {
                out.push('\n');
                write_block(out, value, indent + 2);
            }
            Value::Array(items) => {
                *out += &format!(" [{}]\n", Vec::from_iter(items.iter().map(scalar)).join(", "))
            }
            _ => *out += &format!(" {}\n", scalar(value)),
        }
    }
}

/// Names and paths hold no punctuation of YAML's, but one such as `100` would be read as a number.
fn scalar(value: &Value) -> String {
    match value.as_str() {
        Some(text) if typing(text).is_ok_and(|read| read == *value) => text.to_owned(),
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_gains_the_definition_and_keeps_its_text() {
        for (before, after) in [
            ("a: 1 # one", "a: 1 # one\ns:\n  \"1\":\n    k: [v]\n"),
            (
                "s:\r\n    x: 1\r\n\r\n# t\r\nt: 1\r\n",
                "s:\r\n    x: 1\r\n    \"1\":\r\n      k: [v]\r\n\r\n# t\r\nt: 1\r\n",
            ),
            ("s:\n  x: {\n    y: 1\n  }\n", "s:\n  x: {\n    y: 1\n  }\n  \"1\":\n    k: [v]\n"),
            ("s:\n  x: 1\n...\n", "s:\n  \"1\":\n    k: [v]\n  x: 1\n...\n"),
            ("s: {} # none\n", "s: {\"1\": {\"k\":[\"v\"]}} # none\n"),
            ("{a: 1}", "{\"s\": {\"1\":{\"k\":[\"v\"]}}, a: 1}"),
        ] {
            assert_eq!(insert(before, "s", "1", &json!({"k": ["v"]})).as_deref(), Some(after));
        }
        assert_eq!(insert("t: &t\n  x: 1\ns: *t\n", "s", "1", &json!({"k": 1})), None);
    }
}
