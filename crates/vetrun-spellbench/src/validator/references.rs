//! Ids: V4 within one decision, and V7 across a seat's decisions.

use std::collections::HashMap;

use crate::json::{Checked, Mismatch, each, require};
use crate::*;

/// The five fields by which an object is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Named<'a> {
    id: &'a str,
    name: Option<&'a str>,
    owner: Seat,
    controller: Seat,
    zone: Zone,
}

macro_rules! named {
    ($object:expr) => {
        Named {
            id: &$object.object_id,
            name: $object.card_name.as_deref(),
            owner: $object.owner_seat,
            controller: $object.controller_seat,
            zone: $object.zone,
        }
    };
}

/// The objects that an observation holds, in the order of their ids.
pub(super) struct Held<'a>(Vec<Named<'a>>);

impl<'a> Held<'a> {
    /// V4.
    pub(super) fn checked(decision: &'a SeatDecision) -> Result<Self, Mismatch> {
        let observation = &decision.observation;
        let on_view = observation.known.iter().filter_map(|card| {
            let (id, owner) = (card.object_id.as_deref()?, card.owner_seat);
            Some(Named {
                id,
                name: Some(&card.card_name),
                owner,
                controller: owner,
                zone: card.zone,
            })
        });
        let mut objects = Vec::from_iter(observation.records().map(|record| named!(record)));
        objects.extend(observation.stack.iter().map(|entry| named!(entry)).chain(on_view));
        objects.sort_unstable_by_key(|object| object.id);
        for pair in objects.windows(2) {
            require!(pair[0].id != pair[1].id, "two objects have the id {:?}", pair[0].id);
        }
        let held = Self(objects);
        let check = |reference| held.check(reference);
        within(observation).try_for_each(check).map_err(|flaw| flaw.under("observation"))?;
        each("candidates", &decision.candidates, |it| {
            it.semantic.references().try_for_each(check)
        })?;
        decision.context.source.iter().try_for_each(check).map_err(|flaw| flaw.under("context"))?;
        Ok(held)
    }

    fn check(&self, reference: &ObjectRef) -> Checked {
        let named = named!(reference);
        let Ok(index) = self.0.binary_search_by_key(&named.id, |object| object.id) else {
            return Err(Mismatch::new(format_args!("no object has the id {:?}", named.id)));
        };
        require!(self.0[index] == named, "the reference to {:?} differs from the object", named.id);
        Ok(())
    }
}

/// The references from one part of an observation to another.
pub(super) fn within(observation: &Observation) -> impl Iterator<Item = &ObjectRef> {
    let permanents = observation.records().filter_map(|record| record.permanent.as_ref());
    let of_permanents = permanents.flat_map(|permanent| {
        let targets = permanent.attached_to.iter().chain(&permanent.attack_target);
        targets.filter_map(Target::object).chain(&permanent.blocked_attackers)
    });
    let of_stack = observation.stack.iter().flat_map(|entry| {
        entry.targets.iter().flatten().filter_map(Target::object).chain(&entry.source)
    });
    let triggers = observation.pending_triggers.iter().flatten();
    of_permanents
        .chain(observation.records().filter_map(|record| record.exiled_by.as_ref()))
        .chain(of_stack)
        .chain(triggers.filter_map(|trigger| trigger.source.as_ref()))
}

/// Every id that one seat has been shown.
#[derive(Debug, Default)]
pub(super) struct IdHistory {
    ids: HashMap<Box<str>, Sighting>,
    observations: u64,
    bytes: usize,
}

#[derive(Debug)]
struct Sighting {
    zone: Zone,
    owner: Seat,
    last_observation: u64,
}

impl IdHistory {
    /// Room for some 400,000 ids of the advised form. Without a bound, an engine that invents
    /// objects could take all of the host's memory.
    const MAX_BYTES: usize = 32 << 20;
    const BYTES_BESIDE_AN_ID: usize = 64;

    /// V7.
    pub(super) fn check(&mut self, held: &Held<'_>) -> Checked {
        self.observations += 1;
        for &Named { id, zone, owner, .. } in &held.0 {
            let Some(seen) = self.ids.get_mut(id) else {
                self.bytes += id.len() + Self::BYTES_BESIDE_AN_ID;
                require!(
                    self.bytes <= Self::MAX_BYTES,
                    "there are too many ids to tell which are fresh"
                );
                self.ids.insert(
                    id.into(),
                    Sighting { zone, owner, last_observation: self.observations },
                );
                continue;
            };
            require!(
                seen.last_observation + 1 == self.observations,
                "the id {id:?} had left, and is back"
            );
            require!(seen.zone == zone, "the id {id:?} moved from {} to {zone}", seen.zone);
            require!(seen.owner == owner, "the id {id:?} changed its owner");
            seen.last_observation = self.observations;
        }
        Ok(())
    }
}
