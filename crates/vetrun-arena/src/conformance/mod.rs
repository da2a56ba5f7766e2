//! Checks of an engine or a bot against the protocol.
