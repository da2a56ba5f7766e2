//! RFC 8785, for documents whose numbers are all integers.

use std::ops::Range;

use serde::Serialize;

use super::{Json, Mismatch, Object};

/// `serde_json` escapes just what RFC 8785 does, and a tree's keys are in order already.
fn print(value: &impl Serialize, text: &mut Vec<u8>) {
    // Neither a tree nor a `Vec` can fail.
    let _ = serde_json::to_writer(text, value);
}

/// A message in canonical form, whose fields can be cut out without printing it again.
#[derive(Debug, Default)]
pub struct Canonical {
    text: Vec<u8>,
    /// Where each `"key":value` lies.
    fields: Vec<Range<usize>>,
}

impl Canonical {
    pub fn of(message: &impl Serialize) -> Result<Self, Mismatch> {
        let text = serde_json::to_vec(message).map_err(Mismatch::new)?;
        let mut canonical = Self::default();
        canonical.set(&Json::parse(&text)?.into_object()?);
        Ok(canonical)
    }

    /// Replaces the message, and keeps the buffers.
    pub fn set(&mut self, message: &Object<'_>) {
        self.fields.clear();
        self.text.clear();
        self.text.push(b'{');
        for (key, value) in &message.0 {
            if !self.fields.is_empty() {
                self.text.push(b',');
            }
            let start = self.text.len();
            print(key, &mut self.text);
            self.text.push(b':');
            print(value, &mut self.text);
            self.fields.push(start..self.text.len());
        }
        self.text.push(b'}');
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.text
    }

    /// The canonical form of one field's value. `key` must need no escape.
    pub fn field(&self, key: &str) -> Option<&[u8]> {
        self.fields.iter().find_map(|field| self.value_in(field, key))
    }

    /// The two pieces that are left without a field.
    pub(crate) fn without(&self, key: &str) -> [&[u8]; 2] {
        let Some(index) = self.fields.iter().position(|field| self.value_in(field, key).is_some())
        else {
            return [&self.text, &[]];
        };
        let Range { start, end } = self.fields[index];
        match (index, self.fields.len()) {
            (0, 1) => [b"{", b"}"],
            (0, _) => [b"{", &self.text[end + 1..]],
            _ => [&self.text[..start - 1], &self.text[end..]],
        }
    }

    fn value_in(&self, field: &Range<usize>, key: &str) -> Option<&[u8]> {
        self.text[field.start + 1..field.end].strip_prefix(key.as_bytes())?.strip_prefix(b"\":")
    }
}
