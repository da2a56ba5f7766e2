//! The game of the protocol's goldens: in four turns, whoever plays more lands wins.

use std::cmp::Ordering;

use vetrun_spellbench::{GameEnd, Seat, Semantic, Zone};

use crate::cards::{Face, MOUNTAIN, RELIC};
use crate::question::{Next, Question};
use crate::table::Table;

pub(crate) const LIFE: i32 = 20;
const HAND: usize = 2;
const ANSWERS: u64 = 4;

/// A way to go wrong, so that a host can be tested. The deck of p0 chooses it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Twist {
    Crash,
    Halt,
    /// It claims a cap after one answer, whatever the caps are.
    Truncate,
    /// Both seats can only pass, for ever.
    Loop,
    /// p0 can keep the turn from ending.
    Stall,
}

#[derive(Clone)]
pub(crate) struct Scoring {
    pub(crate) twist: Option<Twist>,
    answers: u64,
    stall_has_ended: bool,
}

impl Scoring {
    pub(crate) fn deal(table: &mut Table, twist: Option<Twist>) -> Self {
        for seat in Seat::BOTH {
            (0..HAND).for_each(|_| table.deal(&MOUNTAIN, seat, Zone::Hand));
        }
        if twist == Some(Twist::Stall) {
            table.deal(&RELIC, Seat::P0, Zone::Battlefield);
        }
        Self { twist, answers: 0, stall_has_ended: false }
    }

    fn stays_in_one_turn(&self) -> bool {
        matches!(self.twist, Some(Twist::Loop | Twist::Stall))
    }

    fn seat(&self, table: &Table) -> Seat {
        let is_waiting = self.stays_in_one_turn() && self.answers % 2 == 1;
        if is_waiting { table.active.other() } else { table.active }
    }

    pub(crate) fn ask(&self, table: &Table) -> Next {
        let seat = self.seat(table);
        let side = &table.sides[seat];
        let action = match self.twist {
            Some(Twist::Halt) if self.answers > 0 => {
                return Next::Over(GameEnd::halted("engine_contract_failure:test_hook"));
            }
            Some(Twist::Truncate) if self.answers > 0 => {
                return Next::Over(GameEnd::truncated("engine_cap"));
            }
            _ if self.stall_has_ended => return Next::Over(GameEnd::natural(None, "stall_ended")),
            _ if self.stays_in_one_turn() => side.battlefield.first().map(|relic| {
                Semantic::ActivateAbility { source: relic.seen_by(seat), ability_index: 0 }
            }),
            _ if self.answers == ANSWERS => return Next::Over(by_score(table)),
            _ => side
                .hand
                .first()
                .map(|land| Semantic::PlayLand { source: land.seen_by(seat), face: 0 }),
        };
        Next::Ask(Question::new(seat, [Semantic::Pass].into_iter().chain(action)))
    }

    pub(crate) fn answer(&mut self, table: &mut Table, answer: &Semantic) -> Option<()> {
        if let Semantic::PlayLand { source, .. } = answer {
            table.play(source, Zone::Battlefield)?;
        }
        self.stall_has_ended = self.twist == Some(Twist::Stall)
            && self.seat(table) == Seat::P0
            && *answer == Semantic::Pass;
        self.answers += 1;
        if !self.stays_in_one_turn() {
            table.begin_turn(table.active.other());
        }
        Some(())
    }
}

fn by_score(table: &Table) -> GameEnd {
    let [of_p0, of_p1] = table.sides.each_ref().map(|side| {
        side.battlefield.iter().filter(|permanent| permanent.card.face == Face::Land).count()
    });
    let winner = match of_p0.cmp(&of_p1) {
        Ordering::Greater => Some(Seat::P0),
        Ordering::Less => Some(Seat::P1),
        Ordering::Equal => None,
    };
    GameEnd::natural(winner, "score")
}
