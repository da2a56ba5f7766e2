//! A first suite for the skill or the server that a folder holds.
