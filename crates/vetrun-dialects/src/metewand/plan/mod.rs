//! `metewand plan`. Slots are derived as they are written, so that memory does not grow with them.

mod document;
mod requirements;
mod text;

use vetrun_bench::settings::Settings;

use super::flags::Manifest;
use super::output::{Exit, Output, Stop, unsupported};

#[derive(clap::Args)]
pub(super) struct Flags {
    #[command(flatten)]
    manifest: Manifest,
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let repository = flags.manifest.load()?;
    Settings::load(&flags.manifest.path(), &repository)?;
    // A profile has slots of other kinds, so no plan of ours would be true to it.
    if let Some(what) =
        repository.experiments.iter().find_map(|it| it.observation_policy.unsupported())
    {
        return Err(unsupported(what));
    }
    output.result(&document::of(&repository), |out| text::write(out, &repository))?;
    Ok(Exit::Success)
}
