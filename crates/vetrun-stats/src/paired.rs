//! Tests on paired outcomes.
