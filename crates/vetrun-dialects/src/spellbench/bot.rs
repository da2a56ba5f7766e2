//! `spellbench bot`.

use vetrun_duel::{Agent, Builtin};
use vetrun_report::Failure;

#[derive(clap::Args)]
pub(super) struct Args {
    /// first, uniform or heuristic
    name: Builtin,
    /// Mixed into each game's seed, for uniform
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub(super) fn main(args: &Args) -> Result<u8, Failure> {
    super::engine::serve(Agent::new(args.name, args.seed))
}
