//! Durable publication, and the content-addressed cache of datasets. Internal to vetrun.
//!
//! All of it rests on one rule: a folder is built and synced under a name that no reader looks at,
//! and takes its own name by a rename. So a process may be killed at any moment.

mod artifact;
mod cache;
mod catalog;
mod derivation;
mod disk;
mod error;
mod lease;
mod maintenance;
mod object;
mod place;
mod shelf;

pub use artifact::{media_type, verify_artifact};
pub use cache::{Cache, Object};
pub use disk::copy_tree;
pub use error::Error;
pub use maintenance::Maintenance;
pub use object::{NoObjectId, ObjectId};
pub use shelf::{Sealed, Shelf, Staged};
