//! `vetrun export`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use vetrun_engine::{RunFile, Store};
use vetrun_report::export::{self, Traces, Warnings};
use vetrun_report::{Report, write_json};

use crate::console;
use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct ExportArgs {
    /// A run's id or file [default: the latest]
    pub(crate) run: Option<PathBuf>,
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) format: ExportFormat,
    /// Write to this file, and not to stdout; for otlp and atif, a folder/ gets a file a trial
    #[arg(long, short, value_name = "PATH")]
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
    /// OpenTelemetry traces in the GenAI conventions, a line a trial
    Otlp,
    /// Harbor's Agent Trajectory Interchange Format, a line a trial
    Atif,
}

pub(super) fn export(args: &ExportArgs, store: &Store) -> Result<Exit, Failure> {
    let report = Report::open(&store.find(args.run.as_deref())?)?;
    let output = args.output.as_deref().filter(|path| *path != "-");
    let folder = output.filter(|path| path.is_dir() || path.to_string_lossy().ends_with('/'));
    match (args.format, folder) {
        (ExportFormat::Otlp, Some(folder)) => to_folder(Traces::Otlp, &report, folder),
        (ExportFormat::Atif, Some(folder)) => to_folder(Traces::Atif, &report, folder),
        (format, _) => to_stream(format, &report, output),
    }
    .map(|()| Exit::Success)
}

fn to_stream(format: ExportFormat, report: &Report, file: Option<&Path>) -> Result<(), Failure> {
    let write = |out: &mut dyn Write| {
        let warnings = match format {
            ExportFormat::Jsonl => export::jsonl(report, out),
            ExportFormat::Junit => export::junit(report, out),
            ExportFormat::TrajectoryView => export::trajectory_view(report, out),
            ExportFormat::Otlp => Traces::Otlp.write(report, out),
            ExportFormat::Atif => Traces::Atif.write(report, out),
        };
        warnings.map(warn)
    };
    match file {
        Some(path) => console::deliver(create(path)?, write),
        None => console::data(write),
    }
}

fn to_folder(format: Traces, report: &Report, folder: &Path) -> Result<(), Failure> {
    let write = |name: String, document: &serde_json::Value| {
        console::deliver(create(&folder.join(name))?, |out| Ok(write_json(out, document)?))
    };
    format.for_each(report, write).map(warn)
}

fn warn(warnings: Warnings) {
    warnings.iter().for_each(|text| console::warning(text));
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
