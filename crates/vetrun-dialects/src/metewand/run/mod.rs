//! `metewand run`.

mod narrator;
mod spool;

use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use clap::value_parser;
use vetrun_bench::dataset::Keep;
use vetrun_bench::history::RUN_FILE;
use vetrun_bench::run::{OutputFolder, Refusal, Runner, Selection, Wish};
use vetrun_bench::worker::Conditions;
use vetrun_bench::{Suite, Verdicts};
use vetrun_engine::{Error, RunWriter, Secrets, Session};
use vetrun_metewand::Diagnostic;
use vetrun_metewand::canonical::MAX_SAFE_INTEGER;
use vetrun_metewand::record::{OfCommand, RunReport, RunSummary};
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::Report;
use vetrun_report::benchmark::Timings;
use vetrun_report::terminal::inert;

use super::flags::Manifest;
use super::output::{Exit, Output, Stop, unsupported};
use narrator::{Narrator, unwritten};

const COMMAND: &str = "run";

#[derive(clap::Args)]
pub(super) struct Flags {
    #[command(flatten)]
    manifest: Manifest,
    /// A new folder for the run file and the artifacts
    #[arg(long, value_name = "PATH")]
    output_dir: PathBuf,
    /// Keep datasets here, and use those that it has [default: a temporary folder]
    #[arg(long, value_name = "PATH")]
    cache_dir: Option<PathBuf>,
    /// Only the slots of this candidate, specification, slot, attempt or observation; can be repeated
    #[arg(long, value_name = "ID")]
    select: Vec<String>,
    /// Start at most this many attempts
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_SAFE_INTEGER))]
    max_attempts: Option<u64>,
    /// Continue the run in --output-dir
    #[arg(long)]
    resume: bool,
    /// Give each slot whose attempts have failed one more
    #[arg(long)]
    retry: bool,
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let mut suite = Suite::new(&flags.manifest.path(), flags.manifest.load()?)?;
    let cache = flags.cache_dir.as_deref();
    let folder = OutputFolder::claim(&flags.output_dir, flags.resume, suite.repository(), cache)?;
    let (selection, place) = (Selection::new(&flags.select)?, folder.path().to_owned());
    selection.narrow(&mut suite, &folder)?;
    suite.require_support(Conditions::Metewand)?;

    let supervisor = Interrupt::on_signals().and_then(Supervisor::new).map_err(unwritten)?;
    let keep = cache.map(|cache_dir| Keep { cache_dir, output_dir: &place });
    let mut runner = Runner::prepare(&suite, &supervisor, Conditions::Metewand, keep)?;
    let most_attempts = flags.max_attempts.and_then(NonZeroU64::new);
    let writer = folder
        .open(&mut runner, &Wish { selection: &selection, most_attempts, retries: flags.retry })?;

    let mut narrator = Narrator::new(&runner, output).map_err(unwritten)?;
    hold(writer, &runner, supervisor.interrupt(), &mut narrator)?;
    narrator.end()?;
    let Narrator { summary, events, attempts, rows, .. } = narrator;
    let report = RunReport {
        benchmark: suite.repository().name.clone(),
        manifest_hash: suite.repository().manifest_hash,
        output_directory: place.to_string_lossy().into_owned(),
        attempts,
        events,
        summary,
        comparison: Some(rows),
    };
    let timings =
        (output == Output::Human).then(|| timings(&place)).transpose().map_err(Refusal::from)?;
    let report = OfCommand { command: COMMAND, report };
    output.result(&report, |out| write_report(out, &suite, &place, summary, timings.flatten()))?;
    Ok(if summary.failed_attempts > 0 { Exit::Failed } else { Exit::Success })
}

/// Runs to the end, or until a signal or until nobody reads the events.
fn hold(
    mut writer: RunWriter,
    runner: &Runner<'_>,
    interrupt: &Interrupt,
    narrator: &mut Narrator<'_>,
) -> Result<(), Stop> {
    let (grader, mut told) = (Verdicts::of(runner.plan()), Ok(()));
    let observer = &mut |event| {
        if told.is_ok() {
            told = narrator.observe(event).inspect_err(|_| interrupt.raise());
        }
    };
    let (secrets, jobs) = (&Secrets::default(), 1);
    Session {
        writer: &mut writer,
        grader: &grader,
        jobs,
        waits: false,
        secrets,
        interrupt,
        observer,
    }
    .run(runner, runner.plan(), grader.rubric())
    .map_err(Refusal::from)?;
    told?;
    if interrupt.is_raised() {
        let diagnostic = Diagnostic::new("interrupted", "the run was interrupted");
        return Err(
            Exit::Interrupted.with(diagnostic.with_remediation("continue it with --resume"))
        );
    }
    Ok(())
}

/// Over all sittings, from what is stored.
fn timings(folder: &Path) -> Result<Option<Timings>, Error> {
    Timings::of(&Report::open(&folder.join(RUN_FILE))?)
}

fn write_report(
    out: &mut dyn Write,
    suite: &Suite,
    folder: &Path,
    summary: RunSummary,
    timings: Option<Timings>,
) -> io::Result<()> {
    let RunSummary { accepted_attempts: accepted, failed_attempts: failed, .. } = summary;
    let name = &suite.repository().name;
    writeln!(out, "Benchmark `{name}`: {accepted} accepted, {failed} failed, 0 superseded.")?;
    writeln!(out, "  output directory: {}\n", inert(&folder.to_string_lossy()))?;
    timings.map_or(Ok(()), |timings| timings.write_plain(out))
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unsupported(what) => unsupported(what),
            Refusal::Usage(diagnostic) => Exit::Usage.with(diagnostic),
            Refusal::Invalid(diagnostic) => Exit::Invalid.with(diagnostic),
            Refusal::Unavailable(diagnostic) => Exit::Unavailable.with(diagnostic),
            Refusal::Failed(diagnostic) => Exit::Failed.with(diagnostic),
            Refusal::Io(diagnostic) => Exit::Io.with(diagnostic),
            Refusal::Interrupted => {
                Exit::Interrupted.because("interrupted", "interrupted before any attempt")
            }
        }
    }
}
