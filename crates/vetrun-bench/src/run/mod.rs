//! Makes a benchmark's attempts for the engine.

mod refusal;

pub use refusal::Refusal;
