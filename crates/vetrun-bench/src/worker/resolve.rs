//! From a worker's definition to what this machine would run, before anything is started.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use serde_json::{Value, json};
use vetrun_cache::copy_tree;
use vetrun_input::Digest;
use vetrun_metewand::protocol::Role;
use vetrun_metewand::record::ResolvedWorker;
use vetrun_metewand::{Diagnostic, Id, SourceBundle, Transport, kind, tree};
use vetrun_process::{Folder, Log};
use walkdir::WalkDir;

use super::environment::{self, PROTOCOL_VARIABLES, SECRET, Variables};
use super::program::Program;
use super::watch::{PrivateCopy, Stamp};
use super::{Code, Failure, Launcher, Stop};

/// The values of a worker's secret variables, by name.
pub type Secrets = BTreeMap<String, String>;

/// A worker as this machine runs it.
pub struct Worker {
    id: Id<kind::ResolvedWorker>,
    record: ResolvedWorker,
    /// The fields of its resolved environment's identity, and of its launch's.
    pub environment: Value,
    pub launch: Value,
    pub(super) program: Program,
    pub(super) transport: Transport,
    /// Its sources as they were identified. No worker is told this path.
    snapshot: Folder,
    snapshot_sha256: Digest,
    originals: Option<Originals>,
    pub(super) secrets: Secrets,
    pub(super) mask: vetrun_engine::Secrets,
}

/// The sources in the repository.
struct Originals {
    root: PathBuf,
    bundle: Arc<SourceBundle>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

impl Launcher<'_> {
    /// `root` is the repository's. The diagnostic does not name the worker; the caller does.
    pub fn resolve(
        &self,
        root: &Path,
        definition: &vetrun_metewand::Worker,
        secrets: &Secrets,
    ) -> Result<Worker, Diagnostic> {
        if let Some(what) = definition.unsupported() {
            return Err(Diagnostic::new(
                "unsupported_operation",
                format_args!("vetrun cannot run {what}"),
            ));
        }
        self.resolved(root, definition, secrets)
            .map_err(|cause| Diagnostic::new("run_setup_failed", cause))
    }

    fn resolved(
        &self,
        root: &Path,
        definition: &vetrun_metewand::Worker,
        secrets: &Secrets,
    ) -> io::Result<Worker> {
        let snapshot = self.supervisor.folder()?;
        let originals = definition
            .sources
            .as_ref()
            .map(|bundle| Originals::copy(root, bundle, snapshot.path()));
        let originals = originals.transpose()?;
        let snapshot_sha256 = tree::hash(snapshot.path())?;
        let program = Program::find(&definition.launch, &definition.args, snapshot.path())
            .map_err(io::Error::other)?;

        let mut variables = environment::template();
        variables.insert("PATH".into(), "{program_directory}:/usr/bin:/bin".into());
        for name in secrets.keys() {
            if PROTOCOL_VARIABLES.contains(&name.as_str())
                || variables.insert(name.clone(), SECRET.into()).is_some()
            {
                return Err(io::Error::other(format!(
                    "`{name}` is set for every worker, so it cannot be a secret"
                )));
            }
        }
        let environment = json!({
            "definition": definition.environment.id,
            "fingerprint": {
                "class": "development",
                "os": std::env::consts::OS,
                "architecture": std::env::consts::ARCH,
                "program_sha256": program.sha256,
                "dependency_closure": null,
            },
        });
        let environment_id = Id::of(environment.clone());
        let launch = json!({
            "environment": environment_id,
            "program": program.selector(),
            "args": program.args,
            "environment_variables": variables,
            "working_directory": "private_run_directory",
        });
        let record = ResolvedWorker {
            source_bundle: originals.as_ref().map(|_| Id::of_tree(snapshot_sha256)),
            environment: environment_id,
            launch: Id::of(launch.clone()),
        };
        Ok(Worker {
            id: Id::of(json!(record)),
            record,
            environment,
            launch,
            program,
            transport: definition.transport,
            snapshot,
            snapshot_sha256,
            originals,
            secrets: secrets.clone(),
            mask: vetrun_engine::Secrets::of_any_length(secrets.values().map(String::as_str))?,
        })
    }
}

/// Copies a bundle into an empty folder, under the paths that it has in the repository at `root`.
pub fn copy_sources(root: &Path, bundle: &SourceBundle, to: &Path) -> io::Result<()> {
    for path in &bundle.paths {
        // A folder comes before what is in it, which may be listed too.
        if !to.join(path).exists() {
            copy_tree(&root.join(path), &to.join(path))?;
        }
    }
    match holds(to, bundle) {
        true => Ok(()),
        false => Err(io::Error::other("the sources changed while they were read")),
    }
}

impl Originals {
    fn copy(root: &Path, bundle: &Arc<SourceBundle>, to: &Path) -> io::Result<Self> {
        let found = bundle
            .paths
            .iter()
            .flat_map(|path| WalkDir::new(root.join(path)).follow_root_links(false));
        let stamps =
            found.flatten().map(|it| (it.path().to_owned(), Stamp::of(it.path()))).collect();
        copy_sources(root, bundle, to)?;
        Ok(Self { root: root.to_owned(), bundle: Arc::clone(bundle), stamps })
    }

    fn are_unchanged(&self) -> bool {
        self.stamps.iter().all(|(path, then)| Stamp::of(path) == *then)
            || holds(&self.root, &self.bundle)
    }
}

fn holds(root: &Path, bundle: &SourceBundle) -> bool {
    SourceBundle::read(root, &bundle.patterns).is_ok_and(|now| now.id == bundle.id)
}

impl Worker {
    pub fn id(&self) -> Id<kind::ResolvedWorker> {
        self.id
    }

    pub fn record(&self) -> &ResolvedWorker {
        &self.record
    }

    /// What a process of it gets, as far as that is known without its working directory.
    pub(super) fn variables(&self, sources: &Path) -> io::Result<Variables> {
        let mut variables = environment::template();
        let program = self.program.path(sources);
        let folder = environment::text(program.parent().unwrap_or(&program))?;
        variables.insert("PATH".into(), format!("{folder}:/usr/bin:/bin"));
        variables.extend(self.secrets.keys().map(|name| (name.clone(), SECRET.to_owned())));
        Ok(variables)
    }

    pub(super) fn private_sources(
        &self,
        launcher: Launcher<'_>,
        role: Role,
    ) -> Result<PrivateCopy, Stop> {
        let copy =
            PrivateCopy::make(launcher.supervisor, self.snapshot.path(), self.snapshot_sha256)?;
        Ok(copy.ok_or_else(|| changed(role, "sources"))?)
    }

    /// Whether all that identifies it is as it was, here and in the repository.
    pub(super) fn require_unchanged(&self, role: Role, copy: &PrivateCopy) -> Result<(), Stop> {
        let is_copy_intact = copy.is_untouched() || copy.is_intact();
        if !is_copy_intact || !self.originals.as_ref().is_none_or(Originals::are_unchanged) {
            return Err(changed(role, "sources").into());
        }
        if self.program.is_unchanged() { Ok(()) } else { Err(changed(role, "program").into()) }
    }

    pub(super) fn mask_log(&self, log: &mut Log) {
        let is_cut = !log.is_complete || log.total_bytes > log.head.len() as u64;
        self.mask.mask(&mut log.head);
        // The start of a secret would not be recognised.
        let starts =
            self.secrets.values().flat_map(|it| (1..it.len()).map(|end| &it.as_bytes()[..end]));
        let dangling =
            starts.filter(|start| is_cut && log.head.ends_with(start)).map(<[u8]>::len).max();
        log.head.truncate(log.head.len() - dangling.unwrap_or(0));
    }

    pub(super) fn mask_value(&self, value: &mut Value) {
        if !self.secrets.is_empty() {
            mask_value(&self.mask, value);
        }
    }
}

pub(super) fn mask_value(secrets: &vetrun_engine::Secrets, value: &mut Value) {
    match value {
        Value::String(text) => secrets.mask_text(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(secrets, item)),
        Value::Object(fields) => {
            for (mut key, mut value) in std::mem::take(fields) {
                secrets.mask_text(&mut key);
                mask_value(secrets, &mut value);
                fields.insert(key, value);
            }
        }
        _ => {}
    }
}

fn changed(role: Role, what: &str) -> Failure {
    Failure::of(role, Code::InputChanged, format_args!("has had its {what} changed during the run"))
}

/// Without its secrets.
impl fmt::Debug for Worker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(formatter)
    }
}
