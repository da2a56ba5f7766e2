//! The small values that records share.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An open object, whose meaning another contract owns.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// The version of a part that has several, from 1 to the newest that vetrun knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Version<const NEWEST: u32>(u32);

impl<const NEWEST: u32> Version<NEWEST> {
    /// The version that vetrun writes.
    pub const CURRENT: Self = Self(NEWEST);

    pub(super) const fn of<const OLDER: u32>() -> Self {
        const { assert!(0 < OLDER && OLDER <= NEWEST) };
        Self(OLDER)
    }

    pub fn get(self) -> u32 {
        self.0
    }
}

impl<const NEWEST: u32> Default for Version<NEWEST> {
    fn default() -> Self {
        Self::CURRENT
    }
}

impl<'de, const NEWEST: u32> Deserialize<'de> for Version<NEWEST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            0 => Err(Error::custom("versions start at 1")),
            version if version > NEWEST => Err(Error::custom(newer(version.into(), NEWEST))),
            version => Ok(Self(version)),
        }
    }
}

pub(super) fn newer(version: u64, newest: u32) -> String {
    format!("its version is {version}, and this vetrun reads none newer than {newest}")
}

impl<const NEWEST: u32> JsonSchema for Version<NEWEST> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("version_{NEWEST}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "enum": Vec::from_iter(1..=NEWEST)})
    }
}

/// A flag that a record carries only when it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct True;

impl Serialize for True {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(true)
    }
}

impl<'de> Deserialize<'de> for True {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        bool::deserialize(deserializer)?.then_some(Self).ok_or(Error::custom("expected `true`"))
    }
}

impl JsonSchema for True {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "true".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"const": true})
    }
}

pub(crate) fn non_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.is_empty() { Err(Error::invalid_length(0, &"some text")) } else { Ok(text) }
}

/// Declares stand-ins for `#[schemars(with)]`, each a named kind of string.
macro_rules! string_schemas {
    ($($kind:ident $name:literal $schema:tt)*) => {$(
        pub(crate) struct $kind;

        impl JsonSchema for $kind {
            fn schema_name() -> Cow<'static, str> {
                $name.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let mut schema = json_schema!($schema);
                schema.insert("type".into(), "string".into());
                schema
            }
        }
    )*};
}

string_schemas! {
    Text "text" {"minLength": 1}

    AbsolutePath "native_absolute_path" {
        "description": "A path from the root, from a drive or from a network share.",
        "pattern": r"^(/|[A-Za-z]:[\\/]|\\\\[^\\/]+[\\/][^\\/])"
    }
    Time "time" {"format": "date-time"}
    EpochNanoseconds "epoch_nanoseconds" {
        "description": "In digits, since the number is too large for JSON.",
        "pattern": "^[0-9]+$"
    }
    CompatibilityId "compatibility_id" {"pattern": "^export-v1:[0-9a-f]{64}$"}
    StoredId "stored_id" {
        "description": "An identity, or the key of something that only an output folder holds.",
        "pattern": STORED_ID
    }
}

/// The pattern of whatever `explain` takes.
pub const STORED_ID: &str = "^(mw1-[a-z][a-z0-9-]*|run-store-v1:(attempt|observation|result|metrics|\
    dataset|source|environment|other|unconditional:mw1-logical-candidate))-[0-9a-f]{64}$";

/// The pattern of the identities of one kind.
pub(crate) fn id_of(kind: &str) -> String {
    format!("^mw1-{kind}-[0-9a-f]{{64}}$")
}
