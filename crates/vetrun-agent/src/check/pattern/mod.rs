//! What a value must be like: an argument, a result, an answer, a file or a probe's output.

mod fit;
mod read;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_input::{JsRegex, Regex};

use super::reference::Schema;
use super::written::{List, Text};
pub(super) use fit::{Fit, Subject, fit_fields};

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Pattern {
    /// Neither a list nor a mapping.
    Scalar(Value),
    /// A list of as many items, each like its pattern.
    Items(Vec<Pattern>),
    /// A mapping with these fields, among any others.
    Fields(Fields),
    /// All of them hold.
    #[serde(serialize_with = "read::as_one_mapping")]
    Tests(Vec<Test>),
}

pub(crate) fn only(test: Test) -> Pattern {
    Pattern::Tests(vec![test])
}

pub(crate) type Fields = IndexMap<String, Pattern>;

/// A pattern for text, which has fields only once it is read as `json`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct TextPattern(pub(super) Pattern);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Test {
    /// It is exactly this. Space around a whole text is ignored.
    Equals(Value),
    /// It is exactly one of these.
    OneOf(List<Value>),
    /// It holds this text, in this letter case.
    Contains(Text),
    /// It holds this text, in any letter case.
    Mentions(Text),
    /// This regular expression is found in it.
    Matches(Regex),
    /// It is a number above this.
    Gt(f64),
    /// It is a number of at least this.
    Gte(f64),
    /// It is a number below this.
    Lt(f64),
    /// It is a number of at most this.
    Lte(f64),
    /// The field is there, or is not.
    Exists(bool),
    /// Its number of items, fields or characters is like this.
    Length(Box<Pattern>),
    /// It is a list with such an item.
    Some(Box<Pattern>),
    /// It is a list of one or more items, all like this.
    Every(Box<Pattern>),
    /// It has these fields, even if they are named like tests.
    Fields(Fields),
    /// Read as JSON, it is like this.
    Json(Box<Pattern>),
    /// It fits this JSON Schema, given in place or as a file.
    Schema(Schema),
    /// It is like all of these.
    All(List<Pattern>),
    /// It is like one of these.
    Any(List<Pattern>),
    /// It is there, and is not like this.
    Not(Box<Pattern>),
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    Is(JsonType),
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    JsMatches(JsRegex),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum JsonType {
    Null,
    Boolean,
    Number,
    Text,
    List,
    Mapping,
}

impl JsonType {
    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::Text,
            Value::Array(_) => Self::List,
            Value::Object(_) => Self::Mapping,
        }
    }
}

impl Pattern {
    pub(super) fn for_each_schema(&mut self, visit: &mut dyn FnMut(&mut Schema)) {
        match self {
            Self::Scalar(_) => {}
            Self::Items(items) => items.iter_mut().for_each(|item| item.for_each_schema(visit)),
            Self::Fields(fields) => {
                fields.values_mut().for_each(|field| field.for_each_schema(visit))
            }
            Self::Tests(tests) => tests.iter_mut().for_each(|test| test.for_each_schema(visit)),
        }
    }
}

impl Test {
    fn for_each_schema(&mut self, visit: &mut dyn FnMut(&mut Schema)) {
        let inner: Vec<&mut Pattern> = match self {
            Self::Schema(schema) => return visit(schema),
            Self::Length(one)
            | Self::Some(one)
            | Self::Every(one)
            | Self::Json(one)
            | Self::Not(one) => vec![one],
            Self::All(many) | Self::Any(many) => many.0.iter_mut().collect(),
            Self::Fields(fields) => fields.values_mut().collect(),
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|pattern| pattern.for_each_schema(visit));
    }
}
