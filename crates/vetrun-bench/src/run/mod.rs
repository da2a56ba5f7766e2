//! Makes a benchmark's attempts for the engine.

mod attempt;
mod context;
mod documents;
mod output;
mod preflight;
mod publisher;
mod refusal;
mod select;

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};
use vetrun_engine::{Error, Kind, Lane, Plan, Schedule, Secrets};
use vetrun_metewand::{Candidate, Experiment};

use crate::Suite;
use crate::dataset::{Dataset, Datasets};
use crate::history::Roster;
use crate::worker::{Launcher, Worker};
pub use output::{OutputFolder, Wish};

pub use publisher::Published;
use publisher::Publisher;
pub use refusal::Refusal;
pub use select::Selection;

/// A suite with all that its attempts need, resolved before the first one starts.
pub struct Runner<'a> {
    suite: &'a Suite,
    launcher: Launcher<'a>,
    workers: HashMap<preflight::Named<'a>, Worker>,
    /// By cell.
    cells: Vec<(&'a Experiment, &'a Candidate)>,
    datasets: Datasets,
    roster: Roster,
    /// The roster as the run file holds it.
    input: (String, Vec<u8>),
    plan: Plan,
    schedule: Schedule,
    /// For what workers say and write. The engine gets none, since it would also mask the roster and
    /// the records, and a secret can be one of their words.
    secrets: Secrets,
    /// Only with an output folder.
    publisher: Option<Publisher>,
}

/// A candidate, and the data that it runs on.
#[derive(Clone, Copy)]
struct Entrant<'a> {
    experiment: &'a Experiment,
    candidate: &'a Candidate,
    dataset: &'a Dataset,
}

impl<'a> Entrant<'a> {
    fn new(
        (experiment, candidate): (&'a Experiment, &'a Candidate),
        datasets: &'a Datasets,
    ) -> io::Result<Self> {
        let dataset =
            datasets.of(candidate).ok_or_else(|| io::Error::other("a dataset was not built"))?;
        Ok(Self { experiment, candidate, dataset })
    }

    /// The fields of its identity.
    fn problem_instance(&self) -> Value {
        json!({"dataset": self.dataset.instance, "configuration": self.candidate.problem.id})
    }
}

impl Runner<'_> {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    pub fn inputs(&self) -> impl Iterator<Item = io::Result<(String, Vec<u8>)>> + use<> {
        std::iter::once(Ok(self.input.clone()))
    }
}

impl Kind for Runner<'_> {
    fn lane(&self) -> Box<dyn Lane + '_> {
        Box::new(attempt::Bench::new(self))
    }

    fn schedule(&self) -> Option<&Schedule> {
        Some(&self.schedule)
    }

    fn before_commit(&self) -> Result<(), Error> {
        self.publisher.as_ref().map_or(Ok(()), Publisher::publish)
    }
}
