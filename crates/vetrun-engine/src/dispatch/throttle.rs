//! How many attempts may run at once: half as many after a rate limit, then one more at a time.

use crate::{AttemptId, AttemptRecord, Ending};

pub(super) struct Throttle {
    jobs: usize,
    allowed: usize,
    latest: Option<AttemptId>,
    /// The latest attempt when we last slowed down. It and those before it say nothing of the new pace.
    slowed_after: Option<AttemptId>,
    /// Attempts that have ended well at this pace.
    unhindered: usize,
}

impl Throttle {
    pub(super) fn new(jobs: usize) -> Self {
        Self { jobs, allowed: jobs, latest: None, slowed_after: None, unhindered: 0 }
    }

    /// The limit, while it is below the number of lanes.
    pub(super) fn limit(&self) -> Option<usize> {
        (self.allowed < self.jobs).then_some(self.allowed)
    }

    pub(super) fn started(&mut self, attempt: AttemptId) {
        self.latest = Some(attempt);
    }

    /// How many may run at once, if that changes.
    pub(super) fn ended(&mut self, attempt: AttemptId, record: &AttemptRecord) -> Option<usize> {
        let before = self.allowed;
        if Some(attempt) <= self.slowed_after {
            return None;
        }
        if record.rate_limited {
            (self.allowed, self.slowed_after, self.unhindered) =
                (before.div_ceil(2), self.latest, 0);
        } else if before < self.jobs && !matches!(record.ending, Ending::Errored(_)) {
            self.unhindered += 1;
            if self.unhindered >= before {
                (self.allowed, self.unhindered) = (before + 1, 0);
            }
        }
        (self.allowed != before).then_some(self.allowed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Measurements;

    #[test]
    fn one_burst_halves_the_pace_once_and_each_good_turn_adds_one() {
        let mut throttle = Throttle::new(8);
        let good = AttemptRecord::new(Ending::Finished, Measurements::default());
        let limited = AttemptRecord { rate_limited: true, ..good.clone() };
        throttle.started(AttemptId(8));
        let burst =
            Vec::from_iter((1..=8).filter_map(|id| throttle.ended(AttemptId(id), &limited)));
        assert_eq!(burst, [4]);
        let recovery =
            (9..50).filter_map(|id| Some((id - 8, throttle.ended(AttemptId(id), &good)?)));
        assert_eq!(Vec::from_iter(recovery), [(4, 5), (9, 6), (15, 7), (22, 8)]);
        assert_eq!(throttle.limit(), None);
    }
}
