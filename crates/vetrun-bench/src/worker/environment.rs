//! A worker's private directory, and the variables that point into it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use vetrun_metewand::Version1;
use vetrun_metewand::record::{Umask, WorkerEnvironment};
use vetrun_process::{Environment, Folder, Supervisor};
use walkdir::WalkDir;

pub(super) const UMASK: u32 = 0o077;
/// Stands for a secret's value in every record.
pub(super) const SECRET: &str = "{secret}";
/// Stands for the working directory in an identity.
const WORKER: &str = "{worker}/";
pub(super) const PROTOCOL_VARIABLES: [&str; 2] =
    ["METEWAND_PROTOCOL_READ_FD", "METEWAND_PROTOCOL_WRITE_FD"];

const FIXED: [(&str, &str); 5] = [
    ("LANG", "C"),
    ("LC_ALL", "C"),
    ("TZ", "UTC"),
    ("PYTHONNOUSERSITE", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

/// Each folder of the working directory, after its parent, with the variables that name it.
const FOLDERS: [(&str, &[&str]); 13] = [
    ("home", &["HOME", "R_USER"]),
    ("tmp", &["TMPDIR", "TMP", "TEMP"]),
    ("config", &["XDG_CONFIG_HOME"]),
    ("state", &["XDG_STATE_HOME"]),
    ("runtime", &["XDG_RUNTIME_DIR"]),
    ("data", &["XDG_DATA_HOME"]),
    ("data/python", &["PYTHONUSERBASE"]),
    ("cache", &["XDG_CACHE_HOME"]),
    ("cache/pip", &["PIP_CACHE_DIR"]),
    ("cache/uv", &["UV_CACHE_DIR"]),
    ("cache/julia", &["JULIA_DEPOT_PATH"]),
    ("cache/r", &[]),
    ("cache/r/library", &["R_LIBS_USER"]),
];

pub(super) type Variables = BTreeMap<String, String>;

/// What every worker gets, with no path of this machine in it.
pub(super) fn template() -> Variables {
    let fixed = FIXED.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let private = FOLDERS.iter().flat_map(|(folder, names)| {
        names.iter().map(move |name| ((*name).to_owned(), format!("{WORKER}{folder}")))
    });
    fixed.into_iter().chain(private).collect()
}

/// Where one process works.
#[derive(Debug)]
pub(super) struct Directory(Folder);

impl Directory {
    pub(super) fn new(supervisor: &Supervisor) -> io::Result<Self> {
        let directory = Self(supervisor.folder()?);
        directory.furnish().map(|()| directory)
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }

    fn furnish(&self) -> io::Result<()> {
        let make =
            |(name, _): &(&str, _)| DirBuilder::new().mode(0o700).create(self.path().join(name));
        FOLDERS.iter().try_for_each(make)
    }

    pub(super) fn is_private(&self) -> bool {
        is_private_folder(self.path())
    }

    /// Makes it as it was at the start. Looking is ten times as fast as making it again, and most
    /// workers leave nothing.
    pub(super) fn wipe(&self) -> io::Result<()> {
        let is_furniture = |path: &Path| {
            let name = path.strip_prefix(self.path()).ok().and_then(Path::to_str);
            FOLDERS.iter().any(|(folder, _)| Some(*folder) == name) && is_private_folder(path)
        };
        let found =
            WalkDir::new(self.path()).min_depth(1).into_iter().try_fold(0, |count, entry| {
                entry.is_ok_and(|entry| is_furniture(entry.path())).then_some(count + 1)
            });
        if found == Some(FOLDERS.len()) {
            return Ok(());
        }
        self.0.empty()?;
        self.furnish()
    }

    /// The record of a process that works here with these variables.
    pub(super) fn record(&self, variables: &Variables) -> io::Result<WorkerEnvironment> {
        let here = text(self.path())?;
        let realize = |(name, value): (&String, &String)| match value.strip_prefix(WORKER) {
            Some(folder) => (name.clone(), format!("{here}/{folder}")),
            None => (name.clone(), value.clone()),
        };
        Ok(WorkerEnvironment {
            version: Version1,
            environment_variables: variables.iter().map(realize).collect(),
            working_directory: here,
            umask: Umask::OwnerOnly,
        })
    }
}

fn is_private_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir() && found.mode() & 0o777 == 0o700)
}

/// The record's variables, with the secrets' values in place.
pub(super) fn with_secrets(record: &WorkerEnvironment, secrets: &Variables) -> Environment {
    let variables = record.environment_variables.iter().chain(secrets);
    variables.map(|(name, value)| (OsString::from(name), OsString::from(value))).collect()
}

/// A path for a message, which is JSON.
pub(super) fn text(path: &Path) -> io::Result<String> {
    let refusal =
        || io::Error::other(format!("{path:?} is not UTF-8, so no worker can be told it"));
    path.to_str().map(str::to_owned).ok_or_else(refusal)
}
