//! Who starts, and London mulligans: first all of the starting seat's, then the other's.

use vetrun_spellbench::{MulliganRule, OrderItem, OrderPurpose, Rules, Seat, Semantic, Zone};

use crate::question::Question;
use crate::table::Table;

#[derive(Clone, Copy)]
pub(crate) enum Pregame {
    /// The table's active seat has won the toss.
    Toss(MulliganRule),
    Mulligan(Seat),
    Bottom {
        seat: Seat,
        placed: u32,
    },
}

impl Pregame {
    /// `None` if the rules leave nothing to decide.
    pub(crate) fn under(rules: &Rules) -> Option<Self> {
        match rules.starting_seat {
            Some(first) => Self::mulligans(rules.mulligan, first),
            None => Some(Self::Toss(rules.mulligan)),
        }
    }

    fn mulligans(rule: MulliganRule, first: Seat) -> Option<Self> {
        (rule == MulliganRule::London).then_some(Self::Mulligan(first))
    }

    pub(crate) fn ask(self, table: &Table) -> Question {
        match self {
            Self::Toss(_) => {
                let options = Seat::BOTH.map(|player| Semantic::ChooseStartingPlayer { player });
                Question::new(table.active, options)
            }
            Self::Mulligan(seat) => {
                let side = &table.sides[seat];
                let (hand_size, mulligans_taken) = (side.hand.len() as u32, side.mulligans);
                let may_redraw = mulligans_taken + 1 < hand_size && !side.library.is_empty();
                let keeps = [true].into_iter().chain(may_redraw.then_some(false));
                Question::new(
                    seat,
                    keeps.map(|keep| Semantic::Mulligan { hand_size, mulligans_taken, keep }),
                )
            }
            Self::Bottom { seat, placed } => {
                let side = &table.sides[seat];
                let options = side.hand.iter().map(|card| Semantic::OrderPick {
                    source: None,
                    purpose: OrderPurpose::MulliganBottom,
                    item: OrderItem::Object(card.seen_by(seat)),
                    position: placed,
                    count: side.mulligans,
                });
                Question::new(seat, options).in_group(placed as usize, side.mulligans as usize)
            }
        }
    }

    /// What is left of the pregame. The outer `None` is for an answer to another question.
    pub(crate) fn answer(self, table: &mut Table, answer: &Semantic) -> Option<Option<Self>> {
        Some(match (self, answer) {
            (Self::Toss(rule), Semantic::ChooseStartingPlayer { player }) => {
                table.active = *player;
                Self::mulligans(rule, *player)
            }
            (Self::Mulligan(seat), Semantic::Mulligan { keep: false, .. }) => {
                table.sides[seat].mulligans += 1;
                table.redraw(seat);
                Some(self)
            }
            (Self::Mulligan(seat), Semantic::Mulligan { .. }) => Self::kept(table, seat, 0),
            (
                Self::Bottom { seat, placed },
                Semantic::OrderPick { item: OrderItem::Object(card), .. },
            ) => {
                table.play(card, Zone::Library)?;
                table.sides[seat].library.rotate_right(1);
                Self::kept(table, seat, placed + 1)
            }
            _ => return None,
        })
    }

    fn kept(table: &Table, seat: Seat, placed: u32) -> Option<Self> {
        match placed < table.sides[seat].mulligans {
            true => Some(Self::Bottom { seat, placed }),
            false => (seat == table.active).then_some(Self::Mulligan(seat.other())),
        }
    }
}
