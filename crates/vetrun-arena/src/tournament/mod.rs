//! Tournaments as a kind of the engine.
