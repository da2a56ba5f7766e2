//! `envelope`: a report and its grading as one document, or as rows for other tools.

mod document;
mod grades;
mod reference;
mod rows;
mod transcript;

use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use vetrun_engine::Store;
use vetrun_report::{Destination, Error, Failure, console};

use super::exit_code;
use super::grading::Grading;
use super::report::ReportFile;
use super::suite_file::SuiteFile;
use crate::harness_eval::flags::{Flags, Takes};
use crate::harness_eval::progress::Progress;
use document::Envelope;
use grades::Grades;

pub(in crate::harness_eval) const ENVELOPE_FLAGS: Takes = Takes {
    usage: "envelope <report.json>",
    values: &["output", "grading", "suite", "projection"],
    switches: &["include-raw-stream-events", "no-transcript", "cell-labels"],
};

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Projection {
    #[default]
    Envelope,
    Trajectory,
    Instances,
}

impl Projection {
    pub(super) fn of(flags: &Flags) -> Result<Option<Self>, Failure> {
        let all = [
            ("envelope", Self::Envelope),
            ("trajectory", Self::Trajectory),
            ("instances", Self::Instances),
        ];
        flags.choice("projection", &all)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Contents {
    pub(super) transcript: bool,
    pub(super) raw_events: bool,
    /// Whether rows name their entry of the matrix, for which their schemas have no place.
    pub(super) cell_labels: bool,
}

pub(super) enum GradingSource {
    Named(PathBuf),
    /// Taken only if it is there, and is not left over from an earlier run.
    IfCurrent(PathBuf),
}

impl GradingSource {
    pub(super) fn path(&self) -> &Path {
        let (Self::Named(path) | Self::IfCurrent(path)) = self;
        path
    }

    fn read(&self, report: &ReportFile, progress: &Progress) -> Result<Option<Grading>, Failure> {
        let is_named = matches!(self, Self::Named(_));
        if !is_named && !self.path().exists() {
            return Ok(None);
        }
        let grading = Grading::read(self.path())?;
        let time = |written: &str| written.parse::<Timestamp>().ok();
        let times = time(&grading.graded_at).zip(time(&report.started_at));
        let is_stale = times.is_some_and(|(graded, started)| graded < started);
        if is_stale {
            let (shown, use_of_it) =
                (self.path().display(), if is_named { "may be of another" } else { "is left out" });
            progress.warn(&format!("{shown} is older than this run, and {use_of_it}"));
        }
        Ok((is_named || !is_stale).then_some(grading))
    }
}

/// One export, as `envelope` or `pipeline` asks for it.
pub(super) struct Job<'a> {
    pub(super) report: PathBuf,
    pub(super) grading: Option<GradingSource>,
    pub(super) suite: Option<&'a SuiteFile>,
    pub(super) projection: Projection,
    pub(super) contents: Contents,
    /// Or else stdout.
    pub(super) output: Option<Destination>,
}

pub(in crate::harness_eval) fn envelope(flags: &Flags, _: &Store) -> Result<u8, Failure> {
    let (progress, projection) = (Progress::new(flags)?, Projection::of(flags)?);
    let suite = flags.path("suite").map(SuiteFile::read).transpose()?;
    let suite = suite.as_ref().map(|(suite, warnings)| {
        console::problems(warnings);
        suite
    });
    let named = flags.path("grading").map(|path| GradingSource::Named(path.to_owned()));
    let grading = named.or_else(|| grading_of(suite?).map(GradingSource::IfCurrent));
    let inputs =
        [Some(flags.positional()), grading.as_ref().map(GradingSource::path), flags.path("suite")];
    let inputs = Vec::from_iter(inputs.into_iter().flatten());
    let output = flags.path("output").map(|path| Destination::claim(path, &inputs)).transpose()?;
    let contents = Contents {
        transcript: !flags.switch("no-transcript"),
        raw_events: flags.switch("include-raw-stream-events"),
        cell_labels: flags.switch("cell-labels"),
    };
    let (report, projection) = (flags.positional().to_owned(), projection.unwrap_or_default());
    Job { report, grading, suite, projection, contents, output }.run(&progress)
}

/// The grading that a suite's pipeline has left.
fn grading_of(suite: &SuiteFile) -> Option<PathBuf> {
    let step = suite.pipeline.as_ref()?.envelope.as_ref();
    let named = step.and_then(|step| step.grading.as_ref()).map(|path| suite.resolve(path));
    named.filter(|path| path.exists()).or_else(|| suite.grading_output())
}

impl Job<'_> {
    /// Gives the exit code.
    pub(super) fn run(self, progress: &Progress) -> Result<u8, Failure> {
        let Self { suite, projection, contents, .. } = self;
        let report = ReportFile::open(&self.report)?;
        let grading = self.grading.map(|source| source.read(&report, progress)).transpose()?;
        let grading = grading.flatten();
        let grades = Grades::of(grading.as_ref());
        let warnings = [grades.misfits(&report), caveats(&report, projection, contents)];
        warnings.iter().flatten().for_each(|warning| progress.warn(warning));

        let envelope = Envelope::new(&report, &grades, suite, contents)?;
        let write = |out: &mut dyn Write| -> Result<(), Error> {
            Ok(match projection {
                Projection::Envelope => vetrun_report::write_json(out, &envelope),
                Projection::Trajectory => rows::write(out, &report, contents, rows::of_trajectory),
                Projection::Instances => rows::write(out, &report, contents, rows::of_instances),
            }?)
        };
        match self.output {
            Some(output) => output.write(write),
            None => console::data(write),
        }?;
        Ok(exit_code(envelope.passes()))
    }
}

fn caveats(report: &ReportFile, projection: Projection, contents: Contents) -> Vec<String> {
    let restated = report.cells.iter().filter(|cell| cell.is_restated).map(|cell| {
        format!("{} fails once its errored and unfinished repetitions are counted", cell.name())
    });
    let is_matrix = report.cells.windows(2).any(|two| two[0].cell.label != two[1].cell.label);
    let has_reference = report.cells.iter().any(|cell| cell.reference.is_some());
    let others = [
        (report.cells.is_empty(), "the report has no cells, and that is not a pass"),
        (report.is_scripted, "this run was scripted, which the format cannot say"),
        (
            projection != Projection::Envelope && is_matrix && !contents.cell_labels,
            "these rows do not say which entry of the matrix they are of; \
             `envelope --cell-labels` adds that, outside their schema",
        ),
        (
            projection == Projection::Instances && !has_reference,
            "no case has a reference_trajectory, so there are no instances",
        ),
    ];
    let others = others.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned());
    restated.chain(others).collect()
}
