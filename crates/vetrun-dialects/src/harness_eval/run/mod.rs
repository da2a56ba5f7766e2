//! `run`: a suite through the engine, and then its report from the run file.

mod repetition;
mod report;
mod ticker;

use std::fs;
use std::path::Path;
use std::time::Instant;

use vetrun_agent::harness_eval::{HarnessEval, adapter_named};
use vetrun_agent::{Dialect, Original, Purpose, Request, Suite};
use vetrun_engine::{Order, Plan, Store};
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::terminal::inert;
use vetrun_report::{Destination, Failure, console};

use super::documents::INTERRUPTED;
use super::documents::{suite_file, write_traces};
use super::flags::{Flags, Takes};
use super::progress::{Mode, Progress};
use super::summary::{Row, Summary, verdict};
use crate::sitting;
use report::Finished;
use ticker::Ticker;

const DEFAULT_JOBS: usize = 4;

/// `model` and `resume` are ours.
pub(super) const FLAGS: Takes = Takes {
    usage: "run <suite.yaml|dir>",
    values: &["output", "otel-output", "format", "baseline", "adapter", "max-concurrent", "model"],
    switches: &["resume"],
};

pub(super) struct Loaded {
    suite: Suite,
    /// Whether it goes on from its latest run.
    resumes: bool,
}

pub(super) fn run(flags: &Flags, store: &Store) -> Result<u8, Failure> {
    let (progress, summary) = (Progress::new(flags)?, Summary::of(flags)?);
    let jobs = flags.count("max-concurrent")?.unwrap_or(DEFAULT_JOBS);
    let adapters = ["claude-code", "codex", "gemini-cli"].map(|name| (name, adapter_named(name)));
    let agent = flags.choice("adapter", &adapters)?.flatten();
    let request = Request { agent, model: flags.text("model"), ..Request::default() };
    let loaded = load_as(flags, request, store)?;
    let traces = flags.path("otel-output");
    if let Some(folder) = traces {
        fs::create_dir_all(folder).map_err(|error| {
            Failure::new(format!("cannot create {}: {error}", folder.display()), "choose another")
        })?;
    }

    let inputs = [flags.positional(), &suite_file::at(flags.positional())];
    let output = flags.path("output").map(|path| Destination::claim(path, &inputs)).transpose()?;

    let finished = loaded.work(jobs, &progress, store)?;
    if let Some(output) = output {
        output.write(|out| finished.write(out))?;
    }
    if let Some(folder) = traces {
        let written = write_traces(&finished.report, folder)?;
        let folder = inert(&folder.to_string_lossy());
        progress.line(&format!("otel: wrote {written} trace file(s) to {folder}"));
    }
    let caveats = finished.report.caveats();
    summary.print(&finished.rows, &caveats, |out| finished.write(out))?;
    finished.warnings().iter().for_each(|warning| progress.warn(warning));
    if summary.is_json() && progress.mode != Mode::Json {
        progress.line(&verdict(&finished.rows, &caveats));
    }
    Ok(finished.exit_code())
}

pub(super) fn load(flags: &Flags, store: &Store) -> Result<Loaded, Failure> {
    load_as(flags, Request::default(), store)
}

fn load_as(flags: &Flags, request: Request, store: &Store) -> Result<Loaded, Failure> {
    let request = Request { dialect: Some(Dialect::HarnessEval), ..request };
    let (suite, warnings) = Suite::load(flags.positional(), request, store, Purpose::Run)?;
    console::problems(&warnings);
    Ok(Loaded { suite, resumes: flags.switch("resume") })
}

/// Prints nothing on stdout, and gives the exit code.
pub(super) fn to_report(
    loaded: &Loaded,
    output: &Path,
    jobs: usize,
    progress: &Progress,
    store: &Store,
) -> Result<u8, Failure> {
    let output = Destination::claim(output, &[])?;
    let finished = loaded.work(jobs, progress, store)?;
    output.write(|out| finished.write(out))?;
    finished.warnings().iter().for_each(|warning| progress.warn(warning));
    if progress.mode != Mode::Json {
        progress.line(&verdict(&finished.rows, &finished.report.caveats()));
    }
    Ok(finished.exit_code())
}

impl Loaded {
    fn work(
        &self,
        jobs: usize,
        progress: &Progress,
        store: &Store,
    ) -> Result<Finished<'_>, Failure> {
        let (suite, started) = (self.original()?, Instant::now());
        let supervisor = Supervisor::new(Interrupt::on_signals()?)?;
        let mut ticker = Ticker::new(progress, jobs);
        // A case may count on what the one before it left in the folder.
        let in_order = |plan: &mut Plan| plan.order = Order::Listed;
        let sit = if self.resumes { sitting::resume } else { sitting::run };
        let report = sit(&self.suite, store, &supervisor, jobs, &in_order, &mut |plan, event| {
            ticker.observe(plan, event);
        })?;
        let is_interrupted = supervisor.interrupt().is_raised();
        let secrets = self.suite.secrets()?;
        let finished = Finished::read(report, suite, secrets, started.elapsed(), is_interrupted)?;
        ticker.conclude(&finished.rows, finished.duration_ms);
        Ok(finished)
    }

    pub(super) fn original(&self) -> Result<&HarnessEval, Failure> {
        match self.suite.original() {
            Original::HarnessEval(suite) => Ok(suite),
            _ => Err(Failure::new("this is not a harness-eval suite", "use `vetrun run`")),
        }
    }
}

impl Finished<'_> {
    fn exit_code(&self) -> u8 {
        if self.is_interrupted { INTERRUPTED } else { u8::from(!Row::all_pass(&self.rows)) }
    }
}
