//! Waza's `spec-` checks. Where it reads the specification in its own way, its verdict is kept.

use std::path::Path;

use serde_json::Value;
use vetrun_agent::lint::{self, Manifest, Rule, SPECIFIED_FIELDS};

use super::report::{Item, Status};

pub(super) fn items(manifest: &Manifest, folder: &Path) -> Vec<Item> {
    let findings = lint::against_specification(manifest, folder);
    let breaches =
        |rule| findings.iter().filter(move |it| it.rule == rule).map(|it| it.cause.clone());
    let unknown = manifest.fields().filter(|(key, _)| !SPECIFIED_FIELDS.contains(key));
    let unknown = unknown.map(|(key, _)| format!("`{key}` is not in the specification"));
    let undescribed = manifest.field("description").is_none().then(|| "there is none".to_owned());
    let is_map_of_text =
        |value: &Value| value.as_object().is_some_and(|map| map.values().all(Value::is_string));
    let incompatible = manifest.value("compatibility").filter(|value| !is_map_of_text(value));
    let incompatible =
        incompatible.map(|_| "Waza wants `compatibility` to map names to text".to_owned());
    let version = manifest.value("metadata").and_then(|metadata| metadata.get("version"));
    vec![
        Item::without(
            "spec-frontmatter",
            breaches(Rule::FrontMatter),
            "it has a name and a description",
        ),
        Item::without("spec-allowed-fields", unknown, "each field is in the specification"),
        Item::without("spec-name", breaches(Rule::Name), "the name is well formed"),
        Item::without("spec-dir-match", breaches(Rule::Folder), "the folder has the skill's name"),
        Item::without(
            "spec-description",
            breaches(Rule::Description).chain(undescribed),
            "the description is within its limit",
        ),
        Item::without(
            "spec-compatibility",
            incompatible,
            "`compatibility` is absent or well formed",
        ),
        Item::without(
            "spec-security",
            hazards(manifest),
            "it has no angle bracket or reserved name",
        ),
        recommended("spec-license", "license", manifest.value("license")),
        recommended("spec-version", "metadata.version", version),
    ]
}

/// Front matter goes into the system prompt, where a tag could pose as an instruction.
fn hazards(manifest: &Manifest) -> impl Iterator<Item = String> {
    let name = manifest.field("name").unwrap_or_default();
    let reserved = ["claude-", "anthropic-"].into_iter().filter(|prefix| name.starts_with(prefix));
    let tagged = manifest.fields().filter(|(_, value)| value.to_string().contains(['<', '>']));
    reserved
        .map(|prefix| format!("the name starts with `{prefix}`, which is reserved"))
        .chain(tagged.map(|(key, _)| format!("`{key}` holds an angle bracket")))
}

/// It never fails.
fn recommended(name: &'static str, field: &str, value: Option<&Value>) -> Item {
    let item = match value.filter(|value| *value != "") {
        Some(_) => Item::new(name, Status::Optimal, format!("it has `{field}`")),
        None => Item::new(name, Status::Warning, format!("it has no `{field}`")),
    };
    Item { passed: true, ..item }
}
