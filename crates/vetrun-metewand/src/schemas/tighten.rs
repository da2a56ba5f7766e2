//! Rules that hold for every document, and that Rust's types do not tell `schemars`.

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::Value;

use super::Draft;
use crate::canonical::MAX_SAFE_INTEGER;

pub(super) fn apply(draft: &mut Draft) {
    let mut everywhere = RecursiveTransform(|schema: &mut Schema| {
        bound_integer(schema);
        refuse_null_for_absent(schema);
    });
    everywhere.transform(&mut draft.root);
    for definition in draft.definitions.values_mut().filter_map(|it| it.try_into().ok()) {
        everywhere.transform(definition);
    }
}

/// `schemars` gives an integer's width as a `format`, which validators ignore.
fn bound_integer(schema: &mut Schema) {
    let maximum = match schema.get("format").and_then(Value::as_str) {
        Some("uint32") => u32::MAX.into(),
        Some("uint64" | "uint") => MAX_SAFE_INTEGER,
        _ => return,
    };
    schema.remove("format");
    schema.ensure_object().entry("maximum").or_insert(maximum.into());
}

/// A field that may be left out may not be `null`, unless it says `"x-nullable": true`.
fn refuse_null_for_absent(schema: &mut Schema) {
    // A condition names some fields of another schema, and requires none.
    if schema.get("type").is_none() {
        return;
    }
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    let optional = properties.iter_mut().filter(|(name, _)| !required.iter().any(|it| it == *name));
    for field in optional.filter_map(|(_, field)| field.as_object_mut()) {
        if field.get("default").is_some_and(Value::is_null) {
            field.shift_remove("default");
        }
        if field.shift_remove("x-nullable").is_some() {
            continue;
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
}
