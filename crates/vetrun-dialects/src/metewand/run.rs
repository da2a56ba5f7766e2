//! `metewand run`.

use super::output::{Exit, Output, Stop, unsupported};

#[derive(clap::Args)]
pub(super) struct Flags {}

pub(super) fn main(_: Flags, _: Output) -> Result<Exit, Stop> {
    Err(unsupported("`run`"))
}
