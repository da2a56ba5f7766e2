//! Every card that the engine knows.

use vetrun_spellbench::{CardType, Characteristics, Color, Supertype};

#[derive(Debug)]
pub(crate) struct Card {
    pub(crate) name: &'static str,
    /// Any land pays for one.
    pub(crate) cost: u32,
    pub(crate) face: Face,
    color: Option<Color>,
    subtype: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Face {
    Land,
    Creature {
        power: u16,
        toughness: u16,
    },
    /// An instant that deals damage to a creature or a player.
    Burn {
        damage: u16,
    },
    Artifact,
}

/// The duel's cards, which are invented.
pub(crate) static DUEL: [Card; 8] = [
    Card::land("Open Steppe", "steppe"),
    Card::creature("Cinder Whelp", 1, [2, 1], Color::Red, "drake"),
    Card::creature("Thicket Boar", 2, [2, 2], Color::Green, "boar"),
    Card::creature("Toll Warden", 2, [1, 4], Color::White, "soldier"),
    Card::creature("Scree Ogre", 3, [3, 3], Color::Red, "ogre"),
    Card::creature("Mossback Ox", 4, [4, 4], Color::Green, "ox"),
    Card::creature("Basalt Sleeper", 5, [6, 5], Color::Red, "giant"),
    Card {
        name: "Spark Lash",
        cost: 1,
        face: Face::Burn { damage: 3 },
        color: Some(Color::Red),
        subtype: None,
    },
];

// The scoring game's, as the goldens name them.
pub(crate) static MOUNTAIN: Card = Card::land("Mountain", "mountain");
pub(crate) static RELIC: Card =
    Card { name: "Relic of Progenitus", cost: 1, face: Face::Artifact, color: None, subtype: None };

impl Card {
    const fn land(name: &'static str, subtype: &'static str) -> Self {
        Self { name, cost: 0, face: Face::Land, color: None, subtype: Some(subtype) }
    }

    const fn creature(
        name: &'static str,
        cost: u32,
        [power, toughness]: [u16; 2],
        color: Color,
        subtype: &'static str,
    ) -> Self {
        let face = Face::Creature { power, toughness };
        Self { name, cost, face, color: Some(color), subtype: Some(subtype) }
    }

    /// Power and toughness.
    pub(crate) fn body(&self) -> Option<(u16, u16)> {
        let Face::Creature { power, toughness } = self.face else { return None };
        Some((power, toughness))
    }

    pub(crate) fn characteristics(&self) -> Characteristics {
        let card_type = match self.face {
            Face::Land => CardType::Land,
            Face::Creature { .. } => CardType::Creature,
            Face::Burn { .. } => CardType::Instant,
            Face::Artifact => CardType::Artifact,
        };
        Characteristics {
            supertypes: Vec::from_iter((self.face == Face::Land).then_some(Supertype::Basic)),
            types: vec![card_type],
            subtypes: Vec::from_iter(self.subtype.map(str::to_owned)),
            colors: Vec::from_iter(self.color),
            mana_value: self.cost,
            power: self.body().map(|(power, _)| power.into()),
            toughness: self.body().map(|(_, toughness)| toughness.into()),
            keywords: None,
        }
    }
}
