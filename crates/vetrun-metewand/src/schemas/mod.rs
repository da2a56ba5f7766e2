//! The published schemas, generated from these types.
