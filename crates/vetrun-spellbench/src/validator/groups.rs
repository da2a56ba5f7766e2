//! V3: each seat's steps and groups, and rewinds.

use crate::json::{Checked, Mismatch, require};
use crate::*;

#[derive(Debug, Default)]
pub(super) struct Groups {
    seats: [Counts; 2],
    /// The last pick of a group that has more to come.
    open: Option<(Seat, Group)>,
    decision_count: u64,
}

#[derive(Debug, Default)]
struct Counts {
    steps: u64,
    next_group: u64,
    /// What a rewind would return `decision_count` to, while the seat has an action to undo.
    before_action: Option<u64>,
}

impl Groups {
    pub(super) fn check(&mut self, decision: &SeatDecision) -> Checked {
        let SeatDecision { acting_seat: seat, seat_step, group, .. } = *decision;
        let Counts { steps, next_group, .. } = self.seats[seat];
        require!(seat_step == steps, "{seat}'s seat_step is {seat_step}, and must be {steps}");
        require!(
            self.open.is_none_or(|(owner, _)| owner == seat),
            "{seat} is asked while the other seat's group is open"
        );
        if decision.context.rewind {
            require!(decision.context.kind == Family::Priority, "a rewind must be at priority");
            self.rewind(seat)?;
        }
        let expected = match self.open {
            Some((_, last)) => Group { substep_index: last.substep_index + 1, ..last },
            None => Group { group_id: next_group, substep_index: 0, ..group },
        };
        let Group { group_id, substep_index, substep_count } = expected;
        require!(
            group == expected,
            "{seat} must be at substep {substep_index} of {substep_count} in group {group_id}"
        );
        check_size(decision)
    }

    fn rewind(&mut self, seat: Seat) -> Checked {
        let Some(before) = self.seats[seat].before_action.take() else {
            return Err(Mismatch::new(format_args!("{seat} has no action for a rewind to undo")));
        };
        self.seats[seat.other()].before_action.take_if(|later| *later > before);
        self.decision_count = before;
        self.open = None;
        Ok(())
    }

    pub(super) fn answered(&mut self, decision: &SeatDecision, pick: Kind) {
        let SeatDecision { acting_seat: seat, group, .. } = *decision;
        let counts = &mut self.seats[seat];
        counts.steps += 1;
        counts.next_group = group.group_id + 1;
        if decision.context.kind == Family::Priority {
            counts.before_action = (pick != Kind::Pass).then_some(self.decision_count);
        }
        self.decision_count += u64::from(group.ends());
        self.open = (!group.ends()).then_some((seat, group));
    }

    pub(super) fn check_end(&self, classification: Classification, reset: &Reset) -> Checked {
        let out_of_steps = self.step_count() >= reset.max_steps;
        let is_truncated = classification == Classification::Truncated;
        require!(
            !is_truncated || out_of_steps || self.decision_count >= reset.max_decisions,
            "the game is truncated, and has reached neither max_steps nor max_decisions"
        );
        require!(
            self.open.is_none()
                || classification == Classification::Halted
                || (is_truncated && out_of_steps),
            "a {classification} terminal cuts an open group"
        );
        Ok(())
    }

    pub(super) fn step_count(&self) -> u64 {
        self.seats.iter().map(|counts| counts.steps).sum()
    }

    pub(super) fn seat_step_count(&self, seat: Seat) -> u64 {
        self.seats[seat].steps
    }

    pub(super) fn decision_count(&self) -> u64 {
        self.decision_count
    }
}

/// These sizes are fixed, so that they tell nothing of hidden cards.
fn check_size(decision: &SeatDecision) -> Checked {
    let size = u64::from(decision.group.substep_count);
    require!(
        decision.context.kind != Family::Priority || size == 1,
        "a decision at priority is a group of 1"
    );
    for candidate in &decision.candidates {
        match candidate.semantic {
            Semantic::FinishSelection { .. } | Semantic::FinishTargetSelection { .. } => {
                require!(size == 1, "a decision that offers to finish is a group of 1");
            }
            Semantic::ArrangeCard { card_count, .. } if decision.group.substep_index == 0 => {
                let fits = size + 1 == 2 * u64::from(card_count);
                require!(fits, "arranging {card_count} cards is not a group of {size}");
            }
            _ => {}
        }
    }
    Ok(())
}
