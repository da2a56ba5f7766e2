//! What `called_with` asks of arguments. Unlike our own tests it converts nothing: text is no number,
//! and a list holds no text.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use vetrun_input::JsRegex;

use crate::check::pattern::{JsonType, Pattern, Test, only};
use crate::check::written::{Filled, Text};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Predicate {
    Equals(Value),
    Contains(String),
    Lacks(String),
    Regex(JsRegex),
    Gt(f64),
    Gte(f64),
    Lt(f64),
    Lte(f64),
    AllOf(Vec<Predicate>),
    AnyOf(Vec<Predicate>),
    Not(Box<Predicate>),
    Fields(IndexMap<String, Predicate>),
}

impl Predicate {
    pub(super) fn pattern(&self) -> Pattern {
        let typed = |kind, test| Pattern::Tests(vec![Test::Is(kind), test]);
        let each = |all: &[Self]| Filled(all.iter().map(Self::pattern).collect());
        let contains = |text: &str| Test::Contains(Text(text.to_owned()));
        match self {
            Self::Equals(value) => typed(JsonType::of(value), Test::Equals(value.clone())),
            Self::Contains(text) => typed(JsonType::Text, contains(text)),
            Self::Lacks(text) => typed(JsonType::Text, Test::Not(Box::new(only(contains(text))))),
            Self::Regex(regex) => typed(JsonType::Text, Test::JsMatches(regex.clone())),
            Self::Gt(bound) => typed(JsonType::Number, Test::Gt(*bound)),
            Self::Gte(bound) => typed(JsonType::Number, Test::Gte(*bound)),
            Self::Lt(bound) => typed(JsonType::Number, Test::Lt(*bound)),
            Self::Lte(bound) => typed(JsonType::Number, Test::Lte(*bound)),
            Self::AllOf(all) => only(Test::All(each(all))),
            Self::AnyOf(any) => only(Test::Any(each(any))),
            Self::Not(inner) => only(Test::Not(Box::new(inner.pattern()))),
            Self::Fields(fields) => {
                let fields = fields.iter().map(|(name, field)| (name.clone(), field.of_field()));
                typed(JsonType::Mapping, Test::Fields(fields.collect()))
            }
        }
    }

    fn of_field(&self) -> Pattern {
        match self.holds_for_nothing() {
            true => only(Test::Any(Filled(vec![only(Test::Exists(false)), self.pattern()]))),
            false => self.pattern(),
        }
    }

    /// A field that is absent fails every operator, so it meets `not`.
    fn holds_for_nothing(&self) -> bool {
        match self {
            Self::AllOf(all) => all.iter().all(Self::holds_for_nothing),
            Self::AnyOf(any) => any.iter().any(Self::holds_for_nothing),
            Self::Not(inner) => !inner.holds_for_nothing(),
            _ => false,
        }
    }
}
