//! A path and all that its value must satisfy.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use vetrun_input::{JsRegex, are_equal};

use super::{Finding, JsonPath, Miss};
use crate::suite::Library;
use crate::suite::node::{Effect, Fields, Read};

pub(super) const KEYS: &[&str] = &["path", "equals", "greaterThan", "lessThan", "matches"];

pub(super) struct Comparison {
    pub(super) path: JsonPath,
    comparators: Vec<Comparator>,
}

enum Comparator {
    Equals(Value),
    GreaterThan(f64),
    LessThan(f64),
    Matches(Arc<JsRegex>),
}

impl Comparison {
    /// It must have a path and a comparator.
    pub(super) fn read<'n>(fields: &Fields<'n>, library: &mut Library<'_>) -> Read<'n, Self> {
        fields.required("path")?;
        if KEYS[1..].iter().all(|key| fields.get(key).is_none()) {
            let help = "add `equals`, `greaterThan`, `lessThan` or `matches`";
            return Err(fields.object.flaw(Effect::Invalid, "there is no comparator", help));
        }
        Self::read_any(fields, library)
    }

    /// Without a path it is of the whole document.
    pub(super) fn read_any<'n>(fields: &Fields<'n>, library: &mut Library<'_>) -> Read<'n, Self> {
        let comparators = [
            fields.optional("equals", |it| it.parse("a JSON value").map(Comparator::Equals))?,
            fields
                .optional("greaterThan", |it| it.parse("a number").map(Comparator::GreaterThan))?,
            fields.optional("lessThan", |it| it.parse("a number").map(Comparator::LessThan))?,
            fields.optional("matches", |it| library.regex(it).map(Comparator::Matches))?,
        ];
        let comparators = Vec::from_iter(comparators.into_iter().flatten());
        let path = fields.optional("path", |path| JsonPath::read(path, Effect::Own))?;
        if path.is_some() && comparators.is_empty() {
            let help = "add `equals`, `greaterThan`, `lessThan` or `matches`";
            return Err(fields.object.flaw(Effect::Own, "`path` has no comparator", help));
        }
        Ok(Self { path: path.unwrap_or_default(), comparators })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.comparators.is_empty()
    }

    pub(super) fn put_to(&self, document: &Value) -> Finding {
        let value = self.path.select(document)?;
        let seen = format!("{} = {value}", self.path);
        let answers = Vec::from_iter(self.comparators.iter().map(|it| it.holds_for(&value)));
        if answers.contains(&Ok(false)) {
            return Err(Miss::Fail(seen));
        }
        answers.into_iter().find_map(Result::err).map_or(Ok(seen), |why| Err(Miss::Unknown(why)))
    }
}

impl Comparator {
    fn holds_for(&self, value: &Value) -> Result<bool, String> {
        match self {
            Self::Equals(wanted) => Ok(are_equal(value, wanted)),
            Self::GreaterThan(bound) => Ok(value.as_f64().is_some_and(|number| number > *bound)),
            Self::LessThan(bound) => Ok(value.as_f64().is_some_and(|number| number < *bound)),
            Self::Matches(_) if value.is_object() || value.is_array() => Ok(false),
            Self::Matches(regex) => regex.is_match(&text_of(value)),
        }
    }
}

/// A string as it is, and all else as JSON, where `1.0` is `1`.
pub(crate) fn text_of(value: &Value) -> Cow<'_, str> {
    match (value, value.as_f64().filter(|_| value.is_f64())) {
        (Value::String(text), _) => text.into(),
        (_, Some(double)) => double.to_string().into(),
        (other, None) => other.to_string().into(),
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, comparator) in self.comparators.iter().enumerate() {
            formatter.write_str(if index > 0 { " and " } else { "" })?;
            match comparator {
                Comparator::Equals(value) => write!(formatter, "{value}"),
                Comparator::GreaterThan(bound) => write!(formatter, "a number above {bound}"),
                Comparator::LessThan(bound) => write!(formatter, "a number below {bound}"),
                Comparator::Matches(regex) => write!(formatter, "a match of {regex}"),
            }?;
        }
        Ok(())
    }
}
