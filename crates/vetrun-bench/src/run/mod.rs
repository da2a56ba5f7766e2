//! Benchmarks as a kind of the engine.
