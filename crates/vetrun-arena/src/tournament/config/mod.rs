//! A tournament's config. Written out again, it has its defaults filled as SpellBench fills them.

mod flaws;
mod read;

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use vetrun_input::Digest;
use vetrun_spellbench::{
    DeckRow, Limits, MulliganRule, OpponentDecklist, Resources, Seat, StartingPlayer, TimeControl,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    schema: Schema,
    pub(super) tournament_dir: String,
    pub(super) format: String,
    pub(super) engine: Engine,
    pub(super) bots: Vec<Bot>,
    pub(super) pairs_per_matchup: u32,
    pub(super) stats_seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    decks: Option<Vec<DeckChoice>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deck_pool: Option<Vec<DeckChoice>>,
    #[serde(default, skip_serializing_if = "is_default")]
    deck_pairing: DeckPairing,
    #[serde(default)]
    pub(super) rules: RuleChoices,
    #[serde(default)]
    pub(super) extensions: Vec<String>,
    #[serde(default)]
    pub(super) native_id_audits: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) time_control: TimeControl,
    #[serde(default)]
    pub(super) limits: Limits,
    #[serde(default)]
    pub(super) resources: Resources,
    #[serde(default = "number::<2000>")]
    pub(super) bootstrap_replicates: u32,
    rating_anchor: Option<String>,
    #[serde(default = "number::<1>")]
    pub(super) workers: u32,
    #[serde(default = "yes")]
    pub(super) include_self_play: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    matchups: Option<Vec<Vec<String>>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) core_accounting: CoreAccounting,
    /// The one key that is vetrun's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) gate: Option<StrengthGate>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Schema {
    #[serde(rename = "spellbench-tournament-config/v2")]
    V2,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Engine {
    pub(super) command: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bot {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) r#type: BotType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) command: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) checkpoint: Option<String>,
    #[serde(default)]
    pub(super) seed: u64,
    #[serde(default = "any")]
    pub(super) engine: String,
    #[serde(default = "unspecified")]
    pub(super) owner: String,
    #[serde(default)]
    pub(super) training_style_tags: Vec<String>,
    #[serde(default)]
    pub(super) registered_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) evaluation_identity: Option<Digest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) evaluation_inputs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BotType {
    Builtin,
    Subprocess,
}

/// Either the id alone, or the other two.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeckChoice {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) catalog_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) decklist: Option<Vec<DeckRow>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum DeckPairing {
    #[default]
    Mirror,
    AllPairs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CoreAccounting {
    #[default]
    Concurrent,
    Sequential,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RuleChoices {
    pub(super) opponent_decklist: OpponentDecklist,
    pub(super) mulligan: MulliganChoice,
    pub(super) starting_player: StartingPlayer,
    #[serde(deserialize_with = "seat_or_null")]
    pub(super) starting_seat: Option<Seat>,
}

impl Default for RuleChoices {
    fn default() -> Self {
        Self {
            opponent_decklist: OpponentDecklist::Visible,
            mulligan: MulliganChoice::Auto,
            starting_player: StartingPlayer::HostAssigned,
            starting_seat: Some(Seat::P0),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MulliganChoice {
    Auto,
    London,
    None,
}

impl MulliganChoice {
    pub(crate) fn among(self, supported: &[MulliganRule]) -> MulliganRule {
        match self {
            Self::Auto if supported.contains(&MulliganRule::London) => MulliganRule::London,
            Self::London => MulliganRule::London,
            Self::Auto | Self::None => MulliganRule::None,
        }
    }
}

/// Strict JSON has no fractions, so all of this is in whole numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StrengthGate {
    pub(super) stronger: String,
    pub(super) than: String,
    #[serde(default = "usual_leads")]
    pub(super) elo: Vec<i32>,
    #[serde(default = "number::<95>")]
    pub(super) confidence_percent: u32,
}

impl Config {
    /// The two decks, or the pool.
    pub(crate) fn decks(&self) -> &[DeckChoice] {
        self.decks.as_deref().or(self.deck_pool.as_deref()).unwrap_or_default()
    }

    /// The decks of p0 and p1, by index, that the pairs of a matchup go through in turn.
    pub(crate) fn deck_cycle(&self) -> Vec<[usize; 2]> {
        let size = self.decks().len();
        match (&self.decks, self.deck_pairing) {
            (Some(_), _) => vec![[0, 1]],
            (None, DeckPairing::Mirror) => (0..size).map(|deck| [deck; 2]).collect(),
            (None, DeckPairing::AllPairs) => {
                let both_ways =
                    |[a, b]: [usize; 2]| [[a, b], [b, a]].into_iter().take(1 + usize::from(a != b));
                in_twos(size).flat_map(both_ways).collect()
            }
        }
    }

    /// The bots of each, by index.
    pub(crate) fn matchups(&self) -> Vec<[usize; 2]> {
        let named = |names: &Vec<String>| match &names[..] {
            [first, second] => Some([self.bot_named(first)?, self.bot_named(second)?]),
            _ => None,
        };
        match &self.matchups {
            Some(listed) => listed.iter().filter_map(named).collect(),
            None => {
                in_twos(self.bots.len()).filter(|[a, b]| self.include_self_play || a != b).collect()
            }
        }
    }

    /// The bot whose rating is fixed, by index.
    pub(crate) fn anchor(&self) -> usize {
        self.rating_anchor.as_deref().and_then(|name| self.bot_named(name)).unwrap_or(0)
    }

    fn bot_named(&self, name: &str) -> Option<usize> {
        self.bots.iter().position(|bot| bot.name == name)
    }

    /// Whether a config from a run file can be trusted as one that was read and checked.
    pub(crate) fn is_sound(&self) -> bool {
        self.flaws().is_empty()
    }

    fn with_defaults(mut self) -> Self {
        self.rating_anchor = self.bots.get(self.anchor()).map(|bot| bot.name.clone());
        let decks = self.decks.iter_mut().chain(&mut self.deck_pool).flatten();
        for rows in decks.filter_map(|deck| deck.decklist.as_mut()) {
            rows.sort_by(|one, other| one.name.cmp(&other.name));
        }
        self
    }
}

/// Every `[a, b]` with `a <= b < size`, in order.
fn in_twos(size: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..size).flat_map(move |a| (a..size).map(move |b| [a, b]))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn number<const N: u32>() -> u32 {
    N
}

fn yes() -> bool {
    true
}

fn any() -> String {
    "any".to_owned()
}

fn unspecified() -> String {
    "unspecified".to_owned()
}

fn usual_leads() -> Vec<i32> {
    vec![0, 20]
}

/// Anywhere else in a config, null is an error.
fn seat_or_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Seat>, D::Error> {
    Option::deserialize(Value::deserialize(deserializer)?).map_err(Error::custom)
}
