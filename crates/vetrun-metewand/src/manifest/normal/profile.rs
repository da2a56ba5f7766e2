//! What is written for profiles. vetrun runs none, but they are part of what is hashed.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::manifest::values::{Declaration, Object};

pub(super) fn policy(mut written: Value) -> Value {
    let implementations = written["implementations"].as_object_mut();
    let deliveries = implementations.into_iter().flat_map(Map::values_mut);
    for (key, value) in deliveries.filter_map(Value::as_object_mut).flatten() {
        if key.ends_with("-schema")
            && let Ok(schema) = Declaration::deserialize(&*value)
        {
            *value = json!(schema);
        }
    }
    written["version"] = 1.into();
    written
}

pub(super) fn scopes(written: Option<Object>) -> Map<String, Value> {
    let Some(Object(Value::Object(mut scopes))) = written else { return Map::new() };
    for scope in scopes.values_mut().filter_map(Value::as_object_mut) {
        scope.entry("metric-agreement").or_insert(json!({}));
    }
    scopes
}
