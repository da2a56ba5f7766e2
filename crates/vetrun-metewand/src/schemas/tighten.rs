//! Rules that Rust's types do not tell `schemars`.

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Map, Value, json};

use super::Draft;
use crate::canonical::MAX_SAFE_INTEGER;

/// For every document.
pub(super) fn apply(draft: &mut Draft) {
    everywhere(draft, |schema| {
        bound_integer(schema);
        refuse_null_for_absent(schema);
    });
}

/// For what people write, whose types leave some rules to the loader so that it can point at a line.
pub(super) fn apply_to_authored(draft: &mut Draft) {
    everywhere(draft, |schema| {
        schema.remove("writeOnly");
        for (name, field) in fields(schema) {
            refuse_null(field);
            if let Some(Value::Object(rule)) = rule_of_loader(name) {
                field.extend(rule);
            }
        }
    });
}

fn rule_of_loader(field: &str) -> Option<Value> {
    let group = json!({"type": "object"});
    Some(match field {
        "semantics" => json!({
            "properties": {"preprocessing": group, "validity": group, "one_shot_completion": group}
        }),
        "capabilities" => {
            json!({"not": {"contains": {"enum": ["managed_outputs", "problem_semantics"]}}})
        }
        "multipleOf" => json!({"exclusiveMinimum": 0}),
        _ => return None,
    })
}

fn everywhere(draft: &mut Draft, change: fn(&mut Schema)) {
    let mut transform = RecursiveTransform(change);
    transform.transform(&mut draft.root);
    for definition in draft.definitions.values_mut().filter_map(|it| it.try_into().ok()) {
        transform.transform(definition);
    }
}

/// Those of an object. A condition has no `type`, and only names the fields of another schema.
fn fields(schema: &mut Schema) -> impl Iterator<Item = (&String, &mut Map<String, Value>)> {
    let is_object = schema.get("type").is_some();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    let fields = properties.filter(|_| is_object).into_iter().flatten();
    fields.filter_map(|(name, field)| Some((name, field.as_object_mut()?)))
}

/// `schemars` gives an integer's width as a `format`, which validators ignore.
fn bound_integer(schema: &mut Schema) {
    let maximum: u64 = match schema.get("format").and_then(Value::as_str) {
        Some("uint32") => u32::MAX.into(),
        Some("uint64" | "uint") => MAX_SAFE_INTEGER,
        _ => return,
    };
    schema.remove("format");
    schema.ensure_object().entry("maximum").or_insert(maximum.into());
}

/// A field that may be left out may not be `null`, unless it says `"x-nullable": true`.
fn refuse_null_for_absent(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (name, field) in fields(schema) {
        let is_required = required.iter().any(|it| it.as_str() == Some(name.as_str()));
        if !is_required && field.shift_remove("x-nullable").is_none() {
            refuse_null(field);
        }
    }
}

fn refuse_null(field: &mut Map<String, Value>) {
    if field.get("default").is_some_and(Value::is_null) {
        field.shift_remove("default");
    }
    if let Some(Value::Array(types)) = field.get("type")
        && let [only, null] = &types[..]
        && null == "null"
    {
        field.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(choices)) = field.get("anyOf")
        && let [Value::Object(only), null] = &choices[..]
        && null["type"] == "null"
    {
        let only = only.clone();
        field.shift_remove("anyOf");
        field.extend(only);
    }
}
