//! The live validator: rules V1 to V10, on every decision before a bot sees it.

mod candidates;
mod declarations;
mod groups;
mod hidden;
mod references;
mod shapes;
#[cfg(test)]
mod tests;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use candidates::check_semantic;
use groups::Groups;
use references::{Held, IdHistory};

use crate::json::{Checked, Mismatch, require};
use crate::*;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Rule {
    /// Shapes and constraints.
    V1,
    /// The view is the acting seat's.
    V2,
    /// Counters and groups.
    V3,
    /// References.
    V4,
    /// Hidden zones.
    V5,
    /// Face-down objects.
    V6,
    /// Fresh ids.
    V7,
    /// Only what was declared.
    V8,
    /// Candidates fit their context.
    V9,
    /// Provenance.
    V10,
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl Rule {
    fn broken_by(self, flaw: &Mismatch) -> Violation {
        Violation { rule: self, detail: flaw.to_string() }
    }

    fn holds<T>(self, checked: Result<T, Mismatch>) -> Result<T, Violation> {
        checked.map_err(|flaw| self.broken_by(&flaw))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Violation {
    pub rule: Rule,
    pub detail: String,
}

/// Follows one game. It is of no more use after a violation.
#[derive(Debug)]
pub struct Validator<'a> {
    provenance: Provenance,
    profile: &'a Profile,
    reset: &'a Reset,
    groups: Groups,
    ids: [IdHistory; 2],
    decisions_checked: u64,
}

impl<'a> Validator<'a> {
    pub fn new(engine: &EngineIdentity, profile: &'a Profile, reset: &'a Reset) -> Self {
        Self {
            provenance: engine.provenance(),
            profile,
            reset,
            groups: Groups::default(),
            ids: Default::default(),
            decisions_checked: 0,
        }
    }

    /// Gives the seat decision, or the lowest rule that it breaks.
    pub fn check<'d>(&mut self, posed: &'d Decision<Posed>) -> Result<&'d SeatDecision, Violation> {
        self.decisions_checked += 1;
        let decision = posed.seat_decision.as_ref().map_err(|flaw| Rule::V1.broken_by(flaw))?;
        let (observation, rules) = (&decision.observation, &self.reset.rules);
        Rule::V1
            .holds(shapes::check(decision).and_then(|()| candidates::check(decision, rules)))?;
        Rule::V2.holds(check_seat(decision))?;
        Rule::V3.holds(self.groups.check(decision))?;
        let held = Rule::V4.holds(Held::checked(decision))?;
        Rule::V5.holds(hidden::check_zones(decision))?;
        Rule::V6.holds(hidden::check_face_down(observation))?;
        Rule::V7.holds(self.ids[decision.acting_seat].check(&held))?;
        Rule::V8.holds(declarations::check(decision, self.profile, rules))?;
        Rule::V9.holds(candidates::check_family(decision))?;
        Rule::V10.holds(self.check_provenance(&posed.provenance))?;
        Ok(decision)
    }

    /// Takes the answer to the decision that was checked last.
    pub fn answered(&mut self, decision: &SeatDecision, pick: Kind) {
        self.groups.answered(decision, pick);
    }

    /// A terminal faces V3 and V10. Its counts are for the host to compare.
    pub fn check_terminal(&self, terminal: &Terminal) -> Result<(), Violation> {
        Rule::V3.holds(self.groups.check_end(terminal.end.classification, self.reset))?;
        Rule::V10.holds(self.check_provenance(&terminal.provenance))
    }

    fn check_provenance(&self, provenance: &Provenance) -> Checked {
        require!(*provenance == self.provenance, "provenance is not the identity in hello_ok");
        Ok(())
    }

    pub fn decisions_checked(&self) -> u64 {
        self.decisions_checked
    }

    /// The answers of both seats.
    pub fn step_count(&self) -> u64 {
        self.groups.step_count()
    }

    pub fn seat_step_count(&self, seat: Seat) -> u64 {
        self.groups.seat_step_count(seat)
    }

    /// The completed groups that no rewind has undone.
    pub fn decision_count(&self) -> u64 {
        self.groups.decision_count()
    }
}

fn check_seat(decision: &SeatDecision) -> Checked {
    let (seat, Observation { viewer, priority_seat, .. }) =
        (decision.acting_seat, &decision.observation);
    require!(*viewer == seat, "the viewer is {viewer}, and the acting seat is {seat}");
    require!(
        decision.context.kind != Family::Priority || *priority_seat == Some(seat),
        "{seat} is asked at priority, and is not the priority_seat"
    );
    Ok(())
}
