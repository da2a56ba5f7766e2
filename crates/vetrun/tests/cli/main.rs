//! The real binary with real child processes, a module for each behaviour.

#![allow(clippy::unwrap_used, clippy::panic, clippy::disallowed_methods, reason = "tests")]

mod bad_input;
mod builtin;
mod checks;
mod durability;
mod endings;
mod environment;
mod gates;
mod isolation;
mod mcp;
mod plain_command;
mod processes;
mod reports;
mod resume;
#[path = "../support/mod.rs"]
mod support;
mod triggers;
