//! All that there is to a game's position, hidden cards included.

use vetrun_spellbench::{GameSecret, ObjectIds, ObjectRef, PhaseStep, Seat, Zone, first_word};
use vetrun_stats::SplitMix64;

use crate::cards::Card;

#[derive(Clone)]
pub(crate) struct Table {
    pub(crate) sides: [Side; 2],
    /// The bottom comes first.
    pub(crate) stack: Vec<Spell>,
    pub(crate) turn: u64,
    pub(crate) step: PhaseStep,
    pub(crate) active: Seat,
    ids: ObjectIds,
    cards_dealt: u32,
}

#[derive(Clone)]
pub(crate) struct Side {
    pub(crate) life: i32,
    /// The top comes last.
    pub(crate) library: Vec<Object>,
    pub(crate) hand: Vec<Object>,
    pub(crate) battlefield: Vec<Object>,
    pub(crate) graveyard: Vec<Object>,
    pub(crate) lands_played: u32,
    pub(crate) mulligans: u32,
    pub(crate) drew_from_nothing: bool,
    /// A seat's own, so that its shuffles tell the other nothing.
    chance: SplitMix64,
}

/// A card, for as long as it stays in one zone. No card ever changes its controller.
#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) card: &'static Card,
    pub(crate) key: Key,
    pub(crate) owner: Seat,
    pub(crate) zone: Zone,
    pub(crate) tapped: bool,
    pub(crate) summoning_sick: bool,
    pub(crate) damage: u16,
    pub(crate) combat: Option<Combat>,
    /// As each seat knows it.
    ids: [String; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    card: u32,
    moves: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Combat {
    /// It stays blocked when its blockers are gone.
    Attacking {
        is_blocked: bool,
    },
    Blocking(Key),
}

#[derive(Clone)]
pub(crate) struct Spell {
    pub(crate) object: Object,
    pub(crate) aim: Option<Aim>,
}

#[derive(Clone, Copy)]
pub(crate) enum Aim {
    Player(Seat),
    Creature(Key),
}

impl Table {
    pub(crate) fn new(secret: &GameSecret, life: i32, first: Seat) -> Self {
        let side = |seat| Side {
            life,
            library: Vec::new(),
            hand: Vec::new(),
            battlefield: Vec::new(),
            graveyard: Vec::new(),
            lands_played: 0,
            mulligans: 0,
            drew_from_nothing: false,
            chance: SplitMix64::new(first_word(secret.stream_seed(Some(seat), "shuffle", 0))),
        };
        Self {
            sides: Seat::BOTH.map(side),
            stack: Vec::new(),
            turn: 0,
            step: PhaseStep::Pregame,
            active: first,
            ids: secret.object_ids(),
            cards_dealt: 0,
        }
    }

    pub(crate) fn deal(&mut self, card: &'static Card, owner: Seat, zone: Zone) {
        self.cards_dealt += 1;
        self.place(card, Key { card: self.cards_dealt, moves: 0 }, owner, zone);
    }

    /// It goes to the end of its owner's zone, as a new object.
    pub(crate) fn put(&mut self, Object { card, key, owner, .. }: Object, zone: Zone) {
        self.place(card, Key { moves: key.moves + 1, ..key }, owner, zone);
    }

    fn place(&mut self, card: &'static Card, key: Key, owner: Seat, zone: Zone) {
        let name = format!("card-{}:z{}", key.card, key.moves);
        let object = Object {
            card,
            key,
            owner,
            zone,
            tapped: false,
            summoning_sick: true,
            damage: 0,
            combat: None,
            ids: Seat::BOTH.map(|viewer| self.ids.visible(viewer, &name)),
        };
        let side = &mut self.sides[owner];
        match zone {
            Zone::Library => side.library.push(object),
            Zone::Hand => side.hand.push(object),
            Zone::Battlefield => side.battlefield.push(object),
            Zone::Stack => self.stack.push(Spell { object, aim: None }),
            // No card here sends another to exile or to the command zone.
            Zone::Graveyard | Zone::Exile | Zone::Command => side.graveyard.push(object),
        }
    }

    /// Moves the card of a seat's hand that the seat has named.
    pub(crate) fn play(&mut self, named: &ObjectRef, zone: Zone) -> Option<&'static Card> {
        let seat = named.owner_seat;
        let hand = &mut self.sides[seat].hand;
        let object = hand.remove(hand.iter().position(|it| it.ids[seat] == named.object_id)?);
        let card = object.card;
        self.put(object, zone);
        Some(card)
    }

    pub(crate) fn draw(&mut self, seat: Seat, count: usize) {
        for _ in 0..count {
            match self.sides[seat].library.pop() {
                Some(top) => self.put(top, Zone::Hand),
                None => self.sides[seat].drew_from_nothing = true,
            }
        }
    }

    pub(crate) fn shuffle(&mut self, seat: Seat) {
        let Side { library, chance, .. } = &mut self.sides[seat];
        for last in (1..library.len()).rev() {
            library.swap(last, chance.below(last as u64 + 1) as usize);
        }
    }

    /// Shuffles a hand into its library, and draws as many cards again.
    pub(crate) fn redraw(&mut self, seat: Seat) {
        let hand = std::mem::take(&mut self.sides[seat].hand);
        let size = hand.len();
        hand.into_iter().for_each(|card| self.put(card, Zone::Library));
        self.shuffle(seat);
        self.draw(seat, size);
    }

    /// Gives the turn to a seat, and readies its permanents.
    pub(crate) fn begin_turn(&mut self, seat: Seat) {
        (self.turn, self.step, self.active) = (self.turn + 1, PhaseStep::PrecombatMain, seat);
        self.sides.iter_mut().for_each(|side| side.lands_played = 0);
        for permanent in &mut self.sides[seat].battlefield {
            (permanent.tapped, permanent.summoning_sick) = (false, false);
        }
    }

    /// A creature that is gone takes nothing.
    pub(crate) fn harm(&mut self, aim: Aim, damage: u16) {
        match aim {
            Aim::Player(seat) => self.sides[seat].life -= i32::from(damage),
            Aim::Creature(key) => {
                let harmed = self.permanents_mut().filter(|permanent| permanent.key == key);
                harmed.for_each(|creature| creature.damage += damage);
            }
        }
    }

    pub(crate) fn creatures(&self, seat: Seat) -> impl Iterator<Item = &Object> {
        self.sides[seat].battlefield.iter().filter(|permanent| permanent.card.body().is_some())
    }

    pub(crate) fn permanents(&self) -> impl Iterator<Item = &Object> {
        self.sides.iter().flat_map(|side| &side.battlefield)
    }

    pub(crate) fn permanents_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.sides.iter_mut().flat_map(|side| &mut side.battlefield)
    }

    pub(crate) fn permanent(&self, key: Key) -> Option<&Object> {
        self.permanents().find(|permanent| permanent.key == key)
    }

    /// The permanent that `viewer` has named.
    pub(crate) fn named(&mut self, named: &ObjectRef, viewer: Seat) -> Option<&mut Object> {
        self.permanents_mut().find(|permanent| permanent.ids[viewer] == named.object_id)
    }
}

impl Object {
    pub(crate) fn seen_by(&self, viewer: Seat) -> ObjectRef {
        ObjectRef {
            object_id: self.ids[viewer].clone(),
            card_name: Some(self.card.name.to_owned()),
            owner_seat: self.owner,
            controller_seat: self.owner,
            zone: self.zone,
        }
    }

    pub(crate) fn is_attacking(&self) -> bool {
        matches!(self.combat, Some(Combat::Attacking { .. }))
    }
}
