//! `spellbench conformance`.

use vetrun_engine::Store;
use vetrun_report::Failure;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn main(_: &Args, _: &Store) -> Result<u8, Failure> {
    Err(Failure::new("this command is not built yet", "use another"))
}
