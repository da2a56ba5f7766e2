//! What an ID stands for, and what it is related to.
//!
//! Everything in the plan and in the output folder passes by once, and only what concerns the ID is
//! kept.

mod planned;
mod recorded;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use vetrun_metewand::Repository;
use vetrun_metewand::record::Subject;

use super::{Key, Reason, Refusal, Stored};
pub(super) use recorded::failure;

/// One thing that has an ID.
pub(super) struct Entry {
    key: Key,
    label: Option<String>,
    record: Value,
    /// What it is related to without naming it in its record.
    links: Vec<Key>,
    paths: Vec<String>,
}

type Visit<'a> = &'a mut dyn FnMut(Entry);

pub fn explain(
    id: &str,
    plan: Option<&Repository>,
    stored: Option<&Stored>,
) -> Result<Subject, Refusal> {
    let unknown = || {
        let message = format!("{id} is in neither the plan nor the output folder that was read");
        let next_step = "name the one that holds it, with `--manifest` or `--output-dir`";
        Reason::Unavailable.because("inspection_id_not_found", message, next_step)
    };
    let key: Key = id.parse().map_err(|_| unknown())?;
    let (mut found, mut related) = (None::<Subject>, BTreeSet::new());
    let mut visit = |entry: Entry| {
        if entry.key == key {
            let mut subject = entry.into_subject();
            related.append(&mut subject.related_ids);
            match &mut found {
                // Two attempts can give the same result, each in a folder of its own.
                Some(first) => first.paths.append(&mut subject.paths),
                None => found = Some(subject),
            }
        } else if entry.links.contains(&key) || any_text(&entry.record, &mut |text| text == id) {
            related.insert(entry.key.to_string());
        }
    };
    plan.into_iter().for_each(|plan| planned::visit(plan, &mut visit));
    stored.into_iter().try_for_each(|stored| recorded::visit(stored, &mut visit))?;

    let mentioned = || Entry::new(key, json!({"availability": "reference_only"})).into_subject();
    let subject = found.or_else(|| (!related.is_empty()).then(mentioned)).ok_or_else(unknown)?;
    Ok(Subject { related_ids: related, ..subject })
}

impl Entry {
    fn new(key: impl Into<Key>, record: Value) -> Self {
        Self { key: key.into(), label: None, record, links: Vec::new(), paths: Vec::new() }
    }

    fn labelled(self, label: &str) -> Self {
        Self { label: Some(label.to_owned()), ..self }
    }

    fn linked(self, links: impl IntoIterator<Item = Key>) -> Self {
        Self { links: links.into_iter().collect(), ..self }
    }

    fn at(self, paths: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.to_string()).collect(), ..self }
    }

    pub(super) fn into_subject(self) -> Subject {
        let Self { key, label, record, mut links, paths } = self;
        any_text(&record, &mut |text| {
            links.extend(text.parse::<Key>());
            false
        });
        Subject {
            id: key.to_string(),
            kind: key.kind().to_owned(),
            label,
            record: if let Value::Object(fields) = record { fields } else { Default::default() },
            related_ids: links.iter().filter(|link| **link != key).map(Key::to_string).collect(),
            paths: paths.into_iter().collect(),
        }
    }
}

fn any_text(value: &Value, holds: &mut dyn FnMut(&str) -> bool) -> bool {
    match value {
        Value::String(text) => holds(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, holds)),
        Value::Object(fields) => fields.values().any(|field| any_text(field, holds)),
        _ => false,
    }
}
