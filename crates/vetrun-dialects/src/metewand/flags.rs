//! The command line, and Metewand's code for each way in which it can be wrong.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};
use vetrun_metewand::{MANIFEST, Repository};

use super::output::{Exit, Output, Stop};
use super::{cache, check, explain, export, init, plan, run, scaffold, schema, status};

#[derive(Parser)]
#[command(name = "vetrun as metewand", no_binary_name = true, about = None, version)]
pub(super) enum Command {
    /// Write an empty manifest
    Init(init::Flags),
    /// Add a dataset, a problem or an implementation
    Scaffold(scaffold::Flags),
    /// List the published schemas, or print one
    Schema(schema::Flags),
    /// Validate a benchmark
    Check(check::Flags),
    /// Print what would run
    Plan(plan::Flags),
    /// Run a benchmark
    Run(run::Flags),
    /// Report on each slot and attempt
    Status(status::Flags),
    /// Say what an identity stands for
    Explain(explain::Flags),
    /// Write a run's results as a table
    Export(export::Flags),
    /// Verify, pin and collect cached objects
    Cache(cache::Flags),
}

#[derive(Args)]
pub(super) struct Manifest {
    /// The benchmark, whose folder is the root of its paths [default: metewand.yaml]
    #[arg(long, value_name = "PATH")]
    pub(super) manifest: Option<PathBuf>,
}

impl Manifest {
    pub(super) fn path(&self) -> PathBuf {
        self.manifest.clone().unwrap_or_else(|| MANIFEST.into())
    }

    pub(super) fn load(&self) -> Result<Repository, Stop> {
        Ok(Repository::load(&self.path())?)
    }
}

/// The mode of output is known even if the rest is wrong, so that the error is told in it.
pub(super) fn parse(args: &[OsString]) -> (Output, Result<Command, Stop>) {
    let (mut output, mut rest, mut args) = (Output::Human, Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.to_str() {
            Some("--output") => match args.next().and_then(|format| format.to_str()) {
                Some("json") => output = Output::Json,
                Some("jsonl") => output = Output::Jsonl,
                _ => {}
            },
            _ => rest.push(arg),
        }
    }
    (
        output,
        Command::try_parse_from(rest)
            .map_err(|error| Exit::Usage.because("unexpected_argument", error)),
    )
}
