//! The one pass over a report. It holds a single repetition at a time.

use std::cell::Cell as Shared;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{DeserializeOwned, DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Cell, Entry, Marks, Session, parse};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Root {
    pub(super) started_at: String,
    pub(super) duration_ms: u64,
    pub(super) adapter: Option<String>,
    #[serde(default)]
    pub(super) scripted: bool,
}

pub(super) fn scan(file: &File) -> serde_json::Result<(Root, Vec<Cell>)> {
    let (mut source, position) = (BufReader::new(file), Shared::new(0));
    if source.fill_buf().map_err(serde_json::Error::io)?.starts_with(BYTE_ORDER_MARK) {
        source.consume(BYTE_ORDER_MARK.len());
        position.set(BYTE_ORDER_MARK.len() as u64);
    }
    let mut json = serde_json::Deserializer::from_reader(Counted { source, position: &position });
    let cell =
        Holder { list: "repetitions", item: Place { position: &position }, join: Cell::with };
    let report = Holder { list: "cells", item: cell, join: |root: Root, cells| (root, cells) };
    let found = report.deserialize(&mut json)?;
    json.end().map(|()| found)
}

/// The parser takes a byte at a time, so this says how far it has come.
struct Counted<'a> {
    source: BufReader<&'a File>,
    position: &'a Shared<u64>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.position.set(self.position.get() + count as u64);
        Ok(count)
    }
}

/// Checks a repetition, and keeps little more than where it is.
#[derive(Clone, Copy)]
struct Place<'a> {
    position: &'a Shared<u64>,
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = (Entry, Marks);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let repetition = parse(json.get())
            .map_err(|error| Error::custom(format!("{error} of the repetition that ends")))?;
        let entry = Entry {
            index: repetition.repetition_index,
            error: repetition.session().err().map(|fault| fault.message),
            // Nothing has been read past the brace that closes an object.
            offset: self.position.get() - json.get().len() as u64,
            length: json.get().len(),
        };
        let is_whole = repetition.session().is_ok_and(Session::is_whole);
        let results = repetition.assertion_results.into_iter();
        let results = results.map(|result| result.passed.then_some(()).ok_or(result.details));
        Ok((entry, Marks { results: results.collect(), is_whole }))
    }
}

/// An object with one long list, whose items are read by `item`. `join` gets the rest, and those.
struct Holder<S, Rest, Item, Whole> {
    list: &'static str,
    item: S,
    join: fn(Rest, Vec<Item>) -> Whole,
}

impl<S: Copy, Rest, Item, Whole> Copy for Holder<S, Rest, Item, Whole> {}

impl<S: Copy, Rest, Item, Whole> Clone for Holder<S, Rest, Item, Whole> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'de, S, Rest, Whole> DeserializeSeed<'de> for Holder<S, Rest, S::Value, Whole>
where
    S: DeserializeSeed<'de> + Copy,
    Rest: DeserializeOwned,
{
    type Value = Whole;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Whole, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, S, Rest, Whole> Visitor<'de> for Holder<S, Rest, S::Value, Whole>
where
    S: DeserializeSeed<'de> + Copy,
    Rest: DeserializeOwned,
{
    type Value = Whole;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "an object with `{}`", self.list)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Whole, A::Error> {
        let (mut rest, mut items) = (Map::new(), None);
        while let Some(key) = fields.next_key::<String>()? {
            if key == self.list {
                items = Some(fields.next_value_seed(Each(self.item))?);
            } else {
                rest.insert(key, fields.next_value()?);
            }
        }
        let items = items.ok_or_else(|| Error::missing_field(self.list))?;
        Ok((self.join)(Rest::deserialize(Value::Object(rest)).map_err(Error::custom)?, items))
    }
}

struct Each<S>(S);

impl<'de, S: DeserializeSeed<'de> + Copy> DeserializeSeed<'de> for Each<S> {
    type Value = Vec<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, S: DeserializeSeed<'de> + Copy> Visitor<'de> for Each<S> {
    type Value = Vec<S::Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self.0).transpose()).collect()
    }
}
