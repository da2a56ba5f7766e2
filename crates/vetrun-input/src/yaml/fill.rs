//! A deserializer for a scalar that has placeholders. The type that is wanted decides how a row's
//! values are put in.

use serde::de::Visitor;
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::Value;

use super::decode::{Decoder, Origin};
use super::error::Error;
use super::tree::Node;
use crate::dataset::Cell;
use crate::template::{self, Language};
use crate::{Row, located, one_or_more, pattern, shell_text};

pub(super) struct Filler<'a> {
    /// Of the scalar as it is written.
    pub(super) decoder: Decoder<'a>,
    pub(super) row: &'a Row,
}

impl<'a> Filler<'a> {
    fn written(&self) -> &'a str {
        self.decoder.node.text().unwrap_or_default()
    }

    fn text(&self, language: Language) -> Result<Value, Error> {
        Ok(template::fill(self.written(), self.row, language)?.into())
    }

    /// A placeholder that stands alone can be more than text.
    fn value(&self, of_cell: fn(&Cell) -> Value) -> Result<Value, Error> {
        match template::whole(self.written(), self.row) {
            Some(cell) => Ok(of_cell(cell?)),
            None => self.text(Language::Text),
        }
    }

    /// Decodes `value` as if it had been written in the scalar's place.
    fn decode<T>(
        &self,
        value: Value,
        read: impl FnOnce(Decoder<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let node = Node::in_place_of(self.decoder.node, value);
        let decoder = Decoder { node: &node, origin: Origin::Data(self.row), ..self.decoder };
        // No key of the file is to blame, so none can be repaired.
        read(decoder).map_err(|error| Error { key: None, ..error })
    }
}

/// A CSV cell is a number or a truth value only if nothing is lost by that: `007` is text.
fn scalar(cell: &Cell) -> Value {
    let is_exact = |value: &Value| {
        (value.is_number() || value.is_boolean()) && format!("{value}") == cell.text
    };
    let guessed = || serde_json::from_str(&cell.text).ok().filter(is_exact);
    cell.typed.clone().or_else(guessed).unwrap_or_else(|| cell.text.clone().into())
}

/// A CSV cell holds a list as JSON, or with commas between its items.
fn list(cell: &Cell) -> Value {
    match &cell.typed {
        Some(value @ (Value::Array(_) | Value::Null)) => value.clone(),
        Some(one) => Value::Array(vec![one.clone()]),
        None => serde_json::from_str(&cell.text).map(Value::Array).unwrap_or_else(|_| {
            cell.text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
        }),
    }
}

macro_rules! as_text {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.decode(self.text(Language::Text)?, |filled| filled.$method(visitor))
        }
    )*};
}

impl<'de> Deserializer<'de> for Filler<'_> {
    type Error = Error;

    as_text! {
        deserialize_bool deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f64
        deserialize_str deserialize_string deserialize_identifier
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.decode(self.value(scalar)?, |filled| filled.deserialize_any(visitor))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.decode(self.value(list)?, |filled| filled.deserialize_seq(visitor))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mapping = |cell: &Cell| {
            serde_json::from_str(&cell.text)
                .map_or_else(|_| cell.text.clone().into(), Value::Object)
        };
        self.decode(self.value(mapping)?, |filled| filled.deserialize_map(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.decode(self.text(Language::Text)?, |filled| filled.deserialize_map(visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let word = self.text(Language::Text)?;
        self.decode(word, |filled| filled.deserialize_enum(name, variants, visitor))
    }

    /// An empty cell never takes a key away, since that could weaken a check unseen.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let is_whole = template::whole(self.written(), self.row).is_some();
        match (name, pattern::language_of(name)) {
            (shell_text::MARKER, _) => self.decoder.deserialize_newtype_struct(name, visitor),
            (one_or_more::MARKER, _) if is_whole => self.deserialize_seq(visitor),
            (_, Some(language)) => {
                self.decode(self.text(language)?, |filled| visitor.visit_newtype_struct(filled))
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match name {
            located::MARKER => self.decoder.deserialize_tuple_struct(name, length, visitor),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 f32 char bytes byte_buf unit unit_struct tuple
    }
}
