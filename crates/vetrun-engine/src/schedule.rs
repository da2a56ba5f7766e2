//! An order of trials that a kind fixes for one sitting, where what runs beside what matters.

use std::num::{NonZeroU64, NonZeroUsize};

use crate::{Outcome, Standing, Trial, TrialStanding};

/// It takes the place of the plan's order and of the session's jobs. Locks, a cap on cost and a
/// gate's stopping point have no say in it.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// A trial that is in none is left for another sitting.
    pub stages: Vec<Stage>,
    /// The most trials to take up in this sitting.
    pub limit: Option<NonZeroU64>,
    pub again: Again,
}

/// Trials that go in batches. A batch starts together, and only when the one before has ended.
#[derive(Clone, Debug)]
pub struct Stage {
    pub trials: Vec<Trial>,
    /// The most trials in a batch.
    pub width: NonZeroUsize,
}

/// Which trials that have had their attempt get one more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Again {
    None,
    Errored,
    /// Also those that failed. This biases a rate, so it is only for a user who asks.
    Unpassed,
}

/// A trial's place in a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub trial: Trial,
    /// In all of the run's sittings, whether they ended or not.
    pub earlier_attempts: u32,
    /// From 0 in each stage.
    pub batch: usize,
    pub batch_size: usize,
    /// Its place in the batch, which is also the lane that it gets.
    pub lane: usize,
}

impl Turn {
    /// Of a first attempt with nothing beside it.
    pub fn alone(trial: Trial) -> Self {
        Self { trial, earlier_attempts: 0, batch: 0, batch_size: 1, lane: 0 }
    }
}

impl Schedule {
    /// What is left to do, batch by batch.
    pub(crate) fn batches(&self, before: &Standing) -> Vec<Vec<Turn>> {
        let mut left =
            self.limit.map_or(usize::MAX, |it| it.get().try_into().unwrap_or(usize::MAX));
        let mut batches = Vec::new();
        for Stage { trials, width } in &self.stages {
            let due =
                trials.iter().map(|trial| before.of(*trial)).filter(|it| self.again.takes(it));
            let due = Vec::from_iter(due.take(left));
            left -= due.len();
            batches.extend(due.chunks(width.get()).enumerate().map(|(batch, members)| {
                Vec::from_iter(members.iter().enumerate().map(|(lane, member)| Turn {
                    trial: member.trial,
                    earlier_attempts: member.attempts,
                    batch,
                    batch_size: members.len(),
                    lane,
                }))
            }));
        }
        batches
    }
}

impl Again {
    fn takes(self, trial: &TrialStanding) -> bool {
        match (self, trial.outcome) {
            (Self::None, Outcome::Errored) => false,
            (Self::Unpassed, Outcome::Failed) => true,
            _ => trial.needs_attempt(),
        }
    }
}
