//! The folder of a run that publishes its artifacts: a new one, or one that is taken up again.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU64;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use vetrun_engine::{Again, Error, RunWriter, Secrets, Trial};
use vetrun_metewand::{Diagnostic, Id, Repository, kind};

use super::publisher::Publisher;
use super::refusal::UNAVAILABLE;
use super::{Refusal, Runner, Selection};
use crate::Verdicts;
use crate::history::{ARTIFACTS, History, RUN_FILE, Roster};

/// Beside [`ARTIFACTS`], for folders that were published and never committed.
const ORPHANS: &str = "orphans";

pub struct OutputFolder {
    path: PathBuf,
    /// Of a run that is resumed. It keeps any other writer out.
    earlier: Option<RunWriter>,
}

/// What one sitting is to do.
pub struct Wish<'a> {
    pub selection: &'a Selection,
    pub most_attempts: Option<NonZeroU64>,
    /// Whether a slot whose attempts have all failed gets one more.
    pub retries: bool,
}

impl OutputFolder {
    /// Makes sure that the run can go there, and writes nothing.
    pub fn claim(
        written: &Path,
        resumes: bool,
        repository: &Repository,
        cache: Option<&Path>,
    ) -> Result<Self, Refusal> {
        let unusable = |path: &Path, cause: &dyn fmt::Display, next_step: &str| {
            let cause = Diagnostic::new(UNAVAILABLE, cause).with_remediation(next_step);
            Refusal::unready(format_args!("cannot use {}", path.display()), cause)
        };
        let locate = |path| {
            located(path)
                .map_err(|error| unusable(path, &error, "make the folder that is to hold it"))
        };
        let (path, cache) = (locate(written)?, cache.map(locate).transpose()?);
        let no_run = "check --output-dir, or drop --resume";
        match (resumes, written.symlink_metadata()) {
            (false, Ok(_)) => {
                return Err(unusable(
                    written,
                    &"it exists",
                    "name a new folder, or continue its run with --resume",
                ));
            }
            (true, Err(error)) => return Err(unusable(written, &error, no_run)),
            (true, Ok(_)) if !path.join(RUN_FILE).is_file() => {
                let cause = format!("{} holds no run to resume", written.display());
                return Err(Refusal::Usage(
                    Diagnostic::new("invalid_run_selection", cause).with_remediation(no_run),
                ));
            }
            _ => {}
        }
        for folder in cache.iter().chain([&path]) {
            let mut sources = repository.source_bundles.iter().flat_map(|bundle| &bundle.patterns);
            if let Some(pattern) = sources.find(|it| could_hold(&repository.root, it, folder)) {
                let cause = format!(
                    "{} lies where the sources `{pattern}` are looked for",
                    folder.display()
                );
                return Err(Refusal::unfit(cause, "name a folder elsewhere"));
            }
        }
        if cache.is_some_and(|it| it.starts_with(&path) || path.starts_with(&it)) {
            return Err(Refusal::unfit("--output-dir and --cache-dir overlap", "keep them apart"));
        }
        let earlier = resumes.then(|| RunWriter::open(&path.join(RUN_FILE))).transpose()?;
        Ok(Self { path, earlier })
    }

    /// Absolute, and with no link in it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Those of the plan that is in force.
    pub(super) fn candidates(&self) -> Result<HashSet<Id<kind::LogicalCandidate>>, Error> {
        let roster =
            self.earlier.as_ref().map(|it| Roster::of(it.run(), &it.run().plan)).transpose()?;
        Ok(roster.iter().flat_map(Roster::candidates).map(|it| it.id).collect())
    }

    /// Readies the run and the runner for a sitting.
    pub fn open(self, runner: &mut Runner<'_>, wish: &Wish<'_>) -> Result<RunWriter, Refusal> {
        let history = self.earlier.as_ref().map(|it| History::of(it.run())).transpose()?;
        if let Some(selected) = wish.selection.trials(&runner.roster, history.as_ref())? {
            let stages = runner.schedule.stages.iter_mut();
            stages.for_each(|stage| stage.trials.retain(|trial| selected.contains(trial)));
        }
        runner.schedule.limit = wish.most_attempts;
        runner.schedule.again = if wish.retries { Again::Unpassed } else { Again::None };

        let storage =
            |error: io::Error| Error::Storage { path: self.path.clone(), source: error.into() };
        let writer = match self.earlier {
            Some(earlier) => revised(earlier, runner)?,
            None => create(&self.path, runner)?,
        };
        runner.publisher = Some(Publisher::open(self.path.join(ARTIFACTS)).map_err(storage)?);
        history
            .map(|history| set_orphans_aside(&self.path, &history))
            .transpose()
            .map_err(storage)?;
        Ok(writer)
    }
}

/// The folder gets its name only once it holds a run, so one that exists can always be resumed.
fn create(path: &Path, runner: &Runner<'_>) -> Result<RunWriter, Error> {
    let storage = |error: io::Error| Error::Storage { path: path.to_owned(), source: error.into() };
    let (parent, as_the_umask_allows) =
        (path.parent().unwrap_or(path), fs::Permissions::from_mode(0o777));
    let draft = tempfile::Builder::new()
        .prefix(".draft-")
        .permissions(as_the_umask_allows)
        .tempdir_in(parent);
    let mut draft = draft.map_err(storage)?;
    let (plan, file) = (&runner.plan, draft.path().join(RUN_FILE));
    drop(RunWriter::create_at(
        &file,
        plan,
        &Verdicts::of(plan).rubric(),
        runner.inputs(),
        &Secrets::default(),
    )?);
    // A rename replaces no folder that holds anything, such as another runner's run.
    fs::rename(draft.path(), path).map_err(storage)?;
    draft.disable_cleanup(true);
    RunWriter::open(&path.join(RUN_FILE))
}

/// Puts the runner's plan in force. A slot keeps its attempts from whichever plan had it last.
fn revised(mut writer: RunWriter, runner: &Runner<'_>) -> Result<RunWriter, Error> {
    let (run, plan) = (writer.run(), &runner.plan);
    if run.plan == *plan {
        return Ok(writer);
    }
    let earlier = Roster::all(run)?;
    let now: HashMap<_, Trial> =
        runner.roster.slots().map(|(trial, slot)| (slot.resolved_slot(), trial)).collect();
    let place =
        |number: usize, trial| now.get(&earlier.get(number)?.slot(trial)?.resolved_slot()).copied();
    writer.revise(
        plan.clone(),
        Verdicts::of(plan).rubric(),
        runner.inputs(),
        &Secrets::default(),
        &place,
    )?;
    Ok(writer)
}

/// Their slots are run again, and a reader of the folders would otherwise find those twice.
fn set_orphans_aside(folder: &Path, history: &History) -> io::Result<()> {
    let committed: HashSet<String> = history.folders().collect();
    for found in fs::read_dir(folder.join(ARTIFACTS))? {
        let found = found?;
        if found.file_name().to_str().is_none_or(|name| !committed.contains(name)) {
            let place = folder.join(ORPHANS).join(found.file_name());
            fs::create_dir_all(folder.join(ORPHANS))?;
            // One of that name has been set aside before, and someone has put a copy back.
            if place.symlink_metadata().is_err() {
                fs::rename(found.path(), place)?;
            }
        }
    }
    Ok(())
}

/// The canonical path of something that need not exist, though its parent must.
fn located(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    path.canonicalize().or_else(|error| match path.parent().zip(path.file_name()) {
        Some((parent, name)) if error.kind() == io::ErrorKind::NotFound => {
            Ok(parent.canonicalize()?.join(name))
        }
        _ => Err(error),
    })
}

/// Whether `path` is below the folder that a pattern of sources names, or that its glob starts in.
fn could_hold(root: &Path, pattern: &str, path: &Path) -> bool {
    let plain = pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
    path.starts_with(root.join(PathBuf::from_iter(plain)))
}
