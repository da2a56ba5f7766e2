//! V1, for all but the candidates: what the types alone cannot say.

use crate::json::{Checked, each, require};
use crate::words::check_word;
use crate::*;

pub(super) fn check(decision: &SeatDecision) -> Checked {
    let Group { substep_index, substep_count, .. } = decision.group;
    require!(substep_index < substep_count, "group: substep {substep_index} of {substep_count}");
    check_context(&decision.context).map_err(|flaw| flaw.under("context"))?;
    check_observation(&decision.observation).map_err(|flaw| flaw.under("observation"))?;
    decision.extensions.keys().try_for_each(|name| check_extension_name(name))
}

fn check_context(context: &Context) -> Checked {
    context.source.iter().try_for_each(check_reference)?;
    context.purpose.as_deref().map_or(Ok(()), check_word)
}

fn check_observation(observation: &Observation) -> Checked {
    let Observation { turn, phase_step, .. } = observation;
    let is_pregame = *phase_step == PhaseStep::Pregame;
    require!(is_pregame == (*turn == 0), "{phase_step} in turn {turn}: pregame is turn 0");
    require!(is_pregame || observation.active_seat.is_some(), "active_seat is null after pregame");
    let seats = observation.players.each_ref().map(|player| player.seat);
    require!(seats == Seat::BOTH, "players must list p0 and then p1");
    each("players", &observation.players, check_player)?;
    each("stack", &observation.stack, check_stack_entry)?;
    each("pending_triggers", observation.pending_triggers.iter().flatten(), |trigger| {
        check_name(&trigger.source_name)
    })?;
    each("known", &observation.known, |card| {
        require!(matches!(card.zone, Zone::Hand | Zone::Library), "{} is not hidden", card.zone);
        require!(card.object_id.as_deref() != Some(""), "object_id is empty");
        check_card_name(&card.card_name)
    })?;
    super::references::within(observation).try_for_each(check_reference)
}

fn check_player(player: &Player) -> Checked {
    check_words(player.counters.iter().flat_map(Counters::keys))?;
    check_words(player.designations.iter().flatten())?;
    player.progress.iter().try_for_each(|progress| check_name(&progress.dungeon))?;
    for (zone, records) in player.zones() {
        for (index, record) in records.iter().enumerate() {
            check_record(record, zone, player.seat)
                .map_err(|flaw| flaw.at(index).under(&zone.to_string()))?;
        }
    }
    Ok(())
}

fn check_record(record: &Record, zone: Zone, holder: Seat) -> Checked {
    check_object(&record.object_id, &record.card_name)?;
    check_name(&record.full_name)?;
    // A record in a library is a leak, which V5 reports.
    require!(record.zone == zone || record.zone == Zone::Library, "its zone is {}", record.zone);
    let is_permanent = zone == Zone::Battlefield;
    require!(record.controller_seat == holder, "controller_seat must be {holder}");
    require!(is_permanent || record.owner_seat == holder, "owner_seat must be {holder}");
    require!(
        record.permanent.is_some() == is_permanent,
        "permanent must be set on the battlefield, and null elsewhere"
    );
    require!(
        record.characteristics.is_none()
            == (record.face_down && !is_permanent && record.card_name.is_none()),
        "characteristics must be null just for a nameless face-down card off the battlefield"
    );
    record.characteristics.iter().try_for_each(check_characteristics)?;
    record.permanent.iter().try_for_each(check_permanent)
}

fn check_characteristics(of: &Characteristics) -> Checked {
    require!(
        of.colors.is_sorted_by(|left, right| left < right),
        "colors must be in the order white, blue, black, red, green"
    );
    require!(
        of.types.contains(&CardType::Creature) || of.power.or(of.toughness).is_none(),
        "only a creature has power or toughness"
    );
    check_words(of.subtypes.iter().chain(of.keywords.iter().flatten()))
}

fn check_permanent(permanent: &Permanent) -> Checked {
    require!(
        permanent.attacking || permanent.attack_target.is_none(),
        "attack_target needs attacking"
    );
    require!(
        permanent.blocking || permanent.blocked_attackers.is_empty(),
        "blocked_attackers needs blocking"
    );
    check_words(permanent.counters.keys().chain(permanent.statuses.iter().flatten()))?;
    each("chosen", permanent.chosen.iter().flatten(), |Chosen { kind, value }| match kind {
        ChosenKind::Color => value.parse::<Color>().map(drop),
        ChosenKind::CardType => value.parse::<CardType>().map(drop),
        ChosenKind::Player => value.parse::<Seat>().map(drop),
        ChosenKind::CardName => check_card_name(value),
        ChosenKind::CreatureType | ChosenKind::LandType => check_word(value),
        ChosenKind::Number => {
            let is_decimal = value.parse::<i64>().is_ok_and(|number| number.to_string() == *value);
            require!(is_decimal, "{value:?} is not a decimal integer");
            Ok(())
        }
        ChosenKind::Mode | ChosenKind::Other => Ok(()),
    })
}

fn check_stack_entry(entry: &StackEntry) -> Checked {
    check_object(&entry.object_id, &entry.card_name)?;
    require!(entry.zone == Zone::Stack, "its zone is {}", entry.zone);
    let is_spell = entry.stack_kind == StackKind::Spell;
    require!(!is_spell || entry.source.is_none(), "a spell has no source");
    require!(
        entry.characteristics.is_some() == is_spell,
        "characteristics must be set for a spell, and null for an ability"
    );
    entry.characteristics.iter().try_for_each(check_characteristics)
}

pub(super) fn check_reference(reference: &ObjectRef) -> Checked {
    check_object(&reference.object_id, &reference.card_name)
}

fn check_object(id: &str, name: &Option<String>) -> Checked {
    require!(!id.is_empty(), "an object_id is empty");
    check_name(name)
}

pub(super) fn check_name(name: &Option<String>) -> Checked {
    name.as_deref().map_or(Ok(()), check_card_name)
}

fn check_words<'a>(mut words: impl Iterator<Item = &'a String>) -> Checked {
    words.try_for_each(|word| check_word(word))
}
