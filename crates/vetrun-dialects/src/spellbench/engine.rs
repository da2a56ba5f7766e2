//! `spellbench engine`.

use std::io;

use vetrun_duel::{Engine, Mode, Server, Stop};
use vetrun_report::Failure;

/// As the goldens' engine exits when it crashes on purpose.
const CRASHED: u8 = 3;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Declare the probe, and answer probe_resample
    #[arg(long)]
    probe: bool,
    /// Declare only the scoring game, with no mulligan and no toss
    #[arg(long)]
    scoring: bool,
}

pub(super) fn main(args: &Args) -> Result<u8, Failure> {
    serve(Engine::new(Mode { probe: args.probe, scoring_only: args.scoring }))
}

/// Until stdin is closed, or the host has gone.
pub(super) fn serve(role: impl Server) -> Result<u8, Failure> {
    match role.serve(io::stdin().lock(), io::stdout().lock()) {
        Ok(Stop::InputClosed) => Ok(0),
        Ok(Stop::Crashed) => Ok(CRASHED),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(0),
        Err(error) => Err(error.into()),
    }
}
