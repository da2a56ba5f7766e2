//! Bot tournaments. Internal to vetrun.

pub mod conformance;
pub mod host;
pub mod replay;
pub mod tournament;

/// This kind's name in a plan.
pub const KIND: &str = "tournament";
