//! Token counts. Each vendor has its own vocabulary, so for most models these are estimates.

use std::collections::HashSet;
use std::io;

/// By `o200k_base`, which the first call takes a moment to load. Naming no other vocabulary, nor a
/// function that chooses among them, keeps the others out of the binary.
pub fn count_tokens(text: &str) -> io::Result<usize> {
    // `count_ordinary` would panic where this gives up, as on a megabyte of spaces.
    let counted = tiktoken_rs::o200k_base_singleton().count(text, &HashSet::new());
    counted.map_err(|error| io::Error::other(format!("its tokens cannot be counted: {error}")))
}
