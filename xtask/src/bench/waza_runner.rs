//! What a scheduler pays for one mock attempt through `as waza runner run`.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{measure, medians};

const ROUNDS: usize = 101;
const MAX_MILLISECONDS: f64 = 15.0;
const MAX_MIB: f64 = 32.0;

const EVAL: &str = r#"
schemaVersion: "2.0"
scenario: greeting
config: {executor: mock, model: mock, trials_per_task: 3, timeout_seconds: 30}
graders:
  - {type: text, name: tone, config: {not_contains: [sorry], regex_match: ['^Mock \w+']}}
"#;
const TASK: &str = "
id: greets
name: Greets
inputs: {prompt: Say hello.}
expected: {output_contains: [hello]}
";

pub(crate) fn run() -> Result<()> {
    let vetrun = super::vetrun()?;
    let request = json!({
        "schema_version": "1.0",
        "versions": ["1.0"],
        "required_capabilities": ["exact-unit", "inline.mock-text"],
        "optional_capabilities": [],
        "run_key": "bench",
        "selection": {"shard": "all", "task": "greets", "trial": 2, "attempt": 1},
        "input": {"shard": "all", "eval": EVAL, "task": TASK},
        "timeout_ms": 60_000,
        "allow_paid_execution": false,
    });
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, request.to_string())?;

    // The shell's own start is counted too. Any outcome but `success` fails the measurement.
    let (vetrun, file) = (vetrun.to_string_lossy(), file.path().to_string_lossy());
    let command = ["sh", "-c", r#"exec "$0" as waza runner run <"$1""#, &vetrun, &file];
    let usages = (0..ROUNDS).map(|_| measure(&command)).collect::<Result<Vec<_>>>()?;
    let [wall, _, peak] = medians(&usages);
    let targets =
        [("ms for an attempt", wall * 1000.0, MAX_MILLISECONDS), ("peak MiB", peak, MAX_MIB)];
    for (name, measured, limit) in targets {
        println!("{name:28}{measured:8.2}  at most {limit}");
    }
    ensure!(targets.iter().all(|(_, measured, limit)| measured <= limit), "a target was missed");
    Ok(())
}
