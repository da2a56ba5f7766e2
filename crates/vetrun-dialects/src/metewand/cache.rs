//! `metewand cache`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use serde_json::json;
use vetrun_cache::{Error, Maintenance, ObjectId};
use vetrun_metewand::record::{CacheOperation, CacheReport, CacheState, CacheTarget, OfCommand};
use vetrun_metewand::{Diagnostic, Version1};
use vetrun_report::terminal::inert;

use super::output::{Exit, Output, Stop};

const OPERATIONS: &str = "\
Operations:
  verify       Read objects in full, and say whether they are sound
  gc           Delete the objects that have no root and no lease
  roots        List the objects that roots keep
  root add     Keep an object from collection
  root remove  Remove one root from an object, which deletes nothing";

// One set for all operations, since Metewand has a code for each way in which they can misfit.
#[derive(Args)]
#[command(after_help = OPERATIONS)]
pub(super) struct Flags {
    operation: Vec<String>,
    /// The folder that `run --cache-dir` was given
    #[arg(long, value_name = "PATH")]
    cache_dir: Option<PathBuf>,
    /// An object, as `tree-v1-<hash>` [default for gc: all]
    #[arg(long = "id", value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    ids: Vec<String>,
    /// The name of a root, such as `run:<output directory>`
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    root: Option<String>,
    /// Say what gc or a change of roots would do
    #[arg(long)]
    dry_run: bool,
}

enum Request<'a> {
    Verify(BTreeSet<ObjectId>),
    Collect(BTreeSet<ObjectId>),
    Roots,
    AddRoot(ObjectId, &'a str),
    RemoveRoot(ObjectId, &'a str),
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let operation = flags.operation()?;
    let folder = flags.cache_dir.as_deref();
    let folder =
        folder.ok_or_else(|| misuse("missing_cache_directory", "--cache-dir is required"))?;
    let (request, dry_run) = (flags.request(operation)?, flags.dry_run);
    let cache = Maintenance::open(folder).map_err(refuse)?;
    let targets = match request {
        Request::Verify(ids) => cache.verify(&ids),
        Request::Collect(ids) => cache.collect(&ids, dry_run),
        Request::Roots => cache.roots(),
        Request::AddRoot(id, root) => cache.add_root(id, root, dry_run).map(|it| vec![it]),
        Request::RemoveRoot(id, root) => cache.remove_root(id, root, dry_run).map(|it| vec![it]),
    };
    let (targets, cache_directory) =
        (targets.map_err(refuse)?, cache.folder().display().to_string());
    let report =
        CacheReport { schema_version: Version1, operation, cache_directory, dry_run, targets };
    output.result(&OfCommand { command: "cache", report: &report }, |out| write(out, &report))?;
    let is_bad = |it: &CacheTarget| matches!(it.state, CacheState::Missing | CacheState::Corrupt);
    Ok(if report.targets.iter().any(is_bad) { Exit::Failed } else { Exit::Success })
}

impl Flags {
    fn operation(&self) -> Result<CacheOperation, Stop> {
        let words = Vec::from_iter(self.operation.iter().map(String::as_str));
        let (operation, rest) = match &words[..] {
            ["verify", rest @ ..] => (CacheOperation::Verify, rest),
            ["gc", rest @ ..] => (CacheOperation::Gc, rest),
            ["roots", rest @ ..] => (CacheOperation::Roots, rest),
            ["root", "add", rest @ ..] => (CacheOperation::RootAdd, rest),
            ["root", "remove", rest @ ..] => (CacheOperation::RootRemove, rest),
            _ => {
                let cause = "`cache` needs `verify`, `gc`, `roots`, `root add` or `root remove`";
                return Err(misuse("invalid_cache_operation", cause));
            }
        };
        match rest.first() {
            Some(word) => {
                Err(misuse("unexpected_argument", format!("unexpected argument `{word}`")))
            }
            None => Ok(operation),
        }
    }

    fn request(&self, operation: CacheOperation) -> Result<Request<'_>, Stop> {
        use CacheOperation::{Gc, RootAdd, RootRemove, Roots, Verify};
        let ids = self.ids.iter().map(|id| id.parse()).collect::<Result<Vec<ObjectId>, _>>();
        let ids = ids.map_err(|error| misuse("invalid_cache_target", error))?;
        let misfit = |flag| {
            Err(misuse("invalid_cache_options", format!("this operation does not take {flag}")))
        };
        match (operation, self.root.as_deref(), &ids[..]) {
            (Verify | Gc | Roots, Some(_), _) => misfit("--root"),
            (Verify | Roots, ..) if self.dry_run => misfit("--dry-run"),
            (Roots, _, [_, ..]) => misfit("--id"),
            (Roots, ..) => Ok(Request::Roots),
            (Verify, _, []) => Err(misuse("missing_cache_id", "`verify` needs at least one --id")),
            (Verify, ..) => Ok(Request::Verify(ids.into_iter().collect())),
            (Gc, ..) => Ok(Request::Collect(ids.into_iter().collect())),
            // A run's root holds whatever its path does, and must stay removable.
            (RootAdd, Some(root), _) if root.contains(char::is_control) => {
                Err(misuse("invalid_cache_target", "a root's name cannot hold a control character"))
            }
            (RootAdd, Some(root), &[id]) => Ok(Request::AddRoot(id, root)),
            (RootRemove, Some(root), &[id]) => Ok(Request::RemoveRoot(id, root)),
            (RootAdd | RootRemove, ..) => {
                Err(misuse("missing_cache_root_target", "`root` needs --root and exactly one --id"))
            }
        }
    }
}

fn misuse(code: &str, cause: impl std::fmt::Display) -> Stop {
    Exit::Usage.with(Diagnostic::new(code, cause).with_remediation("see `cache --help`"))
}

fn refuse(error: Error) -> Stop {
    let (exit, code) = match error {
        Error::Unknown(_) | Error::NoSuchRoot { .. } => {
            (Exit::Unavailable, "cache_target_not_found")
        }
        Error::Corrupt { .. } | Error::UnknownCatalog(_) => {
            (Exit::Unavailable, "invalid_cache_evidence")
        }
        _ => (Exit::Io, "cache_io_failed"),
    };
    exit.with(Diagnostic::new(code, &error).with_remediation(error.next_step()))
}

fn write(out: &mut dyn Write, report: &CacheReport) -> io::Result<()> {
    for CacheTarget { id, state, roots, leases, detail } in &report.targets {
        writeln!(out, "{id}: {}", word(state))?;
        roots.iter().try_for_each(|root| writeln!(out, "  root: {}", inert(root)))?;
        leases.iter().try_for_each(|lease| writeln!(out, "  active lease: {}", word(lease)))?;
        detail.iter().try_for_each(|detail| writeln!(out, "  {}", inert(detail)))?;
    }
    Ok(())
}

fn word(variant: &impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().to_owned()
}
