//! Intervals and tests. Internal to vetrun; nothing here does I/O.

mod interval;
pub mod paired;

pub use interval::{Interval, wilson};
