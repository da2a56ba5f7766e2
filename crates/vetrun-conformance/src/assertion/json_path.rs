//! The format's paths into JSON. They are not RFC 9535: `.length` gives the size of an array, and a
//! step that does not fit its value is an error.

use std::borrow::Cow;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::suite::node::{Effect, Node, Read};

/// The default is `$`.
#[derive(Default)]
pub(crate) struct JsonPath(Vec<Segment>);

enum Segment {
    Key(String),
    Index(usize),
}

impl JsonPath {
    pub(crate) fn read(node: Node<'_>, effect: Effect) -> Read<'_, Self> {
        let written = node.text()?;
        let help = "a path is `$` and then any number of `.name` and `[0]`";
        Self::parse(&written)
            .ok_or_else(|| node.flaw(effect, format!("unsupported path `{written}`"), help))
    }

    fn parse(written: &str) -> Option<Self> {
        let (mut rest, mut segments) = (written.strip_prefix('$')?, Vec::new());
        while !rest.is_empty() {
            if let Some(tail) = rest.strip_prefix('.') {
                rest = tail
                    .trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "_-".contains(it));
                let key = tail.strip_suffix(rest)?;
                key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                    .then_some(())?;
                segments.push(Segment::Key(key.to_owned()));
            } else {
                let (digits, tail) = rest.strip_prefix('[')?.split_once(']')?;
                segments.push(Segment::Index(
                    digits.parse().ok().filter(|_| !digits.starts_with('+'))?,
                ));
                rest = tail;
            }
        }
        Some(Self(segments))
    }

    /// `Err` says where the path leads nowhere.
    pub(crate) fn select<'a>(&self, document: &'a Value) -> Result<Cow<'a, Value>, String> {
        let mut here = document;
        for (taken, segment) in self.0.iter().enumerate() {
            let so_far = |count: usize| Shown(&self.0[..count]);
            let next = match (segment, here) {
                (Segment::Key(key), Value::Object(fields)) => fields.get(key),
                (Segment::Index(index), Value::Array(items)) => items.get(*index),
                (Segment::Key(key), Value::Array(items))
                    if key == "length" && taken + 1 == self.0.len() =>
                {
                    return Ok(Cow::Owned(items.len().into()));
                }
                (Segment::Key(_), _) => {
                    return Err(format!("{} is {}, not an object", so_far(taken), kind_of(here)));
                }
                (Segment::Index(_), _) => {
                    return Err(format!("{} is {}, not an array", so_far(taken), kind_of(here)));
                }
            };
            here = next.ok_or_else(|| format!("{} has no match", so_far(taken + 1)))?;
        }
        Ok(Cow::Borrowed(here))
    }
}

pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

struct Shown<'a>(&'a [Segment]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("$")?;
        self.0.iter().try_for_each(|segment| match segment {
            Segment::Key(key) => write!(formatter, ".{key}"),
            Segment::Index(index) => write!(formatter, "[{index}]"),
        })
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Shown(&self.0).fmt(formatter)
    }
}

impl Serialize for JsonPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_names_and_indices_are_paths() {
        for path in
            ["", "a", "$.", "$..a", "$.*", "$[-1]", "$[+1]", "$['a']", "$.0", "$.a b", "$[]"]
        {
            assert!(JsonPath::parse(path).is_none(), "{path}");
        }
    }

    #[test]
    fn a_path_selects_one_value_or_says_why_not() {
        let document = json!({"a-b": [null, {"length": 7}], "s": "text"});
        for (path, found) in [
            ("$.a-b[0]", "null"),
            ("$.a-b.length", "2"),
            ("$.a-b[1].length", "7"),
            ("$.a-b[2]", "$.a-b[2] has no match"),
            ("$.nope.x", "$.nope has no match"),
            ("$.s.length", "$.s is a string, not an object"),
            ("$[0]", "$ is an object, not an array"),
        ] {
            let selected = JsonPath::parse(path).unwrap().select(&document);
            assert_eq!(selected.map_or_else(|why| why, |value| value.to_string()), found);
        }
    }
}
