//! Solver benchmarks. Internal to vetrun.

pub mod dataset;
pub mod history;
pub mod inspect;
pub mod run;
pub mod settings;
pub mod worker;
