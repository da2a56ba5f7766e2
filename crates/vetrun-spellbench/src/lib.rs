//! The SpellBench v2 protocol: messages, secrets and the validator. Internal to vetrun.
//!
//! This crate starts no process and reads no clock. Types mirror the wire, so a nullable field is
//! an `Option` that is always written.

mod bot;
mod decision;
mod deck;
mod digest;
mod game_end;
pub mod json;
mod message;
mod observation;
mod profile;
mod secret;
mod semantic;
mod settings;
mod validator;
mod words;

pub use bot::Bot;
pub use decision::*;
pub use deck::*;
pub use digest::GameDigest;
pub use game_end::*;
pub use message::*;
pub use observation::*;
pub use profile::*;
pub use secret::*;
pub use semantic::*;
pub use settings::*;
pub use validator::{Rule, Validator, Violation};
pub use words::*;
