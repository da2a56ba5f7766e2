//! `spellbench validate`, `leaderboard` and `publish`, which are about a tournament's folder.

use std::fs;
use std::path::PathBuf;

use vetrun_arena::tournament::{self, LEADERBOARD_PAGE, Soundness};
use vetrun_engine::Store;
use vetrun_report::terminal::{inert, inert_lines};
use vetrun_report::{Failure, Report, console};

use super::FAILED;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that a run has published
    tournament_dir: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct PublishArgs {
    /// A run's id or file [default: the latest]
    run: Option<PathBuf>,
    /// A folder that is new or empty
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
}

pub(super) fn publish(args: &PublishArgs, store: &Store) -> Result<u8, Failure> {
    let report = Report::open(&store.find(args.run.as_deref())?)?;
    super::run::print_summary(&tournament::publish_again(&report.run, &args.output)?, &report)?;
    Ok(0)
}

pub(super) fn validate(Args { tournament_dir }: &Args) -> Result<u8, Failure> {
    let Soundness { status, is_page_rebuilt } = match tournament::validate(tournament_dir) {
        Ok(soundness) => soundness,
        Err(findings) => {
            findings.iter().for_each(|finding| console::note(&format!("FAIL {finding}")));
            return Ok(FAILED);
        }
    };
    let folder = inert(&tournament_dir.to_string_lossy());
    console::data(|out| {
        write!(out, "OK {folder}: its files match their hashes, and its ratings its ledger.")?;
        if !is_page_rebuilt {
            write!(out, " {LEADERBOARD_PAGE} is another arena's, and only its hash is checked.")?;
        }
        Ok(writeln!(out, " {}.", status.meaning())?)
    })?;
    Ok(0)
}

pub(super) fn leaderboard(Args { tournament_dir }: &Args) -> Result<u8, Failure> {
    let page = tournament_dir.join(LEADERBOARD_PAGE);
    match fs::read_to_string(&page) {
        Ok(text) => {
            console::data(|out| Ok(out.write_all(inert_lines(&text).as_bytes())?)).map(|()| 0)
        }
        Err(error) => {
            let next_step = "name the `tournament_dir` of a run that has ended";
            console::error(&format!("cannot read {}: {error}", page.display()), next_step);
            Ok(FAILED)
        }
    }
}
