//! The 30 kinds of candidate.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::json::{Mismatch, Object};
use crate::words::*;
use crate::{Family, ObjectRef, Target};

/// Defines [`Semantic`] and [`Kind`]. A derived `Deserialize` would buffer a tagged enum, and then
/// read its fields with all of `serde`'s tolerance.
macro_rules! kinds {
    ($($kind:ident $({ $($field:ident: $type:ty),+ $(,)? })?),+ $(,)?) => {
        /// What picking a candidate means.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Semantic {
            $($kind $({ $($field: $type),+ })?),+
        }

        words! {
            Kind { $($kind),+ }
        }

        impl Semantic {
            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind { .. } => Kind::$kind),+
                }
            }

            fn take_from(fields: &mut Object<'_>) -> Result<Self, Mismatch> {
                let semantic = match fields.take("kind")? {
                    $(Kind::$kind => Self::$kind $({ $($field: fields.take(stringify!($field))?),+ })?),+
                };
                fields.finish().map(|()| semantic)
            }
        }
    };
}

kinds! {
    Pass,
    PlayLand { source: ObjectRef, face: u32 },
    CastSpell { source: ObjectRef, method: Option<CastMethod> },
    ActivateManaAbility {
        source: ObjectRef, ability_index: u32, mana_choice: Option<Mana>,
        cost_target: Option<Target>,
    },
    ActivateAbility { source: ObjectRef, ability_index: u32 },
    SpecialAction { source: ObjectRef, action: SpecialAction },

    ChooseTarget {
        source: ObjectRef, slot: u32, target: Target,
        selected_count: u32, minimum: u32, maximum: u32,
    },
    FinishTargetSelection { source: ObjectRef, slot: u32, selected_count: u32 },
    ChooseCostTarget {
        source: ObjectRef, cost_kind: CostKind, candidate: ObjectRef,
        selected_count: u32, minimum: u32, maximum: u32,
    },
    ChooseCastMethod { source: ObjectRef, method: CastMethod },
    ChooseSpellMode {
        source: ObjectRef, mode_index: u32, mode_count: u32,
        selected_count: u32, minimum: u32, maximum: u32,
    },
    ChooseOption {
        source: Option<ObjectRef>, purpose: OptionPurpose,
        option_index: u32, option_count: u32, option_label: Option<String>,
    },
    ChooseColor { source: Option<ObjectRef>, purpose: ColorPurpose, color: Color },
    ChooseNumber {
        source: Option<ObjectRef>, purpose: NumberPurpose, value: i32, minimum: i32, maximum: i32,
    },
    ChooseBoolean { source: Option<ObjectRef>, purpose: BooleanPurpose, value: bool },
    ChooseName { source: Option<ObjectRef>, purpose: NamePurpose, value: String },
    SelectObject {
        source: Option<ObjectRef>, purpose: SelectionPurpose, choice: Target,
        selected_count: u32, minimum: u32, maximum: u32,
    },
    FinishSelection { source: Option<ObjectRef>, purpose: SelectionPurpose, selected_count: u32 },
    OptionalCost { source: ObjectRef, cost: OptionalCost, pay: bool },
    ChooseCostOption { source: ObjectRef, choice: String },
    OptionalCast { card: ObjectRef, method: CastMethod, cast_it: bool },
    Mulligan { hand_size: u32, mulligans_taken: u32, keep: bool },
    OrderPick {
        source: Option<ObjectRef>, purpose: OrderPurpose, item: OrderItem, position: u32, count: u32,
    },
    ArrangeCard {
        source: Option<ObjectRef>, purpose: ArrangePurpose, card: ObjectRef,
        card_index: u32, card_count: u32, destination: Destination,
    },
    ChooseReplacement {
        affected: Target, event: ReplacedEvent, replacement_source: Option<ObjectRef>,
        replacement_index: u32, replacement_count: u32,
    },
    ChooseStartingPlayer { player: Seat },
    DeclareAttack { attacker: ObjectRef, defender: Option<Target> },
    DeclareBlock { blocker: ObjectRef, attacker: Option<ObjectRef> },
    Distribute {
        source: Option<ObjectRef>, purpose: DistributePurpose, recipient: Target,
        amount: u32, remaining: u32,
    },
    ChoosePile {
        source: Option<ObjectRef>, purpose: PilePurpose, pile_index: u32, piles: [Vec<ObjectRef>; 2],
    },
}

impl<'de> Deserialize<'de> for Semantic {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::take_from(&mut Object::deserialize(deserializer)?).map_err(Error::custom)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OrderItem {
    Object(ObjectRef),
    Trigger(Trigger),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub source: Option<ObjectRef>,
    pub source_name: Option<String>,
    pub ability_index: Option<u32>,
    pub event_objects: Vec<ObjectRef>,
    pub instance: u32,
    pub label: Option<String>,
}

impl Kind {
    /// Those that every engine must declare.
    pub const REQUIRED: [Self; 5] =
        [Self::Pass, Self::PlayLand, Self::CastSpell, Self::DeclareAttack, Self::DeclareBlock];

    pub fn family(self) -> Family {
        if self <= Self::SpecialAction { Family::Priority } else { Family::Choice }
    }
}

impl Semantic {
    /// The objects that it names, in the order of its fields.
    pub fn references(&self) -> impl Iterator<Item = &ObjectRef> {
        let mut lists: [&[ObjectRef]; 2] = [&[], &[]];
        let singles = match self {
            Self::Pass | Self::Mulligan { .. } | Self::ChooseStartingPlayer { .. } => [None, None],
            Self::PlayLand { source, .. }
            | Self::CastSpell { source, .. }
            | Self::ActivateAbility { source, .. }
            | Self::SpecialAction { source, .. }
            | Self::FinishTargetSelection { source, .. }
            | Self::ChooseCastMethod { source, .. }
            | Self::ChooseSpellMode { source, .. }
            | Self::OptionalCost { source, .. }
            | Self::ChooseCostOption { source, .. }
            | Self::OptionalCast { card: source, .. } => [Some(source), None],
            Self::ChooseOption { source, .. }
            | Self::ChooseColor { source, .. }
            | Self::ChooseNumber { source, .. }
            | Self::ChooseBoolean { source, .. }
            | Self::ChooseName { source, .. }
            | Self::FinishSelection { source, .. } => [source.as_ref(), None],
            Self::ActivateManaAbility { source, cost_target: target, .. }
            | Self::DeclareAttack { attacker: source, defender: target } => {
                [Some(source), target.as_ref().and_then(Target::object)]
            }
            Self::ChooseTarget { source, target, .. } => [Some(source), target.object()],
            Self::ChooseCostTarget { source, candidate, .. } => [Some(source), Some(candidate)],
            Self::SelectObject { source, choice: target, .. }
            | Self::Distribute { source, recipient: target, .. } => {
                [source.as_ref(), target.object()]
            }
            Self::OrderPick { source, item: OrderItem::Object(card), .. }
            | Self::ArrangeCard { source, card, .. } => [source.as_ref(), Some(card)],
            Self::OrderPick { source, item: OrderItem::Trigger(trigger), .. } => {
                lists[0] = &trigger.event_objects;
                [source.as_ref(), trigger.source.as_ref()]
            }
            Self::ChooseReplacement { affected, replacement_source, .. } => {
                [affected.object(), replacement_source.as_ref()]
            }
            Self::DeclareBlock { blocker, attacker } => [Some(blocker), attacker.as_ref()],
            Self::ChoosePile { source, piles: [first, second], .. } => {
                lists = [first, second];
                [source.as_ref(), None]
            }
        };
        singles.into_iter().flatten().chain(lists.into_iter().flatten())
    }
}
