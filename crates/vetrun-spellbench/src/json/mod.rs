//! The protocol's JSON: strict when it is read, and canonical when a host writes it.
//!
//! A line is parsed once, into a tree that borrows its text. The canonical form and the typed
//! message both come from that tree, so what is forwarded is what was validated.

mod canonical;
mod reading;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;
use std::io::{self, BufRead, Read};

pub use canonical::Canonical;
pub use tree::{Json, Object};

/// The most that a line may hold, without its end.
pub const MAX_LINE_BYTES: usize = 8 << 20;
/// The largest integer that every JSON reader keeps exactly.
pub const MAX_INTEGER: u64 = (1 << 53) - 1;

/// Reads the next line into `line`, and says whether there was one. Of a line that is too long it
/// keeps only enough for [`Json::from_line`] to refuse it.
pub fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    let most = MAX_LINE_BYTES + "\r\n".len();
    let count = input.by_ref().take(most as u64).read_until(b'\n', line)?;
    if count == most && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(count > 0)
}

/// How a message departs from the protocol, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    path: String,
    cause: String,
}

impl Mismatch {
    /// The cause can quote a peer, so it is cut to this many characters.
    const LONGEST: usize = 400;

    pub fn new(cause: impl fmt::Display) -> Self {
        let cause = format!("{:.most$}", cause.to_string(), most = Self::LONGEST);
        Self { path: String::new(), cause }
    }

    pub(crate) fn under(mut self, key: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{key:.60}{dot}{}", self.path);
        self
    }

    pub(crate) fn at(self, index: usize) -> Self {
        self.under(&format!("[{index}]"))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(formatter, "{}: ", self.path)?;
        }
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Mismatch {}

impl serde::de::Error for Mismatch {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

pub(crate) type Checked = Result<(), Mismatch>;

/// Returns a [`Mismatch`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::json::Mismatch::new(format_args!($($cause)+)));
        }
    };
}
pub(crate) use require;

/// Checks the items of the array `key`.
pub(crate) fn each<'a, T: 'a>(
    key: &str,
    items: impl IntoIterator<Item = &'a T>,
    mut check: impl FnMut(&'a T) -> Checked,
) -> Checked {
    let mut items = items.into_iter().enumerate();
    items.try_for_each(|(index, item)| check(item).map_err(|flaw| flaw.at(index).under(key)))
}
