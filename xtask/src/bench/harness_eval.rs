//! Memory under `vetrun as harness-eval run --output`, which must not grow with the report.

use std::fs;

use anyhow::{Result, ensure};

use super::{measure, workload};

const MOST_MIB: f64 = 100.0;

const SUITE: &str = "
defaultConfig: { claudeCode: { binary: agent/claude } }
matrix: [{ label: stand-in, config: {} }]
cases:
  - id: restock
    prompt: Order what is running low.
    repetitions: REPETITIONS
    assertions:
      - called_with: { tool: mcp__store__stock, args: { below: 10 } }
      - not_called: Bash
      - response_contains: order is placed
";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The report takes about 140 MB of temporary space for each thousand
    #[arg(long, default_value_t = 10_000)]
    repetitions: u32,
}

pub(crate) fn run(Options { repetitions }: Options) -> Result<()> {
    let vetrun = super::vetrun()?;
    let folder = tempfile::tempdir()?;
    workload::write(folder.path())?;
    std::env::set_current_dir(folder.path())?;
    fs::write("suite.yaml", SUITE.replace("REPETITIONS", &repetitions.to_string()))?;

    let (vetrun, args) =
        (vetrun.to_string_lossy(), "as harness-eval run suite.yaml --output report.json");
    let usage = measure(&Vec::from_iter([&*vetrun].into_iter().chain(args.split(' '))))?;
    println!("{:24}{:>8}{:>8}{:>11}{:>10}", "", "wall s", "CPU s", "report MB", "peak MiB");
    println!(
        "{:24}{:8.2}{:8.2}{:11.0}{:10.1}  at most {MOST_MIB}",
        format!("{repetitions} repetitions"),
        usage.wall_seconds,
        usage.cpu_seconds,
        fs::metadata("report.json")?.len() as f64 / 1e6,
        usage.peak_mib
    );
    ensure!(usage.peak_mib <= MOST_MIB, "the target was missed");
    Ok(())
}
