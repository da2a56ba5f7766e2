//! `spellbench engine`.

use vetrun_report::Failure;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn main(_: &Args) -> Result<u8, Failure> {
    Err(Failure::new("this command is not built yet", "use another"))
}
