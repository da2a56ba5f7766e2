//! What a scheduler sends. A value of these types has the shape that the protocol demands.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use vetrun_input::json::{self, Limits, Object, Whole};

use super::VERSION;

pub(super) const LIMITS: Limits = Limits { bytes: 4 << 20, depth: 64 };
/// These two hold only for an offer that comes alone.
const MAX_OFFERED: usize = 64;
const MAX_VERSION_BYTES: usize = 32;

/// The fields that negotiation reads.
#[derive(Default)]
pub(super) struct Offer {
    pub(super) versions: Vec<Version>,
    pub(super) required: Vec<Key>,
    pub(super) optional: Vec<Key>,
}

/// The other fields: one attempt at one task.
pub(super) struct Work {
    pub(super) run_key: Key,
    pub(super) selection: Selection,
    pub(super) input: Input,
    pub(super) timeout_ms: u64,
    pub(super) allows_payment: bool,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Selection {
    pub(super) shard: Key,
    pub(super) task: Key,
    pub(super) trial: Ordinal,
    pub(super) attempt: Ordinal,
}

pub(super) type Ordinal = Whole<1, { i32::MAX as u64 }>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Input {
    pub(super) shard: Key,
    pub(super) eval: String,
    pub(super) task: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    schema_version: String,
    versions: Vec<Version>,
    required_capabilities: Vec<Key>,
    optional_capabilities: Vec<Key>,
    run_key: Key,
    selection: Object<Selection>,
    input: Object<Input>,
    timeout_ms: Whole<1, 86_400_000>,
    allow_paid_execution: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OfferAlone {
    schema_version: String,
    versions: Vec<Version>,
    required_capabilities: Vec<Key>,
    optional_capabilities: Vec<Key>,
}

/// Reads a whole request, or its offer alone. The error says what is wrong with it.
pub(super) fn read(bytes: &[u8]) -> Result<(Offer, Option<Work>), String> {
    let invalid = |error: serde_json::Error| error.to_string();
    let keys: HashMap<String, IgnoredAny> = json::strict(bytes, LIMITS).map_err(invalid)?;
    let work_keys = ["run_key", "selection", "input", "timeout_ms", "allow_paid_execution"];
    if !work_keys.iter().any(|key| keys.contains_key(*key)) {
        let alone: OfferAlone = serde_json::from_slice(bytes).map_err(invalid)?;
        let lists = [alone.required_capabilities, alone.optional_capabilities];
        if alone.versions.len() > MAX_OFFERED || lists.iter().any(|list| list.len() > MAX_OFFERED) {
            return Err(format!("a list has more than {MAX_OFFERED} items"));
        } else if alone.versions.iter().any(|version| version.0.len() > MAX_VERSION_BYTES) {
            return Err(format!("a version has more than {MAX_VERSION_BYTES} characters"));
        }
        return Ok((Offer::new(&alone.schema_version, alone.versions, lists)?, None));
    }
    let request: Request = serde_json::from_slice(bytes).map_err(invalid)?;
    let (Object(selection), Object(input)) = (request.selection, request.input);
    if input.eval.is_empty() || input.task.is_empty() {
        return Err("`input.eval` and `input.task` cannot be empty".to_owned());
    }
    let lists = [request.required_capabilities, request.optional_capabilities];
    let work = Work {
        run_key: request.run_key,
        selection,
        input,
        timeout_ms: request.timeout_ms.get(),
        allows_payment: request.allow_paid_execution,
    };
    Ok((Offer::new(&request.schema_version, request.versions, lists)?, Some(work)))
}

impl Offer {
    fn new(
        schema: &str,
        versions: Vec<Version>,
        [required, optional]: [Vec<Key>; 2],
    ) -> Result<Self, String> {
        if schema != VERSION {
            Err(format!("`schema_version` must be \"{VERSION}\""))
        } else if versions.is_empty() {
            Err("`versions` cannot be empty".to_owned())
        } else if repeats(&versions) || repeats(&required) || repeats(&optional) {
            Err("a version or a capability is listed twice".to_owned())
        } else {
            Ok(Self { versions, required, optional })
        }
    }

    pub(super) fn requires(&self, capability: &str) -> bool {
        self.required.iter().any(|key| key.as_str() == capability)
    }
}

fn repeats<T: Eq + Hash>(items: &[T]) -> bool {
    HashSet::<&T>::from_iter(items).len() < items.len()
}

/// The name of a capability, a run, a shard or a task.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub(super) struct Key(String);

impl Key {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_key = text.len() <= 128
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it));
        match is_key {
            true => Ok(Self(text)),
            false => Err(format!("`{text:.140}` must match [A-Za-z0-9][A-Za-z0-9._-]{{0,127}}")),
        }
    }
}

/// It is compared as text, so `01.0` is not `1.0`.
#[derive(PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub(super) struct Version(String);

impl Version {
    pub(super) fn is_supported(&self) -> bool {
        self.0 == VERSION
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
        match text.split_once('.') {
            Some((major, minor)) if is_number(major) && is_number(minor) => Ok(Self(text)),
            _ => Err(format!("`{text:.140}` is not a version such as 1.0")),
        }
    }
}
