//! Intervals, tests and stopping rules. Internal to vetrun; nothing here does I/O.

mod betting;
mod clustered;
mod gsprt;
mod interval;
pub mod paired;
mod repeated;
mod root;
mod spread;
mod wald;

pub use betting::Pairs;
pub use clustered::Clustered;
pub use gsprt::pentanomial_log_ratio;
pub use interval::{
    Interval, clopper_pearson, robbins, robbins_at, robbins_excludes, wilson, wilson_at,
};
pub use repeated::{pass_all_k, pass_at_k};
pub use spread::{Spread, bootstrap};
pub use wald::{Bounds, Wald};
