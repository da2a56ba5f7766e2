//! How a game can end.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::words::words;
use crate::{Rule, Seat};

const FORFEIT: &str = "forfeit:";
const VIOLATION: &str = "host_validator:";
const ENGINE_FAULT: &str = "host_engine_fault:";

words! {
    #[derive(JsonSchema)]
    GameOutcome { P0Win, P1Win, Draw, Truncated, Halted }
    /// Only a host may say `forfeit`.
    #[derive(JsonSchema)]
    Classification { Natural, Truncated, Halted, Forfeit }
    #[derive(JsonSchema)]
    ForfeitCause {
        Timeout, Stalling, MalformedResponse, InvalidSelection, AgentError, TransportError,
    }
    #[derive(JsonSchema)]
    EngineFault { Error, Timeout, Transport, Malformed, TerminalCounts, TerminalReason }
}

impl Classification {
    pub fn is_rated(self) -> bool {
        matches!(self, Self::Natural | Self::Forfeit)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GameEnd {
    pub outcome: GameOutcome,
    pub classification: Classification,
    pub winner: Option<Seat>,
    pub reason: String,
}

impl GameEnd {
    /// With no winner it is a draw.
    pub fn natural(winner: Option<Seat>, reason: impl Display) -> Self {
        Self::new(Classification::Natural, winner, reason)
    }

    pub fn truncated(reason: impl Display) -> Self {
        Self::new(Classification::Truncated, None, reason)
    }

    pub fn halted(reason: impl Display) -> Self {
        Self::new(Classification::Halted, None, reason)
    }

    pub fn forfeit(loser: Seat, cause: ForfeitCause) -> Self {
        Self::new(Classification::Forfeit, Some(loser.other()), format_args!("{FORFEIT}{cause}"))
    }

    pub fn mandatory_loop() -> Self {
        Self::natural(None, "mandatory_loop")
    }

    pub fn violation(rule: Rule) -> Self {
        Self::halted(format_args!("{VIOLATION}{rule}"))
    }

    pub fn engine_fault(fault: EngineFault) -> Self {
        Self::halted(format_args!("{ENGINE_FAULT}{fault}"))
    }

    fn new(classification: Classification, winner: Option<Seat>, reason: impl Display) -> Self {
        let outcome = match (classification, winner) {
            (Classification::Truncated, _) => GameOutcome::Truncated,
            (Classification::Halted, _) => GameOutcome::Halted,
            (_, Some(Seat::P0)) => GameOutcome::P0Win,
            (_, Some(Seat::P1)) => GameOutcome::P1Win,
            (_, None) => GameOutcome::Draw,
        };
        Self { outcome, classification, winner, reason: reason.to_string() }
    }

    /// Whether it has a reason, and its outcome, classification and winner agree.
    pub fn is_consistent(&self) -> bool {
        let winner_fits = match self.classification {
            Classification::Natural => true,
            Classification::Forfeit => self.winner.is_some(),
            Classification::Truncated | Classification::Halted => self.winner.is_none(),
        };
        let expected = Self::new(self.classification, self.winner, "");
        winner_fits && self.outcome == expected.outcome && !self.reason.is_empty()
    }

    /// Whether a reader could take the reason for one that only a host gives.
    pub fn has_hosts_reason(&self) -> bool {
        let letters =
            self.reason.nfkc().filter(|letter| !letter.is_whitespace() && !letter.is_control());
        let start: String = letters.flat_map(char::to_lowercase).take(ENGINE_FAULT.len()).collect();
        [FORFEIT, VIOLATION, ENGINE_FAULT].iter().any(|prefix| start.starts_with(prefix))
    }
}
