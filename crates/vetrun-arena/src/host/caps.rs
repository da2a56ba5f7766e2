//! The caps on each seat, which keep a losing bot from dragging a game into a truncation.

use std::cmp::Ordering;
use std::collections::VecDeque;

use vetrun_spellbench::{Kind, Limits, Seat, SeatDecision};

/// How many of the last answers, of both seats together, show who is stalling.
const WINDOW: usize = 250;

#[derive(Default)]
pub(super) struct Caps {
    seats: [Counts; 2],
    /// For each answer, the seat for which it was a real choice.
    window: VecDeque<Option<Seat>>,
}

#[derive(Default)]
struct Counts {
    turn: u64,
    answers_in_turn: u64,
    /// Those that a rewind undid count too, or rewinds would be a way to stall.
    groups: u64,
    answers: u64,
}

pub(super) struct Reached {
    /// Nobody, when neither seat had a choice.
    pub(super) staller: Option<Seat>,
    pub(super) detail: String,
}

impl Caps {
    pub(super) fn count(
        &mut self,
        decision: &SeatDecision,
        pick: Kind,
        limits: &Limits,
    ) -> Option<Reached> {
        let seat = decision.acting_seat;
        if self.window.len() == WINDOW {
            self.window.pop_front();
        }
        self.window
            .push_back((pick != Kind::Pass && decision.candidates.len() > 1).then_some(seat));

        let counts = &mut self.seats[seat];
        if counts.turn != decision.observation.turn {
            (counts.turn, counts.answers_in_turn) = (decision.observation.turn, 0);
        }
        counts.answers_in_turn += 1;
        counts.groups += u64::from(decision.group.ends());
        counts.answers += 1;
        let caps = [
            (
                "max_seat_decisions_per_turn",
                counts.answers_in_turn,
                limits.max_seat_decisions_per_turn,
            ),
            ("max_seat_decisions_per_game", counts.groups, limits.max_seat_decisions_per_game),
            ("max_seat_steps_per_game", counts.answers, limits.max_seat_steps_per_game),
        ];
        let (name, _, cap) = caps.into_iter().find(|(_, count, cap)| count >= cap)?;

        let [p0, p1] =
            Seat::BOTH.map(|seat| self.window.iter().filter(|of| **of == Some(seat)).count());
        let staller = match p0.cmp(&p1) {
            Ordering::Greater => Some(Seat::P0),
            Ordering::Less => Some(Seat::P1),
            Ordering::Equal => (p0 > 0).then_some(seat),
        };
        let detail = format!(
            "{seat} reached {name} ({cap}); of the last {} answers, {p0} were real choices of p0 \
             and {p1} of p1",
            self.window.len()
        );
        Some(Reached { staller, detail })
    }
}
