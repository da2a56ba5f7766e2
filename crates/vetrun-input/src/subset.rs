//! Whether a value is, or holds, what a user wrote of it.

use serde_json::{Map, Value};

/// Whether `actual` has these fields, among any others. So may the mappings inside it; all else
/// must be equal, as 1 and 1.0 are.
pub fn has_fields(actual: &Value, wanted: &Map<String, Value>) -> bool {
    wanted.iter().all(|(key, wanted)| actual.get(key).is_some_and(|actual| fits(actual, wanted)))
}

fn fits(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (Value::Object(_), Value::Object(wanted)) => has_fields(actual, wanted),
        (Value::Array(actual), Value::Array(wanted)) => {
            actual.len() == wanted.len()
                && actual.iter().zip(wanted).all(|(actual, wanted)| fits(actual, wanted))
        }
        _ => are_equal(actual, wanted),
    }
}

/// The order of keys does not count, and 1 is 1.0.
pub fn are_equal(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| are_equal(a, b)))
        }
        _ => one == other,
    }
}
