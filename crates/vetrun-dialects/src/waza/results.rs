//! Reads a result file, Waza's or ours. What a command has no use for is passed over as it streams by.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use vetrun_report::Failure;

#[derive(Deserialize)]
#[serde(bound = "Runs: DeserializeOwned")]
pub(super) struct Results<Runs = IgnoredAny> {
    #[serde(default)]
    pub(super) config: Config,
    pub(super) summary: Summary,
    tasks: Option<Vec<TaskResult<Runs>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    pub(super) model_id: String,
    pub(super) engine_type: String,
}

#[derive(Deserialize)]
pub(super) struct Summary {
    pub(super) success_rate: f64,
    #[serde(default)]
    pub(super) aggregate_score: f64,
    #[serde(default)]
    pub(super) total_tests: u64,
    #[serde(default)]
    pub(super) duration_ms: i64,
}

#[derive(Deserialize)]
pub(super) struct TaskResult<Runs = IgnoredAny> {
    pub(super) test_id: String,
    #[serde(default)]
    pub(super) display_name: String,
    #[serde(default)]
    pub(super) golden: bool,
    pub(super) status: String,
    pub(super) stats: Option<Stats>,
    pub(super) runs: Option<Runs>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Stats {
    pub(super) avg_score: Option<f64>,
    pub(super) pass_rate: Option<f64>,
}

impl<Runs: DeserializeOwned> Results<Runs> {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let refuse = |cause: &dyn std::fmt::Display| {
            let help = "name a file that `run --output` wrote";
            Failure::new(format!("cannot read the results in {}: {cause}", path.display()), help)
        };
        let file = File::open(path).map_err(|error| refuse(&error))?;
        serde_json::from_reader(BufReader::new(file)).map_err(|error| refuse(&error))
    }

    pub(super) fn tasks(&self) -> &[TaskResult<Runs>] {
        self.tasks.as_deref().unwrap_or_default()
    }

    pub(super) fn into_tasks(self) -> Vec<TaskResult<Runs>> {
        self.tasks.unwrap_or_default()
    }
}
