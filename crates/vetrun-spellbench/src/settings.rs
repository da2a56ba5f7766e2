//! What a host fixes for a game: its rules, clocks and limits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::{Checked, each, require};
use crate::words::{check_extension_name, repeated, words};
use crate::{CardNameDomain, Seat};

words! {
    #[derive(JsonSchema)]
    OpponentDecklist { Visible, Hidden }
    #[derive(JsonSchema)]
    MulliganRule { London, None }
    #[derive(JsonSchema)]
    StartingPlayer { HostAssigned, TossWinnerChooses }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub opponent_decklist: OpponentDecklist,
    pub mulligan: MulliganRule,
    pub starting_player: StartingPlayer,
    /// Null just when the toss decides.
    pub starting_seat: Option<Seat>,
    pub card_name_domain: CardNameDomain,
    /// Those that are enabled.
    pub extensions: Vec<String>,
    pub probe: bool,
}

impl Rules {
    pub fn check(&self) -> Checked {
        require!(
            self.starting_seat.is_some() == (self.starting_player == StartingPlayer::HostAssigned),
            "starting_seat must be null just when starting_player is toss_winner_chooses"
        );
        each("extensions", &self.extensions, |name| check_extension_name(name))?;
        require!(repeated(&self.extensions).is_none(), "extensions repeats a name");
        self.card_name_domain.check()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeControl {
    /// From a process's start to its `hello_ok`.
    pub startup_ms: u64,
    pub game_start_ms: u64,
    pub bank_ms: u64,
    pub increment_ms: u64,
    pub max_decision_ms: u64,
    pub engine_step_ms: u64,
}

impl Default for TimeControl {
    fn default() -> Self {
        Self {
            startup_ms: 300_000,
            game_start_ms: 60_000,
            bank_ms: 600_000,
            increment_ms: 2_000,
            max_decision_ms: 60_000,
            engine_step_ms: 120_000,
        }
    }
}

/// A decision here is a whole group, and a step is one answer. Only the cap of a turn counts
/// answers, whatever its name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub max_decisions: u64,
    pub max_steps: u64,
    pub max_seat_decisions_per_turn: u64,
    pub max_seat_decisions_per_game: u64,
    pub max_seat_steps_per_game: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_decisions: 10_000,
            max_steps: 100_000,
            max_seat_decisions_per_turn: 500,
            max_seat_decisions_per_game: 4_999,
            max_seat_steps_per_game: 49_999,
        }
    }
}

/// Declared to the bots, and not enforced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resources {
    pub cpus: u32,
    pub memory_mb: u32,
    pub gpu: bool,
    pub engine_cpus: u32,
}

impl Default for Resources {
    fn default() -> Self {
        Self { cpus: 1, memory_mb: 4096, gpu: false, engine_cpus: 1 }
    }
}
