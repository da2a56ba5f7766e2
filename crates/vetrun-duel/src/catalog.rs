//! The formats, and the decks that each can be played with.

use std::ops::RangeInclusive;

use vetrun_spellbench::{CatalogDeck, DeckCards, DeckRow};

use crate::cards::{self, Card};
use crate::scoring::Twist;

const DUEL_DECK_SIZES: RangeInclusive<u64> = 10..=250;
/// How many there are of each of [`cards::DUEL`].
const DUEL_DECKS: [(&str, [u32; cards::DUEL.len()]); 2] =
    [("Embers", [12, 5, 4, 0, 4, 0, 0, 5]), ("Boulders", [13, 0, 4, 3, 3, 3, 2, 2])];

/// The list that every deck of the scoring game has, and that has no part in it.
const SCORING_LIST: [(&str, u32); 2] = [("Lightning Bolt", 4), ("Mountain", 18)];
const SCORING_DECKS: [(&str, Option<Twist>); 8] = [
    ("Burn", None),
    ("Elves", None),
    ("Faeries", None),
    ("Crash", Some(Twist::Crash)),
    ("Halt", Some(Twist::Halt)),
    ("Truncate", Some(Twist::Truncate)),
    ("Loop", Some(Twist::Loop)),
    ("Stall", Some(Twist::Stall)),
];
/// It is in the catalog, and no game takes it.
const REFUSED_DECK: &str = "Refuse";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Scoring,
    Duel,
}

/// A deck that its format takes.
pub(crate) struct Deck {
    pub(crate) rows: Vec<DeckRow>,
    /// For the duel, in an order that does not depend on that of the rows.
    pub(crate) cards: Vec<&'static Card>,
    pub(crate) twist: Option<Twist>,
}

impl Format {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Scoring => "pauper-bo1",
            Self::Duel => "duel-bo1",
        }
    }

    pub(crate) fn catalog(self) -> Vec<CatalogDeck> {
        let deck = |name: &str, decklist| CatalogDeck {
            catalog_id: name.to_owned(),
            name: name.to_owned(),
            decklist,
        };
        match self {
            Self::Scoring => {
                let names = SCORING_DECKS.iter().map(|(name, _)| *name).chain([REFUSED_DECK]);
                names.map(|name| deck(name, rows(SCORING_LIST))).collect()
            }
            Self::Duel => {
                let names = || cards::DUEL.iter().map(|card| card.name);
                DUEL_DECKS.map(|(name, counts)| deck(name, rows(names().zip(counts)))).into()
            }
        }
    }

    /// `Err` says why the format cannot be played with it.
    pub(crate) fn deck(self, named: &DeckCards) -> Result<Deck, String> {
        let (rows, twist) = match named {
            DeckCards::Decklist(rows) => (rows.clone(), None),
            DeckCards::CatalogId(id) => {
                let found = self.catalog().into_iter().find(|deck| deck.catalog_id == *id);
                let none = || format!("{} is not played with the deck {id:.60}", self.name());
                let found = found.filter(|_| id != REFUSED_DECK).ok_or_else(none)?;
                let scripted = SCORING_DECKS.iter().find(|(name, _)| name == id);
                (found.decklist, scripted.and_then(|(_, twist)| *twist))
            }
        };
        if let Some(row) = rows.iter().find(|row| !self.knows(&row.name)) {
            return Err(format!("{} has no card {:.60}", self.name(), row.name));
        }
        let cards = if self == Self::Duel { duel_cards(&rows)? } else { Vec::new() };
        Ok(Deck { rows, cards, twist })
    }

    fn knows(self, card: &str) -> bool {
        match self {
            Self::Scoring => SCORING_LIST.iter().any(|(name, _)| *name == card),
            Self::Duel => cards::DUEL.iter().any(|known| known.name == card),
        }
    }
}

fn duel_cards(rows: &[DeckRow]) -> Result<Vec<&'static Card>, String> {
    let size: u64 = rows.iter().map(|row| u64::from(row.count)).sum();
    if !DUEL_DECK_SIZES.contains(&size) {
        let (least, most) = DUEL_DECK_SIZES.into_inner();
        return Err(format!("a deck has {least} to {most} cards, and this one has {size}"));
    }
    let copies = |card: &'static Card| {
        let row = rows.iter().find(|row| row.name == card.name);
        std::iter::repeat_n(card, row.map_or(0, |row| row.count as usize))
    };
    Ok(cards::DUEL.iter().flat_map(copies).collect())
}

fn rows<'a>(counts: impl IntoIterator<Item = (&'a str, u32)>) -> Vec<DeckRow> {
    let held = counts.into_iter().filter(|(_, count)| *count > 0);
    held.map(|(name, count)| DeckRow { name: name.to_owned(), count }).collect()
}
