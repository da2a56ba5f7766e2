//! Lands, spells and the stack.

use vetrun_spellbench::{CastMethod, ObjectRef, PhaseStep, Seat, Semantic, Target, Zone};

use crate::cards::Face;
use crate::question::Question;
use crate::table::{Aim, Object, Spell, Table};
use crate::view::View;

pub(super) fn ask_at_priority(table: &Table, seat: Seat) -> Question {
    let side = &table.sides[seat];
    let mana = side.battlefield.iter().filter(|permanent| can_pay(permanent)).count() as u32;
    let is_own_main =
        seat == table.active && table.step == PhaseStep::PrecombatMain && table.stack.is_empty();
    let action = |card: &Object| {
        let source = card.seen_by(seat);
        match card.card.face {
            Face::Land => (is_own_main && side.lands_played == 0)
                .then_some(Semantic::PlayLand { source, face: 0 }),
            face => (card.card.cost <= mana && (is_own_main || matches!(face, Face::Burn { .. })))
                .then_some(Semantic::CastSpell { source, method: Some(CastMethod::Normal) }),
        }
    };
    Question::new(seat, [Semantic::Pass].into_iter().chain(side.hand.iter().filter_map(action)))
}

fn can_pay(permanent: &Object) -> bool {
    permanent.card.face == Face::Land && !permanent.tapped
}

/// Puts a card on the stack and pays for it. Says whether it needs a target.
pub(super) fn cast(table: &mut Table, source: &ObjectRef) -> Option<bool> {
    let card = table.play(source, Zone::Stack)?;
    let lands = table.sides[source.owner_seat].battlefield.iter_mut().filter(|it| can_pay(it));
    lands.take(card.cost as usize).for_each(|land| land.tapped = true);
    Some(matches!(card.face, Face::Burn { .. }))
}

/// The opponent comes first and the caster last, so that a bot with no preference aims well.
pub(super) fn ask_for_target(table: &Table) -> Option<Question> {
    let spell = &table.stack.last()?.object;
    let (seat, opponent) = (spell.owner, spell.owner.other());
    let creatures = table.creatures(opponent).chain(table.creatures(seat));
    let aims = [Aim::Player(opponent)].into_iter().chain(creatures.map(|it| Aim::Creature(it.key)));
    let view = View { table, viewer: seat };
    let targets = aims.chain([Aim::Player(seat)]).filter_map(|aim| view.target(aim));
    let options = targets.map(|target| Semantic::ChooseTarget {
        source: spell.seen_by(seat),
        slot: 0,
        target,
        selected_count: 0,
        minimum: 1,
        maximum: 1,
    });
    Some(Question::new(seat, options))
}

pub(super) fn aim(table: &mut Table, target: &Target) -> Option<()> {
    let caster = table.stack.last()?.object.owner;
    let aim = match target {
        Target::Player(seat) => Aim::Player(*seat),
        Target::Object(creature) => Aim::Creature(table.named(creature, caster)?.key),
    };
    table.stack.last_mut()?.aim = Some(aim);
    Some(())
}

pub(super) fn resolve(table: &mut Table, Spell { object, aim }: Spell) {
    let Face::Burn { damage } = object.card.face else {
        return table.put(object, Zone::Battlefield);
    };
    aim.into_iter().for_each(|aim| table.harm(aim, damage));
    table.put(object, Zone::Graveyard);
}
