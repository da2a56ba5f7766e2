//! Decks, and the ids that are computed from them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use vetrun_input::Digest;

use crate::json::{Checked, Json, Mismatch, Object, each, require};
use crate::words::{check_card_name, repeated};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeckRow {
    pub name: String,
    pub count: u32,
}

pub fn check_decklist(rows: &[DeckRow]) -> Checked {
    require!(!rows.is_empty(), "the decklist is empty");
    each("decklist", rows, |row| {
        require!(row.count > 0, "the count of {:?} is 0", row.name);
        check_card_name(&row.name)
    })?;
    let twice = repeated(rows.iter().map(|row| &row.name));
    twice.map_or(Ok(()), |name| Err(Mismatch::new(format_args!("the decklist repeats {name:?}"))))
}

/// The same for any order of the rows.
pub fn deck_id(rows: &[DeckRow]) -> String {
    let rows = BTreeSet::from_iter(rows.iter().map(|row| (&row.name, row.count)));
    id_of(&rows.iter().map(|(name, count)| json!({"count": count, "name": name})).collect())
}

/// The value's keys must be in canonical order.
fn id_of(value: &Value) -> String {
    format!("sha256:{}", Digest::of(value.to_string().as_bytes()))
}

fn check_id(id: &str) -> Checked {
    let digits = id.strip_prefix("sha256:").and_then(crate::secret::from_lowercase_hex);
    require!(digits.is_some(), "{id:?} is not `sha256:` and 64 lowercase hex digits");
    Ok(())
}

/// A deck as a bot is shown it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deck {
    pub deck_id: String,
    pub name: String,
    pub decklist: Vec<DeckRow>,
}

impl Deck {
    pub fn new(name: String, mut decklist: Vec<DeckRow>) -> Self {
        decklist.sort_by(|left, right| left.name.cmp(&right.name));
        Self { deck_id: deck_id(&decklist), name, decklist }
    }
}

/// A deck that an engine has by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogDeck {
    pub catalog_id: String,
    pub name: String,
    pub decklist: Vec<DeckRow>,
}

/// How an engine is told which cards a deck holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeckCards {
    CatalogId(String),
    Decklist(Vec<DeckRow>),
}

impl DeckCards {
    pub(crate) fn check(&self) -> Checked {
        match self {
            Self::CatalogId(id) => {
                require!(!id.is_empty(), "catalog_id is empty");
                Ok(())
            }
            Self::Decklist(rows) => check_decklist(rows),
        }
    }
}

/// A deck as `reset` carries it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ResetDeck {
    pub deck_id: String,
    #[serde(flatten)]
    pub cards: DeckCards,
}

impl ResetDeck {
    pub(crate) fn check(&self) -> Checked {
        check_id(&self.deck_id)?;
        self.cards.check()
    }
}

impl<'de> Deserialize<'de> for ResetDeck {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Object::deserialize(deserializer)?;
        let deck_id = fields.take("deck_id").map_err(Error::custom)?;
        Ok(Self { deck_id, cards: Json::Object(fields).read().map_err(Error::custom)? })
    }
}

/// The names that a choice of a card's name may offer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CardNameDomain {
    pub domain_id: String,
    pub names: Vec<String>,
}

impl CardNameDomain {
    /// Every name in these rows, which may be those of many decks.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a DeckRow>) -> Self {
        let names = BTreeSet::from_iter(rows.into_iter().map(|row| &row.name));
        Self { domain_id: id_of(&json!(names)), names: names.into_iter().cloned().collect() }
    }

    pub(crate) fn check(&self) -> Checked {
        check_id(&self.domain_id)?;
        each("names", &self.names, |name| check_card_name(name))?;
        require!(repeated(&self.names).is_none(), "card_name_domain repeats a name");
        Ok(())
    }
}
