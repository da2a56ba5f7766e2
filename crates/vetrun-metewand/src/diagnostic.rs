//! What went wrong, for programs and for people.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use vetrun_input::Brief;

use crate::{AnyId, Id, kind};

// The rare parts are boxed, since this travels in every `Result`.
/// A failure, with its place and its causes where they are known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "diagnostic")]
pub struct Diagnostic {
    #[schemars(pattern("^[a-z][a-z0-9_]*$"))]
    pub code: String,
    #[schemars(length(min = 1))]
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-nullable" = true))]
    pub details: Option<Box<Map<String, Value>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "SourceSpan")]
    pub source_span: Option<Box<SourceSpan>>,
    /// In order.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[schemars(with = "BTreeSet<AnyId>")]
    pub affected_ids: Box<[AnyId]>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub causes: Box<[Diagnostic]>,
    /// The next step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String", length(min = 1))]
    pub remediation: Option<Box<str>>,
}

/// Lines and characters count from 1, and the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "source_span")]
pub struct SourceSpan {
    #[schemars(with = "crate::RepositoryPath")]
    pub path: String,
    #[schemars(with = "crate::Positive")]
    pub line: usize,
    #[schemars(with = "crate::Positive")]
    pub column: usize,
    #[schemars(with = "crate::Positive")]
    pub end_line: usize,
    #[schemars(with = "crate::Positive")]
    pub end_column: usize,
}

impl Diagnostic {
    pub fn new(code: &str, message: impl fmt::Display) -> Self {
        Self {
            code: code.to_owned(),
            message: message.to_string(),
            details: None,
            source_span: None,
            affected_ids: Box::default(),
            causes: Box::default(),
            remediation: None,
        }
    }

    /// A problem in a user's file, whose path is given from `root`.
    pub fn of_problem(code: &str, problem: Brief<'_>, root: &Path) -> Self {
        let source_span = problem.place.zip(problem.extent()).map(|((path, _), extent)| {
            let [[line, column], [end_line, end_column]] = extent;
            let path = path.strip_prefix(root).unwrap_or(path).display().to_string();
            Box::new(SourceSpan { path, line, column, end_line, end_column })
        });
        Self { source_span, ..Self::new(code, problem.cause).with_remediation(problem.help) }
    }

    pub fn with_detail(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.get_or_insert_default().insert(key.to_owned(), value.into());
        self
    }

    pub fn affecting(self, ids: impl IntoIterator<Item = AnyId>) -> Self {
        let sorted = BTreeSet::from_iter(self.affected_ids.into_iter().chain(ids));
        Self { affected_ids: sorted.into_iter().collect(), ..self }
    }

    pub fn caused_by(self, causes: impl IntoIterator<Item = Self>) -> Self {
        Self { causes: self.causes.into_iter().chain(causes).collect(), ..self }
    }

    pub fn with_remediation(self, next_step: impl fmt::Display) -> Self {
        let remediation = Some(next_step.to_string()).filter(|text| !text.is_empty());
        Self { remediation: remediation.map(Into::into), ..self }
    }

    pub fn id(&self) -> Id<kind::Diagnostic> {
        Id::of(json!({"code": self.code, "message": self.message, "details": self.details}))
    }
}

/// On one line, with its causes.
impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = &self.source_span {
            write!(formatter, "{}:{}:{}: ", span.path, span.line, span.column)?;
        }
        formatter.write_str(&self.message)?;
        for (index, cause) in self.causes.iter().enumerate() {
            write!(formatter, "{} {cause}", if index == 0 { ':' } else { ';' })?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}
