//! Plans, the dispatcher, retries, gates, resume and the run file. Internal to vetrun.
//!
//! The engine names no kind of work. A kind gives it a [`Plan`], makes attempts in a [`Lane`], and
//! grades stored evidence as a [`Grader`].

mod attempt;
mod dispatch;
mod error;
mod gate;
mod kind;
mod outcome;
mod plan;
mod run_file;
mod secrets;
mod standing;
mod store;

pub use attempt::{
    Attempt, AttemptId, AttemptRecord, Ending, Evidence, Fault, Measurements, Remedy,
};
pub use dispatch::{Event, Session};
pub use error::Error;
pub use gate::*;
pub use kind::{Grader, Inputs, Kind, Lane, Receipt, Receipts};
pub use outcome::{Answer, Bearing, CheckResult, Outcome, Tally};
pub use plan::{Arm, Case, Cell, Label, MAX_TRIALS, Order, Plan, Rubric, Shape, SuitePath, Trial};
pub use run_file::{RunFile, RunWriter, StoredAttempt};
pub use secrets::Secrets;
pub use standing::{Standing, TrialStanding};
pub use store::Store;
