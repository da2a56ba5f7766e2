//! `metewand cache`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use serde_json::json;
use vetrun_cache::{Error, Maintenance, ObjectId};
use vetrun_metewand::record::{CacheOperation, CacheReport, CacheState, CacheTarget, OfCommand};
use vetrun_metewand::{Diagnostic, Version1};
use vetrun_report::terminal::inert;

use super::output::{Exit, Output, Stop};

#[derive(Args)]
pub(super) struct Flags {
    #[command(subcommand)]
    operation: Operation,
}

#[derive(Subcommand)]
enum Operation {
    /// Read objects in full, and say whether they are sound
    Verify {
        #[command(flatten)]
        cache: Cache,
        /// An object, as `tree-v1-<hash>`
        #[arg(long = "id", value_name = "ID", required = true)]
        ids: Vec<ObjectId>,
    },
    /// Delete the objects that have no root and no lease
    Gc {
        #[command(flatten)]
        cache: Cache,
        /// Consider only this object [default: all]
        #[arg(long = "id", value_name = "ID")]
        ids: Vec<ObjectId>,
        /// Say what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
    /// List the objects that roots keep
    Roots(Cache),
    /// Pin an object under a name, or release it
    #[command(subcommand)]
    Root(Change),
}

#[derive(Subcommand)]
enum Change {
    /// Keep an object from collection
    Add(Root),
    /// Remove one root from an object, which deletes nothing
    Remove(Root),
}

#[derive(Args)]
struct Root {
    #[command(flatten)]
    cache: Cache,
    /// The root's name, such as `run:<output directory>`
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    root: String,
    /// The object, as `tree-v1-<hash>`
    #[arg(long)]
    id: ObjectId,
    /// Say what would change
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
struct Cache {
    /// The folder that `run --cache-dir` was given
    #[arg(long, value_name = "PATH")]
    cache_dir: PathBuf,
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let report = perform(&flags.operation).map_err(refuse)?;
    output.result(&OfCommand { command: "cache", report: &report }, |out| write(out, &report))?;
    let is_bad = |it: &CacheTarget| matches!(it.state, CacheState::Missing | CacheState::Corrupt);
    Ok(if report.targets.iter().any(is_bad) { Exit::Failed } else { Exit::Success })
}

fn perform(asked: &Operation) -> Result<CacheReport, Error> {
    let (operation, Cache { cache_dir }, dry_run) = match asked {
        Operation::Verify { cache, .. } => (CacheOperation::Verify, cache, false),
        Operation::Gc { cache, dry_run, .. } => (CacheOperation::Gc, cache, *dry_run),
        Operation::Roots(cache) => (CacheOperation::Roots, cache, false),
        Operation::Root(Change::Add(it)) => (CacheOperation::RootAdd, &it.cache, it.dry_run),
        Operation::Root(Change::Remove(it)) => (CacheOperation::RootRemove, &it.cache, it.dry_run),
    };
    let cache = Maintenance::open(cache_dir)?;
    let set = |ids: &[ObjectId]| BTreeSet::from_iter(ids.iter().copied());
    let targets = match asked {
        Operation::Verify { ids, .. } => cache.verify(&set(ids))?,
        Operation::Gc { ids, .. } => cache.collect(&set(ids), dry_run)?,
        Operation::Roots(_) => cache.roots()?,
        Operation::Root(Change::Add(it)) => vec![cache.add_root(it.id, &it.root, dry_run)?],
        Operation::Root(Change::Remove(it)) => vec![cache.remove_root(it.id, &it.root, dry_run)?],
    };
    let cache_directory = cache.folder().display().to_string();
    Ok(CacheReport { schema_version: Version1, operation, cache_directory, dry_run, targets })
}

fn refuse(error: Error) -> Stop {
    let diagnostic = Diagnostic::new("artifact_cache_failed", &error);
    Exit::Io.with(diagnostic.with_remediation(error.next_step()))
}

fn write(out: &mut dyn Write, report: &CacheReport) -> io::Result<()> {
    let word = |value: serde_json::Value| value.as_str().unwrap_or_default().replace('_', " ");
    let dry_run = if report.dry_run { " (dry run)" } else { "" };
    let (operation, folder) = (word(json!(report.operation)), inert(&report.cache_directory));
    writeln!(out, "cache {operation}{dry_run}: {folder}")?;
    for CacheTarget { id, state, roots, leases, detail } in &report.targets {
        writeln!(out, "{id}: {}", word(json!(state)))?;
        roots.iter().try_for_each(|root| writeln!(out, "  root: {}", inert(root)))?;
        leases.iter().try_for_each(|it| writeln!(out, "  lease: {}", word(json!(it))))?;
        detail.iter().try_for_each(|detail| writeln!(out, "  {}", inert(detail)))?;
    }
    Ok(())
}
