//! The copy of the workspace that a `run` check works on.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use vetrun_engine::Error;
use vetrun_input::Digest;
use vetrun_process::{Entry, Environment, Folders, Found, Output, Tree, Tripwire};

use super::{Run, Script};
use crate::check::finding::Truth;
use crate::check::waza::view;
use crate::confine::Confinement;
use crate::grader::Scene;
use crate::suite::Hidden;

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
            Found::Outside(place) => {
                place.is_some_and(|place| scene.confinement.sandbox.is_system_program(&place))
            }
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
        let Scene { confinement, supervisor, arm, .. } = self.scene;
        let project = &self.layout.run.project;
        let widened = (!project.is_empty()).then(|| {
            let mut widened = Confinement::of_arm(arm, &Hidden::default(), &[], supervisor);
            project.iter().for_each(|folder| widened.sandbox.allow_reading(folder));
            widened
        });
        let confinement = widened.as_ref().unwrap_or(confinement);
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
    /// command needs: it names it, or it failed and is caught reaching for it in a second run.
    pub(super) fn missed_build_output(
        &self,
        command: &Script,
        truth: Truth,
    ) -> Result<Option<String>, Error> {
        let is_missed = |(path, entry): &(&Path, &Entry)| {
            let is_cache =
                path.file_name().is_some_and(|name| name.to_string_lossy().contains("cache"));
            **entry == Entry::BuildOutput
                && (!is_cache || names(command, path))
                && self.folders.workspace.join(path).symlink_metadata().is_err()
        };
        let missed =
            Vec::from_iter(self.layout.tree.entries().filter(is_missed).map(|(path, _)| path));
        let mut needed = missed.iter().find(|path| names(command, path));
        let has_failed = truth < Truth::Unknown && self.layout.run.prepare.is_none();
        if needed.is_none() && has_failed && !missed.is_empty() {
            let second = Self::new(self.layout, self.scene)?;
            let wires =
                missed.iter().map(|path| Tripwire::lay(second.folders.workspace.join(path)));
            let wires = wires.collect::<io::Result<Vec<_>>>()?;
            second.run(command)?;
            needed =
                missed.iter().zip(wires).find(|(_, wire)| wire.was_touched()).map(|(path, _)| path);
        }
        Ok(needed.map(|path| path.display().to_string()))
    }
}

/// Whether a folder's name stands in the script as a step of a path.
fn names(Script(script): &Script, folder: &Path) -> bool {
    let mut words =
        script.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter));
    words.any(|word| folder.file_name().is_some_and(|name| name == word))
}
