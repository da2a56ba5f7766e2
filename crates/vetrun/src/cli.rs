//! Commands and flags. The doc comments are the help text.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use vetrun_agent::{AgentName, Request};
use vetrun_engine::Store;
use vetrun_input::Glob;

const EXIT_CODES: &str =
    "Exit codes: 0 pass, 1 fail, 2 could not start or go on, 3 inconclusive, 130 interrupted.";

/// Runs an agent many times in a sandbox, keeps the evidence and gives a verdict.
#[derive(Parser)]
#[command(name = "vetrun", version, after_help = EXIT_CODES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// The folder that holds the runs
    #[arg(long, global = true, value_name = "DIR", default_value = Store::DEFAULT, display_order = 100)]
    pub(crate) store: PathBuf,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Validate a suite without spending anything
    Check(SuiteArgs),
    /// Run a suite and give a verdict
    #[command(after_help = EXIT_CODES)]
    Run(RunArgs),
    /// Put the suite's present checks to a run's stored evidence
    #[command(after_help = EXIT_CODES)]
    Grade(GradeArgs),
    /// Read a run, or one of its trials
    Show(ShowArgs),
    /// Write a run in another format
    Export(ExportArgs),
    /// List, verify or prune the stored runs
    Runs(RunsArgs),
    /// Say which agents are ready here, and what the sandbox can enforce
    Doctor {
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: Format,
    },
    /// Print a JSON Schema
    Schema {
        #[arg(default_value = "suite", value_parser = PossibleValuesParser::new(vetrun_schemas::all().map(|schema| schema.name())))]
        name: String,
    },
}

#[derive(Args)]
pub(crate) struct SuiteArgs {
    /// A suite file or its folder [default: vetrun.yaml]
    pub(crate) suite: Option<PathBuf>,
    /// How often to run each case
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    trials: Option<u32>,
    /// Only these cases; can be repeated
    #[arg(long, value_name = "GLOB")]
    case: Vec<Glob>,
    /// Only these arms; can be repeated
    #[arg(long, value_name = "GLOB")]
    arm: Vec<Glob>,
    /// The agent for every arm
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = agent_name())]
    agent: Option<AgentName>,
    /// The model for every arm; `scripted` plays each case's script for free
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
}

fn agent_name() -> impl TypedValueParser<Value = AgentName> {
    PossibleValuesParser::new(AgentName::ALL.map(AgentName::name)).try_map(|name| {
        AgentName::ALL
            .into_iter()
            .find(|agent| agent.name().eq_ignore_ascii_case(&name))
            .ok_or("no such agent")
    })
}

impl SuiteArgs {
    pub(crate) fn request(&self) -> Request {
        let Self { trials, case, arm, agent, model, .. } = self;
        Request {
            trials: *trials,
            cases: case.clone(),
            arms: arm.clone(),
            agent: *agent,
            model: model.clone(),
        }
    }
}

#[derive(Args)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    pub(crate) suite: SuiteArgs,
    /// Continue the suite's latest run, and try its errored trials again
    #[arg(long)]
    pub(crate) resume: bool,
    /// When a quota is spent, pause until it is back, and do not stop
    #[arg(long)]
    pub(crate) wait_for_quota: bool,
    /// Fixes the order of the trials [default: random]
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    #[command(flatten)]
    pub(crate) session: SessionArgs,
}

#[derive(Args)]
pub(crate) struct SessionArgs {
    /// How many trials to work on at once
    #[arg(long, short, value_name = "N", default_value = "4")]
    pub(crate) jobs: NonZeroUsize,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct GradeArgs {
    /// A run's id or file [default: the latest]
    pub(crate) run: Option<PathBuf>,
    /// Where the suite is, if it has moved
    #[arg(long)]
    pub(crate) suite: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) session: SessionArgs,
}

#[derive(Args)]
pub(crate) struct ShowArgs {
    /// A run's id or file [default: the latest]
    pub(crate) run: Option<PathBuf>,
    /// A trial, such as `drafts-notes/2`, or a case for its first trial that did not pass
    pub(crate) trial: Option<String>,
    /// Print this part of the trial's evidence whole: stdout, stderr, trajectory, mcp/NAME/traffic…
    #[arg(long, value_name = "NAME", conflicts_with = "format")]
    pub(crate) part: Option<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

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

#[derive(Args)]
pub(crate) struct RunsArgs {
    #[command(subcommand)]
    pub(crate) action: Option<RunsAction>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

#[derive(Subcommand)]
pub(crate) enum RunsAction {
    /// Check run files, and all their evidence against its digests
    Verify {
        /// A run's id or file [default: all]
        run: Option<PathBuf>,
    },
    /// Delete all but the latest runs
    Prune {
        /// How many runs to keep
        #[arg(long, value_name = "N")]
        keep: usize,
        /// Only say what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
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
