//! `metewand init`.

use std::path::Path;

use clap::builder::NonEmptyStringValueParser;
use vetrun_metewand::authoring::{self, CreatedPath};
use vetrun_metewand::record::OfCommand;
use vetrun_report::terminal::inert;

use super::output::{Exit, Output, Stop};

#[derive(clap::Args)]
pub(super) struct Flags {
    /// The folder for metewand.yaml
    #[arg(default_value = ".", value_parser = NonEmptyStringValueParser::new())]
    path: String,
    /// Only list what would be created
    #[arg(long)]
    dry_run: bool,
    /// Accepted, since the manifest is always empty
    #[arg(long = "empty")]
    _empty: bool,
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let report = &authoring::init(Path::new(&flags.path), flags.dry_run)?;
    let verb = if flags.dry_run { "Would create" } else { "Created" };
    output.result(&OfCommand { command: "init", report }, |out| {
        let line = |CreatedPath { path, kind }: &_| writeln!(out, "{verb} {kind}: {}", inert(path));
        report.paths.iter().try_for_each(line)
    })?;
    Ok(Exit::Success)
}
