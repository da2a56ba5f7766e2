//! Reads values with the very types that harness-eval demands: `1` is not text, and `yes` is.

use serde_json::Value;
use vetrun_input::{Located, Reader, Unread, suggest};

/// Each reports a value of another type, and then gives nothing.
pub(super) trait Typed {
    fn value(&mut self, part: &Unread) -> Option<Value>;

    /// `wanted` names what `pick` accepts.
    fn such<T>(
        &mut self,
        part: &Unread,
        wanted: &str,
        pick: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T>;

    /// Also reports every key that is not `known`.
    fn mapping(&mut self, part: &Unread, known: &[&str]) -> Option<Unread>;

    fn required(&mut self, mapping: &Unread, key: &str) -> Option<Unread>;

    fn string(&mut self, part: &Unread) -> Option<Located<String>> {
        let value = self.such(part, "text", |value| value.as_str().map(str::to_owned))?;
        Some(Located { value, span: part.span() })
    }

    fn filled_string(&mut self, part: &Unread) -> Option<Located<String>> {
        let filled = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(drop);
        self.such(part, "text that is not empty", filled)?;
        self.string(part)
    }

    fn number(&mut self, part: &Unread) -> Option<f64> {
        self.such(part, "a number", Value::as_f64)
    }

    fn positive(&mut self, part: &Unread) -> Option<f64> {
        self.such(part, "a number above 0", |value| value.as_f64().filter(|number| *number > 0.0))
    }

    fn count(&mut self, part: &Unread) -> Option<u64> {
        self.such(part, "a whole number above 0", |value| {
            value.as_f64().filter(|it| *it > 0.0 && it.fract() == 0.0).map(|count| count as u64)
        })
    }

    fn boolean(&mut self, part: &Unread) -> Option<bool> {
        self.such(part, "`true` or `false`", Value::as_bool)
    }

    fn word(&mut self, part: &Unread, words: &[&str]) -> Option<String> {
        let wanted = format!("one of `{}`", words.join("`, `"));
        self.such(part, &wanted, |it| it.as_str().filter(|it| words.contains(it)).map(Into::into))
    }

    fn list(&mut self, part: &Unread) -> Option<Vec<Unread>> {
        if part.is_list() { Some(part.items()) } else { self.such(part, "a list", |_| None) }
    }

    fn filled_list(&mut self, part: &Unread) -> Option<Vec<Unread>> {
        let items = Some(self.list(part)?).filter(|items| !items.is_empty());
        items.or_else(|| self.such(part, "a list with something in it", |_| None))
    }

    fn strings(&mut self, part: &Unread) -> Option<Vec<Located<String>>> {
        each(self.list(part)?, |item| self.string(item))
    }

    /// Those of a mapping with any keys.
    fn entries(&mut self, part: &Unread) -> Option<Vec<(Located<String>, Unread)>> {
        if !part.is_mapping() {
            return self.such(part, "a mapping", |_| None);
        }
        Some(part.keys().filter_map(|key| part.get(&key).map(|value| (key, value))).collect())
    }
}

/// Reads them all, so that every problem is reported.
pub(super) fn each<P, T>(parts: Vec<P>, read: impl FnMut(&P) -> Option<T>) -> Option<Vec<T>> {
    Vec::from_iter(parts.iter().map(read)).into_iter().collect()
}

impl Typed for Reader {
    fn value(&mut self, part: &Unread) -> Option<Value> {
        self.decode(part, None)
    }

    fn such<T>(
        &mut self,
        part: &Unread,
        wanted: &str,
        pick: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        let value = self.value(part)?;
        pick(&value).or_else(|| {
            let (found, help) = match &value {
                Value::Null => ("nothing".to_owned(), "fill it in, or remove it"),
                Value::Array(items) if items.is_empty() => {
                    ("an empty list".to_owned(), "fill it in")
                }
                Value::Array(_) => ("a list".to_owned(), "write that in its place"),
                Value::Object(_) => ("a mapping".to_owned(), "write that in its place"),
                Value::String(_) => {
                    (format!("{:.60}", value.to_string()), "write that in its place")
                }
                _ if wanted.starts_with("text") => (value.to_string(), "put it in quotes"),
                _ => (value.to_string(), "write that in its place"),
            };
            self.error(part.span(), format!("expected {wanted}, found {found}"), help);
            None
        })
    }

    fn mapping(&mut self, part: &Unread, known: &[&str]) -> Option<Unread> {
        if !part.is_mapping() {
            return self.such(part, "a mapping", |_| None);
        }
        for key in part.keys().filter(|key| !known.contains(&key.as_str())) {
            let help = match key.as_str() {
                "<<" => "this format merges nothing: write the keys out".to_owned(),
                key => suggest(key, known.iter().copied()),
            };
            self.ignored(key.span, format!("unknown key `{key}` has no effect"), help);
        }
        Some(part.clone())
    }

    fn required(&mut self, mapping: &Unread, key: &str) -> Option<Unread> {
        mapping.get(key).or_else(|| {
            self.error(mapping.span(), format!("`{key}` is missing"), "add it");
            None
        })
    }
}
