//! A benchmark's own schemas.

use serde_json::Value;

use crate::{Id, RepositoryPath, kind};

#[derive(Debug)]
pub struct Schema {
    pub id: Id<kind::Schema>,
    /// What an envelope's `schema` must say. For an inline schema there is no such file.
    pub path: RepositoryPath,
    /// The value of its identity.
    pub record: Value,
    validator: jsonschema::Validator,
}

impl Schema {
    /// The first way in which a value does not fit.
    pub fn objection(&self, value: &Value) -> Option<String> {
        self.validator.validate(value).err().map(|error| error.to_string())
    }
}
