//! What the closed manifest has no place for.
