//! `vetrun check`.

use clap::Args;
use vetrun_agent::{Purpose, Suite};
use vetrun_engine::Store;
use vetrun_report::terminal::{counted, inert};

use super::suite_args::SuiteArgs;
use crate::console;
use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    suite: SuiteArgs,
}

pub(super) fn check(CheckArgs { suite: args }: &CheckArgs, store: &Store) -> Result<Exit, Failure> {
    let path = Suite::file_at(args.suite.as_deref());
    let (cases, arms, trials) = super::load(&path, args.request(), store, Purpose::Check)?.size();
    let size = format!(
        "{} on {}, {}",
        counted(cases as u64, "case"),
        counted(arms as u64, "arm"),
        counted(trials, "trial")
    );
    console::text(|out| Ok(writeln!(out, "{} is valid: {size}", inert(&path.to_string_lossy()))?))?;
    Ok(Exit::Success)
}
