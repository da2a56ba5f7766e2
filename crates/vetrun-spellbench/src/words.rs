//! The closed vocabularies, and the rules for open ones.

use std::ops::{Index, IndexMut};

use crate::json::{Checked, require};

/// Defines enums whose variants are written in snake case.
macro_rules! words {
    ($($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $word:ident),+ $(,)? })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$outer])*
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($(#[$inner])* $word),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$word),+];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::json::Mismatch;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(word))
            }
        }
    )+};
}
pub(crate) use words;

words! {
    #[derive(schemars::JsonSchema)]
    Seat { P0, P1 }
    /// In the order that sorts `known`.
    Zone { Battlefield, Command, Exile, Graveyard, Hand, Library, Stack }
    PhaseStep {
        Pregame, Untap, Upkeep, Draw, PrecombatMain, BeginningOfCombat, DeclareAttackers,
        DeclareBlockers, CombatDamage, EndOfCombat, PostcombatMain, EndStep, Cleanup,
    }
    DayNight { Day, Night, None }
    StackKind { Spell, ActivatedAbility, TriggeredAbility }
    /// How the viewer came to know a hidden card, in the order that sorts `known`.
    How { FromPublicZone, LookedAt, OwnPlacement, Revealed, Searching, Tracked }
    Supertype { Basic, Legendary, Ongoing, Snow, World }
    CardType {
        Artifact, Battle, Conspiracy, Creature, Dungeon, Enchantment, Instant, Kindred, Land,
        Phenomenon, Plane, Planeswalker, Scheme, Sorcery, Vanguard,
    }
    /// In the order in which an object lists them.
    Color { White, Blue, Black, Red, Green }
    Mana {
        #[serde(rename = "W")] White,
        #[serde(rename = "U")] Blue,
        #[serde(rename = "B")] Black,
        #[serde(rename = "R")] Red,
        #[serde(rename = "G")] Green,
        #[serde(rename = "C")] Colorless,
    }
    BasicLandType { Plains, Island, Swamp, Mountain, Forest }
    ChosenKind { Color, CardName, CreatureType, CardType, LandType, Number, Player, Mode, Other }

    SpecialAction { TurnFaceUp, Plot, Foretell, Suspend, UnlockDoor, Other }
    CastMethod {
        Normal, Alternative, Flashback, Escape, Evoke, Overload, Adventure, Disturb, Foretell, Plot,
        MdfcBack, SplitLeft, SplitRight, Fuse, Prototype, Morph, Disguise, Madness, Miracle,
        Cascade, Discover, Rebound, Suspend, Free, Other,
    }
    CostKind { Sacrifice, Discard, Exile, Tap, Untap, ReturnToHand, Reveal, RemoveCounter, Other }
    OptionalCost {
        Kicker, Buyback, Entwine, Conspire, Casualty, Bargain, Gift, Offspring, Copy, UnlessPayment,
        Additional, Other,
    }
    Destination {
        Top, Bottom, Graveyard, Exile, Hand, Battlefield,
        #[serde(rename = "pile_0")] Pile0,
        #[serde(rename = "pile_1")] Pile1,
    }
    ReplacedEvent { ZoneChange, Damage, Draw, EnterBattlefield, Counters, Life, Other }
    SelectionPurpose {
        Discard, Sacrifice, Exile, Destroy, ReturnToHand, Search, Reveal, PutOntoBattlefield,
        PutIntoHand, PutIntoGraveyard, LegendRule, Tap, Untap, Delve, Convoke, Attach, Keep, Vote,
        Modes, Other,
    }
    BooleanPurpose {
        MayAbility, OptionalTrigger, MayCast, ChangeCopyTargets, OptionalReplacement, Reveal, Other,
    }
    NumberPurpose { XValue, Amount, LifePayment, CostRepetitions, Vote, Other }
    OptionPurpose { EffectOption, TopOrBottom, OddOrEven, Vote, Other }
    ColorPurpose { Mana, Protection, Effect, Other }
    NamePurpose { CardName, CreatureType, CardType, LandType, BasicLandType, Other }
    OrderPurpose { Triggers, LibraryTop, LibraryBottom, MulliganBottom, Arrangement, Other }
    ArrangePurpose { Scry, Surveil, Dig, LookAtTop, PileSplit, Other }
    DistributePurpose { Damage, CombatDamage, Counters, Mana, Life, Other }
    PilePurpose { Effect, Other }
}

impl Seat {
    pub const BOTH: [Self; 2] = [Self::P0, Self::P1];

    pub fn other(self) -> Self {
        match self {
            Self::P0 => Self::P1,
            Self::P1 => Self::P0,
        }
    }
}

impl<T> Index<Seat> for [T; 2] {
    type Output = T;

    fn index(&self, seat: Seat) -> &T {
        &self[seat as usize]
    }
}

impl<T> IndexMut<Seat> for [T; 2] {
    fn index_mut(&mut self, seat: Seat) -> &mut T {
        &mut self[seat as usize]
    }
}

impl How {
    /// Whether the card can be on view in the present decision.
    pub(crate) fn is_a_look(self) -> bool {
        matches!(self, Self::LookedAt | Self::Revealed | Self::Searching)
    }
}

fn is_snake_case(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

/// A word of an open vocabulary, such as a subtype.
pub(crate) fn check_word(word: &str) -> Checked {
    let starts_well = word.starts_with(|first: char| first.is_ascii_lowercase());
    require!(starts_well && is_snake_case(word), "{word:?} does not match [a-z][a-z0-9_]*");
    Ok(())
}

pub fn check_extension_name(name: &str) -> Checked {
    let fits = name.strip_prefix("x_").is_some_and(|rest| !rest.is_empty() && is_snake_case(rest));
    require!(fits, "{name:?} does not match x_[a-z0-9_]+");
    Ok(())
}

pub(crate) fn check_card_name(name: &str) -> Checked {
    require!(!name.is_empty(), "a card's name is empty");
    require!(name.is_ascii() || unicode_normalization::is_nfc(name), "{name:?} is not in NFC");
    Ok(())
}

/// The first item that repeats an earlier one.
pub(crate) fn repeated<T: Copy + Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
) -> Option<T> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().find(|item| !seen.insert(*item))
}
