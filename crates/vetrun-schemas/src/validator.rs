//! A compiled schema, and what it finds.

use std::fmt;

use jsonschema::ValidationError;
use serde_json::Value;

/// A schema that is ready to check documents, from [`Catalog::validator`](crate::Catalog::validator).
/// Threads can share it.
#[derive(Clone, Debug)]
pub struct Validator {
    compiled: jsonschema::Validator,
}

impl Validator {
    pub(crate) fn new(compiled: jsonschema::Validator) -> Self {
        Self { compiled }
    }

    /// Checks one JSON document. As the draft has it, `format` only annotates.
    ///
    /// # Errors
    ///
    /// The ways in which it does not fit: at least one, and at most a hundred. Text that is not
    /// JSON is one violation, of the whole document.
    pub fn validate(&self, json: &str) -> Result<(), Vec<Violation>> {
        let document: Value = serde_json::from_str(json).map_err(|cause| {
            vec![Violation { pointer: String::new(), message: format!("it is not JSON: {cause}") }]
        })?;
        if self.compiled.is_valid(&document) {
            return Ok(());
        }
        Err(self.compiled.iter_errors(&document).take(100).map(|it| Violation::of(&it)).collect())
    }
}

/// One way in which a document does not fit a schema.
#[derive(Clone, Debug)]
pub struct Violation {
    pointer: String,
    message: String,
}

impl Violation {
    pub(crate) fn of(error: &ValidationError<'_>) -> Self {
        // The value may be of any size, and the pointer says where to find it.
        let message = error.masked_with("it").to_string();
        Self { pointer: error.instance_path().as_str().to_owned(), message }
    }

    /// Where in the document, as a JSON Pointer. It is empty for the whole.
    pub fn pointer(&self) -> &str {
        &self.pointer
    }

    /// What is wrong there, for people. The wording may change.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pointer.as_str() {
            "" => formatter.write_str(&self.message),
            pointer => write!(formatter, "at {pointer}, {}", self.message),
        }
    }
}

impl std::error::Error for Violation {}
