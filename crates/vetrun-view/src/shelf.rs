//! The runs that may be served, by name, and the documents about them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{json, to_string};
use vetrun_engine::{Store, Trial};
use vetrun_process::WriterLock;
use vetrun_report::compare::Comparison;
use vetrun_report::{Failure, Report};

use crate::address::Address;
use crate::document::{Listing, PartPage, RunPage, TrialPage, readable_part};
use crate::problem::Problem;

/// A store's own run files, and the one that the user named. A run's name is its file's stem.
pub struct Shelf {
    store: Store,
    named: Option<PathBuf>,
    /// The run that was last read. One is enough to browse it, and bounds the memory.
    latest: Option<(Version, Report)>,
    listings: HashMap<PathBuf, (Version, String)>,
}

/// What is read from a file holds for as long as this stays the same.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Version {
    path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
    is_live: bool,
}

impl Shelf {
    /// `named` is served wherever it lies, in place of a run of the store that has its name.
    pub fn new(store: Store, named: Option<PathBuf>) -> Self {
        Self { store, named, latest: None, listings: HashMap::new() }
    }

    /// Reads the run in this file ahead of the first request, and gives its name.
    pub fn prepare(&mut self, file: &Path) -> Result<String, Failure> {
        let name = name_of(file);
        self.report(&name)?;
        Ok(name)
    }

    pub(crate) fn answer(&mut self, address: Address) -> Result<String, Problem> {
        Ok(match address {
            Address::Runs => {
                let runs = Vec::from_iter(self.files()?.iter().map(|file| name_of(file)));
                json!({"store": self.store.root().to_string_lossy(), "runs": runs}).to_string()
            }
            Address::Pulse { run } => {
                let mut hasher = DefaultHasher::new();
                let is_meant = |file: &&PathBuf| run.as_ref().is_none_or(|it| *it == name_of(file));
                for file in self.files()?.iter().filter(is_meant) {
                    (file, self.version(file).ok()).hash(&mut hasher);
                }
                to_string(&hasher.finish().to_string())?
            }
            Address::Listing { run } => self.listing(&run)?,
            Address::Run { run } => to_string(&RunPage::new(self.report(&run)?)?)?,
            Address::Trial { run, trial } => {
                let report = self.report(&run)?;
                to_string(&TrialPage::new(report, trial_named(report, &trial)?)?)?
            }
            Address::Part { run, trial, part, page } => {
                let report = self.report(&run)?;
                let bytes = readable_part(report, trial_named(report, &trial)?, &part)?;
                let found = bytes.as_ref().and_then(|bytes| PartPage::new(bytes, page));
                let lack = format!("this trial has no page {page} of `{part}`");
                to_string(&found.ok_or(Problem::absent(lack, "choose another part"))?)?
            }
            Address::Comparison { baseline, candidate, terms } => {
                let baseline = Report::open(&self.find(&baseline)?.path)?;
                to_string(&Comparison::new(&baseline, self.report(&candidate)?, &terms)?)?
            }
        })
    }

    /// Newest first, after the one that was named.
    fn files(&self) -> Result<Vec<PathBuf>, Problem> {
        let mut files = self.store.list()?;
        if let Some(named) = &self.named {
            match files.iter_mut().find(|file| name_of(file) == name_of(named)) {
                Some(namesake) => namesake.clone_from(named),
                None => files.insert(0, named.clone()),
            }
        }
        Ok(files)
    }

    fn find(&self, name: &str) -> Result<Version, Problem> {
        let file = self.files()?.into_iter().find(|file| name_of(file) == name);
        let lack = format!("there is no run `{name}` in {}", self.store.root().display());
        self.version(&file.ok_or(Problem::absent(lack, "choose one from the list of runs"))?)
    }

    fn version(&self, file: &Path) -> Result<Version, Problem> {
        let unreadable = |error| {
            Problem::new(
                format!("cannot read {}: {error}", file.display()),
                "check its permissions",
            )
        };
        // A link could lead out of the store, and a pipe would never open.
        let is_named = self.named.as_deref() == Some(file);
        let found = if is_named { file.metadata() } else { file.symlink_metadata() };
        let found = found.map_err(unreadable)?;
        if !found.is_file() {
            return Err(Problem::new(
                format!("{} is a link, or else not a plain file", file.display()),
                "to follow a link, name it: `vetrun view FILE`",
            ));
        }
        Ok(Version {
            path: file.to_owned(),
            bytes: found.len(),
            modified: found.modified().ok(),
            is_live: WriterLock::is_held(file).map_err(unreadable)?,
        })
    }

    fn report(&mut self, name: &str) -> Result<&Report, Problem> {
        let version = self.find(name)?;
        let report = match self.latest.take().filter(|(read, _)| *read == version) {
            Some((_, report)) => report,
            None => Report::open(&version.path)?,
        };
        Ok(&self.latest.insert((version, report)).1)
    }

    fn listing(&mut self, name: &str) -> Result<String, Problem> {
        let version = self.find(name)?;
        if let Some((_, json)) = self.listings.get(&version.path).filter(|it| it.0 == version) {
            return Ok(json.clone());
        }
        let json = to_string(&Listing::new(self.report(name)?))?;
        self.listings.insert(version.path.clone(), (version, json.clone()));
        Ok(json)
    }
}

fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn trial_named(report: &Report, name: &str) -> Result<Trial, Problem> {
    report.trial_named(name).ok_or_else(|| {
        let cause = format!("`{name}` is no trial of run {}", report.run.id);
        Problem::absent(cause, "choose one on the run's page")
    })
}
