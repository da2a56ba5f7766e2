//! The copy of the workspace that a `run` check works on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use vetrun_engine::Error;
use vetrun_input::Digest;
use vetrun_process::{Entry, Environment, Folders, Found, Output, Tree, Tripwire};

use super::{Run, Script};
use crate::check::finding::Truth;
use crate::check::waza::view;

use crate::grader::Scene;

/// The agent's files, under those that it must have no say in.
pub(super) struct Layout<'a> {
    run: &'a Run,
    pub(super) tree: Tree,
    verifier: Tree,
}

impl<'a> Layout<'a> {
    pub(super) fn new(run: &'a Run, scene: &Scene<'_>) -> Result<Self, Error> {
        let workspace = scene.workspace()?;
        let mut tree = workspace.end.clone();
        if let Some(regions) = &run.restore {
            let is_restored = |path: &Path| regions.iter().any(|region| region.covers(path));
            let mut original = workspace.start.clone();
            original.retain(|path, _| is_restored(path));
            tree.retain(|path, _| !is_restored(path));
            tree.overlay(&original);
        }
        let verifier = run.files.as_ref().map(|files| scene.references.tree(files)).transpose()?;
        let verifier = verifier.cloned().unwrap_or_default();
        tree.overlay(&verifier);

        // An agent can link to a file that it cannot read: outside, or one of the verifier's that is
        // yet to come. Links to the system's programs stay, which a virtual environment needs.
        let whole = tree.clone();
        tree.retain(|path, entry| match whole.find(path) {
            _ if !matches!(entry, Entry::Link { .. }) => true,
            Found::Outside(place) => place
                .is_some_and(|place| scene.confinements.of_agent.sandbox.is_system_program(&place)),
            _ if [&workspace.start, &verifier].iter().any(|own| own.get(path) == Some(entry)) => {
                true
            }
            _ => whole.resolve(path).is_none_or(|target| {
                !verifier.entries().any(|(secret, _)| secret.starts_with(&target))
            }),
        });
        Ok(Self { run, tree, verifier })
    }

    fn verifier_files(&self) -> impl Iterator<Item = (&Path, &Digest, u64)> {
        self.verifier.entries().filter_map(|(path, entry)| match entry {
            Entry::File { digest, size, .. } => Some((path, digest, *size)),
            _ => None,
        })
    }
}

pub(super) struct Bench<'a> {
    pub(super) folders: Folders,
    layout: &'a Layout<'a>,
    scene: &'a Scene<'a>,
    variables: Environment,
}

impl<'a> Bench<'a> {
    pub(super) fn new(layout: &'a Layout<'a>, scene: &'a Scene<'a>) -> Result<Self, Error> {
        let folders = scene.supervisor.folders()?;
        let of_verifier: HashSet<&Digest> =
            layout.verifier_files().map(|(_, digest, _)| digest).collect();
        layout.tree.lay_out(&folders.workspace, |digest, place| {
            match of_verifier.contains(digest) {
                true => fs::write(place, scene.references.read(digest)?),
                false => fs::write(place, scene.contents(digest).map_err(io::Error::other)?),
            }
        })?;
        let answer = folders.temp.join("answer.txt");
        match layout.run.project.is_empty() {
            true => fs::write(&answer, &scene.trajectory.answer)?,
            false => fs::write(&answer, view::output(&scene.trajectory))?,
        }
        let row = scene.case.variables.iter().map(|(name, value)| (name.into(), value.into()));
        let places =
            [("VETRUN_ANSWER_FILE", answer), ("VETRUN_WORKSPACE", folders.workspace.clone())];
        let variables =
            row.chain(places.map(|(name, place)| (name.into(), place.into()))).collect();
        Ok(Self { folders, layout, scene, variables })
    }

    pub(super) fn run(&self, Script(script): &Script) -> io::Result<Output> {
        let Scene { confinements, supervisor, .. } = self.scene;
        let of_project =
            confinements.of_project.as_ref().filter(|_| !self.layout.run.project.is_empty());
        let confinement = of_project.unwrap_or(&confinements.of_agent);
        confinement.run_script(script, &self.variables, &self.folders, self.patience(), supervisor)
    }

    fn patience(&self) -> Duration {
        self.layout.run.timeout.unwrap_or(self.scene.case.timeout_on(self.scene.arm)).get()
    }

    /// The agent's code has run by now, and may have rewritten what judges it.
    pub(super) fn tampering(&self) -> Option<String> {
        let is_changed = |(path, digest, size): &(&Path, &Digest, u64)| {
            self.folders
                .read_in_workspace(path, *size)
                .is_none_or(|bytes| Digest::of(&bytes) != **digest)
        };
        let score = self.layout.run.score.as_ref().map(|score| score.file.as_path());
        let (path, ..) = self
            .layout
            .verifier_files()
            .filter(|(path, ..)| Some(*path) != score)
            .find(is_changed)?;
        Some(format!("the verifier's {} was changed while it ran", path.display()))
    }

    /// A folder that was left out of the evidence, that nothing has built anew, and that the
    /// command needs: it names it, or is caught reaching for it in another run.
    pub(super) fn missed_build_output(&self, truth: Truth) -> Result<Option<String>, Error> {
        let run @ Run { command, prepare, .. } = self.layout.run;
        let is_missed = |(path, entry): &(&Path, &Entry)| {
            let is_cache =
                path.file_name().is_some_and(|name| name.to_string_lossy().contains("cache"));
            **entry == Entry::BuildOutput
                && (!is_cache || names(command, path))
                && self.folders.workspace.join(path).symlink_metadata().is_err()
        };
        let missed =
            Vec::from_iter(self.layout.tree.entries().filter(is_missed).map(|(path, _)| path));
        let mut needed = missed.iter().copied().find(|path| names(command, path));
        // Tools look for `node_modules` or `.venv` in passing. That says something only where a
        // failed lookup can have decided the answer.
        let has_failed = truth < Truth::Unknown && prepare.is_none();
        if needed.is_none() && (has_failed || (truth == Truth::Yes && run.is_negated())) {
            needed = self.first_tripped(&missed, Tripwire::for_lookups)?;
        }
        if needed.is_none() && (has_failed || truth == Truth::Yes) {
            needed = self.first_tripped(&missed, Tripwire::for_searches)?;
        }
        Ok(needed.map(|path| path.display().to_string()))
    }

    /// Runs the command again on a new copy, with a wire in the place of each folder.
    fn first_tripped<'p>(
        &self,
        folders: &[&'p Path],
        lay: fn(PathBuf) -> io::Result<Tripwire>,
    ) -> Result<Option<&'p Path>, Error> {
        if folders.is_empty() {
            return Ok(None);
        }
        let (again, Run { command, prepare, .. }) =
            (Self::new(self.layout, self.scene)?, self.layout.run);
        prepare.as_ref().map(|prepare| again.run(prepare)).transpose()?;
        // `prepare` can have left a link on the way, or something in the folder's place.
        let free = folders
            .iter()
            .filter_map(|path| Some((*path, again.folders.free_place_in_workspace(path)?)));
        let wires =
            free.map(|(path, place)| Ok((path, lay(place)?))).collect::<io::Result<Vec<_>>>()?;
        again.run(command)?;
        Ok(wires.into_iter().find(|(_, wire)| wire.was_touched()).map(|(path, _)| path))
    }
}

/// Whether a folder's name stands in the script as a step of a path.
fn names(Script(script): &Script, folder: &Path) -> bool {
    let mut words =
        script.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter));
    words.any(|word| folder.file_name().is_some_and(|name| name == word))
}
