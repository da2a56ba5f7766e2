//! Plays one game.
