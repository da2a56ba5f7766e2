//! Which trial to start next, when the outcomes can end a run.

use std::collections::VecDeque;

use super::{Outcomes, Referee};
use crate::{Outcome, Plan, Rubric, Trial};

/// Feeds the referee in plan order, whatever order trials finish in: failures often finish first.
///
/// Parallel lanes would start trials that the verdict turns out not to need. So a second referee
/// runs ahead, on a guess for each trial under way, and only what it wants is started. A guess
/// decides when a trial starts, and never whether it counts.
pub struct Course<'a> {
    plan: &'a Plan,
    referee: Referee<'a>,
    order: Box<dyn Iterator<Item = Trial> + 'a>,
    earlier: Box<dyn Fn(Trial) -> Option<Outcomes> + 'a>,
    /// Trials that were taken from `order`, and that the referee has not had.
    window: VecDeque<Slot>,
    scout: Referee<'a>,
    /// How many of the window the scout has had.
    scouted: usize,
    /// Passes less failures so far.
    lead_by_cell: Vec<i64>,
    lead_by_arm: Vec<i64>,
}

#[derive(Clone, Copy)]
struct Slot {
    trial: Trial,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Waiting,
    Started { guess: Outcomes },
    Settled(Outcomes),
}

impl<'a> Course<'a> {
    /// `earlier` gives the outcomes of the trials that need no attempt.
    pub fn new(
        plan: &'a Plan,
        rubric: &'a Rubric,
        earlier: impl Fn(Trial) -> Option<Outcomes> + 'a,
    ) -> Self {
        let referee = Referee::new(plan, rubric);
        let mut course = Self {
            plan,
            scout: referee.clone(),
            referee,
            order: plan.trials(),
            earlier: Box::new(earlier),
            window: VecDeque::new(),
            scouted: 0,
            lead_by_cell: vec![0; plan.cells.len()],
            lead_by_arm: vec![0; plan.arms.len()],
        };
        course.advance(true);
        course
    }

    pub fn is_decided(&self) -> bool {
        self.referee.says_stop()
    }

    /// Whether no trial is left that would count.
    pub fn is_over(&self) -> bool {
        self.is_decided() || self.window.is_empty()
    }

    /// A trial to start now. While others are under way, there may be one after the next settles.
    pub fn start(&mut self) -> Option<Trial> {
        while !self.scout.says_stop() {
            let Slot { trial, state } = self.slot(self.scouted)?;
            let starts = matches!(state, State::Waiting) && self.scout.wants(trial);
            let guess = self.guess(trial);
            let outcomes = if let State::Settled(outcomes) = state { outcomes } else { guess };
            if starts || matches!(state, State::Started { .. }) {
                self.window[self.scouted].state = State::Started { guess };
            }
            self.scout.count(trial, outcomes);
            self.scouted += 1;
            if starts {
                return Some(trial);
            }
        }
        None
    }

    pub fn settle(&mut self, trial: Trial, outcomes: Outcomes) {
        self.note(trial, outcomes);
        let Some(slot) = self.window.iter_mut().rfind(|slot| slot.trial == trial) else { return };
        let was_guessed = matches!(slot.state, State::Started { guess } if guess == outcomes);
        slot.state = State::Settled(outcomes);
        self.advance(!was_guessed);
    }

    /// Gives the referee all that it can have, and recalls the scout if that went astray.
    fn advance(&mut self, mut is_astray: bool) {
        while let (false, Some(Slot { trial, state })) = (self.is_decided(), self.slot(0)) {
            let outcomes = match state {
                State::Settled(outcomes) => outcomes,
                _ if self.referee.wants(trial) => break,
                _ => Outcome::Skipped.into(),
            };
            self.referee.count(trial, outcomes);
            self.window.pop_front();
            is_astray |= self.scouted == 0;
            self.scouted = self.scouted.saturating_sub(1);
        }
        if is_astray {
            self.scout.clone_from(&self.referee);
            self.scouted = 0;
        }
    }

    /// `place` is in the window, or just past it.
    fn slot(&mut self, place: usize) -> Option<Slot> {
        if place == self.window.len() {
            let trial = self.order.next()?;
            let earlier = (self.earlier)(trial).inspect(|outcomes| self.note(trial, *outcomes));
            self.window
                .push_back(Slot { trial, state: earlier.map_or(State::Waiting, State::Settled) });
        }
        self.window.get(place).copied()
    }

    fn note(&mut self, trial: Trial, outcomes: Outcomes) {
        let step =
            i64::from(outcomes.own == Outcome::Passed) - i64::from(outcomes.own == Outcome::Failed);
        self.lead_by_cell[trial.cell] += step;
        self.lead_by_arm[self.plan.cells[trial.cell].arm] += step;
    }

    /// What its case mostly did, or else its arm, or else what the suite's author hopes for.
    fn guess(&self, trial: Trial) -> Outcomes {
        let arm = self.plan.cells[trial.cell].arm;
        let mut leads = [self.lead_by_cell[trial.cell], self.lead_by_arm[arm]].into_iter();
        let passes =
            leads.find(|lead| *lead != 0).map_or(!self.plan.arms[arm].baseline, |lead| lead > 0);
        if passes { Outcome::Passed } else { Outcome::Failed }.into()
    }
}
