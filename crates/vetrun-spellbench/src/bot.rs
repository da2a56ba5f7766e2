//! A bot that needs no process of its own.

use crate::{BotIdentity, GameStart, SeatDecision};

/// It is told just what a bot behind a pipe would be.
pub trait Bot: Send {
    fn identity(&self) -> BotIdentity;

    /// Called before each game's first decision.
    fn start(&mut self, game: &GameStart);

    /// The id of a candidate. A host passes only decisions that it has validated.
    fn choose(&mut self, decision: &SeatDecision) -> u32;
}
