//! A worker: attempts, masks, packs and grades, so that the dispatcher only has to store.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Mutex, PoisonError};

use vetrun_process::Interrupt;

use super::agenda::Task;
use crate::run_file::{Packed, Packer};
use crate::{
    Attempt, AttemptId, AttemptRecord, CheckResult, Ending, Error, Evidence, Grader, Inputs, Kind,
    Lane, RunFile, Secrets, Trial,
};

pub(super) enum Message {
    /// Sent before grading, which can be slow: paid evidence is stored at once.
    Attempted { record: AttemptRecord, evidence: Vec<(String, Packed)> },
    /// The worker is free. There are checks if the attempt finished and was graded.
    Done(Result<Option<Vec<CheckResult>>, Error>),
}

/// What all workers share.
pub(super) struct Crew<'a> {
    pub(super) kind: Option<&'a dyn Kind>,
    pub(super) grader: &'a dyn Grader,
    pub(super) secrets: &'a Secrets,
    pub(super) interrupt: &'a Interrupt,
    pub(super) run: Mutex<RunFile>,
}

impl Crew<'_> {
    /// Serves lane number `lane` until its tasks end.
    pub(super) fn work(
        &self,
        lane: usize,
        tasks: Receiver<Task>,
        messages: Sender<(usize, Message)>,
    ) {
        // A dispatcher that no longer listens has raised the interrupt, and will end our tasks.
        let send = |message| drop(messages.send((lane, message)));
        let mut state = None;
        for task in tasks {
            let perform = || match (task, self.kind) {
                (Task::Attempt { trial, .. }, Some(kind)) => {
                    let (lane, packer) = match &mut state {
                        Some(state) => state,
                        None => state.insert((kind.lane(), Packer::new()?)),
                    };
                    self.attempt(trial, lane.as_mut(), packer, send)
                }
                (Task::Attempt { .. }, None) => Ok(None),
                (Task::Grade { trial, attempt }, _) => self.grade(trial, &self.evidence(attempt)?),
            };
            // Unreported, a bug in a kind would leave the dispatcher waiting for ever.
            let bug = |_| {
                Err(io::Error::other("vetrun has a bug; please report the message above").into())
            };
            send(Message::Done(catch_unwind(AssertUnwindSafe(perform)).unwrap_or_else(bug)));
        }
    }

    fn attempt(
        &self,
        trial: Trial,
        lane: &mut dyn Lane,
        packer: &mut Packer,
        send: impl Fn(Message),
    ) -> Result<Option<Vec<CheckResult>>, Error> {
        let mut attempt = lane.attempt(trial)?;
        self.secrets.mask_attempt(&mut attempt);
        let Attempt { record, evidence } = attempt;
        let packed = evidence.iter().map(|(name, bytes)| Ok((name.clone(), packer.pack(bytes)?)));
        let is_finished = record.ending == Ending::Finished;
        send(Message::Attempted { record, evidence: packed.collect::<io::Result<_>>()? });
        if is_finished { self.grade(trial, &evidence) } else { Ok(None) }
    }

    fn grade(&self, trial: Trial, evidence: &Evidence) -> Result<Option<Vec<CheckResult>>, Error> {
        let mut checks =
            self.grader.grade(trial, evidence, self, &std::cell::RefCell::new(Vec::new()))?;
        checks.iter_mut().for_each(|check| self.secrets.mask_check(check));
        // An interrupt may have cut a check short. The evidence waits for the resume.
        Ok((!self.interrupt.is_raised()).then_some(checks))
    }

    fn evidence(&self, attempt: AttemptId) -> Result<Evidence, Error> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner).evidence(attempt)
    }
}

impl Inputs for Crew<'_> {
    fn input(&self, name: &str) -> Result<Vec<u8>, Error> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner).input(name)
    }
}
