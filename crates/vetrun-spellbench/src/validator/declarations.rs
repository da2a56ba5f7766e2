//! V8: a decision holds only what its engine declared, and its rules allow.

use crate::json::{Checked, each, require};
use crate::*;

pub(super) fn check(decision: &SeatDecision, profile: &Profile, rules: &Rules) -> Checked {
    let observed = check_optional_fields(&decision.observation, &profile.observation);
    observed.map_err(|flaw| flaw.under("observation"))?;
    each("candidates", &decision.candidates, |candidate| {
        let kind = candidate.semantic.kind();
        require!(profile.decision_kinds.contains(&kind), "{kind} is not in decision_kinds");
        let is_ruled_out = match kind {
            Kind::Mulligan => rules.mulligan == MulliganRule::None,
            Kind::ChooseStartingPlayer => rules.starting_player == StartingPlayer::HostAssigned,
            _ => false,
        };
        require!(!is_ruled_out, "the rules of this game leave no {kind} to decide");
        Ok(())
    })?;
    require!(!decision.context.rewind || profile.rewind, "the engine did not declare rewind");
    for name in decision.extensions.keys() {
        require!(rules.extensions.contains(name), "the extension {name:?} is not enabled");
    }
    Ok(())
}

fn check_optional_fields(observation: &Observation, flags: &ObservationFlags) -> Checked {
    follows("day_night", &observation.day_night, flags.day_night)?;
    follows("passed_seats", &observation.passed_seats, flags.passed_seats)?;
    follows("pending_triggers", &observation.pending_triggers, flags.pending_triggers)?;
    each("players", &observation.players, |player| {
        follows("poison", &player.poison, flags.poison)?;
        follows("counters", &player.counters, flags.player_counters)?;
        follows("designations", &player.designations, flags.designations)?;
        follows("progress", &player.progress, flags.player_progress)
    })?;
    for record in observation.records() {
        check_record(record, flags).map_err(|flaw| flaw.under(&record.object_id))?;
    }
    each("stack", &observation.stack, |entry| {
        needs("text", &entry.text, flags.stack_text)?;
        entry
            .characteristics
            .iter()
            .try_for_each(|it| follows("keywords", &it.keywords, flags.keywords))
    })?;
    each("known", &observation.known, |card| {
        require!(
            flags.known_cards || card.object_id.is_some(),
            "a card is remembered, and known_cards is off"
        );
        Ok(())
    })
}

fn check_record(record: &Record, flags: &ObservationFlags) -> Checked {
    needs("full_name", &record.full_name, flags.full_name)?;
    needs("exiled_by", &record.exiled_by, flags.exiled_by)?;
    let Some(characteristics) = &record.characteristics else { return Ok(()) };
    follows("keywords", &characteristics.keywords, flags.keywords)?;
    let Some(permanent) = &record.permanent else { return Ok(()) };
    follows("statuses", &permanent.statuses, flags.permanent_details)?;
    follows("chosen", &permanent.chosen, flags.permanent_details)?;
    let is_class = characteristics.subtypes.iter().any(|subtype| subtype == "class");
    require!(is_class || permanent.class_level.is_none(), "only a Class has a class_level");
    follows("class_level", &permanent.class_level, flags.permanent_details && is_class)
}

/// The field is null while its flag is off.
fn needs<T>(field: &str, value: &Option<T>, flag: bool) -> Checked {
    require!(flag || value.is_none(), "{field} is set, and its flag is off");
    Ok(())
}

/// It is also set while its flag is on.
fn follows<T>(field: &str, value: &Option<T>, flag: bool) -> Checked {
    require!(!flag || value.is_some(), "{field} is null, and its flag is on");
    needs(field, value, flag)
}
