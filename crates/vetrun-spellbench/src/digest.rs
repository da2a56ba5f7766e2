//! The hash chain over a game's engine traffic.

use std::fmt;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::GameEnd;
use crate::json::Canonical;

#[derive(Clone, Copy, Debug)]
pub struct GameDigest([u8; 32]);

impl GameDigest {
    pub fn start(reset: &Canonical) -> Self {
        Self::link(b"spellbench/v2/game-digest", reset.without("request_id"))
    }

    /// Folds in a `step`, or a response of the engine.
    pub fn add(&mut self, message: &Canonical) {
        *self = Self::link(&self.0, message.without("request_id"));
    }

    /// Folds in an end that the host decided.
    pub fn adjudicate(&mut self, end: &GameEnd) {
        let GameEnd { classification, outcome, reason, winner } = end;
        let record = json!({"adjudication": {
            "classification": classification, "outcome": outcome, "reason": reason, "winner": winner,
        }});
        *self = Self::link(&self.0, [record.to_string().as_bytes(), &[]]);
    }

    fn link(before: &[u8], [head, tail]: [&[u8]; 2]) -> Self {
        Self(
            Sha256::new_with_prefix(before).chain_update(head).chain_update(tail).finalize().into(),
        )
    }
}

impl fmt::Display for GameDigest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "sha256:{}", hex::encode(self.0))
    }
}
