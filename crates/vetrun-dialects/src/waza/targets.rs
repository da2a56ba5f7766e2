//! The evals that a command line means: a file, a skill's, or all that can be found.

use std::path::{Path, PathBuf};

use vetrun_agent::waza::Project;
use vetrun_report::{Failure, console};
use walkdir::{DirEntry, WalkDir};

const MANIFEST: &str = "SKILL.md";
const NOT_OWN: [&str; 3] = ["node_modules", "vendor", "target"];

/// `target` is an eval, a skill's folder or its name. Without one, every skill of the project is meant.
pub(super) fn named(
    target: Option<&Path>,
    project: &Project,
    here: &Path,
) -> Result<Vec<PathBuf>, Failure> {
    let mut skills = vec![here.to_owned()];
    for home in project.skill_homes(here).into_iter().chain([here.to_owned()]) {
        skills.extend(home.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    }
    skills.retain(|folder| folder.join(MANIFEST).is_file());
    skills.sort();
    skills.dedup();
    let beside =
        |folder: &Path| Some(folder.join(project.eval_file())).filter(|file| file.is_file());
    let found = match target {
        Some(file) if file.is_file() => vec![file.to_owned()],
        Some(name) => {
            let mut meant =
                skills.into_iter().filter(|folder| folder.ends_with(name)).chain([here.join(name)]);
            Vec::from_iter(
                beside(name).or_else(|| meant.find_map(|folder| project.eval_of(&folder))),
            )
        }
        None if here.join(MANIFEST).is_file() => Vec::from_iter(project.eval_of(here)),
        None if skills.is_empty() => Vec::from_iter(beside(Path::new(""))),
        None => evals_of(&skills, project, false)?,
    };
    some(found, target.unwrap_or(here))
}

/// Those of all the skills below a folder.
pub(super) fn discovered(
    root: &Path,
    project: &Project,
    is_strict: bool,
) -> Result<Vec<PathBuf>, Failure> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || name == ".github"
            || !(name.starts_with('.') || NOT_OWN.contains(&&*name))
    };
    let mut skills = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_own) {
        let path = entry.map_err(|error| Failure::new(error, "check the folder"))?.into_path();
        skills.extend(path.parent().filter(|_| path.ends_with(MANIFEST)).map(Path::to_owned));
    }
    some(evals_of(&skills, project, is_strict)?, root)
}

fn evals_of(
    skills: &[PathBuf],
    project: &Project,
    is_strict: bool,
) -> Result<Vec<PathBuf>, Failure> {
    let evals = Vec::from_iter(skills.iter().map(|skill| project.eval_of(skill)));
    let untested = skills.iter().zip(&evals).filter(|(_, eval)| eval.is_none());
    let untested = Vec::from_iter(untested.map(|(skill, _)| skill.to_string_lossy())).join(", ");
    let cause = format!("these skills have no {}: {untested}", project.eval_file());
    match (untested.is_empty(), is_strict) {
        (true, _) => {}
        (false, true) => return Err(Failure::new(cause, "write one for each, or drop --strict")),
        (false, false) => console::warning(&cause),
    }
    Ok(evals.into_iter().flatten().collect())
}

fn some(evals: Vec<PathBuf>, place: &Path) -> Result<Vec<PathBuf>, Failure> {
    match evals.is_empty() {
        true => Err(Failure::new(
            format!("there is no eval for {}", place.display()),
            "name an eval.yaml, or a skill that has one",
        )),
        false => Ok(evals),
    }
}
