//! Agent suites: their format, attempts, trajectories and checks. Internal to vetrun.
//!
//! A [`Suite`] is loaded from the user's files. A [`Runner`] makes its attempts for the engine, and
//! a [`SuiteGrader`] puts its checks to their stored evidence. Neither spawns or schedules by itself.

mod adapter;
pub mod builtin;
mod check;
mod confine;
pub mod doctor;
pub mod evidence;
mod grader;
pub mod init;
mod installed;
pub mod judge;
pub mod lint;
mod prices;
pub mod rehearse;
pub mod replay;
mod run;
mod script;
mod suite;
mod text;
pub mod trajectory;
pub mod waza;

pub use adapter::AgentName;
pub use grader::SuiteGrader;
pub use run::Runner;
pub use suite::{Dialect, Original, Purpose, Request, Suite, harness_eval, suite_schema};
pub use vetrun_engine::Unready;

/// This kind's name in a plan.
pub const KIND: &str = "agent";
