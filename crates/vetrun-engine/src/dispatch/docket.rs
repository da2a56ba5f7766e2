//! Follows the gate while stored evidence is graded, so that no judge is paid once it has decided.

use std::collections::HashMap;
use std::iter::Peekable;

use crate::{Outcomes, Plan, Referee, Rubric, Standing, Trial};

pub(super) struct Docket<'a> {
    referee: Referee<'a>,
    before: &'a Standing,
    uncounted: Peekable<Box<dyn Iterator<Item = Trial> + 'a>>,
    ahead_of_turn: HashMap<Trial, Outcomes>,
}

impl<'a> Docket<'a> {
    /// `None` if every trial counts, whatever the outcomes.
    pub(super) fn new(plan: &'a Plan, rubric: &'a Rubric, before: &'a Standing) -> Option<Self> {
        (rubric.can_stop() && before.shard.is_none()).then(|| {
            let mut docket = Self {
                referee: Referee::new(plan, rubric),
                before,
                uncounted: plan.trials().peekable(),
                ahead_of_turn: HashMap::new(),
            };
            docket.advance();
            docket
        })
    }

    pub(super) fn is_decided(&self) -> bool {
        self.referee.says_stop()
    }

    pub(super) fn settle(&mut self, trial: Trial, outcomes: Outcomes) {
        self.ahead_of_turn.insert(trial, outcomes);
        self.advance();
    }

    /// It cannot get past a trial that counts and has no outcome yet.
    fn advance(&mut self) {
        while !self.is_decided()
            && let Some(&trial) = self.uncounted.peek()
        {
            let stored = self.before.of(trial);
            let is_open = (stored.ungraded || stored.needs_attempt()) && self.referee.wants(trial);
            // A grading does not see the attempt's record, which holds the score.
            let graded =
                self.ahead_of_turn.remove(&trial).map(|it| Outcomes { score: stored.score, ..it });
            let Some(outcomes) = graded.or_else(|| (!is_open).then(|| stored.into())) else {
                return;
            };
            self.referee.count(trial, outcomes);
            self.uncounted.next();
        }
    }
}
