//! The part of the table that one seat may see. Nothing else of it ever leaves the engine.

use vetrun_spellbench::{
    ManaPool, ObjectRef, Observation, Permanent, PhaseStep, Player, Record, Seat, StackEntry,
    StackKind, Target, Zone,
};

use crate::table::{Aim, Combat, Object, Spell, Table};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) table: &'a Table,
    pub(crate) viewer: Seat,
}

impl View<'_> {
    pub(crate) fn observation(self, has_priority: bool) -> Observation {
        let Self { table, viewer } = self;
        Observation {
            viewer,
            turn: table.turn,
            phase_step: table.step,
            active_seat: (table.step != PhaseStep::Pregame).then_some(table.active),
            priority_seat: has_priority.then_some(viewer),
            passed_seats: None,
            day_night: None,
            players: Seat::BOTH.map(|seat| self.player(seat)),
            stack: table.stack.iter().map(|spell| self.stack_entry(spell)).collect(),
            pending_triggers: None,
            known: Vec::new(),
        }
    }

    fn player(self, seat: Seat) -> Player {
        let side = &self.table.sides[seat];
        let records = |zone: &[Object]| Vec::from_iter(zone.iter().map(|it| self.record(it)));
        Player {
            seat,
            life: side.life,
            poison: None,
            counters: None,
            mana_pool: ManaPool::default(),
            lands_played_this_turn: side.lands_played,
            mulligans_taken: side.mulligans,
            designations: None,
            progress: None,
            hand_count: side.hand.len() as u32,
            library_count: side.library.len() as u32,
            hand: (seat == self.viewer).then(|| records(&side.hand)),
            battlefield: records(&side.battlefield),
            graveyard: records(&side.graveyard),
            exile: Vec::new(),
            command: Vec::new(),
        }
    }

    fn record(self, object: &Object) -> Record {
        let ObjectRef { object_id, card_name, owner_seat, controller_seat, zone } =
            object.seen_by(self.viewer);
        Record {
            object_id,
            card_name,
            owner_seat,
            controller_seat,
            zone,
            full_name: None,
            face_down: false,
            token: false,
            copy: false,
            characteristics: Some(object.card.characteristics()),
            permanent: (zone == Zone::Battlefield).then(|| self.permanent(object)),
            exiled_by: None,
        }
    }

    fn permanent(self, object: &Object) -> Permanent {
        let blocked = match object.combat {
            Some(Combat::Blocking(attacker)) => Some(self.table.permanent(attacker)),
            _ => None,
        };
        Permanent {
            tapped: object.tapped,
            summoning_sick: object.summoning_sick,
            damage: object.damage.into(),
            attacking: object.is_attacking(),
            attack_target: object.is_attacking().then(|| Target::Player(object.owner.other())),
            blocking: blocked.is_some(),
            blocked_attackers: Vec::from_iter(blocked.flatten().map(|it| it.seen_by(self.viewer))),
            ..Permanent::default()
        }
    }

    fn stack_entry(self, Spell { object, aim }: &Spell) -> StackEntry {
        let ObjectRef { object_id, card_name, owner_seat, controller_seat, zone } =
            object.seen_by(self.viewer);
        StackEntry {
            object_id,
            card_name,
            owner_seat,
            controller_seat,
            zone,
            stack_kind: StackKind::Spell,
            source: None,
            face_down: false,
            copy: false,
            characteristics: Some(object.card.characteristics()),
            targets: Vec::from_iter(aim.map(|aim| self.target(aim))),
            divided: None,
            modes: None,
            x_value: None,
            text: None,
        }
    }

    /// `None` for a creature that is gone.
    pub(crate) fn target(self, aim: Aim) -> Option<Target> {
        match aim {
            Aim::Player(seat) => Some(Target::Player(seat)),
            Aim::Creature(key) => {
                Some(Target::Object(self.table.permanent(key)?.seen_by(self.viewer)))
            }
        }
    }
}
