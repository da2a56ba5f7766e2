//! What runs, workers and the cache write. The published schemas are generated from these types.
//!
//! A field that may be `null` is an `Option`, and one that may be absent is also skipped.

mod artifact;
mod attempt;
mod cache;
mod check;
mod datamonger;
mod dataset;
mod envelope;
mod export;
mod inspection;
mod measurement;
mod read;
mod run;
pub(crate) mod scalar;

pub use artifact::*;
pub use attempt::*;
pub use cache::*;
pub use check::*;
pub use datamonger::*;
pub use dataset::*;
pub use envelope::*;
pub use export::*;
pub use inspection::*;
pub use measurement::*;
pub use read::{Unreadable, from_value, read};
pub use run::*;
pub use scalar::{Object, STORED_ID, True, Version};
