//! How the time of `as metewand plan` grows with the slots, however they come about.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{ROUNDS, measure, medians};

/// For ten times the slots.
const MOST_GROWTH: f64 = 12.0;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Of the smaller plan
    #[arg(long, default_value_t = 10_000)]
    slots: u64,
    /// A build of Metewand to measure beside it
    #[arg(long, value_name = "PATH")]
    original: Option<PathBuf>,
}

/// What makes a plan large.
#[derive(Clone, Copy, Debug)]
enum Shape {
    Candidates,
    Specifications,
    Measurements,
}

pub(crate) fn run(Options { slots, original }: Options) -> Result<()> {
    let vetrun = super::vetrun()?.to_string_lossy().into_owned();
    let original = original.map(fs::canonicalize).transpose()?;
    let original = original.as_ref().map(|path| path.to_string_lossy());
    let mut tools = vec![("vetrun", vec![&*vetrun, "as", "metewand"])];
    tools.extend(original.as_deref().map(|path| ("metewand", vec![path])));
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(folder.path())?;

    println!(
        "{:26}{:>16}{:>16}{:>10}{:>8}",
        "",
        format!("{slots}: s"),
        format!("{}: s", slots * 10),
        "peak MiB",
        "growth"
    );
    let mut worst: f64 = 0.0;
    for shape in [Shape::Candidates, Shape::Specifications, Shape::Measurements] {
        write_manifest("small.yaml", shape, slots)?;
        write_manifest("large.yaml", shape, slots * 10)?;
        for (name, tool) in &tools {
            let plan = |manifest| {
                measure(
                    &[&tool[..], &["plan", "--output", "json", "--manifest", manifest]].concat(),
                )
            };
            // Interleaved, so that a busy moment falls on both alike.
            let (mut small, mut large) = (Vec::new(), Vec::new());
            for _ in 0..ROUNDS {
                small.push(plan("small.yaml")?);
                large.push(plan("large.yaml")?);
            }
            let ([small, ..], [large, _, peak]) = (medians(&small), medians(&large));
            let (label, growth) = (format!("{name}, {shape:?}").to_lowercase(), large / small);
            println!("{label:26}{small:16.3}{large:16.3}{peak:10.1}{growth:8.1}");
            if *name == "vetrun" {
                worst = worst.max(growth);
            }
        }
    }
    println!("\n{:26}{worst:8.1}  at most {MOST_GROWTH}", "growth");
    ensure!(worst <= MOST_GROWTH, "a target was missed");
    Ok(())
}

fn write_manifest(path: &str, shape: Shape, slots: u64) -> Result<()> {
    let grid = |count: u64| json!({"n": {"type": "integer", "grid": Vec::from_iter(0..count)}});
    let rest = slots / 100;
    let (sizes, repetitions, measurements) = match shape {
        Shape::Candidates => (rest, 1, 1),
        Shape::Specifications => (1, rest, 1),
        Shape::Measurements => (1, 1, rest),
    };
    let manifest = json!({
        "version": 1,
        "name": "planning",
        "problems": {"sum": {
            "family": "arithmetic",
            "parameters": grid(sizes),
            "dataset-schemas": [],
            "result": {"answer": "integer"},
            "metrics": {"error": "integer"},
            "evaluator": {"runner": "command", "program": "true"},
        }},
        "implementations": {"solver": {
            "runner": "command",
            "program": "true",
            "problem-contracts": ["sum"],
            "capabilities": ["one_shot"],
            "parameters": grid(100),
        }},
        "experiments": [{
            "name": "main",
            "problem": "sum",
            "implementations": ["solver"],
            "implementation-repetitions": repetitions,
            "measurement-repetitions": measurements,
            "seed": 1,
        }],
    });
    Ok(fs::write(path, format!("{manifest:#}\n"))?)
}
