//! `vetrun as waza compare`: result files side by side. It gives no verdict.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use indexmap::IndexMap;
use serde::Serialize;
use vetrun_report::terminal::inert;
use vetrun_report::{Failure, console, write_json};

use super::PASSED;
use super::results::{Results, Stats, TaskResult};

/// Show result files side by side
#[derive(Parser)]
#[command(bin_name = "vetrun as waza compare")]
pub(super) struct Flags {
    #[arg(num_args = 2.., required = true)]
    files: Vec<PathBuf>,
    #[arg(long, short, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
}

/// A delta is the last file's figure less the first's.
#[derive(Serialize)]
struct Comparison<'a> {
    files: Vec<String>,
    models: Vec<&'a str>,
    aggregate_scores: Vec<Option<f64>>,
    success_rates: Vec<Option<f64>>,
    aggregate_score_delta: Option<f64>,
    success_rate_delta: Option<f64>,
    task_deltas: Vec<TaskDelta<'a>>,
    total_tests: Vec<u64>,
    durations_ms: Vec<i64>,
    duration_delta_ms: Option<i64>,
}

#[derive(Serialize)]
struct TaskDelta<'a> {
    task_id: &'a str,
    display_name: &'a str,
    scores: Vec<Option<f64>>,
    pass_rates: Vec<Option<f64>>,
    statuses: Vec<&'a str>,
    score_delta: Option<f64>,
    pass_rate_delta: Option<f64>,
}

pub(super) fn main(flags: &Flags) -> Result<u8, Failure> {
    let all: Vec<Results> =
        flags.files.iter().map(|it| Results::read(it)).collect::<Result<_, _>>()?;
    let mut by_id = IndexMap::<&str, Vec<Option<&TaskResult>>>::new();
    for (column, results) in all.iter().enumerate() {
        for task in results.tasks() {
            by_id.entry(&task.test_id).or_insert_with(|| vec![None; all.len()])[column] =
                Some(task);
        }
    }
    let aggregate_scores = Vec::from_iter(all.iter().map(|it| Some(it.summary.aggregate_score)));
    let success_rates = Vec::from_iter(all.iter().map(|it| Some(it.summary.success_rate)));
    let durations_ms = Vec::from_iter(all.iter().map(|it| it.summary.duration_ms));
    let comparison = Comparison {
        files: flags.files.iter().map(|file| file.display().to_string()).collect(),
        models: all.iter().map(|it| &*it.config.model_id).collect(),
        aggregate_score_delta: delta(&aggregate_scores),
        success_rate_delta: delta(&success_rates),
        task_deltas: by_id.into_iter().map(|(id, tasks)| TaskDelta::new(id, &tasks)).collect(),
        total_tests: all.iter().map(|it| it.summary.total_tests).collect(),
        duration_delta_ms: durations_ms
            .last()
            .and_then(|last| last.checked_sub(*durations_ms.first()?)),
        aggregate_scores,
        success_rates,
        durations_ms,
    };
    match flags.format {
        Format::Table => console::text(|out| Ok(comparison.write_table(out)?)),
        Format::Json => console::data(|out| Ok(write_json(out, &comparison)?)),
    }
    .map(|()| PASSED)
}

fn delta(figures: &[Option<f64>]) -> Option<f64> {
    Some((*figures.last()?)? - (*figures.first()?)?)
}

impl<'a> TaskDelta<'a> {
    fn new(task_id: &'a str, tasks: &[Option<&'a TaskResult>]) -> Self {
        let figures = |of: fn(Stats) -> Option<f64>| {
            Vec::from_iter(tasks.iter().map(|task| of((*task)?.stats?)))
        };
        let (scores, pass_rates) = (figures(|it| it.avg_score), figures(|it| it.pass_rate));
        Self {
            task_id,
            display_name: tasks.iter().flatten().next().map_or("", |task| &task.display_name),
            statuses: tasks.iter().map(|task| task.map_or("n/a", |task| &task.status)).collect(),
            score_delta: delta(&scores),
            pass_rate_delta: delta(&pass_rates),
            scores,
            pass_rates,
        }
    }
}

impl Comparison<'_> {
    fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        for (index, (file, model)) in self.files.iter().zip(&self.models).enumerate() {
            writeln!(out, "[{}] {} ({})", index + 1, inert(file), inert(model))?;
        }
        let heads =
            String::from_iter((1..=self.files.len()).map(|at| format!("{:>8}", format!("[{at}]"))));
        writeln!(out, "\n{heads}{:>8}", "delta")?;
        let overall =
            [("Aggregate score", &self.aggregate_scores), ("Success rate", &self.success_rates)];
        let tasks = self.task_deltas.iter().map(|task| (task.display_name, &task.scores));
        for (name, figures) in overall.into_iter().chain(tasks) {
            let cells = figures.iter().map(|it| it.map(|figure| format!("{figure:.3}")));
            let cells = cells.chain([delta(figures).map(|delta| format!("{delta:+.3}"))]);
            let cells = cells.map(|cell| format!("{:>8}", cell.as_deref().unwrap_or("n/a")));
            writeln!(out, "{}  {}", String::from_iter(cells), inert(name))?;
        }
        writeln!(out, "\nA difference may be chance. `vetrun compare RUN RUN` tests for that.")
    }
}
