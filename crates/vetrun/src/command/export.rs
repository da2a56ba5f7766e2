//! `vetrun export`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use vetrun_engine::{RunFile, Store};
use vetrun_report::{Report, export};

use crate::console;
use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct ExportArgs {
    /// A run's id or file [default: the latest]
    pub(crate) run: Option<PathBuf>,
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) format: ExportFormat,
    /// Write to this file, and not to stdout
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ExportFormat {
    /// A record a trial
    Jsonl,
    /// JUnit XML, for CI systems
    Junit,
    /// harness-eval's TrajectoryView, a line a trial
    TrajectoryView,
}

pub(super) fn export(args: &ExportArgs, store: &Store) -> Result<Exit, Failure> {
    let report = Report::open(&store.find(args.run.as_deref())?)?;
    let format = match args.format {
        ExportFormat::Jsonl => export::jsonl,
        ExportFormat::Junit => export::junit,
        ExportFormat::TrajectoryView => export::trajectory_view,
    };
    let write = |out: &mut dyn Write| {
        format(&report, out).map(|warnings| warnings.iter().for_each(|text| console::warning(text)))
    };
    match args.output.as_deref().filter(|path| *path != "-") {
        Some(path) => console::deliver(create(path)?, write),
        None => console::data(write),
    }
    .map(|()| Exit::Success)
}

fn create(path: &Path) -> Result<File, Failure> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Failure::new(format!("cannot write {}: {cause}", path.display()), "choose another --output")
    };
    if path.is_file() && RunFile::open(path).is_ok() {
        return Err(refuse(&"it is a run file"));
    }
    let created: io::Result<File> =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
    created.map_err(|error| refuse(&error))
}
