//! What each worker is doing, as the dispatcher sees it.

use std::sync::mpsc::Sender;
use std::time::Instant;

use super::agenda::Task;
use super::budget::Expense;
use crate::{AttemptId, AttemptRecord, Ending, Plan, Trial};

pub(super) enum LaneState {
    Idle,
    Busy(Work),
    /// The lane stays with its trial, so that an outage slows the run instead of using it up.
    BackingOff {
        until: Instant,
        trial: Trial,
        retry: u32,
    },
}

pub(super) struct Work {
    pub(super) task: Task,
    pub(super) attempt: AttemptId,
    pub(super) phase: Phase,
    /// Once an attempt of this task has ended.
    pub(super) record: Option<Box<AttemptRecord>>,
}

pub(super) enum Phase {
    Attempting,
    Checking,
    /// It waits for leave to pay a judge. Dropping the sender refuses that.
    Asking(Sender<()>),
    Judging {
        paid_usd: Option<f64>,
    },
}

impl Work {
    pub(super) fn trial(&self) -> Trial {
        let (Task::Attempt { trial, .. } | Task::Grade { trial, .. }) = self.task;
        trial
    }
}

impl LaneState {
    pub(super) fn is_idle(&self) -> bool {
        matches!(self, Self::Idle)
    }

    pub(super) fn is_attempting(&self) -> bool {
        matches!(self, Self::Busy(Work { phase: Phase::Attempting, .. }))
    }

    /// The trial that the lane is attempting, or may attempt again. It keeps its locks meanwhile.
    pub(super) fn unfinished_trial(&self) -> Option<Trial> {
        match self {
            Self::Busy(Work { task: Task::Attempt { trial, .. }, record, .. }) => {
                record.as_ref().is_none_or(|it| it.ending != Ending::Finished).then_some(*trial)
            }
            Self::BackingOff { trial, .. } => Some(*trial),
            Self::Idle | Self::Busy(_) => None,
        }
    }

    pub(super) fn expense(&self, plan: &Plan) -> Option<Expense> {
        let Self::Busy(work) = self else { return None };
        Some(match work.phase {
            Phase::Attempting => Expense::Attempt { arm: plan.cells[work.trial().cell].arm },
            Phase::Checking | Phase::Asking(_) => Expense::Checks,
            Phase::Judging { .. } => Expense::Judges,
        })
    }
}
