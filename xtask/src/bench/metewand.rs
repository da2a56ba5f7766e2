//! What vetrun adds to a benchmark whose solver does nothing, and stays warm.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use vetrun_stats::Median;

use super::{ROUNDS, measure, medians};
use crate::run_to_success;

const MOST_MICROSECONDS: f64 = 200.0;
const LEAST_RATE_OVER_ORIGINAL: f64 = 5.0;

const MANIFEST: &str = "
version: 1
name: idle
datasets:
  nothing: {output-schema: any.json, sources: [empty.json]}
problems:
  idle:
    contract: problem.yaml
    evaluator: {runner: command, program: ./idle, sources: [idle], environment: local}
implementations:
  idle:
    runner: command
    program: ./idle
    sources: [idle]
    environment: local
    problem-contracts: [idle]
    capabilities: [one_shot]
environments:
  local: {kind: local}
execution-policies:
  warm: {version: 1, worker-reuse: true, timing-scope: prepare_and_execute}
observation-policies:
  final: {version: 1, kind: one_shot}
experiments:
  - name: main
    problem: idle
    datasets: [nothing]
    implementations: [idle]
    execution-policy: warm
    observation-policy: final
    seed: 1
    implementation-repetitions: 1
    measurement-repetitions:";

const CONTRACT: &str = "
version: 1
name: idle
family: idle
parameter-schema: any.json
dataset-schemas: [any.json]
result-schema: any.json
metric-schema: any.json
semantics-schema: any.json
allowed-timing-scopes: [prepare_and_execute]
supported-budgets: [none]
semantics: {validity: {always: true}, one_shot_completion: {always: true}}
reference-cases: [{dataset: empty.json, result: empty.json, expected-metrics: empty.json}]
";

const SCHEMA: &str =
    r#"{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object"}"#;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, default_value_t = 300)]
    attempts: u32,
    /// A release build of Metewand, to measure beside vetrun
    #[arg(long, value_name = "BINARY")]
    original: Option<PathBuf>,
}

pub(crate) fn run(Options { attempts, original }: Options) -> Result<()> {
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    let mut runners =
        vec![("vetrun", vec![text(super::vetrun()?), "as".to_owned(), "metewand".to_owned()])];
    runners
        .extend(original.map(fs::canonicalize).transpose()?.map(|it| ("metewand", vec![text(it)])));
    let folder = tempfile::tempdir()?;
    write_benchmark(folder.path(), attempts)?;
    std::env::set_current_dir(folder.path())?;

    // Interleaved, so that a busy moment falls on both alike.
    let mut found = Vec::from_iter(runners.iter().map(|_| (Vec::new(), Vec::new())));
    for round in 0..ROUNDS {
        for ((name, program), (usages, shares)) in runners.iter().zip(&mut found) {
            let output = format!("{name}-{round}");
            let command =
                program.iter().map(String::as_str).chain(["run", "--output-dir", &output]);
            usages.push(measure(&Vec::from_iter(command))?);
            let measured = runners_shares(Path::new(&output))?;
            ensure!(measured.len() == attempts as usize, "{name} left observations out");
            shares.extend(measured);
        }
    }
    let title = format!("{attempts} attempts");
    println!("{title:16}{:>12}{:>12}{:>10}", "added µs", "attempts/s", "peak MiB");
    let mut figures = Vec::new();
    for ((name, _), (usages, shares)) in runners.iter().zip(found) {
        let [wall, _, peak] = medians(&usages);
        let share = Median::of(shares).context("nothing was measured")?.value;
        let rate = f64::from(attempts) / wall;
        println!("{name:16}{share:12.0}{rate:12.1}{peak:10.1}");
        figures.push((share, rate));
    }
    let (share, rate) = figures[0];
    println!("\n{:28}{share:8.0}  at most {MOST_MICROSECONDS}", "µs added to the timed scope");
    if let Some((_, theirs)) = figures.get(1) {
        let (name, times) = ("rate over the original's", rate / theirs);
        println!("{name:28}{times:8.1}  aim: {LEAST_RATE_OVER_ORIGINAL}");
    }
    ensure!(share <= MOST_MICROSECONDS, "a target was missed");
    Ok(())
}

fn write_benchmark(folder: &Path, attempts: u32) -> Result<()> {
    for (name, text) in [
        ("metewand.yaml", &*format!("{MANIFEST} {attempts}\n")),
        ("problem.yaml", CONTRACT),
        ("any.json", SCHEMA),
        ("empty.json", "{}"),
    ] {
        fs::write(folder.join(name), text)?;
    }
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bench/idle_worker.rs");
    let flags = ["--edition=2024", "-O", "-Cstrip=symbols", "-o"];
    run_to_success(Command::new("rustc").args(flags).arg(folder.join("idle")).arg(source))
}

/// Of each observation, the microseconds of its timed scope that were not the worker's.
fn runners_shares(output: &Path) -> Result<Vec<f64>> {
    let mut shares = Vec::new();
    for artifact in fs::read_dir(output.join("artifacts"))? {
        let Ok(observation) = fs::read(artifact?.path().join("observation.json")) else { continue };
        let timing = serde_json::from_slice::<Value>(&observation)?["timing"].take();
        let nanoseconds = |name| timing[name].as_f64().context("an observation lacks a time");
        let share = nanoseconds("timed_wall_time_ns")? - nanoseconds("implementation_time_ns")?;
        shares.push(share / 1000.0);
    }
    Ok(shares)
}
