//! What hosting costs, on the duel between two `uniform` bots that are processes.

use std::fs;
use std::hint::black_box;
use std::io::BufRead;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde_json::{Value, json};
use vetrun_arena::host::transcript::{Transcript, rows};
use vetrun_engine::{RunFile, Standing, Store};

use super::measure;
use crate::{cargo, run_to_success};

const MOST_CPU_OVER_FLOOR: f64 = 3.0;
const MOST_MIB: f64 = 100.0;
/// The unit of the times in `/proc`, on every architecture.
const TICKS_A_SECOND: f64 = 100.0;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// For the measure of CPU
    #[arg(long, default_value_t = 400)]
    games: u32,
    /// For the measure of memory
    #[arg(long, default_value_t = 10_000)]
    many_games: u32,
}

pub(crate) fn run(Options { games, many_games }: Options) -> Result<()> {
    // The floor is measured in this process, so this must be optimised as vetrun is.
    if cfg!(debug_assertions) && std::env::var_os("VETRUN_BENCH_BINARY").is_none() {
        let optimised = cargo::build(&["build", "--release", "--package", "xtask"], "xtask")?;
        return run_to_success(Command::new(optimised).args(std::env::args_os().skip(1)));
    }
    let vetrun = super::vetrun()?;
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(folder.path())?;

    write_config(games)?;
    let host = own_cpu_seconds(&vetrun)?;
    let (floor, decisions) = floor()?;
    write_config(many_games)?;
    let large = measure(&[&vetrun.to_string_lossy(), "run", "config.json"])?;

    println!("{games} games, {decisions} decisions");
    for (name, seconds) in [("serde_json", floor), ("the host", host)] {
        println!("{name:28}{:8.1} µs of CPU a decision", seconds * 1e6 / decisions as f64);
    }
    println!("{:28}{:8.1} s\n", format!("{many_games} games"), large.wall_seconds);
    let targets = [
        ("CPU over the floor's", host / floor, MOST_CPU_OVER_FLOOR),
        ("MiB", large.peak_mib, MOST_MIB),
    ];
    for (name, measured, limit) in targets {
        println!("{name:28}{measured:8.2}  at most {limit}");
    }
    ensure!(
        !cfg!(debug_assertions),
        "this floor is not optimised; use `cargo run --release --package xtask -- bench-spellbench`"
    );
    ensure!(targets.iter().all(|(_, measured, limit)| measured <= limit), "a target was missed");
    Ok(())
}

/// A bot must call itself by its name in the config, so `uniform` plays itself.
fn write_config(games: u32) -> Result<()> {
    let own = |role: &[&str]| json!([&["${VETRUN}", "as", "spellbench"], role].concat());
    let config = json!({
        "schema": "spellbench-tournament-config/v2",
        "tournament_dir": "results",
        "format": "duel-bo1",
        "engine": {"command": own(&["engine"])},
        "bots": [{"name": "uniform", "version": "2.0.0", "type": "subprocess", "command": own(&["bot", "uniform"])}],
        "decks": [{"catalog_id": "Embers"}, {"catalog_id": "Boulders"}],
        "pairs_per_matchup": games.div_ceil(2),
        "stats_seed": 1,
        "workers": 2,
    });
    Ok(fs::write("config.json", config.to_string())?)
}

/// Of the whole run, storing and publishing included, and of none of its children.
fn own_cpu_seconds(vetrun: &Path) -> Result<f64> {
    let mut command = Command::new(vetrun);
    command
        .args(["run", "config.json", "--seed", "1"])
        .env_clear()
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn()?;
    // Once it is reaped, its own time is known only as a sum with its children's.
    waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
    let stat = fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
    ensure!(child.wait()?.success(), "the tournament did not pass");
    let (_, fields) = stat.rsplit_once(") ").context("an unknown form of /proc")?;
    let ticks = fields.split(' ').skip(11).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_A_SECOND)
}

/// The CPU seconds to parse and print every message of the latest run, and its number of decisions.
fn floor() -> Result<(f64, u64)> {
    let run = RunFile::open(&Store::at(Store::DEFAULT.into()).find(None)?)?;
    let (standing, mut seconds, mut printed) = (Standing::read(&run)?, 0.0, Vec::new());
    for game in standing.trials() {
        let stored = run.part(game.decisive.context("a game was not played")?, Transcript::PART)?;
        let messages = messages(Transcript::open(&stored.context("a game has no transcript")?)?)?;
        let started = cpu_seconds()?;
        for message in &messages {
            printed.clear();
            serde_json::to_writer(&mut printed, &serde_json::from_slice::<Value>(message)?)?;
            black_box(&printed);
        }
        seconds += cpu_seconds()? - started;
    }
    Ok((seconds, standing.counts.iter().filter_map(|counts| counts.get("decisions")).sum()))
}

fn messages(transcript: impl BufRead) -> Result<Vec<Vec<u8>>> {
    rows(transcript).map(|row| Ok(row?.1.bytes().to_vec())).collect()
}

fn cpu_seconds() -> Result<f64> {
    let used = getrusage(UsageWho::RUSAGE_SELF)?;
    Ok((used.user_time() + used.system_time()).num_microseconds() as f64 / 1e6)
}
