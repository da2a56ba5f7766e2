//! YAML into `serde` types, with every problem and not just the first.
//!
//! `serde` stops at an error. So after each one we note a repair (leave that node out, or read a
//! mistyped key as the one that was meant) and decode again, until the rest goes through.

mod decode;
mod error;
#[cfg(test)]
mod tests;
mod tree;

use serde::de::DeserializeOwned;

use crate::Span;
use crate::problem::Problem;
use decode::{Decoder, Repair, Repairs};
use error::Key;

/// Decodes `text`, which is file number `file`. Gives up after `patience` problems.
/// `losses` gets the place of each node that was left out.
pub(crate) fn read<T: DeserializeOwned>(
    file: usize,
    text: &str,
    patience: usize,
    problems: &mut Vec<Problem>,
    losses: &mut Vec<Span>,
) -> Option<T> {
    let root = tree::parse(file, text, problems).map_err(|fatal| problems.push(fatal)).ok()?;
    let mut repairs = Repairs::new();
    let mut reported = 0;
    while reported <= patience {
        let error = match T::deserialize(Decoder { node: &root, repairs: &repairs }) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let (culprit, span) = error.culprit.unwrap_or((root.id, root.span));
        if let Some(cause) = error.cause {
            problems.push(Problem::error(span, cause, error.help));
            reported += 1;
        }
        let repair = match error.key {
            Some(Key::Meant(key)) if !repairs.contains_key(&culprit) => Repair::ReadAs(key),
            _ => Repair::LeaveOut,
        };
        if repair == Repair::LeaveOut {
            losses.push(span);
        }
        if repairs.insert(culprit, repair) == Some(Repair::LeaveOut) || culprit == root.id {
            break;
        }
    }
    None
}
