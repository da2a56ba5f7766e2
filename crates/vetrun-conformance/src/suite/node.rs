//! A case's JSON, read strictly and so that every flaw has its place.

use std::ops::Range;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use vetrun_input::json::Whole;
use vetrun_input::suggest;

/// One value, as it is written in the file.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a>(pub(crate) &'a str);

/// Something wrong with a case.
pub(crate) struct Flaw<'a> {
    pub(crate) at: Node<'a>,
    pub(crate) effect: Effect,
    pub(crate) cause: String,
    pub(crate) help: String,
}

/// What a flaw does to its case. Of those that end it, the first in this order is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// The document breaks the format.
    Invalid,
    /// The case fails with this type alone, and nothing is started.
    Refused(&'static str),
    /// The same, but the flaw is in its setup, which a regrading does not look at.
    Halted(&'static str),
    /// Its assertion fails, and the others are still put.
    Own,
}

pub(crate) type Read<'a, T> = Result<T, Flaw<'a>>;

impl<'a> Node<'a> {
    pub(crate) fn flaw(
        self,
        effect: Effect,
        cause: impl ToString,
        help: impl ToString,
    ) -> Flaw<'a> {
        Flaw { at: self, effect, cause: cause.to_string(), help: help.to_string() }
    }

    /// `what` completes "expected".
    pub(crate) fn is_not(self, what: &str) -> Flaw<'a> {
        let found = self.0.lines().next().unwrap_or_default();
        let cause = format_args!("expected {what}, found `{found:.40}`");
        self.flaw(Effect::Invalid, cause, format_args!("write {what} here"))
    }

    /// Where it is in the text that it was read from.
    pub(crate) fn place_in(self, text: &str) -> Range<usize> {
        let start = self.0.as_ptr().addr().saturating_sub(text.as_ptr().addr());
        start..start + self.0.len()
    }

    pub(crate) fn parse<T: Deserialize<'a>>(self, what: &str) -> Read<'a, T> {
        serde_json::from_str(self.0).map_err(|_| self.is_not(what))
    }

    pub(crate) fn text(self) -> Read<'a, String> {
        self.parse("text in quotes")
    }

    pub(crate) fn text_that(self, what: &str, fits: impl Fn(&str) -> bool) -> Read<'a, String> {
        Some(self.text()?).filter(|text| fits(text)).ok_or_else(|| self.is_not(what))
    }

    pub(crate) fn flag(self) -> Read<'a, bool> {
        self.parse("true or false")
    }

    pub(crate) fn whole<T: TryFrom<u64>>(self, least: u64, most: u64) -> Read<'a, T> {
        let whole = serde_json::from_str(self.0).ok().map(Whole::<0, { u64::MAX }>::get);
        (whole.filter(|whole| (least..=most).contains(whole)).and_then(|it| it.try_into().ok()))
            .ok_or_else(|| self.is_not(&format!("a whole number from {least} to {most}")))
    }

    pub(crate) fn each<T>(self, read: impl FnMut(Self) -> Read<'a, T>) -> Read<'a, Vec<T>> {
        let items: Vec<&RawValue> = self.parse("a list")?;
        items.into_iter().map(|item| Self(item.get())).map(read).collect()
    }

    /// An object with any keys.
    pub(crate) fn open(self) -> Read<'a, Fields<'a>> {
        Ok(Fields { object: self, by_key: self.parse("an object")? })
    }

    pub(crate) fn closed(self, known: &[&[&str]]) -> Read<'a, Fields<'a>> {
        let fields = self.open()?;
        fields.allow(known).map(|()| fields)
    }
}

pub(crate) struct Fields<'a> {
    pub(crate) object: Node<'a>,
    by_key: IndexMap<String, &'a RawValue>,
}

impl<'a> Fields<'a> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, Node<'a>)> {
        self.by_key.iter().map(|(key, value)| (key.as_str(), Node(value.get())))
    }

    pub(crate) fn allow(&self, known: &[&[&str]]) -> Read<'a, ()> {
        let known = || known.iter().copied().flatten().copied();
        self.iter().find(|(key, _)| !known().any(|it| it == *key)).map_or(Ok(()), |(key, value)| {
            Err(value.flaw(Effect::Invalid, format!("unknown key `{key}`"), suggest(key, known())))
        })
    }

    pub(crate) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.by_key.get(key).map(|value| Node(value.get()))
    }

    pub(crate) fn required(&self, key: &str) -> Read<'a, Node<'a>> {
        let missing = || self.object.flaw(Effect::Invalid, format!("`{key}` is missing"), "add it");
        self.get(key).ok_or_else(missing)
    }

    pub(crate) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Read<'a, T>,
    ) -> Read<'a, Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// A list that may be left out.
    pub(crate) fn list<T>(
        &self,
        key: &str,
        read: impl FnMut(Node<'a>) -> Read<'a, T>,
    ) -> Read<'a, Vec<T>> {
        Ok(self.optional(key, |list| list.each(read))?.unwrap_or_default())
    }
}
