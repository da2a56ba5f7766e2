//! Gives each schema its `$id`, and leaves each definition in one document.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::Draft;

/// What `common` holds. A problem's own schemas may refer to these, so the names are kept for good.
const COMMON: [&str; 18] = [
    "artifact_reference",
    "comparison_row",
    "diagnostic",
    "execution_measurements",
    "file",
    "file_representation",
    "identity",
    "measurement",
    "name",
    "native_absolute_path",
    "provenance",
    "repository_path",
    "safe_nonnegative_integer",
    "safe_positive_integer",
    "schema_version",
    "sha256",
    "source_span",
    "text",
];

pub(super) fn link(drafts: &[Draft]) -> Vec<(&'static str, Value)> {
    let entry = |draft: &Draft| {
        let mut linker = Linker::new(draft.name, drafts, &draft.definitions);
        let mut root = draft.root.clone().to_value();
        linker.follow(&mut root);
        linker.document(root)
    };
    let mut documents = Vec::from_iter(drafts.iter().map(entry));

    let every = Map::from_iter(drafts.iter().flat_map(|draft| draft.definitions.clone()));
    let mut linker = Linker::new("common", drafts, &every);
    for name in every.keys().filter(|name| COMMON.contains(&snake_case(name).as_str())) {
        linker.keep(name);
    }
    documents.push(linker.document(json!({"description": "What the entry points share."})));
    documents
}

fn id(name: &str) -> String {
    format!("metewand://schemas/v1/{name}.schema.json")
}

struct Linker<'a> {
    name: &'static str,
    drafts: &'a [Draft],
    offered: &'a Map<String, Value>,
    kept: BTreeMap<String, Value>,
}

impl<'a> Linker<'a> {
    fn new(name: &'static str, drafts: &'a [Draft], offered: &'a Map<String, Value>) -> Self {
        Self { name, drafts, offered, kept: BTreeMap::new() }
    }

    fn follow(&mut self, schema: &mut Value) {
        match schema {
            Value::Array(items) => items.iter_mut().for_each(|item| self.follow(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.follow(field));
                if let Some(Value::String(target)) = fields.get_mut("$ref")
                    && let Some(definition) = target.strip_prefix("#/$defs/")
                {
                    *target = self.address(definition);
                }
            }
            _ => {}
        }
    }

    fn address(&mut self, definition: &str) -> String {
        let published = snake_case(definition);
        match self.drafts.iter().find(|draft| draft.stands_for.as_deref() == Some(definition)) {
            Some(entry) => id(entry.name),
            None if self.name != "common" && COMMON.contains(&published.as_str()) => {
                format!("{}#/$defs/{published}", id("common"))
            }
            None => {
                self.keep(definition);
                format!("#/$defs/{published}")
            }
        }
    }

    fn keep(&mut self, definition: &str) {
        let published = snake_case(definition);
        if !self.kept.contains_key(&published) {
            // A diagnostic holds diagnostics, so its place is taken before it is followed.
            self.kept.insert(published.clone(), Value::Null);
            let mut schema = self.offered.get(definition).cloned().unwrap_or_default();
            self.follow(&mut schema);
            self.kept.insert(published, schema);
        }
    }

    fn document(self, root: Value) -> (&'static str, Value) {
        let mut document = Map::new();
        document.insert("$schema".into(), "https://json-schema.org/draft/2020-12/schema".into());
        document.insert("$id".into(), id(self.name).into());
        document.insert("x-metewand-compatibility-version".into(), 1.into());
        document.insert("title".into(), self.name.into());
        if let Value::Object(root) = root {
            document.extend(root);
        }
        if !self.kept.is_empty() {
            document.insert("$defs".into(), json!(self.kept));
        }
        (self.name, document.into())
    }
}

fn snake_case(name: &str) -> String {
    let words = name.chars().flat_map(|c| [c.is_uppercase().then_some('_'), Some(c)]).flatten();
    String::from_iter(words).trim_start_matches('_').to_lowercase()
}
