//! The names that differ from one attempt to the next, and text with one attempt's for another's.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Trajectory;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Places {
    pub workspace: String,
    pub home: String,
    pub temp: String,
    /// The suite's folder, where its servers run.
    pub suite: String,
    /// The id that the attempt's programs found in their environment.
    pub attempt: String,
}

/// Rewrites what one attempt said into the names of another.
pub struct Relocation {
    names: HashMap<String, String>,
    /// Absent if no name differs.
    finder: Option<Regex>,
}

impl Relocation {
    pub fn between(from: &Trajectory, to: &Trajectory) -> Self {
        let pairs = names(from).into_iter().zip(names(to));
        let names: HashMap<_, _> =
            pairs.filter(|(from, to)| from != to && from.len() > 1 && to.len() > 1).collect();
        let mut patterns: Vec<String> = names.keys().map(|name| regex::escape(name)).collect();
        // A workspace can lie below the suite's folder.
        patterns.sort_by_key(|pattern| Reverse(pattern.len()));
        let finder = Regex::new(&patterns.join("|")).ok().filter(|_| !patterns.is_empty());
        Self { names, finder }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let moved = |found: &Captures<'_>| self.names.get(&found[0]).map_or("", String::as_str);
        self.finder.as_ref().map_or(text.into(), |finder| finder.replace_all(text, moved))
    }

    pub fn value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| (self.text(key), self.value(field))).collect()
            }
            plain => plain.clone(),
        }
    }
}

fn names(trajectory: &Trajectory) -> [String; 7] {
    let Places { workspace, home, temp, suite, attempt } = trajectory.places.clone();
    // Agents name a folder of their own after the workspace.
    let flattened = workspace.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let session = trajectory.session.id.clone().unwrap_or_default();
    [workspace, flattened, home, temp, suite, attempt, session]
}
