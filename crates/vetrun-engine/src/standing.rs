//! Where a stored run stands: each trial's outcome, and the verdict.

use std::collections::BTreeMap;
use std::ops::Range;

use vetrun_process::Enforced;

use crate::{AttemptId, Ending, Error, Fault, Outcome, Ruling, RunFile, Tally, Trial};

/// A summary that grows with the number of trials, and not with their evidence.
#[derive(Debug)]
pub struct Standing {
    /// Cell by cell.
    trials: Vec<TrialStanding>,
    cells: Vec<Range<usize>>,
    /// Every attempt that was started.
    pub attempts: u64,
    /// How many attempts met each cause, those whose trial later got an outcome included.
    pub faults: BTreeMap<String, u64>,
    /// The fault that stopped the run, until a resume gets past it.
    pub stopped_by: Option<Fault>,
    /// What held for every attempt.
    pub enforced: Enforced,
}

#[derive(Clone, Debug)]
pub struct TrialStanding {
    pub trial: Trial,
    pub outcome: Outcome,
    /// The outcome by the checks that every arm has. Absent if it has no such check.
    pub comparable: Option<Outcome>,
    /// The attempt that gave the outcome.
    pub decisive: Option<AttemptId>,
    /// Whether that attempt's evidence still waits for its checks.
    pub ungraded: bool,
    pub attempts: u32,
    /// The decisive attempt's time.
    pub seconds: Option<f64>,
    /// Over all attempts that reported a cost.
    pub cost_usd: Option<f64>,
    /// How many attempts reported none.
    pub unpriced_attempts: u32,
}

impl Standing {
    pub fn read(run: &RunFile) -> Result<Self, Error> {
        let mut standing = Self::untried(run);
        let mut stoppers = BTreeMap::new();
        run.for_each_attempt(|attempt| {
            let index = standing.index(attempt.trial);
            let trial = &mut standing.trials[index];
            standing.attempts += 1;
            trial.attempts += 1;
            match attempt.record.as_ref().and_then(|record| record.measurements.cost_usd) {
                Some(cost) => *trial.cost_usd.get_or_insert(0.0) += cost,
                None => trial.unpriced_attempts += 1,
            }
            let Some(record) = attempt.record else { return };
            standing.enforced = standing.enforced.and(record.enforced.unwrap_or(Enforced::ALL));
            let Some(outcome) = record.ending.outcome(attempt.graded) else { return };
            trial.outcome = outcome;
            trial.comparable =
                if attempt.graded.is_some() { attempt.comparable } else { Some(outcome) };
            trial.ungraded = record.ending == Ending::Finished && attempt.graded.is_none();
            trial.decisive = Some(attempt.id);
            trial.seconds = Some(record.measurements.seconds);
            stoppers.remove(&index);
            if let Ending::Errored(fault) = record.ending {
                *standing.faults.entry(fault.cause.clone()).or_default() += 1;
                if fault.remedy.stops_run() {
                    stoppers.insert(index, (attempt.id, fault));
                }
            }
        })?;
        standing.stopped_by =
            stoppers.into_values().max_by_key(|(id, _)| *id).map(|(_, fault)| fault);
        Ok(standing)
    }

    fn untried(run: &RunFile) -> Self {
        let untried = |trial| TrialStanding {
            trial,
            outcome: Outcome::Skipped,
            comparable: Some(Outcome::Skipped),
            decisive: None,
            ungraded: false,
            attempts: 0,
            seconds: None,
            cost_usd: None,
            unpriced_attempts: 0,
        };
        let ranges = run.plan.cells.iter().scan(0, |end, cell| {
            let start = std::mem::replace(end, *end + cell.trials as usize);
            Some(start..*end)
        });
        Self {
            trials: run.plan.trials_by_cell().map(untried).collect(),
            cells: ranges.collect(),
            attempts: 0,
            faults: BTreeMap::new(),
            stopped_by: None,
            enforced: Enforced::ALL,
        }
    }

    fn index(&self, trial: Trial) -> usize {
        self.cells[trial.cell].start + trial.repetition as usize - 1
    }

    /// Cell by cell.
    pub fn trials(&self) -> &[TrialStanding] {
        &self.trials
    }

    pub fn of(&self, trial: Trial) -> &TrialStanding {
        &self.trials[self.index(trial)]
    }

    pub fn of_cell(&self, cell: usize) -> &[TrialStanding] {
        &self.trials[self.cells[cell].clone()]
    }

    pub fn tally(&self) -> Tally {
        self.trials.iter().map(|trial| trial.outcome).collect()
    }

    pub fn ruling(&self, run: &RunFile) -> Ruling {
        Ruling::new(&run.plan, &run.rubric, |trial| self.of(trial).outcome)
    }
}

impl Ending {
    /// What an attempt that ended so says of its trial, given what its checks said.
    pub(crate) fn outcome(&self, graded: Option<Outcome>) -> Option<Outcome> {
        match self {
            Self::Finished => Some(graded.unwrap_or(Outcome::Unknown)),
            Self::OverLimit(_) => Some(Outcome::Failed),
            Self::Errored(_) => Some(Outcome::Errored),
            Self::Interrupted => None,
        }
    }
}
