//! A SpellBench engine and bots. Internal to vetrun.
//!
//! Each role is a [`Server`] of lines. The engine plays the scoring game of the protocol's goldens,
//! and a small duel.

mod agent;
mod bots;
mod cards;
mod catalog;
mod duel;
mod engine;
mod pregame;
mod question;
mod scoring;
mod server;
mod table;
mod view;

pub use agent::Agent;
pub use bots::Builtin;
pub use engine::{Engine, Mode};
pub use server::{Server, Stop};
