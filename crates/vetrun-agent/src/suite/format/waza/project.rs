//! `.waza.yaml`: a project's folders and defaults.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use vetrun_input::{Problems, Reader};

use super::file::Executor;

const FILE: &str = ".waza.yaml";

/// Its other keys are for other commands.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Project {
    /// The folder that holds the file, if there is one.
    #[serde(skip)]
    root: Option<PathBuf>,
    paths: Paths,
    files: Files,
    pub(super) defaults: Defaults,
    pub(super) graders: Graders,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Paths {
    skills: Option<String>,
    evals: Option<String>,
    results: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Files {
    eval_file: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Defaults {
    pub(super) engine: Option<Executor>,
    pub(super) model: Option<String>,
    pub(super) judge_model: Option<String>,
    pub(super) timeout: u32,
    pub(super) parallel: bool,
    pub(super) workers: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Graders {
    pub(super) program_timeout: u32,
}

impl Project {
    /// The one in this absolute folder or above it.
    pub fn of(folder: &Path) -> Result<Self, Problems> {
        let mut reader = Reader::new(true);
        let project = Self::read(folder, &mut reader);
        reader.finish(Some(project)).map(|(project, _)| project)
    }

    pub(super) fn read(folder: &Path, reader: &mut Reader) -> Self {
        let root = folder.ancestors().find(|folder| folder.join(FILE).is_file());
        let read = root.and_then(|root| reader.yaml(&root.join(FILE)));
        Self { root: root.map(Path::to_owned), ..read.unwrap_or_default() }
    }

    pub fn eval_file(&self) -> &str {
        self.files.eval_file.as_deref().unwrap_or("eval.yaml")
    }

    /// The folders whose subfolders may be skills, as seen from an absolute folder.
    pub fn skill_homes(&self, folder: &Path) -> Vec<PathBuf> {
        let skills = self.paths.skills.as_deref().unwrap_or("skills");
        self.bases(folder)
            .flat_map(|base| [base.join(skills), base.join(".github/skills")])
            .collect()
    }

    /// The eval of the skill in this absolute folder.
    pub fn eval_of(&self, skill: &Path) -> Option<PathBuf> {
        let (evals, name) = (self.paths.evals.as_deref().unwrap_or("evals"), skill.file_name()?);
        let apart = self.bases(skill).map(|base| base.join(evals).join(name));
        let folders = apart.chain([skill.join("evals"), skill.join("tests"), skill.to_owned()]);
        folders.map(|folder| folder.join(self.eval_file())).find(|file| file.is_file())
    }

    pub fn results(&self) -> Option<PathBuf> {
        Some(self.root.as_ref()?.join(self.paths.results.as_ref()?))
    }

    /// Where the project may start. The search stays out of a home, whose skills are the user's own.
    fn bases<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let home = std::env::home_dir();
        let near = folder.ancestors().take(4).filter(move |base| Some(*base) != home.as_deref());
        self.root.as_deref().into_iter().chain(near)
    }
}
