//! The command line.

mod usage;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};
use vetrun_metewand::{Diagnostic, MANIFEST, Repository};

use super::output::{Exit, Output, Stop, unsupported};
use super::{cache, check, explain, export, init, plan, run, scaffold, schema, status};

const AFTER_HELP: &str = "\
Every command takes `--output human|json|jsonl`.

Exit codes: 0 success, 2 usage, 3 invalid, 4 missing, 5 an attempt failed, 70 internal, 74 I/O.";

/// What Metewand 0.3.0 has and vetrun lacks: commands, and flags of a command.
const LACKING: [(&str, Option<&str>); 5] = [
    ("lock", None),
    ("archive", None),
    ("init", Some("--language")),
    ("run", Some("--locked")),
    ("export", Some("--require-complete")),
];

#[derive(Parser)]
#[command(name = "vetrun as metewand", no_binary_name = true, about = None, version, after_help = AFTER_HELP)]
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
    let mut output = None;
    let command = take_output(args, &mut output).and_then(|rest| command(&rest));
    (output.unwrap_or_default(), command)
}

/// Gives the other arguments.
fn take_output<'a>(
    args: &'a [OsString],
    output: &mut Option<Output>,
) -> Result<Vec<&'a OsString>, Stop> {
    let (mut rest, mut args) = (Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        let format = match arg.to_string_lossy().split_once('=') {
            Some(("--output", format)) => Some(format.to_owned()),
            _ if arg == "--output" => args.next().map(|it| it.to_string_lossy().into_owned()),
            _ => {
                rest.push(arg);
                if arg == "--" {
                    rest.extend(&mut args);
                }
                continue;
            }
        };
        let refuse = |code, cause: &str| {
            Exit::Usage.with(
                Diagnostic::new(code, cause)
                    .with_remediation("give it once, with `human`, `json` or `jsonl`"),
            )
        };
        *output = Some(match format.as_deref() {
            _ if output.is_some() => {
                return Err(refuse("duplicate_output_format", "--output is given twice"));
            }
            Some("human") => Output::Human,
            Some("json") => Output::Json,
            Some("jsonl") => Output::Jsonl,
            Some(other) => {
                return Err(refuse(
                    "invalid_output_format",
                    &format!("`{other}` is no format of --output"),
                ));
            }
            None => return Err(refuse("missing_output_format", "--output needs a format")),
        });
    }
    Ok(rest)
}

fn command(args: &[&OsString]) -> Result<Command, Stop> {
    let name = args.first().map(|name| name.to_string_lossy()).unwrap_or_default();
    let has = |flag: &str| {
        let mut flags = args.iter().map(|arg| arg.to_string_lossy()).take_while(|arg| arg != "--");
        flags.any(|arg| arg.split('=').next() == Some(flag))
    };
    match LACKING.into_iter().find(|(command, flag)| *command == name && flag.is_none_or(has)) {
        Some((command, Some(flag))) => return Err(unsupported(format_args!("`{command} {flag}`"))),
        Some((command, None)) => return Err(unsupported(format_args!("`{command}`"))),
        None => {}
    }
    let help = OsString::from("--help");
    let parsed =
        Command::try_parse_from(args.iter().copied().chain(args.is_empty().then_some(&help)));
    parsed.map_err(|error| match error.use_stderr() {
        true => Exit::Usage.with(usage::diagnose(&error, &name, args)),
        false => {
            // With its stream closed there is nobody left to tell.
            let _ = error.print();
            Stop::Done
        }
    })
}
