//! Compact declarations: a type and its bounds for each field, in place of a JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use vetrun_input::{Located, Reader, Shorthand, ShorthandFor, Span};

use super::values::{Declaration, Literal, Several, drop_fields};
use crate::Natural;
use crate::policy::words;

pub(super) type Fields = BTreeMap<String, Located<Shorthand<Field>>>;

words! {
    #[schemars(rename = "compact_type")]
    Type {
        Number = "number",
        Integer = "integer",
        String = "string",
        Boolean = "boolean",
        Null = "null",
        Array = "array",
    }
}

// It serializes as its JSON Schema, once the nulls are dropped.
/// A field's type and bounds. Only a parameter can have a `default` or a `grid`.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "compact_field", extend("not" = {"required": ["default", "grid"]}))]
pub(super) struct Field {
    r#type: Type,
    r#enum: Option<Several<Literal>>,
    minimum: Option<Bound>,
    maximum: Option<Bound>,
    exclusive_minimum: Option<Bound>,
    exclusive_maximum: Option<Bound>,
    multiple_of: Option<Bound>,
    min_length: Option<Natural>,
    max_length: Option<Natural>,
    pattern: Option<String>,
    #[serde(skip_serializing)]
    items: Option<Box<Located<Shorthand<Field>>>>,
    min_items: Option<Natural>,
    max_items: Option<Natural>,
    unique_items: Option<bool>,
    #[serde(skip_serializing)]
    pub(super) default: Option<Located<Literal>>,
    /// The values to try, unless an experiment chooses others.
    #[serde(skip_serializing)]
    pub(super) grid: Option<Several<Located<Literal>>>,
    #[serde(skip_serializing)]
    optional: Option<bool>,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[schemars(inline, with = "f64")]
struct Bound(Literal);

impl ShorthandFor for Field {
    type Short = Type;

    fn expand(r#type: Type) -> Self {
        Self {
            r#type,
            r#enum: None,
            minimum: None,
            maximum: None,
            exclusive_minimum: None,
            exclusive_maximum: None,
            multiple_of: None,
            min_length: None,
            max_length: None,
            pattern: None,
            items: None,
            min_items: None,
            max_items: None,
            unique_items: None,
            default: None,
            grid: None,
            optional: None,
        }
    }
}

/// What a field is part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Parameters,
    Output,
    Items,
}

/// The schema of a closed object with these fields.
pub(super) fn schema(fields: &Fields, place: Place, reader: &mut Reader) -> Declaration {
    let properties =
        fields.iter().map(|(name, it)| (name.clone(), it.schema(it.span, place, reader)));
    let properties = Value::from_iter(properties);
    let required = fields.iter().filter(|(_, field)| field.optional != Some(true));
    Declaration::inline(Map::from_iter([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), properties),
        ("required".to_owned(), required.map(|(name, _)| name.as_str()).collect()),
        ("additionalProperties".to_owned(), false.into()),
    ]))
}

impl Field {
    fn schema(&self, span: Span, place: Place, reader: &mut Reader) -> Value {
        let mut schema = json!(self);
        if let Some(items) = &self.items {
            schema["items"] = items.schema(items.span, Place::Items, reader);
        }
        drop_fields(&mut schema, Value::is_null);
        if let Some((cause, help)) = self.misuse(&schema, place) {
            reader.error(span, cause, help);
            return true.into();
        }
        let validator = match jsonschema::draft202012::new(&schema) {
            Ok(validator) => validator,
            Err(error) => {
                reader.error(
                    span,
                    format!("this field's bounds are invalid: {error}"),
                    "mend them",
                );
                return true.into();
            }
        };
        for value in self.default.iter().chain(self.grid.iter().flat_map(|grid| &grid.0)) {
            if let Err(error) = validator.validate(&value.0) {
                reader.error(
                    value.span,
                    error.to_string(),
                    "change the value or the field's bounds",
                );
            }
        }
        schema
    }

    fn misuse(&self, schema: &Value, place: Place) -> Option<(String, &'static str)> {
        let own: &[&str] = match self.r#type {
            Type::Number | Type::Integer => {
                &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]
            }
            Type::String => &["minLength", "maxLength", "pattern"],
            Type::Array => &["items", "minItems", "maxItems", "uniqueItems"],
            Type::Boolean | Type::Null => &[],
        };
        let mut keywords = schema.as_object()?.keys().map(String::as_str);
        if let Some(stray) = keywords.find(|it| !["type", "enum"].contains(it) && !own.contains(it))
        {
            return Some((
                format!("`{stray}` does not apply to the type `{}`", self.r#type),
                "remove it",
            ));
        }
        let (cause, help) = match (&self.default, &self.grid) {
            _ if self.r#type == Type::Array && self.items.is_none() => {
                ("an array needs `items`", "write it like `{type: array, items: number}`")
            }
            (Some(_), _) | (_, Some(_)) if place != Place::Parameters => {
                ("only a parameter can have a `default` or a `grid`", "remove it")
            }
            (Some(_), Some(_)) => ("this has both a `default` and a `grid`", "keep one"),
            _ if place == Place::Items && self.optional.is_some() => {
                ("an array's items cannot be `optional`", "remove it")
            }
            _ => return None,
        };
        Some((cause.to_owned(), help))
    }
}
