//! Values that have a long form, a mapping, and a short one.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// The newtype name by which [`Shorthand`] asks our deserializer to hand a scalar to its
/// visitor's `visit_newtype_struct`, unread.
pub(crate) const MARKER: &str = "$shorthand";

/// A type whose usual value can be written without a mapping: `claude` for `{name: claude}`.
pub trait ShorthandFor {
    type Short: DeserializeOwned + JsonSchema;

    fn expand(short: Self::Short) -> Self;
}

/// A `T` in either form. Unlike an untagged enum, it keeps the errors of the form that was meant.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Shorthand<T>(pub T);

impl<T> Deref for Shorthand<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: ShorthandFor + Deserialize<'de>> Deserialize<'de> for Shorthand<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(MARKER, EitherForm(PhantomData)).map(Self)
    }
}

struct EitherForm<T>(PhantomData<T>);

impl<'de, T: ShorthandFor + Deserialize<'de>> Visitor<'de> for EitherForm<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value or a mapping")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, short: D) -> Result<T, D::Error> {
        T::Short::deserialize(short).map(T::expand)
    }

    fn visit_map<A: MapAccess<'de>>(self, long: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(long))
    }
}

impl<T: ShorthandFor + JsonSchema> JsonSchema for Shorthand<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Shorthand{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<T::Short>(), generator.subschema_for::<T>()]})
    }
}
