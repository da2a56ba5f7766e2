//! What the engine asks of a kind of work.

use crate::{Attempt, CheckResult, Error, Evidence, Trial};

pub trait Kind: Sync {
    /// Called once in each worker.
    fn lane(&self) -> Box<dyn Lane + '_>;
}

/// One worker's attempts, one after another. A kind keeps here what outlasts an attempt, such as a
/// warm solver.
pub trait Lane {
    /// Whatever the subject does is an [`Attempt`]. `Err` ends the run.
    fn attempt(&mut self, trial: Trial) -> Result<Attempt, Error>;
}

pub trait Grader: Sync {
    /// Puts the trial's checks to a finished attempt's evidence, just as it is stored.
    fn grade(
        &self,
        trial: Trial,
        evidence: &Evidence,
        inputs: &dyn Inputs,
    ) -> Result<Vec<CheckResult>, Error>;
}

/// What a run stores once for all of its attempts, such as their starting files.
pub trait Inputs {
    fn input(&self, name: &str) -> Result<Vec<u8>, Error>;
}
