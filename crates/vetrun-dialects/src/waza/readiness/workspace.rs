//! The skills that a command means when it names none, or names one without its path.

use std::path::{Path, PathBuf};

use vetrun_agent::lint::{self, MANIFEST, Manifest};
use vetrun_agent::waza::Project;
use vetrun_report::Failure;

pub(in crate::waza) enum Workspace {
    Empty,
    /// The folder is a skill's, or lies in one.
    Within(Skill),
    /// The folder holds skills.
    Above(Vec<Skill>),
}

pub(in crate::waza) struct Skill {
    pub(in crate::waza) name: String,
    pub(in crate::waza) folder: PathBuf,
}

/// An argument with no slash and no dot is a skill's name, and any other is a path.
pub(in crate::waza) fn as_name(argument: &Path) -> Option<&str> {
    argument.to_str().filter(|name| !name.contains(['/', '\\', '.']))
}

impl Workspace {
    /// `here` is absolute.
    pub(in crate::waza) fn at(here: &Path) -> Result<Self, Failure> {
        if let Some(skill) = here.ancestors().find_map(Skill::at) {
            return Ok(Self::Within(skill));
        }
        let homes = Project::of(here)?.skill_homes(here);
        let mut skills: Vec<Skill> = Vec::new();
        for skill in
            homes.iter().filter(|home| home.starts_with(here)).flat_map(|home| skills_in(home))
        {
            if skills.iter().all(|other| other.name != skill.name) {
                skills.push(skill);
            }
        }
        if skills.is_empty() {
            skills = skills_in(here);
        }
        Ok(if skills.is_empty() { Self::Empty } else { Self::Above(skills) })
    }

    pub(super) fn skills(self) -> Vec<Skill> {
        match self {
            Self::Empty => Vec::new(),
            Self::Within(skill) => vec![skill],
            Self::Above(skills) => skills,
        }
    }

    /// The skill of this name, or else the one in a folder of this name.
    pub(in crate::waza) fn named(self, name: &str) -> Result<Skill, Failure> {
        let skills = self.skills();
        let names = vetrun_input::suggest(name, skills.iter().map(|skill| skill.name.as_str()));
        let meant = skills.into_iter().filter(|it| it.name == name || it.folder.ends_with(name));
        meant.min_by_key(|skill| skill.name != name).ok_or_else(|| {
            let help = format!("{names}; a path is written like `./{name}`");
            Failure::new(format!("no skill here is named `{name}`"), help)
        })
    }
}

impl Skill {
    fn at(folder: &Path) -> Option<Self> {
        let path = Some(folder.join(MANIFEST)).filter(|path| path.is_file())?;
        // One that cannot be read is still a skill, and whoever reads it next says why.
        let manifest = Manifest::parse(lint::read(&path).unwrap_or_default());
        let of_folder = folder.file_name().unwrap_or_default().to_string_lossy();
        let name = manifest.field("name").unwrap_or(&of_folder).to_owned();
        Some(Self { name, folder: folder.to_owned() })
    }
}

fn skills_in(home: &Path) -> Vec<Skill> {
    let entries = home.read_dir().into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut skills = Vec::from_iter(shown.filter_map(|entry| Skill::at(&entry.path())));
    skills.sort_by(|one, other| one.folder.cmp(&other.folder));
    skills
}
