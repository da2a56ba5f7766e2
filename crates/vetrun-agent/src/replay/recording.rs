//! A stored run, matched with the suite that is to replay it.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use vetrun_engine::{
    AttemptId, Cell, Ending, Error, Fault, Outcome, Remedy, RunFile, Standing, Trial, TrialStanding,
};

use super::Take;
use crate::evidence::{self, Context};
use crate::suite::{Arm, Case};
use crate::{KIND, Suite, Unready};

const RECORD_AGAIN: &str = "record the suite again, or leave that out with --case or --arm";

pub(crate) struct Recording {
    pub(crate) id: String,
    run: Mutex<RunFile>,
    /// For each cell of the replay, and each of its repetitions.
    takes: Vec<Vec<(Trial, AttemptId)>>,
}

impl Recording {
    /// A stored trial is played once, so no cell keeps more trials than the recording reached. A
    /// sequential gate needs its whole rounds, and stops where the recording did unless outcomes differ.
    pub(crate) fn open(path: &Path, suite: &Suite, cells: &mut [Cell]) -> Result<Self, Unready> {
        let run = RunFile::open(path).map_err(unreadable)?;
        if run.plan.kind != KIND {
            let cause = format!("{} is not a run of an agent suite", path.display());
            return Err(Unready::new(cause, "name one that is"));
        }
        let standing = Standing::read(&run).map_err(unreadable)?;
        let names = |cell: &Cell| (&*run.plan.cases[cell.case].id, &*run.plan.arms[cell.arm].name);
        let recorded: HashMap<_, _> = run.plan.cells.iter().map(names).zip(0..).collect();
        let mut takes = Vec::new();
        for cell in cells {
            let (case, arm) = (&suite.cases[cell.case], &suite.arms[cell.arm]);
            let trials = recorded.get(&(&*case.id, &*arm.name)).map(|it| standing.of_cell(*it));
            let reached = trials.unwrap_or_default().iter().take(cell.trials as usize);
            let reached = reached.filter(|trial| trial.outcome != Outcome::Skipped);
            let playable = reached.map(|trial| playable(&run, trial, case, arm));
            let playable = playable.collect::<Result<Vec<_>, _>>()?;
            if playable.is_empty() {
                let cause = format!(
                    "run {} has no trial of the case `{}` on the arm `{}`",
                    run.id, case.id, arm.name
                );
                return Err(Unready::new(cause, RECORD_AGAIN));
            }
            let kept = if suite.gate.is_sequential() {
                trials.unwrap_or_default().len()
            } else {
                playable.len()
            };
            cell.trials = cell.trials.min(kept as u32);
            takes.push(playable);
        }
        Ok(Self { id: run.id.clone(), run: Mutex::new(run), takes })
    }

    /// Why a trial cannot be played.
    pub(crate) fn lack_of(&self, trial: Trial) -> Option<Fault> {
        (trial.repetition as usize > self.takes[trial.cell].len()).then(|| Fault {
            cause: "not recorded".to_owned(),
            detail: format!("run {} had stopped before this trial", self.id),
            next_step: "see where the replay's outcomes differ, or record the suite again"
                .to_owned(),
            remedy: Remedy::StopRun,
        })
    }

    pub(crate) fn take(&self, trial: Trial) -> io::Result<Take> {
        let (recorded, attempt) = self.takes[trial.cell][trial.repetition as usize - 1];
        let run = self.run.lock().unwrap_or_else(PoisonError::into_inner);
        read_take(&run, recorded, attempt).map_err(io::Error::other)
    }
}

fn playable(
    run: &RunFile,
    trial: &TrialStanding,
    case: &Case,
    arm: &Arm,
) -> Result<(Trial, AttemptId), Unready> {
    let refuse = |cause: String, next_step: &str| {
        let name = run.plan.name(trial.trial);
        Err(Unready::new(format!("cannot replay {name} of run {}: {cause}", run.id), next_step))
    };
    let Some(attempt) = trial.decisive.filter(|_| trial.outcome != Outcome::Errored) else {
        let next_step = "finish the recording with --resume, or leave that out with --case";
        return refuse("it errored".to_owned(), next_step);
    };
    let context: Context = part(run, attempt, evidence::CONTEXT).map_err(unreadable)?;
    if context.agent != arm.agent {
        let cause = format!("it was recorded with {}, not {}", context.agent, arm.agent);
        return refuse(cause, &format!("pass --agent {}, or record it again", context.agent));
    }
    if !arm.agent.profile().abilities.tools {
        let cause = "a plain command does not show its model's turns".to_owned();
        return refuse(cause, "give the case a `script`, and pass --model scripted");
    }
    if !case.prompts().eq([&context.prompt].into_iter().chain(&context.follow_ups)) {
        return refuse("its turns answer a prompt that has changed".to_owned(), RECORD_AGAIN);
    }
    Ok((trial.trial, attempt))
}

fn read_take(run: &RunFile, trial: Trial, attempt: AttemptId) -> Result<Take, Error> {
    let stored = run.attempts_of(trial)?.into_iter().find(|stored| stored.id == attempt);
    let overran = match stored.and_then(|stored| stored.record).map(|record| record.ending) {
        Some(Ending::OverLimit(limit)) => Some(limit),
        _ => None,
    };
    let receipts = run.answers(attempt)?.into_iter().filter_map(|it| String::from_utf8(it).ok());
    let trajectory = part(run, attempt, evidence::TRAJECTORY)?;
    Ok(Take { trajectory, overran, receipts: receipts.collect() })
}

fn part<T: DeserializeOwned>(run: &RunFile, attempt: AttemptId, name: &str) -> Result<T, Error> {
    let read = run.part(attempt, name)?.and_then(|json| serde_json::from_slice(&json).ok());
    read.ok_or_else(|| run.damaged(&format!("an attempt has no {name}")))
}

fn unreadable(error: Error) -> Unready {
    Unready::new(error.to_string(), error.next_step())
}
