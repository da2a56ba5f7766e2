//! The three bots of SpellBench's reference arena, which must pick as those do.

use std::str::FromStr;

use serde::Serialize;
use serde_json::{Value, json};
use vetrun_spellbench::{Bot, BotIdentity, GameStart, Seat, SeatDecision};
use vetrun_stats::SplitMix64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    First,
    Uniform,
    Heuristic,
}

impl Builtin {
    pub const ALL: [Self; 3] = [Self::First, Self::Uniform, Self::Heuristic];
    pub const VERSION: &str = "2.0.0";

    pub fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Uniform => "uniform",
            Self::Heuristic => "heuristic",
        }
    }

    /// Only `uniform` has a use for the seed.
    pub fn start(self, seed: u64) -> Box<dyn Bot> {
        Box::new(Player::new(self, seed))
    }
}

impl FromStr for Builtin {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|bot| bot.name() == name);
        known.ok_or_else(|| {
            format!("the built-in bots are {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

pub(crate) struct Player {
    bot: Builtin,
    seed: u64,
    random: SplitMix64,
}

impl Player {
    pub(crate) fn new(bot: Builtin, seed: u64) -> Self {
        Self { bot, seed, random: SplitMix64::new(seed) }
    }

    pub(crate) fn begin_game(&mut self, agent_seed: u64) {
        self.random = SplitMix64::new(agent_seed ^ self.seed);
    }

    /// A position among the semantics, unless there are none.
    pub(crate) fn pick(
        &mut self,
        seat: Option<Seat>,
        semantics: impl ExactSizeIterator<Item = impl Serialize>,
    ) -> Option<usize> {
        let count = semantics.len();
        match self.bot {
            Builtin::First => (count > 0).then_some(0),
            Builtin::Uniform => {
                self.random.next_u64().checked_rem(count as u64).map(|at| at as usize)
            }
            Builtin::Heuristic => {
                let wishes = semantics.map(|semantic| Wish::of(&json!(semantic), seat));
                wishes.zip(0..).min().map(|(_, position)| position)
            }
        }
    }
}

impl Bot for Player {
    fn identity(&self) -> BotIdentity {
        BotIdentity { name: self.bot.name().to_owned(), version: Builtin::VERSION.to_owned() }
    }

    fn start(&mut self, game: &GameStart) {
        self.begin_game(game.agent_seed);
    }

    fn choose(&mut self, decision: &SeatDecision) -> u32 {
        let semantics = decision.candidates.iter().map(|candidate| &candidate.semantic);
        let position = self.pick(Some(decision.acting_seat), semantics);
        position.map_or(0, |position| decision.candidates[position].candidate_id)
    }
}

/// What `heuristic` wants, best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Wish {
    Keep,
    PlayLand,
    Cast,
    Activate,
    Attack,
    NotBlock,
    Start,
    Other,
}

impl Wish {
    /// From JSON, since a bot must bear with kinds and fields that it does not know.
    fn of(semantic: &Value, seat: Option<Seat>) -> Self {
        match semantic["kind"].as_str().unwrap_or_default() {
            "mulligan" if semantic["keep"] == true => Self::Keep,
            "play_land" => Self::PlayLand,
            "cast_spell" => Self::Cast,
            "activate_ability" | "activate_mana_ability" => Self::Activate,
            "declare_attack" if !semantic["defender"].is_null() => Self::Attack,
            "declare_block" if semantic["attacker"].is_null() => Self::NotBlock,
            "choose_starting_player" if semantic["player"] == json!(seat) => Self::Start,
            _ => Self::Other,
        }
    }
}
