//! What wraps every document on stdout.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Version1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Envelope<T> {
    pub schema_version: Version1,
    pub kind: EnvelopeKind,
    pub data: T,
}

impl<T> Envelope<T> {
    pub fn new(kind: EnvelopeKind, data: T) -> Self {
        Self { schema_version: Version1, kind, data }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EnvelopeKind {
    Event,
    Result,
    Diagnostic,
}

/// The `data` of an event or a result: the fields of `report`, after the name of their command.
#[derive(Debug, Serialize)]
pub struct OfCommand<T> {
    pub command: &'static str,
    #[serde(flatten)]
    pub report: T,
}
