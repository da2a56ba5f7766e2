//! Copilot.
