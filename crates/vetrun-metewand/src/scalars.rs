//! Names, paths and numbers, checked where they are read.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_input::invalid;

use crate::canonical::MAX_SAFE_INTEGER;

/// Why some text is not of its type.
#[derive(Debug, thiserror::Error)]
#[error("`{written:.200}` is not {wanted}")]
pub struct Misspelled {
    written: String,
    wanted: &'static str,
    pub help: &'static str,
}

impl Misspelled {
    pub(crate) fn into_error<E: serde::de::Error>(self) -> E {
        invalid(&self, self.help)
    }
}

macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $title:literal, $wanted:literal, $help:literal, $holds:expr, $schema:tt) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(pub(crate) String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Misspelled;

            fn from_str(written: &str) -> Result<Self, Misspelled> {
                match $holds(written) {
                    true => Ok(Self(written.to_owned())),
                    false => Err(Misspelled { written: written.to_owned(), wanted: $wanted, help: $help }),
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(Misspelled::into_error)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                $title.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

checked_text!(
    /// The name of a benchmark, or of something that it defines.
    Name,
    "name",
    "a name",
    "start with a letter or digit, and go on with those, `.`, `_` and `-`",
    is_name,
    {"type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9._-]*$"}
);

checked_text!(
    /// A relative path in its one spelling, which cannot lead out of its folder.
    RepositoryPath,
    "repository_path",
    "a plain relative path",
    "join names with `/`, and leave out `.`, `..`, backslashes and a `/` at either end",
    is_repository_path,
    {"type": "string", "not": {"pattern": r"\\|(^|/)\.{0,2}(/|$)"}}
);

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn is_repository_path(text: &str) -> bool {
    !text.contains(['\\', '\0']) && text.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

impl AsRef<Path> for RepositoryPath {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

/// A whole number from `LEAST` that canonical JSON can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Safe<const LEAST: u64>(u64);

pub type Natural = Safe<0>;
pub type Positive = Safe<1>;

impl<const LEAST: u64> Safe<LEAST> {
    pub fn new(number: u64) -> Option<Self> {
        (LEAST..=MAX_SAFE_INTEGER).contains(&number).then_some(Self(number))
    }

    pub fn get(self) -> u64 {
        self.0
    }
}

/// The least.
impl<const LEAST: u64> Default for Safe<LEAST> {
    fn default() -> Self {
        Self(LEAST)
    }
}

impl<'de, const LEAST: u64> Deserialize<'de> for Safe<LEAST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = u64::deserialize(deserializer)?;
        Self::new(number).ok_or_else(|| {
            let help = format_args!("write a whole number from {LEAST} to {MAX_SAFE_INTEGER}");
            invalid(format_args!("{number} is out of range"), help)
        })
    }
}

impl<const LEAST: u64> JsonSchema for Safe<LEAST> {
    fn schema_name() -> Cow<'static, str> {
        if LEAST == 0 { "safe_nonnegative_integer" } else { "safe_positive_integer" }.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "minimum": LEAST, "maximum": MAX_SAFE_INTEGER})
    }
}

/// The version of a format, of which there is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version1;

impl Serialize for Version1 {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(1)
    }
}

impl<'de> Deserialize<'de> for Version1 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            1 => Ok(Self),
            other => {
                Err(invalid(format_args!("version {other} is not known"), "vetrun reads version 1"))
            }
        }
    }
}

impl JsonSchema for Version1 {
    fn schema_name() -> Cow<'static, str> {
        "schema_version".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "const": 1})
    }
}
