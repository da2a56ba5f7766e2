//! The Copilot profile: the prompt becomes a suite of one trial, and runs as any other does.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;
use tempfile::TempDir;
use vetrun_agent::trajectory::Trajectory;
use vetrun_agent::{Purpose, Request, Suite, evidence};
use vetrun_engine::{Event, Store};
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::{Failure, Report};

use super::admission::Admitted;
use super::terminal::{Course, Stop};
use super::watch::Watch;
use crate::sitting;

/// Longer than any request's, so that the runner's own deadline is the one that strikes.
const TIMEOUT: &str = "25h";

pub(super) struct Copilot {
    /// Holds the suite.
    folder: TempDir,
    store: Store,
    supervisor: Supervisor,
}

/// What the engine has told of the one attempt.
#[derive(Default)]
struct News {
    has_begun: bool,
    trouble: Option<String>,
}

impl Copilot {
    /// A runner leaves nothing where it is started, so the run is kept only in a store that is named.
    pub(super) fn prepare(admitted: &Admitted, store: &Store, watch: &Watch) -> Result<Self, Stop> {
        let prepare = || {
            let folder = tempfile::Builder::new().prefix("vetrun-runner-").tempdir()?;
            let effort = admitted.reasoning_effort().map(|it| format!("--reasoning-effort={it}"));
            let suite = json!({
                "agent": "copilot",
                "model": admitted.model(),
                "args": Vec::from_iter(effort),
                "timeout": TIMEOUT,
                "retries": 0,
                "gate": "none",
                "cases": [{"id": admitted.work.selection.task, "prompt": admitted.prompt()}],
            });
            fs::write(suite_in(&folder), suite.to_string())?;
            let is_named = store.root() != Path::new(Store::DEFAULT);
            let store =
                if is_named { store.root().to_owned() } else { folder.path().join("store") };
            let supervisor = Supervisor::new(Interrupt::new()?)?;
            io::Result::Ok(Self { folder, store: Store::at(store), supervisor })
        };
        prepare().map_err(|error| watch.fault(format!("cannot prepare the attempt: {error}")))
    }

    /// All that the agent said.
    pub(super) fn answer(&self, watch: &Watch) -> Result<String, Course> {
        let mut news = News::default();
        let answer =
            watch.see_out(self.supervisor.interrupt(), || self.run(&mut news).map_err(in_words));
        let stop = match answer {
            Ok(Ok(output)) => return Ok(output),
            Ok(Err(cause)) => watch.fault(cause),
            Err(stop) => stop,
        };
        Err(if news.has_begun { Course::Broken(stop) } else { Course::NotStarted(stop) })
    }

    fn run(&self, news: &mut News) -> Result<String, Failure> {
        let path = suite_in(&self.folder);
        let (suite, _) = Suite::load(&path, Request::default(), &self.store, Purpose::Run)?;
        let mut hear = |_: &_, event| news.hear(event);
        let report = sitting::run(&suite, &self.store, &self.supervisor, 1, &|_| (), &mut hear)?;
        if let Some(trouble) = news.trouble.take() {
            return Err(Failure::new(trouble, ""));
        }
        let output = trajectory(&report)?.map(|trajectory| vetrun_agent::waza::output(&trajectory));
        output.ok_or_else(|| Failure::new("the attempt did not finish", ""))
    }

    pub(super) fn close(self) -> io::Result<()> {
        drop(self.supervisor);
        self.folder.close()
    }
}

impl News {
    fn hear(&mut self, event: Event) {
        match event {
            Event::Begun { .. } => self.has_begun = true,
            Event::Settled { fault: Some(fault), .. } | Event::Stopping(fault) => {
                self.trouble = Some(format!("{}: {}", fault.cause, fault.detail));
            }
            // The suite has no checks, so this is a limit that was overrun.
            Event::Settled { checks, .. } if !checks.is_empty() => {
                self.trouble = Some("copilot reached a limit of its own before it finished".into());
            }
            _ => {}
        }
    }
}

fn suite_in(folder: &TempDir) -> PathBuf {
    folder.path().join("runner.json")
}

fn trajectory(report: &Report) -> Result<Option<Trajectory>, Failure> {
    let Some(only) = report.standing.trials().first() else { return Ok(None) };
    let json = report.part(only.trial, evidence::TRAJECTORY)?;
    Ok(json.and_then(|json| serde_json::from_slice(&json).ok()))
}

/// Without places, since the scheduler has never seen the suite that they are in.
fn in_words(failure: Failure) -> String {
    match failure {
        Failure::Input(problems) => {
            Vec::from_iter(problems.errors().map(|error| error.cause.to_owned())).join("; ")
        }
        Failure::Other { cause, next_step } if next_step.is_empty() => cause,
        Failure::Other { cause, next_step } => format!("{cause}; {next_step}"),
    }
}
