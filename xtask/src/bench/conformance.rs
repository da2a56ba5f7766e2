//! vetrun's overhead on a conformance suite whose program costs next to nothing.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{ROUNDS, measure, medians, workload};

const MOST_CPU_OVER_FLOOR: f64 = 2.5;
const MOST_MIB: f64 = 64.0;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, default_value_t = 1000)]
    cases: u32,
}

pub(crate) fn run(Options { cases }: Options) -> Result<()> {
    let vetrun = super::vetrun()?;
    let folder = tempfile::tempdir()?;
    workload::write(folder.path())?;
    std::env::set_current_dir(folder.path())?;
    write_suite(cases)?;

    let (vetrun, args) = (vetrun.to_string_lossy(), "run scope --program agent/claude --jobs 2");
    let command = Vec::from_iter([&*vetrun].into_iter().chain(args.split(' ')));
    let floor = format!("seq {cases} | xargs -P2 -n1 agent/claude");
    // Interleaved, so that a busy moment falls on both alike.
    let (mut floors, mut runs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        floors.push(measure(&["sh", "-c", &floor])?);
        runs.push(measure(&command)?);
    }
    let (floor, run) = (medians(&floors), medians(&runs));
    println!("{:24}{:>8}{:>8}{:>10}", format!("{cases} cases"), "wall s", "CPU s", "peak MiB");
    for (name, [wall, cpu, peak]) in [("xargs", floor), ("vetrun", run)] {
        println!("{name:24}{wall:8.2}{cpu:8.2}{peak:10.1}");
    }
    let targets = [
        ("CPU over the floor's", run[1] / floor[1], MOST_CPU_OVER_FLOOR),
        ("MiB", run[2], MOST_MIB),
    ];
    println!();
    for (name, measured, limit) in targets {
        println!("{name:24}{measured:8.2}  at most {limit}");
    }
    ensure!(targets.iter().all(|(_, measured, limit)| measured <= limit), "a target was missed");
    Ok(())
}

/// Each case reads all of the stand-in's 30 KB stream twice: as JSON lines, and as bytes.
fn write_suite(cases: u32) -> Result<()> {
    fs::create_dir_all("scope/cases")?;
    fs::create_dir_all("scope/fixtures")?;
    fs::write("scope/fixtures/answer.txt", "The order is placed.")?;
    for number in 1..=cases {
        let case = json!({
            "id": format!("case-{number}"),
            "description": "Prints a stream that ends well.",
            "invoke": {"verb": number.to_string()},
            "assertions": [
                {"type": "exit-code", "value": 0},
                {"type": "ndjson-line", "match": {"type": "result"}, "path": "$.is_error", "equals": false},
                {"type": "stdout-contains-verbatim", "fixture": "answer.txt"},
            ],
        });
        fs::write(format!("scope/cases/case-{number}.json"), format!("{case:#}\n"))?;
    }
    Ok(())
}
