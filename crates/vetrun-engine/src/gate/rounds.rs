//! Where a test stands in the rounds of its cases.

use crate::Order;

/// A round holds each case once, so its end is where the cases weigh the same.
#[derive(Clone, Copy)]
pub(super) struct Rounds {
    is_shuffled: bool,
    members: u64,
    /// Members that have had their last trial.
    spent: u64,
    /// Members still to come in this round.
    left: u64,
    ended: u32,
}

impl Rounds {
    /// `trials` has the number of trials of each member. Trials that come as listed are one round.
    pub(super) fn new(order: Order, trials: impl Iterator<Item = u32>) -> Self {
        let is_shuffled = order != Order::Listed;
        let members =
            trials.map(|trials| u64::from(if is_shuffled { trials.min(1) } else { trials }));
        Self { is_shuffled, members: members.sum(), spent: 0, left: 0, ended: 0 }
    }

    /// Takes the next trial. If that opens a round, returns how many members the round lacks.
    pub(super) fn enter(&mut self, is_members_last: bool) -> u64 {
        let absent = if self.left == 0 { self.spent } else { 0 };
        if self.left == 0 {
            self.left = self.members.saturating_sub(self.spent);
        }
        self.left = self.left.saturating_sub(1);
        self.spent += u64::from(is_members_last);
        self.ended += u32::from(self.left == 0);
        absent
    }

    pub(super) fn size(self) -> u64 {
        self.members
    }

    pub(super) fn has_whole_round(self) -> bool {
        self.ended > 0
    }

    pub(super) fn is_at_end(self) -> bool {
        self.left == 0 && self.has_whole_round()
    }

    /// Whether the trials so far speak for all cases, as a random part of a round does.
    pub(super) fn is_fair_sample(self) -> bool {
        self.is_shuffled || self.is_at_end()
    }
}
