//! Solver benchmarks. Internal to vetrun.

pub mod dataset;
pub mod evidence;
mod grader;
pub mod history;
pub mod inspect;
pub mod run;
pub mod settings;
mod suite;
pub mod worker;

pub use grader::Verdicts;
pub use suite::{Request, Suite};
pub use vetrun_metewand::MANIFEST;

/// As in a plan.
pub const KIND: &str = "benchmark";
