//! What a seat must not see: V5 and V6.

use crate::json::{Checked, each, require};
use crate::*;

/// V5.
pub(super) fn check_zones(decision: &SeatDecision) -> Checked {
    let Observation { viewer, players, known, .. } = &decision.observation;
    let (own, other) = (&players[*viewer], &players[viewer.other()]);
    require!(other.hand.is_none(), "{}'s hand is shown to {viewer}", other.seat);
    require!(
        own.hand.as_ref().is_some_and(|hand| hand.len() == own.hand_count as usize),
        "the viewer's hand must hold its hand_count of {} records",
        own.hand_count
    );
    for record in decision.observation.records() {
        require!(record.zone != Zone::Library, "the record {:?} is in a library", record.object_id);
    }
    each("observation.known", known, |card| check_known(card, &decision.observation))?;
    require!(
        known.iter().filter(|card| card.zone == Zone::Hand).count() <= other.hand_count as usize,
        "known lists more cards than {}'s hand holds",
        other.seat
    );
    require!(known.is_sorted(), "known is not sorted");
    check_candidate_order(decision)
}

fn check_known(card: &KnownCard, observation: &Observation) -> Checked {
    let positions = || card.position_from_top.iter().chain(&card.position_from_bottom);
    if card.zone == Zone::Hand {
        require!(card.owner_seat != observation.viewer, "it is in the viewer's own hand");
        require!(positions().count() == 0, "a card in a hand has no position");
    } else {
        let (count, size) =
            (positions().count(), observation.players[card.owner_seat].library_count);
        require!(
            count == 1 || (count == 0 && card.how == How::Searching),
            "a card in a library has one position"
        );
        require!(
            positions().all(|position| *position < size),
            "the library holds only {size} cards"
        );
    }
    require!(
        card.object_id.is_none() || card.how.is_a_look(),
        "a card known as {} has no id",
        card.how
    );
    Ok(())
}

/// In any other order, the candidates could tell where in its zone each card lies.
fn check_candidate_order(decision: &SeatDecision) -> Checked {
    let is_hidden = |card: &&ObjectRef| {
        card.zone == Zone::Library
            || (card.zone == Zone::Hand && card.owner_seat != decision.acting_seat)
    };
    let keys = decision.candidates.iter().map(|candidate| {
        let cards = candidate.semantic.references().filter(is_hidden);
        Vec::from_iter(cards.map(|card| (&card.card_name, &card.object_id)))
    });
    require!(
        keys.filter(|key| !key.is_empty()).is_sorted(),
        "the candidates that name hidden cards are not sorted by name and id"
    );
    Ok(())
}

/// V6.
pub(super) fn check_face_down(observation: &Observation) -> Checked {
    let other = observation.viewer.other();
    let permanents = observation.players[other].battlefield.iter().filter(|it| it.face_down);
    for Record { object_id, card_name, full_name, .. } in permanents {
        require!(
            card_name.is_none() && full_name.is_none(),
            "{other}'s face-down permanent {object_id:?} is named"
        );
    }
    for spell in observation.stack.iter().filter(|it| it.face_down && it.controller_seat == other) {
        require!(
            spell.card_name.is_none(),
            "{other}'s face-down spell {:?} is named",
            spell.object_id
        );
    }
    Ok(())
}
