//! Attacks, blocks and their damage.

use vetrun_spellbench::{ObjectRef, Semantic, Target};

use crate::question::Question;
use crate::table::{Aim, Combat, Object, Table};

pub(super) fn able_to_attack(table: &Table) -> impl Iterator<Item = &Object> {
    table.creatures(table.active).filter(|creature| !creature.tapped && !creature.summoning_sick)
}

pub(super) fn able_to_block(table: &Table) -> impl Iterator<Item = &Object> {
    table.creatures(table.active.other()).filter(|creature| !creature.tapped)
}

fn attackers(table: &Table) -> impl Iterator<Item = &Object> {
    table.creatures(table.active).filter(|creature| creature.is_attacking())
}

pub(super) fn ask_to_attack(table: &Table, declared: usize) -> Option<Question> {
    let (seat, creature) = (table.active, able_to_attack(table).nth(declared)?);
    let options = [None, Some(Target::Player(seat.other()))]
        .map(|defender| Semantic::DeclareAttack { attacker: creature.seen_by(seat), defender });
    Some(Question::new(seat, options).in_group(declared, able_to_attack(table).count()))
}

pub(super) fn ask_to_block(table: &Table, declared: usize) -> Option<Question> {
    let (seat, creature) = (table.active.other(), able_to_block(table).nth(declared)?);
    let blockable = [None].into_iter().chain(attackers(table).map(|it| Some(it.seen_by(seat))));
    let options = blockable
        .map(|attacker| Semantic::DeclareBlock { blocker: creature.seen_by(seat), attacker });
    Some(Question::new(seat, options).in_group(declared, able_to_block(table).count()))
}

pub(super) fn attack(table: &mut Table, attacker: &ObjectRef) -> Option<()> {
    table.named(attacker, table.active)?.combat = Some(Combat::Attacking { is_blocked: false });
    Some(())
}

/// Done once all are declared, so that the group keeps its size. Gives their number.
pub(super) fn tap_attackers(table: &mut Table) -> usize {
    table.permanents_mut().filter(|it| it.is_attacking()).for_each(|it| it.tapped = true);
    attackers(table).count()
}

pub(super) fn block(table: &mut Table, blocker: &ObjectRef, attacker: &ObjectRef) -> Option<()> {
    let defender = table.active.other();
    let attacker = table.named(attacker, defender)?;
    attacker.combat = Some(Combat::Attacking { is_blocked: true });
    let blocking = Combat::Blocking(attacker.key);
    table.named(blocker, defender)?.combat = Some(blocking);
    Some(())
}

/// All at once. Each blocker in turn gets what kills it, and the last gets the rest.
pub(super) fn deal_damage(table: &mut Table) {
    let defender = table.active.other();
    let body = |creature: &Object| creature.card.body().unwrap_or_default();
    let mut blows = Vec::new();
    for attacker in attackers(table) {
        let (mut power, _) = body(attacker);
        if attacker.combat == Some(Combat::Attacking { is_blocked: false }) {
            blows.push((Aim::Player(defender), power));
        }
        let blocking = Some(Combat::Blocking(attacker.key));
        let mut blockers = table.creatures(defender).filter(|it| it.combat == blocking).peekable();
        while let Some(blocker) = blockers.next() {
            let (blow, toughness) = body(blocker);
            let lethal = toughness.saturating_sub(blocker.damage);
            let dealt = if blockers.peek().is_some() { power.min(lethal) } else { power };
            power -= dealt;
            blows
                .extend([(Aim::Creature(blocker.key), dealt), (Aim::Creature(attacker.key), blow)]);
        }
    }
    blows.into_iter().for_each(|(aim, damage)| table.harm(aim, damage));
}
