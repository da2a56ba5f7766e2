//! `serde`'s errors, in the user's words and tied to a node.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::problem::HELP_SEPARATOR;
use crate::suggest::closest;
use crate::template::Misfit;
use crate::{Span, suggest};

#[derive(Debug, Default)]
pub(super) struct Error {
    /// `None` when this only follows from a problem that was reported before.
    pub(super) cause: Option<String>,
    pub(super) help: Box<str>,
    /// The id and place of the innermost node that was being read.
    pub(super) culprit: Option<(usize, Span)>,
    pub(super) key: Option<Key>,
    /// Every row of a data set would meet it, so it is reported once and names none.
    pub(super) is_of_template: bool,
    pub(super) is_unknown_field: bool,
}

/// The key that an error is about.
#[derive(Clone, Copy, Debug)]
pub(super) enum Key {
    /// A mistyped key was probably meant to be this one.
    Meant(&'static str),
    Missing(&'static str),
    Repeated(&'static str),
}

impl Error {
    pub(super) fn new(cause: impl Into<String>, help: impl Into<String>) -> Self {
        Self { cause: Some(cause.into()), help: help.into().into(), ..Self::default() }
    }

    pub(super) fn at(mut self, node: usize, span: Span) -> Self {
        let row = span.row.filter(|_| !self.is_of_template);
        self.culprit.get_or_insert((node, Span { row, ..span }));
        self
    }

    fn unknown(written: &str, known: &'static [&'static str]) -> Self {
        let help = suggest(written, known.iter().copied());
        Self {
            key: closest(written, known.iter().copied()).map(Key::Meant),
            ..Self::new(format!("unknown key `{written}`"), help)
        }
    }
}

impl From<Misfit> for Error {
    fn from(misfit: Misfit) -> Self {
        Self { is_of_template: !misfit.is_of_row, ..Self::new(misfit.cause, misfit.help) }
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = message.to_string();
        let (cause, help) = message.rsplit_once(HELP_SEPARATOR).unwrap_or((&message, ""));
        Self::new(cause, help)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(format!("expected {expected}, found {found}"), "")
    }

    fn unknown_variant(written: &str, known: &'static [&'static str]) -> Self {
        Self::unknown(written, known)
    }

    fn unknown_field(written: &str, known: &'static [&'static str]) -> Self {
        Self { is_unknown_field: true, ..Self::unknown(written, known) }
    }

    fn missing_field(key: &'static str) -> Self {
        Self {
            key: Some(Key::Missing(key)),
            is_of_template: true,
            ..Self::new(format!("`{key}` is missing"), "add it")
        }
    }

    /// The tree holds no key twice, so one of the two is a mistyped key that was read as this one.
    fn duplicate_field(key: &'static str) -> Self {
        Self { key: Some(Key::Repeated(key)), ..Self::default() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.cause.as_deref().unwrap_or_default())
    }
}

impl std::error::Error for Error {}
