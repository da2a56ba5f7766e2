//! `vetrun export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use vetrun_engine::Store;
use vetrun_report::export::{self, Traces, Warnings};
use vetrun_report::{Destination, Error, Report, write_json};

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
    /// A summary for a pull request or a CI job
    Markdown,
    /// A row a trial, for a spreadsheet
    Csv,
    /// The viewer's pages in one file
    Html,
    /// harness-eval's TrajectoryView, a line a trial
    TrajectoryView,
    /// OpenTelemetry traces in the GenAI conventions, a line a trial
    Otlp,
    /// Harbor's Agent Trajectory Interchange Format, a line a trial
    Atif,
}

impl ExportFormat {
    pub(super) fn write(self, report: &Report, out: &mut dyn Write) -> Result<(), Error> {
        let warnings = match self {
            Self::Jsonl => export::jsonl(report, out),
            Self::Junit => export::junit(report, out),
            Self::Markdown => export::markdown(report, out),
            Self::Csv => export::csv(report, out),
            Self::Html => vetrun_view::write_html(report, out),
            Self::TrajectoryView => export::trajectory_view(report, out),
            Self::Otlp => Traces::Otlp.write(report, out),
            Self::Atif => Traces::Atif.write(report, out),
        };
        warnings.map(warn)
    }
}

pub(super) fn export(args: &ExportArgs, store: &Store) -> Result<Exit, Failure> {
    let report = Report::open(&store.find(args.run.as_deref())?)?;
    let output = args.output.as_deref().filter(|path| *path != "-");
    let folder = output.filter(|path| path.is_dir() || path.to_string_lossy().ends_with('/'));
    match (args.format, folder) {
        (ExportFormat::Otlp, Some(folder)) => to_folder(Traces::Otlp, &report, folder),
        (ExportFormat::Atif, Some(folder)) => to_folder(Traces::Atif, &report, folder),
        (format, _) => {
            let write = |out: &mut dyn Write| format.write(&report, out);
            match output {
                Some(path) => Destination::claim(path, &[])?.write(write),
                None => console::data(write),
            }
        }
    }
    .map(|()| Exit::Success)
}

fn to_folder(format: Traces, report: &Report, folder: &Path) -> Result<(), Failure> {
    let write = |name: String, document: &serde_json::Value| {
        Destination::claim(&folder.join(name), &[])?.write(|out| Ok(write_json(out, document)?))
    };
    format.for_each(report, write).map(warn)
}

fn warn(warnings: Warnings) {
    warnings.iter().for_each(|text| console::warning(text));
}
