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
use crate::kind::{Kind, Loading, agent};

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Exit 1 if a skill breaks its specification, has a broken link or is over its token budget
    #[arg(long, help_heading = agent::HEADING)]
    strict: bool,
    /// Also find, for free, the cases that pass with no work done, and scripts and solutions that fail
    #[arg(long, help_heading = agent::HEADING)]
    rehearse: bool,
    /// How many trials to rehearse at once
    #[arg(long, short, value_name = "N", default_value = "4", requires = "rehearse", help_heading = agent::HEADING)]
    jobs: NonZeroUsize,
}

pub(super) fn check(args: &CheckArgs, store: &Store) -> Result<Exit, Failure> {
    let flags = [("--strict", args.strict), ("--rehearse", args.rehearse)];
    let (kind, path) = Kind::recognise(&args.suite, &flags)?;
    let suite = kind.load(Loading::to_check(&path, &args.suite, store))?;
    let flaws = suite.lint();
    console::problems(&flaws);
    let plan = suite.outline();
    let size = format!(
        "{} on {}, {}",
        counted(plan.cases.len() as u64, "case"),
        counted(plan.arms.len() as u64, "arm"),
        counted(plan.trial_count(), "trial")
    );
    console::text(|out| Ok(writeln!(out, "{} is valid: {size}", inert(&path.to_string_lossy()))?))?;
    if args.strict && !flaws.is_empty() {
        console::error("a skill has flaws", "mend what the warnings name, or drop --strict");
        return Ok(Exit::Fail);
    }
    if args.rehearse { rehearse(&path, args, store) } else { Ok(Exit::Success) }
}

fn rehearse(path: &Path, args: &CheckArgs, store: &Store) -> Result<Exit, Failure> {
    // A play changes its suite, so each has its own. The warnings have been shown.
    let load = || {
        Suite::load(path, agent::request(&args.suite), store, Purpose::Check)
            .map(|(suite, _)| suite)
    };
    for agent in load()?.understudied() {
        console::warning(&format!("`builtin` plays the scripts in place of `{agent}`"));
    }
    let supervisor = Supervisor::new(Interrupt::on_signals()?)?;
    let mut showings = Vec::new();
    for play in Play::ALL {
        let shown = rehearse::rehearse(load()?, play, &supervisor, args.jobs.get());
        if supervisor.interrupt().is_raised() {
            console::note("Interrupted.");
            return Ok(Exit::Interrupted);
        }
        showings.extend(shown?);
    }
    console::text(|out| Ok(rehearsal::write_rehearsal(out, &showings)?))?;
    Ok(rehearsal::verdict(&showings).into())
}
