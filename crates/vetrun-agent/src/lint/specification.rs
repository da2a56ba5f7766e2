//! Front matter, held to the Agent Skills specification: <https://agentskills.io/specification>.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::manifest::{Field, FrontMatter};
use super::{Finding, Manifest, Rule};

pub const SPECIFIED_FIELDS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
/// Claude Code's own. Other agents pass over them, so they do no harm.
const EXTENSIONS: [&str; 12] = [
    "agent",
    "argument-hint",
    "arguments",
    "context",
    "disable-model-invocation",
    "effort",
    "hooks",
    "model",
    "paths",
    "shell",
    "user-invocable",
    "when_to_use",
];

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;

/// `folder` holds the manifest.
pub fn against_specification(manifest: &Manifest, folder: &Path) -> Vec<Finding> {
    let of_whole =
        |cause: String, help: &str| Rule::FrontMatter.broken(0..manifest.text().len(), cause, help);
    let unread = match manifest.front_matter {
        FrontMatter::Closed => None,
        FrontMatter::Unclosed => Some(("is never closed", "end it with a line of `---`")),
        FrontMatter::Absent => Some((
            "is missing",
            "start the file with `name` and `description`, between two lines of `---`",
        )),
    };
    if let Some((cause, help)) = unread {
        return vec![of_whole(format!("the front matter {cause}"), help)];
    }
    let required = [
        ("name", "add one that is the same as the skill's folder"),
        ("description", "say what the skill does and when to use it, since agents choose by that"),
    ];
    let absent = required.into_iter().filter(|(key, _)| match manifest.value(key) {
        Some(Value::String(text)) => text.trim().is_empty(),
        value => value.is_none(),
    });
    let mut findings = Vec::from_iter(
        absent.map(|(key, help)| of_whole(format!("this skill has no `{key}`"), help)),
    );
    let mut seen = HashSet::new();
    for field in &manifest.fields {
        if seen.insert(&field.key) {
            findings.extend(field.flaw());
            findings.extend(field.mismatch(folder));
        } else {
            let cause = format!("`{}` is given twice", field.key);
            findings.push(Rule::FrontMatter.broken(field.place.clone(), cause, "keep one"));
        }
    }
    findings
}

impl Field {
    fn flaw(&self) -> Option<Finding> {
        let key = self.key.as_str();
        let rule = match key {
            "name" => Rule::Name,
            "description" => Rule::Description,
            _ => Rule::Fields,
        };
        let flaw = |cause: &str, help: &str| {
            Some(rule.broken(self.place.clone(), format!("`{key}` {cause}"), help))
        };
        let too_long = |text: &str, limit: usize| {
            let length = Some(text.trim().chars().count()).filter(|length| *length > limit)?;
            flaw(&format!("has {length} characters, over the limit of {limit}"), "shorten it")
        };
        let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
        match (key, &self.value) {
            ("name", Value::String(name)) => too_long(name, MAX_NAME).or_else(|| {
                let is_valid = name.trim().is_empty() || is_valid_name(name.trim());
                flaw(
                    "may hold only lowercase letters and digits, with single hyphens between them",
                    "write it like `release-notes`",
                )
                .filter(|_| !is_valid)
            }),
            ("description", Value::String(text)) => too_long(text, MAX_DESCRIPTION),
            ("compatibility", Value::String(text)) if text.is_empty() => {
                flaw("is empty", "say what the skill needs, or remove it")
            }
            ("compatibility", Value::String(text)) => too_long(text, MAX_COMPATIBILITY),
            ("metadata", Value::Object(entries)) if entries.values().all(is_scalar) => None,
            ("metadata", _) => {
                flaw("must map names to text", "write it like `metadata: {author: Ada}`")
            }
            ("license", Value::String(_))
            | ("allowed-tools", Value::String(_) | Value::Array(_)) => None,
            _ if SPECIFIED_FIELDS.contains(&key) => flaw("must be text", "put its value in quotes"),
            _ if EXTENSIONS.contains(&key) => None,
            _ => {
                let meant =
                    vetrun_input::closest(key, SPECIFIED_FIELDS.into_iter().chain(EXTENSIONS));
                let help = meant.map(|meant| format!("did you mean `{meant}`?"));
                flaw(
                    "is not a field of a skill",
                    help.as_deref().unwrap_or("move it under `metadata`"),
                )
            }
        }
    }

    fn mismatch(&self, folder: &Path) -> Option<Finding> {
        let name = self.value.as_str().filter(|_| self.key == "name")?.trim();
        let folder = folder.file_name()?.to_string_lossy();
        (!name.is_empty() && name != folder).then(|| {
            let cause = format!("the skill is named `{name}`, but its folder is `{folder}`");
            Rule::Folder.broken(self.place.clone(), cause, "rename one, so that they match")
        })
    }
}

fn is_valid_name(name: &str) -> bool {
    let is_plain = |letter: u8| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    name.split('-').all(|word| !word.is_empty() && word.bytes().all(is_plain))
}
