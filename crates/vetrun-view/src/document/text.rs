//! Text of any length, in pieces that a page can show.

use std::borrow::Cow;

use serde::Serialize;

const EXCERPT_BYTES: usize = 16 << 10;
const PAGE_BYTES: usize = 128 << 10;

/// The start of a text.
#[derive(Serialize)]
pub(super) struct Excerpt {
    text: String,
    /// How many bytes follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<usize>,
}

impl Excerpt {
    pub(super) fn of(text: impl AsRef<[u8]>) -> Self {
        let bytes = text.as_ref();
        let (start, rest) = bytes.split_at(boundary(bytes, EXCERPT_BYTES));
        let more = Some(rest.len()).filter(|more| *more > 0);
        Self { text: String::from_utf8_lossy(start).into_owned(), more }
    }
}

/// A page of one part of an attempt's evidence.
#[derive(Serialize)]
pub(crate) struct PartPage<'a> {
    text: Cow<'a, str>,
    pages: usize,
    bytes: usize,
}

impl<'a> PartPage<'a> {
    /// `number` is from 1.
    pub(crate) fn new(part: &'a [u8], number: usize) -> Option<Self> {
        let pages = part.len().div_ceil(PAGE_BYTES).max(1);
        (1..=pages).contains(&number).then(|| {
            let [start, end] = [number - 1, number].map(|page| boundary(part, page * PAGE_BYTES));
            Self { text: String::from_utf8_lossy(&part[start..end]), pages, bytes: part.len() }
        })
    }
}

/// The nearest place at or before `at` that is not inside a character of UTF-8.
fn boundary(bytes: &[u8], at: usize) -> usize {
    let at = at.min(bytes.len());
    let starts = |place: &usize| *place == 0 || bytes.get(*place).is_none_or(|it| it >> 6 != 0b10);
    (at.saturating_sub(3)..=at).rev().find(starts).unwrap_or(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_join_to_the_whole_and_split_no_character() {
        let whole = "€".repeat(PAGE_BYTES);
        let pages = (1..).map_while(|number| PartPage::new(whole.as_bytes(), number));
        assert_eq!(String::from_iter(pages.map(|page| page.text)), whole);
        assert!(PartPage::new(whole.as_bytes(), 0).is_none());
        assert!(PartPage::new(whole.as_bytes(), usize::MAX).is_none());
    }
}
