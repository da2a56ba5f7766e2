//! Works through a run. One loop owns it; workers send that loop messages, and never print.

mod agenda;
mod dispatcher;
#[cfg(test)]
mod tests;
mod worker;

use std::time::Duration;

use vetrun_process::Interrupt;

use crate::{
    CheckResult, Error, Fault, Grader, Kind, Outcome, Plan, Rubric, RunWriter, Secrets, Standing,
    Trial,
};
use agenda::Agenda;

/// One sitting at a run: its first, a resume or a regrading.
pub struct Session<'a> {
    pub writer: &'a mut RunWriter,
    pub grader: &'a dyn Grader,
    pub jobs: usize,
    /// Whether to wait out a fault that passes with time, however long that takes.
    pub waits: bool,
    pub secrets: &'a Secrets,
    pub interrupt: &'a Interrupt,
    pub observer: &'a mut dyn FnMut(Event),
}

/// News for whoever shows progress. What is said of an attempt has been committed by then.
#[derive(Debug)]
pub enum Event {
    /// This many trials are about to be attempted, or graded.
    Begun {
        trials: u64,
        grading_only: bool,
    },
    Retrying {
        trial: Trial,
        fault: Fault,
        delay: Duration,
    },
    Settled {
        trial: Trial,
        outcome: Outcome,
        seconds: Option<f64>,
        checks: Vec<CheckResult>,
        fault: Option<Fault>,
    },
    /// No more attempts will start. Those under way are paid for, and may finish.
    Stopping(Fault),
    /// Time has passed, and this many lanes are at work.
    Tick {
        running: usize,
    },
}

impl Session<'_> {
    /// Brings the run to its end under `rubric`. Evidence that is there is never paid for again.
    pub fn run(&mut self, kind: &dyn Kind, plan: &Plan, rubric: Rubric) -> Result<(), Error> {
        if rubric == self.writer.run().rubric {
            self.grade_ungraded()?;
        } else {
            self.regrade(rubric)?;
        }
        let (standing, rubric) =
            (Standing::read(self.writer.run())?, self.writer.run().rubric.clone());
        dispatcher::dispatch(self, Some(kind), Agenda::attempts(plan, &rubric, &standing))
    }

    /// Puts other checks to the stored evidence. The grading before stays in force until this one
    /// is whole.
    pub fn regrade(&mut self, rubric: Rubric) -> Result<(), Error> {
        self.writer.start_grading(rubric)?;
        self.grade_ungraded()?;
        match self.interrupt.is_raised() {
            true => Ok(()),
            false => self.writer.enforce_grading(),
        }
    }

    fn grade_ungraded(&mut self) -> Result<(), Error> {
        let standing = Standing::read(self.writer.run())?;
        dispatcher::dispatch(self, None, Agenda::gradings(&standing))
    }
}
