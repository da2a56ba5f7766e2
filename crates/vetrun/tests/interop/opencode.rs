//! Opencode.
