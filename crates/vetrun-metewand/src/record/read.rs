//! Reads a record, as strictly as its schema would.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::scalar::newer;
use crate::canonical;

/// Why bytes are not the record that was wanted. It reads on from "… is invalid: ".
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("{}", newer(*.0, 1))]
    Newer(u64),
    #[error("{0}")]
    Malformed(String),
}

pub fn read<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    from_value(&canonical::parse(bytes).map_err(malformed)?)
}

pub fn from_value<T: Serialize + DeserializeOwned>(value: &Value) -> Result<T, Unreadable> {
    let record = T::deserialize(value).map_err(|error| {
        // A newer format may have any fields, so its version explains more than they do.
        match ["schema_version", "version"].iter().find_map(|key| value.get(key)?.as_u64()) {
            Some(version @ 2..) => Unreadable::Newer(version),
            _ => malformed(error),
        }
    })?;
    // `serde` forgives what the schemas do not: a list for an object, `null` for a field that is
    // absent, and the reverse. Each of them shows when the record is written again.
    let again = serde_json::to_value(&record).map_err(malformed)?;
    match difference(value, &again) {
        Some((place, flaw)) if place.is_empty() => Err(malformed(format!("it {flaw}"))),
        Some((place, flaw)) => Err(malformed(format!("`{place}` {flaw}"))),
        None => Ok(record),
    }
}

fn malformed(cause: impl ToString) -> Unreadable {
    Unreadable::Malformed(cause.to_string())
}

/// The first place where what was written is not what it should be, and how.
fn difference(written: &Value, proper: &Value) -> Option<(String, &'static str)> {
    let under = |key: &dyn std::fmt::Display, (place, flaw)| (format!("/{key}{place}"), flaw);
    let here = |flaw| Some((String::new(), flaw));
    match (written, proper) {
        _ if written == proper => None,
        (Value::Object(written), Value::Object(proper)) => {
            proper.keys().chain(written.keys()).find_map(|key| {
                let found = match (written.get(key), proper.get(key)) {
                    (Some(written), Some(proper)) => difference(written, proper),
                    (Some(_), None) => here("must be left out"),
                    (None, _) => here("is missing"),
                };
                Some(under(key, found?))
            })
        }
        (Value::Array(written), Value::Array(proper)) if written.len() == proper.len() => {
            let mut pairs = written.iter().zip(proper).enumerate();
            pairs.find_map(|(at, (written, proper))| Some(under(&at, difference(written, proper)?)))
        }
        (_, Value::Object(_)) => here("must be an object"),
        _ => here("is not in its proper form"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{ArtifactManifest, CacheTarget, Metrics};

    fn refusal<T: Serialize + DeserializeOwned + std::fmt::Debug>(text: &str) -> String {
        read::<T>(text.as_bytes()).unwrap_err().to_string()
    }

    #[test]
    fn a_newer_version_is_named_whatever_else_has_changed() {
        let refusal = refusal::<Metrics>(r#"{"series": [], "schema_version": 2}"#);
        assert_eq!(refusal, "its version is 2, and this vetrun reads none newer than 1");
    }

    #[test]
    fn what_serde_alone_would_forgive_is_refused() {
        assert_eq!(refusal::<ArtifactManifest>("[1, true, []]"), "it must be an object");
        let null = r#"{"schema_version": 1, "schema": null, "data": {}}"#;
        assert_eq!(refusal::<Metrics>(null), "`/schema` must be left out");
        let absent = r#"{"id": "", "state": "missing", "roots": [], "leases": []}"#;
        assert_eq!(refusal::<CacheTarget>(absent), "`/detail` is missing");
        let file = format!(
            r#"{{"path": "a", "sha256": "{}", "size_bytes": 1, "media_type": "a/b"}}"#,
            "A".repeat(64)
        );
        let manifest = format!(r#"{{"schema_version": 1, "complete": true, "files": [{file}]}}"#);
        refusal::<ArtifactManifest>(&manifest);
        read::<ArtifactManifest>(manifest.to_lowercase().as_bytes()).unwrap();
    }

    #[test]
    fn an_integer_may_be_spelled_in_any_way() {
        read::<Metrics>(br#"{"schema_version": 1.0e0, "data": {"gap": 0.5}}"#).unwrap();
    }
}
