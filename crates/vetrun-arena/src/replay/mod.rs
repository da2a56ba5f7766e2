//! Plays a stored transcript again.
