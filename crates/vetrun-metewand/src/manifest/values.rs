//! Values that several parts of a manifest have.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};
use vetrun_input::{Located, invalid};

use crate::catalog::DIALECT;
use crate::{RepositoryPath, canonical};

/// The value of a scalar without quotes.
pub(crate) fn typing(text: &str) -> Result<Value, String> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    match text.to_ascii_lowercase().as_str() {
        "" | "~" | "null" => return Ok(Value::Null),
        "true" => return Ok(true.into()),
        "false" => return Ok(false.into()),
        ".nan" | ".inf" | "+.inf" | "-.inf" => return Err(format!("`{text}` is not finite")),
        _ if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
            return Ok(text.into());
        }
        _ => {}
    }
    if let Some(magnitude) = integer(unsigned) {
        let signed =
            i64::try_from(magnitude).map(|it| if text.starts_with('-') { -it } else { it });
        return Ok(signed.map_or(magnitude.into(), Value::from));
    }
    match text.parse::<f64>() {
        Ok(real) if real.is_finite() => Ok(real.into()),
        Ok(_) => Err(format!("`{text}` is not finite")),
        Err(_) => Ok(text.into()),
    }
}

fn integer(unsigned: &str) -> Option<u64> {
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    let is_grouped = digits.contains('_');
    let is_astray = digits.split('_').any(str::is_empty)
        || (is_grouped && radix == 10 && digits.starts_with('0'));
    u64::from_str_radix(&digits.replace('_', ""), radix)
        .ok()
        .filter(|_| !is_astray && !digits.contains('+'))
}

/// Any value that canonical JSON can hold.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Literal(pub(crate) Value);

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        restricted(Value::deserialize(deserializer)?).map(Self)
    }
}

/// A [`Literal`] that is an object.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline, description = "", with = "Map<String, Value>")]
pub(crate) struct Object(pub(crate) Value);

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        restricted(Map::deserialize(deserializer)?.into()).map(Self)
    }
}

fn restricted<E: Error>(mut value: Value) -> Result<Value, E> {
    canonical::restrict(&mut value)
        .map_err(|cause| invalid(cause, "write it in quotes, as text"))?;
    Ok(value)
}

pub(super) fn drop_fields(object: &mut Value, is_unwanted: fn(&Value) -> bool) {
    if let Value::Object(fields) = object {
        fields.retain(|_, field| !is_unwanted(field));
    }
}

/// Text that is not empty.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "", extend("minLength" = 1))]
pub(crate) struct Text(pub(crate) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Some(String::deserialize(deserializer)?).filter(|text| !text.is_empty());
        text.map(Self).ok_or_else(|| invalid("this cannot be empty", "write some text"))
    }
}

/// A list of `LEAST` items or more, none of them twice.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Distinct<T, const LEAST: usize = 1>(pub(crate) Vec<Located<T>>);

impl<T, const LEAST: usize> Default for Distinct<T, LEAST> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const LEAST: usize> Deref for Distinct<T, LEAST> {
    type Target = [Located<T>];

    fn deref(&self) -> &[Located<T>] {
        &self.0
    }
}

impl<T: Clone, const LEAST: usize> Distinct<T, LEAST> {
    pub(crate) fn values(&self) -> Vec<T> {
        self.iter().map(|item| item.value.clone()).collect()
    }
}

impl<'de, T: Deserialize<'de> + Serialize, const LEAST: usize> Deserialize<'de>
    for Distinct<T, LEAST>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items: Vec<Located<T>> = at_least(LEAST, deserializer)?;
        let mut seen = HashSet::new();
        let forms = items.iter().map(|item| canonical::to_string(&json!(item)));
        match forms.filter_map(|form| seen.replace(form)).next() {
            Some(form) => Err(invalid(format_args!("{form:.200} is listed twice"), "keep one")),
            None => Ok(Self(items)),
        }
    }
}

impl<T: JsonSchema, const LEAST: usize> JsonSchema for Distinct<T, LEAST> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Distinct{}{LEAST}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let items = generator.subschema_for::<T>();
        json_schema!({"type": "array", "items": items, "minItems": LEAST, "uniqueItems": true})
    }
}

/// A list that is not empty.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "", extend("minItems" = 1))]
pub(crate) struct Several<T>(pub(crate) Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        at_least(1, deserializer).map(Self)
    }
}

fn at_least<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    least: usize,
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let items = Vec::deserialize(deserializer)?;
    if items.len() < least {
        Err(invalid("this list cannot be empty", "add an item"))
    } else {
        Ok(items)
    }
}

/// The path of a JSON Schema, or the schema itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Declaration {
    Path(RepositoryPath),
    /// An object that names its dialect.
    Inline(Value),
}

impl Declaration {
    pub(crate) fn inline(mut keywords: Map<String, Value>) -> Self {
        keywords.entry("$schema").or_insert(DIALECT.into());
        Self::Inline(keywords.into())
    }
}

impl<'de> Deserialize<'de> for Declaration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Literal::deserialize(deserializer)?.0 {
            Value::String(path) => {
                path.parse().map(Self::Path).map_err(crate::Misspelled::into_error)
            }
            Value::Object(keywords) => Ok(Self::inline(keywords)),
            Value::Bool(true) => Ok(Self::inline(Map::new())),
            Value::Bool(false) => {
                Ok(Self::inline(Map::from_iter([("allOf".into(), json!([false]))])))
            }
            _ => Err(invalid("this is no schema", "give the path of a JSON file, or a mapping")),
        }
    }
}

impl JsonSchema for Declaration {
    fn schema_name() -> Cow<'static, str> {
        "schema_declaration".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "The path of a JSON Schema of draft 2020-12, or the schema itself.",
            "anyOf": [generator.subschema_for::<RepositoryPath>(), {"type": ["object", "boolean"]}],
        })
    }
}

/// Rules of a schema on which keys go together.
pub(super) mod rule {
    use serde_json::{Value, json};

    pub(in crate::manifest) fn keys(needed: &[&str], refused: &[&str]) -> Value {
        let refused = refused.iter().map(|key| (key.to_string(), Value::from(false)));
        json!({"required": needed, "properties": Value::from_iter(refused)})
    }

    pub(in crate::manifest) fn when(key: &str, is: &[&str], mut keys: Value) -> Value {
        keys["properties"][key] = json!({"enum": is});
        keys
    }

    /// Compact `parameters` hold their own schema and defaults.
    pub(in crate::manifest) fn compact_alone() -> Value {
        json!({"parameters": keys(&[], &["parameter-schema", "parameter-defaults"])})
    }
}
