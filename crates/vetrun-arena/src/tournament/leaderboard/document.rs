//! `leaderboard.json`. Strict JSON has no fractions, so every figure is made of whole numbers.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_spellbench::ForfeitCause;
use vetrun_spellbench::json::MAX_INTEGER;
use vetrun_stats::SignTest;

use super::tally::{GameCounts, Record};
use crate::tournament::ledger::DeckEntry;
use crate::tournament::setup::Entrant;

pub(super) const NOTES: [&str; 7] = [
    "A game is rated if it ends naturally or by a forfeit, which is a loss. Halted and truncated games are not.",
    "Ratings, scores, intervals and sign tests take only pairs whose two games are both rated. Wins, draws and losses take every rated game.",
    "A bot's games against itself count once for each seat, and have no part in its rating.",
    "The fit gives every matchup one more game, a draw. Intervals come from fitting again to pairs resampled within each matchup.",
    "Elo is 1000 + 400 / ln(10) times the rating, which is the logarithm of a bot's strength over the anchor's.",
    "A deck slice rates the games of one pairing of decks, and a subrating the games among the bots with one tag.",
    "A halt or a truncation is attributed to the bot that made the last selection before it.",
];

pub(crate) struct Leaderboard {
    pub(super) format: String,
    pub(super) anchor: Entrant,
    pub(crate) table: Table,
    pub(super) matchups: Vec<MatchupRow>,
    pub(super) slices: Vec<Slice>,
    pub(super) subratings: Vec<Subrating>,
}

impl Leaderboard {
    pub(crate) fn to_json(&self) -> Value {
        let (Entrant { bot_id, name, version, .. }, table) = (&self.anchor, &self.table);
        json!({
            "schema": "spellbench-leaderboard/v2",
            "format": self.format,
            "status": table.status,
            "fit_error": table.fit_error,
            "anchor": {"bot_id": bot_id, "name": name, "version": version},
            "games": table.games,
            "bt": {
                "algorithm": "Bradley-Terry by minorisation, relative to the anchor",
                "anchor_bot_id": bot_id,
                "iterations": table.iterations,
                "rating_bootstrap": table.rating_bootstrap,
                "stats_seed_version": "spellbench-arena-stats-seed-v1",
                "virtual_draws_per_matchup": 1,
            },
            "rows": table.rows,
            "matchups": self.matchups,
            "slices": {"deck": self.slices},
            "subratings": self.subratings,
            "notes": NOTES,
        })
    }
}

/// The bots, strongest first.
#[derive(Serialize)]
pub struct Table {
    pub status: Status,
    pub fit_error: Option<&'static str>,
    pub games: GameCounts,
    #[serde(skip)]
    pub(super) iterations: Option<u32>,
    pub(super) rating_bootstrap: Bootstrap,
    pub rows: Vec<BotRow>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    NoRatedGames,
    FitFailed,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Serialize)]
pub(super) struct Bootstrap {
    pub(super) status: &'static str,
    pub(super) replicates: u32,
    pub(super) failed_replicates: u32,
    pub(super) seed: Option<u64>,
}

#[derive(Serialize)]
pub struct RatedBot {
    pub bot_id: Digest,
    pub name: String,
    pub version: String,
    pub(super) rating_log_units_e6: Option<i64>,
    pub elo_milli: Option<i64>,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Serialize)]
pub struct BotRow {
    pub rank: Option<u32>,
    pub(super) rated: bool,
    #[serde(flatten)]
    pub bot: RatedBot,
    pub(super) training_style_tags: Vec<String>,
    pub(super) ci95_log_units_e6: Option<[i64; 2]>,
    pub ci95_elo_milli: Option<[i64; 2]>,
    pub(super) games_played: u64,
    pub forfeit_losses: u64,
    pub forfeits_by_cause: BTreeMap<ForfeitCause, u64>,
    pub halts_attributed: u64,
    pub(super) halt_rate: Option<Fraction>,
    pub truncations_attributed: u64,
    pub(super) truncation_rate: Option<Fraction>,
}

/// Bot `a` is the one with the smaller id.
#[derive(Serialize)]
pub struct MatchupRow {
    pub(super) a_bot_id: Digest,
    pub(super) b_bot_id: Digest,
    pub a_name: String,
    pub b_name: String,
    pub(super) games: u64,
    pub a_wins: u64,
    pub draws: u64,
    pub b_wins: u64,
    pub complete_pairs: u64,
    pub(super) incomplete_pairs: u64,
    pub a_score: Option<Fraction>,
    pub a_score_ci95: Option<ScoreInterval>,
    pub sign_test: Option<PairsWon>,
}

#[derive(Serialize)]
pub struct ScoreInterval {
    pub lower: Fraction,
    pub upper: Fraction,
    pub(super) seed: u64,
    pub(super) replicates: u32,
}

#[derive(Serialize)]
pub struct PairsWon {
    pub(super) wins: u64,
    pub(super) losses: u64,
    pub(super) ties: u64,
    #[serde(serialize_with = "as_fraction")]
    pub p_value: SignTest,
}

/// Both terms are text if the larger one is beyond strict JSON.
fn as_fraction<S: Serializer>(test: &SignTest, serializer: S) -> Result<S::Ok, S::Error> {
    let [num, den] = test.fraction();
    match (num.parse(), den.parse()) {
        (Ok(num), Ok(den @ ..=MAX_INTEGER)) => Fraction { num, den }.serialize(serializer),
        _ => json!({"num": num, "den": den}).serialize(serializer),
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Fraction {
    num: u64,
    den: u64,
}

impl Fraction {
    pub(super) fn new(num: u64, den: u64) -> Option<Self> {
        (den > 0).then_some(Self { num, den })
    }

    pub fn get(self) -> f64 {
        self.num as f64 / self.den as f64
    }
}

#[derive(Serialize)]
pub(super) struct Slice {
    pub(super) label: String,
    pub(super) decks: [DeckEntry; 2],
    #[serde(flatten)]
    pub(super) table: Table,
}

#[derive(Serialize)]
pub(super) struct Subrating {
    pub(super) tag: String,
    pub(super) status: &'static str,
    pub(super) reason: Option<String>,
    pub(super) anchor_bot_id: Option<Digest>,
    pub(super) rows: Vec<RatedBot>,
}

impl Subrating {
    pub(super) fn skipped(tag: &str, reason: &str) -> Self {
        let (tag, reason) = (tag.to_owned(), Some(reason.to_owned()));
        Self { tag, status: "skipped", reason, anchor_bot_id: None, rows: Vec::new() }
    }
}
