//! How a pattern is written. A mapping holds tests or fields, and never both.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::{Map, Value};
use vetrun_input::{invalid, suggest};

use super::{Fields, Pattern, Test, TextPattern};
use crate::check::written::says_nothing;

pub(super) const TESTS: [&str; 19] = [
    "equals", "one_of", "contains", "mentions", "matches", "gt", "gte", "lt", "lte", "exists",
    "length", "some", "every", "fields", "json", "schema", "all", "any", "not",
];

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyForm)
    }
}

struct AnyForm;

macro_rules! visit_scalars {
    ($($visit:ident: $scalar:ty),*) => {
        $(fn $visit<E: Error>(self, scalar: $scalar) -> Result<Pattern, E> {
            Ok(Pattern::Scalar(scalar.into()))
        })*
    };
}

impl<'de> Visitor<'de> for AnyForm {
    type Value = Pattern;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value, or tests such as `{contains: text}`")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: Error>(self) -> Result<Pattern, E> {
        Ok(Pattern::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Pattern, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Pattern::Items)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Pattern, A::Error> {
        let (mut tests, mut fields) = (Vec::new(), Fields::new());
        while let Some(key) = entries.next_key::<String>()? {
            if TESTS.contains(&key.as_str()) {
                let entry = Resumed { key: Some(key), rest: &mut entries };
                tests.push(Test::deserialize(MapAccessDeserializer::new(entry))?);
            } else {
                fields.insert(key, entries.next_value()?);
            }
        }
        match fields.keys().next() {
            _ if tests.is_empty() => Ok(Pattern::Fields(fields)),
            None => Ok(Pattern::Tests(tests)),
            Some(field) => Err(not_a_test(field, "put fields under `fields:`")),
        }
    }
}

fn not_a_test<E: Error>(key: &str, otherwise: &str) -> E {
    invalid(
        format_args!("`{key}` is not a test"),
        format_args!("{otherwise}, or {}", suggest(key, TESTS)),
    )
}

/// A mapping whose next key has been read already.
struct Resumed<'a, A> {
    key: Option<String>,
    rest: &'a mut A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Resumed<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.key.take().map(|key| seed.deserialize(key.into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.rest.next_value_seed(seed)
    }
}

impl<'de> Deserialize<'de> for TextPattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pattern = Pattern::deserialize(deserializer)?;
        suits_text(&pattern).map(|()| Self(pattern))
    }
}

/// Here a mistyped test cannot be taken for a field, and so is found before anything is spent.
fn suits_text<E: Error>(pattern: &Pattern) -> Result<(), E> {
    const AS_JSON: &str = "to look into JSON put it under `json:`";
    let suits = |test: &Test| match test {
        Test::All(many) | Test::Any(many) => many.iter().try_for_each(suits_text),
        Test::Not(one) => suits_text(one),
        Test::Exists(_) | Test::Some(_) | Test::Every(_) | Test::Fields(_) => {
            Err(invalid("text has no fields or items", AS_JSON))
        }
        _ => Ok(()),
    };
    match pattern {
        Pattern::Scalar(Value::Null) => Err(says_nothing()),
        Pattern::Scalar(_) => Ok(()),
        Pattern::Items(_) => Err(invalid(
            "text is not a list",
            format_args!("write `all:` or `any:` before it, or {AS_JSON}"),
        )),
        Pattern::Fields(fields) => {
            Err(fields.keys().next().map_or_else(says_nothing, |key| not_a_test(key, AS_JSON)))
        }
        Pattern::Tests(tests) => tests.iter().try_for_each(suits),
    }
}

pub(super) fn as_one_mapping<S: Serializer>(
    tests: &[Test],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let entries = tests.iter().flat_map(|test| match serde_json::to_value(test) {
        Ok(Value::Object(entry)) => entry,
        _ => Map::new(),
    });
    serializer.collect_map(entries)
}

impl JsonSchema for Pattern {
    fn schema_name() -> Cow<'static, str> {
        "Pattern".into()
    }

    /// Any value is a pattern. The tests are listed so that an editor offers them.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut tests = Map::new();
        for test in Test::json_schema(generator)
            .get("oneOf")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            for (name, operand) in test["properties"].as_object().into_iter().flatten() {
                let described =
                    json_schema!({"description": test["description"], "allOf": [operand]});
                tests.insert(name.clone(), described.into());
            }
        }
        json_schema!({"description": "A value, or tests that must all hold.", "properties": tests})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_test_is_known_by_name() {
        let schema = Pattern::json_schema(&mut SchemaGenerator::default());
        let names: Vec<&String> =
            schema.get("properties").unwrap().as_object().unwrap().keys().collect();
        assert_eq!(names, TESTS);
    }
}
