//! `spellbench replay`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use vetrun_arena::host::transcript::Transcript;
use vetrun_arena::host::{GameRecord, StoredGame};
use vetrun_arena::replay;
use vetrun_engine::{Store, Trial};
use vetrun_report::terminal::{counted, inert};
use vetrun_report::{Failure, Report, console};

use super::FAILED;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run's id or file, or a transcript whose name ends in .jsonl [default: the latest run]
    run: Option<PathBuf>,
    /// One game of the run, such as first-vs-uniform/2 [default: all]
    trial: Option<String>,
    /// Print one game's transcript: as it is stored, or as this host writes it for a file's replies
    #[arg(long)]
    transcript: bool,
}

pub(super) fn main(args: &Args, store: &Store) -> Result<u8, Failure> {
    let is_transcript = |path: &&Path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
    };
    match (args.run.as_deref().filter(is_transcript), &args.trial) {
        (Some(_), Some(_)) => Err(Failure::new("a transcript holds one game", "name no trial")),
        (Some(path), None) => of_file(path, args.transcript),
        (None, _) => of_run(&Report::open(&store.find(args.run.as_deref())?)?, args),
    }
}

fn of_file(path: &Path, prints_transcript: bool) -> Result<u8, Failure> {
    let name = path.display().to_string();
    let text = fs::read(path)
        .map_err(|error| Failure::new(format!("cannot read {name}: {error}"), "check the path"))?;
    match replay::text(&text) {
        Ok((_, transcript)) if prints_transcript => print_transcript(&transcript.compressed),
        replayed => Ok(if tell(&name, replayed.map(|(record, _)| record))? { 0 } else { FAILED }),
    }
}

fn of_run(report: &Report, args: &Args) -> Result<u8, Failure> {
    let trials: Vec<Trial> = match &args.trial {
        Some(name) => vec![report.trial_named(name).ok_or_else(|| {
            Failure::new(
                format!("the run has no trial `{name}`"),
                "without one, `replay` lists them all",
            )
        })?],
        None if args.transcript => {
            return Err(Failure::new("--transcript prints one game", "name the run and the trial"));
        }
        None => report.standing.trials().iter().map(|it| it.trial).collect(),
    };
    let (mut games, mut failures) = (0, 0);
    for trial in trials {
        let parts = (report.part(trial, StoredGame::PART)?, report.part(trial, Transcript::PART)?);
        let (Some(stored), Some(transcript)) = parts else { continue };
        if args.transcript {
            return print_transcript(&transcript);
        }
        let stored = serde_json::from_slice(&stored).map_err(io::Error::from);
        let replayed = stored.and_then(|stored| replay::stored(&stored, &transcript));
        games += 1;
        failures += u64::from(!tell(&report.run.plan.name(trial), replayed)?);
    }
    if games == 0 {
        return Err(Failure::new(
            "no game is stored there",
            "name a tournament's run, and a game that was played",
        ));
    }
    console::note(&format!(
        "{} of {} replayed to the stored digest",
        games - failures,
        counted(games, "game")
    ));
    Ok(if failures == 0 { 0 } else { FAILED })
}

/// Says whether it passed.
fn tell(name: &str, replayed: io::Result<GameRecord>) -> Result<bool, Failure> {
    let line = match &replayed {
        Ok(GameRecord { game_digest, end, .. }) => {
            format!("PASS {name}: {game_digest} {} ({:.100})", end.outcome, end.reason)
        }
        Err(error) => format!("FAIL {name}: {error}"),
    };
    console::data(|out| Ok(writeln!(out, "{}", inert(&line))?))?;
    Ok(replayed.is_ok())
}

fn print_transcript(compressed: &[u8]) -> Result<u8, Failure> {
    console::data(|out| Ok(io::copy(&mut Transcript::open(compressed)?, out).map(drop)?))?;
    Ok(0)
}
