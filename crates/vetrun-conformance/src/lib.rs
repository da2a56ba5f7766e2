//! Conformance suites: black-box cases for a command-line program, in skill-map's format. Internal
//! to vetrun.
//!
//! A [`Suite`] is loaded from the user's files. A [`Runner`] makes its attempts for the engine, and
//! a [`SuiteGrader`] puts its assertions to their stored evidence. Neither spawns or schedules by
//! itself.

mod assertion;
pub mod evidence;
mod failure;
mod grader;
mod run;
mod sanitise;
mod sm;
mod suite;

pub use failure::Failure;
pub use grader::SuiteGrader;
pub use run::Runner;
pub use sanitise::sanitise;
pub use suite::{Case, Request, Scope, Suite};

/// This kind's name in a plan.
pub const KIND: &str = "conformance";
