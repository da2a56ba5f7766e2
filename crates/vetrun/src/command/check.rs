//! `vetrun check`.

use std::num::NonZeroUsize;
use std::path::Path;

use clap::Args;
use vetrun_agent::rehearse::{self, Play};
use vetrun_agent::{Purpose, Suite};
use vetrun_engine::Store;
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::terminal::{counted, inert, rehearsal};

use super::suite_args::SuiteArgs;
use crate::console;
use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Exit 1 if a skill breaks its specification, has a broken link or is over its token budget
    #[arg(long)]
    strict: bool,
    /// Also find, for free, the cases that pass with no work done, and scripts and solutions that fail
    #[arg(long)]
    rehearse: bool,
    /// How many trials to rehearse at once
    #[arg(long, short, value_name = "N", default_value = "4", requires = "rehearse")]
    jobs: NonZeroUsize,
}

pub(super) fn check(args: &CheckArgs, store: &Store) -> Result<Exit, Failure> {
    let path = Suite::file_at(args.suite.suite.as_deref());
    let suite = super::load(&path, args.suite.request(), store, Purpose::Check)?;
    let flaws = suite.lint();
    console::problems(&flaws);
    let (cases, arms, trials) = suite.size();
    let size = format!(
        "{} on {}, {}",
        counted(cases as u64, "case"),
        counted(arms as u64, "arm"),
        counted(trials, "trial")
    );
    console::text(|out| Ok(writeln!(out, "{} is valid: {size}", inert(&path.to_string_lossy()))?))?;
    if args.strict && !flaws.is_empty() {
        console::error("a skill has flaws", "mend what the warnings name, or drop --strict");
        return Ok(Exit::Fail);
    }
    if !args.rehearse {
        return Ok(Exit::Success);
    }
    for agent in suite.understudied() {
        console::warning(&format!("`builtin` plays the scripts in place of `{agent}`"));
    }
    rehearse(&path, args, store)
}

fn rehearse(path: &Path, args: &CheckArgs, store: &Store) -> Result<Exit, Failure> {
    let supervisor = Supervisor::new(Interrupt::on_signals()?)?;
    let mut showings = Vec::new();
    for play in Play::ALL {
        // A play changes its suite, so each has its own. The warnings have been shown.
        let (suite, _) = Suite::load(path, args.suite.request(), store, Purpose::Check)?;
        let shown = rehearse::rehearse(suite, play, &supervisor, args.jobs.get());
        if supervisor.interrupt().is_raised() {
            console::note("Interrupted.");
            return Ok(Exit::Interrupted);
        }
        showings.extend(shown?);
    }
    console::text(|out| Ok(rehearsal::write_rehearsal(out, &showings)?))?;
    Ok(rehearsal::verdict(&showings).into())
}
