//! Tasks that have left the agenda and wait for a lock, or for money.

use std::collections::{HashSet, VecDeque};

use super::agenda::Task;
use crate::{Plan, Trial};

/// How far we look past trials that wait for a lock.
const MAX_WAITING: usize = 1000;

pub(super) struct Queue<'a> {
    plan: &'a Plan,
    has_locks: bool,
    waiting: VecDeque<Task>,
}

impl<'a> Queue<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let has_locks = plan.cases.iter().any(|case| !case.locks.is_empty());
        Self { plan, has_locks, waiting: VecDeque::new() }
    }

    /// The first task that can start beside `lock_holders`, and its place for [`Self::remove`].
    ///
    /// A task that waits keeps later ones off all of its locks. Otherwise one that needs two might
    /// never find both free.
    pub(super) fn first_free(
        &mut self,
        lock_holders: impl Iterator<Item = Trial>,
        mut more: impl FnMut() -> Option<Task>,
    ) -> Option<(usize, Task)> {
        let plan = self.plan;
        let mut taken = HashSet::new();
        if self.has_locks {
            taken.extend(lock_holders.flat_map(|trial| &plan.case(trial).locks));
        }
        for place in 0..MAX_WAITING {
            if place == self.waiting.len() {
                self.waiting.push_back(more()?);
            }
            let task = self.waiting[place];
            let locks = match task {
                Task::Attempt { trial, .. } => &plan.case(trial).locks[..],
                Task::Grade { .. } => &[],
            };
            if locks.iter().all(|lock| !taken.contains(lock)) {
                return Some((place, task));
            }
            taken.extend(locks);
        }
        None
    }

    pub(super) fn remove(&mut self, place: usize) {
        self.waiting.remove(place);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tests::plan;

    fn with_locks(locks: &[&str], trials: u32) -> Plan {
        let mut plan = plan(locks.len(), &["a"], trials);
        for (case, locks) in plan.cases.iter_mut().zip(locks) {
            case.locks = locks.split_whitespace().map(str::to_owned).collect();
        }
        plan
    }

    /// The cells that start while those of `running` do.
    fn started(plan: &Plan, running: &[usize]) -> (Vec<usize>, usize) {
        let mut tasks = plan.trials_by_cell().map(|trial| Task::Attempt { trial, retry: 0 });
        let (mut queue, mut cells) = (Queue::new(plan), running.to_vec());
        while let Some((place, Task::Attempt { trial, .. })) = queue
            .first_free(cells.clone().into_iter().map(|cell| Trial { cell, repetition: 1 }), || {
                tasks.next()
            })
        {
            queue.remove(place);
            cells.push(trial.cell);
        }
        (cells.split_off(running.len()), queue.waiting.len())
    }

    #[test]
    fn a_trial_that_waits_is_passed_only_by_those_that_need_none_of_its_locks() {
        let plan = with_locks(&["x", "x y", "y", "z", "", "z"], 1);
        assert_eq!(started(&plan, &[0]), (vec![3, 4], 4));
    }

    #[test]
    fn only_so_many_wait() {
        assert_eq!(started(&with_locks(&["x"], 5000), &[]), (vec![0], MAX_WAITING));
    }
}
