//! Shell commands, which no text from a data set may enter.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize};

/// The newtype name by which [`ShellText`] tells our deserializer to fill in no placeholder.
pub(crate) const MARKER: &str = "$shell";

/// A shell command as its author wrote it. A row's values reach it only as variables.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub struct ShellText(String);

impl Deref for ShellText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<ShellText> for String {
    fn from(text: ShellText) -> Self {
        text.0
    }
}

impl From<String> for ShellText {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Display for ShellText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for ShellText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        marked_text(deserializer, MARKER).map(Self)
    }
}

/// Reads text, and says by `marker` what language it is in.
pub(crate) fn marked_text<'de, D: Deserializer<'de>>(
    deserializer: D,
    marker: &'static str,
) -> Result<String, D::Error> {
    struct Inner;

    impl<'de> Visitor<'de> for Inner {
        type Value = String;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("text")
        }

        fn visit_newtype_struct<D: Deserializer<'de>>(self, text: D) -> Result<String, D::Error> {
            String::deserialize(text)
        }
    }

    deserializer.deserialize_newtype_struct(marker, Inner)
}
