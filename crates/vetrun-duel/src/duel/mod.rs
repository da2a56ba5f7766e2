//! The duel's turn: draw, one main phase, attack, block, damage, and discard.

mod combat;
mod spells;
#[cfg(test)]
mod tests;

use vetrun_spellbench::{GameEnd, PhaseStep, Seat, SelectionPurpose, Semantic, Target, Zone};

use crate::cards::Card;
use crate::question::{Next, Question};
use crate::table::Table;

pub(crate) const LIFE: i32 = 12;
const OPENING_HAND: usize = 5;
const LARGEST_HAND: usize = 7;

/// Who is to be asked what.
#[derive(Clone, Copy)]
pub(crate) enum Duel {
    Priority {
        holder: Seat,
        follows_pass: bool,
    },
    /// For the spell on top of the stack.
    Targeting,
    Attacking {
        declared: usize,
    },
    Blocking {
        declared: usize,
    },
    Discarding {
        discarded: usize,
        owed: usize,
    },
}

impl Duel {
    pub(crate) fn deal(table: &mut Table, decks: [&[&'static Card]; 2]) {
        for seat in Seat::BOTH {
            decks[seat].iter().for_each(|card| table.deal(card, seat, Zone::Library));
            table.shuffle(seat);
            table.draw(seat, OPENING_HAND);
        }
    }

    pub(crate) fn priority(holder: Seat) -> Self {
        Self::Priority { holder, follows_pass: false }
    }

    /// `None` if the table does not fit this stage.
    pub(crate) fn ask(self, table: &Table) -> Option<Next> {
        if let Some(end) = ending(table) {
            return Some(Next::Over(end));
        }
        Some(Next::Ask(match self {
            Self::Priority { holder, .. } => spells::ask_at_priority(table, holder),
            Self::Targeting => spells::ask_for_target(table)?,
            Self::Attacking { declared } => combat::ask_to_attack(table, declared)?,
            Self::Blocking { declared } => combat::ask_to_block(table, declared)?,
            Self::Discarding { discarded, owed } => ask_to_discard(table, discarded, owed),
        }))
    }

    /// `None` for an answer to another question.
    pub(crate) fn answer(self, table: &mut Table, answer: &Semantic) -> Option<Self> {
        Some(match (self, answer) {
            (Self::Priority { holder, follows_pass: false }, Semantic::Pass) => {
                Self::Priority { holder: holder.other(), follows_pass: true }
            }
            (Self::Priority { .. }, Semantic::Pass) => Self::after_both_passed(table),
            (Self::Priority { holder, .. }, Semantic::PlayLand { source, .. }) => {
                table.play(source, Zone::Battlefield)?;
                table.sides[holder].lands_played += 1;
                Self::priority(holder)
            }
            (Self::Priority { holder, .. }, Semantic::CastSpell { source, .. }) => {
                let needs_target = spells::cast(table, source)?;
                if needs_target { Self::Targeting } else { Self::priority(holder) }
            }
            (Self::Targeting, Semantic::ChooseTarget { source, target, .. }) => {
                spells::aim(table, target)?;
                Self::priority(source.controller_seat)
            }
            (Self::Attacking { declared }, Semantic::DeclareAttack { attacker, defender }) => {
                if defender.is_some() {
                    combat::attack(table, attacker)?;
                }
                Self::attacks(table, declared + 1)
            }
            (Self::Blocking { declared }, Semantic::DeclareBlock { blocker, attacker }) => {
                if let Some(attacker) = attacker {
                    combat::block(table, blocker, attacker)?;
                }
                Self::blocks(table, declared + 1)
            }
            (Self::Discarding { discarded, owed }, Semantic::SelectObject { choice, .. }) => {
                table.play(choice.object()?, Zone::Graveyard)?;
                Self::discards(table, discarded + 1, owed)
            }
            _ => return None,
        })
    }

    fn after_both_passed(table: &mut Table) -> Self {
        if let Some(spell) = table.stack.pop() {
            spells::resolve(table, spell);
            bury_the_dead(table);
            return Self::priority(table.active);
        }
        if table.step == PhaseStep::PrecombatMain {
            return Self::attacks(table, 0);
        }
        combat::deal_damage(table);
        bury_the_dead(table);
        Self::end_of_turn(table)
    }

    fn attacks(table: &mut Table, declared: usize) -> Self {
        table.step = PhaseStep::DeclareAttackers;
        if declared < combat::able_to_attack(table).count() {
            return Self::Attacking { declared };
        }
        match combat::tap_attackers(table) {
            0 => Self::end_of_turn(table),
            _ => Self::blocks(table, 0),
        }
    }

    fn blocks(table: &mut Table, declared: usize) -> Self {
        table.step = PhaseStep::DeclareBlockers;
        match declared < combat::able_to_block(table).count() {
            true => Self::Blocking { declared },
            false => Self::priority(table.active),
        }
    }

    fn end_of_turn(table: &mut Table) -> Self {
        table.step = PhaseStep::Cleanup;
        table.permanents_mut().for_each(|it| (it.combat, it.damage) = (None, 0));
        let owed = table.sides[table.active].hand.len().saturating_sub(LARGEST_HAND);
        Self::discards(table, 0, owed)
    }

    fn discards(table: &mut Table, discarded: usize, owed: usize) -> Self {
        if discarded < owed {
            return Self::Discarding { discarded, owed };
        }
        // A seat that has just lost does not get to lose another way.
        if ending(table).is_none() {
            table.begin_turn(table.active.other());
            table.draw(table.active, 1);
        }
        Self::priority(table.active)
    }
}

fn ask_to_discard(table: &Table, discarded: usize, owed: usize) -> Question {
    let seat = table.active;
    let options = table.sides[seat].hand.iter().map(|card| Semantic::SelectObject {
        source: None,
        purpose: SelectionPurpose::Discard,
        choice: Target::Object(card.seen_by(seat)),
        selected_count: discarded as u32,
        minimum: owed as u32,
        maximum: owed as u32,
    });
    Question::new(seat, options).in_group(discarded, owed)
}

fn bury_the_dead(table: &mut Table) {
    for seat in Seat::BOTH {
        let dead = table.sides[seat].battlefield.extract_if(.., |permanent| {
            permanent.card.body().is_some_and(|(_, toughness)| permanent.damage >= toughness)
        });
        Vec::from_iter(dead).into_iter().for_each(|creature| table.put(creature, Zone::Graveyard));
    }
}

/// Nothing harms both seats at once, so there is no draw.
fn ending(table: &Table) -> Option<GameEnd> {
    Seat::BOTH.into_iter().find_map(|seat| {
        let side = &table.sides[seat];
        let causes = [(side.life <= 0, "life_zero"), (side.drew_from_nothing, "library_empty")];
        let (_, cause) = causes.into_iter().find(|(holds, _)| *holds)?;
        Some(GameEnd::natural(Some(seat.other()), format_args!("{seat}_{cause}")))
    })
}
