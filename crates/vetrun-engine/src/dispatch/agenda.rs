//! What is left to do, and when to stop.

use std::collections::HashMap;
use std::iter::Peekable;
use std::time::Duration;

use crate::gate::Referee;
use crate::{AttemptId, Fault, Outcome, Plan, Remedy, Rubric, Standing, Trial, TrialStanding};

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug)]
pub(super) enum Task {
    /// `retry` counts from 0, in this session.
    Attempt {
        trial: Trial,
        retry: u32,
    },
    Grade {
        trial: Trial,
        attempt: AttemptId,
    },
}

pub(super) struct Agenda<'a> {
    pub(super) size: u64,
    tasks: Box<dyn Iterator<Item = Task> + 'a>,
    /// Absent when only grading.
    course: Option<Course<'a>>,
}

/// Feeds the referee in plan order, whatever order trials finish in: failures often finish first.
struct Course<'a> {
    plan: &'a Plan,
    before: &'a Standing,
    referee: Referee<'a>,
    uncounted: Peekable<Box<dyn Iterator<Item = Trial> + 'a>>,
    ahead_of_turn: HashMap<Trial, Outcome>,
}

fn needs_attempt(trial: &TrialStanding) -> bool {
    matches!(trial.outcome, Outcome::Skipped | Outcome::Errored)
}

impl<'a> Agenda<'a> {
    pub(super) fn attempts(plan: &'a Plan, rubric: &'a Rubric, before: &'a Standing) -> Self {
        let trials = plan.trials().filter(|trial| needs_attempt(before.of(*trial)));
        let mut course = Course {
            plan,
            before,
            referee: Referee::new(plan, rubric),
            uncounted: plan.trials().peekable(),
            ahead_of_turn: HashMap::new(),
        };
        course.advance();
        Self {
            size: before.trials().iter().filter(|trial| needs_attempt(trial)).count() as u64,
            tasks: Box::new(trials.map(|trial| Task::Attempt { trial, retry: 0 })),
            course: Some(course),
        }
    }

    pub(super) fn gradings(standing: &'a Standing) -> Self {
        let tasks = standing.trials().iter().filter(|trial| trial.ungraded);
        let tasks = tasks
            .filter_map(|found| Some(Task::Grade { trial: found.trial, attempt: found.decisive? }));
        Self { size: tasks.clone().count() as u64, tasks: Box::new(tasks), course: None }
    }

    pub(super) fn next(&mut self) -> Option<Task> {
        self.tasks.next()
    }

    pub(super) fn is_decided(&self) -> bool {
        self.course.as_ref().is_some_and(|course| course.referee.says_stop())
    }

    pub(super) fn settle(&mut self, trial: Trial, outcome: Outcome, _comparable: Option<Outcome>) {
        if let Some(course) = &mut self.course {
            course.ahead_of_turn.insert(trial, outcome);
            course.advance();
        }
    }

    /// How long to wait before another attempt, or `None` if there is to be none. The wait doubles,
    /// and is drawn from its upper half so that lanes do not all come back at once.
    pub(super) fn backoff(
        &self,
        trial: Trial,
        retry: u32,
        fault: &Fault,
        waits: bool,
    ) -> Option<Duration> {
        let longest = match fault.remedy {
            Remedy::Retry if retry < self.course.as_ref()?.plan.cells[trial.cell].retries => {
                LONGEST_BACKOFF
            }
            Remedy::Wait if waits => LONGEST_WAIT,
            _ => return None,
        };
        let wait = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retry)).min(longest);
        Some(wait.mul_f64(0.5 + fastrand::f64() / 2.0))
    }
}

impl Course<'_> {
    fn advance(&mut self) {
        while let (Some(&trial), false) = (self.uncounted.peek(), self.referee.says_stop()) {
            let earlier = Some(self.before.of(trial)).filter(|trial| !needs_attempt(trial));
            let Some(outcome) =
                self.ahead_of_turn.remove(&trial).or(earlier.map(|trial| trial.outcome))
            else {
                return;
            };
            self.referee.count(trial, outcome);
            self.uncounted.next();
        }
    }
}
