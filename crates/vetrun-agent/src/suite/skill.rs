//! A skill's folder.

use std::path::PathBuf;

use vetrun_input::Located;

use super::Purpose;
use super::format::Draft;
use super::load::Loader;

pub(crate) const MANIFEST: &str = "SKILL.md";
/// By convention this holds the skill's own tests, with their answers.
pub(super) const EVALS: &str = "evals";

#[derive(Clone, Debug)]
pub(crate) struct Skill {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    /// Agents leave a skill that the user cannot invoke out of their list, though it loaded.
    pub(crate) is_listed: bool,
}

/// The lines between the opening pair of `---`. They are not parsed as YAML, because agents
/// accept much there that is not.
pub(crate) fn front_matter(text: &str) -> Vec<&str> {
    let mut lines = text.trim_start_matches('\u{feff}').trim_start().lines();
    match lines.next().map(str::trim_end) {
        Some("---") => lines.take_while(|line| line.trim_end() != "---").collect(),
        _ => Vec::new(),
    }
}

pub(crate) fn field<'a>(front_matter: &[&'a str], key: &str) -> Option<&'a str> {
    let value = front_matter.iter().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']))
        .filter(|value| !value.is_empty())
}

/// It becomes the name of a folder.
pub(crate) fn is_skill_name(name: &str) -> bool {
    !name.contains('/') && !name.starts_with('.') && !name.contains(char::is_control)
}

impl Loader<'_> {
    /// Those of the suite, of its arms and of its cases.
    pub(super) fn load_skills(&mut self, Draft { file, cases, .. }: &Draft) {
        let of_arms = file.arms.iter().flatten().map(|(_, arm)| &arm.skills).chain([&file.skills]);
        let of_cases = cases.iter().filter_map(|case| case.skills.as_deref());
        for written in of_arms.flatten().chain(of_cases).flatten() {
            self.load_skill(written);
        }
    }

    pub(super) fn load_skill(&mut self, written: &Located<String>) -> Option<&Skill> {
        let key = (written.span, written.value.clone());
        if !self.skills.contains_key(&key) {
            let skill = self.read_skill(written);
            self.skills.insert(key.clone(), skill);
        }
        self.skills.get(&key)?.as_ref()
    }

    fn read_skill(&mut self, written: &Located<String>) -> Option<Skill> {
        let mut folder = self.existing(written, "skill")?;
        if folder.ends_with(MANIFEST) {
            folder.pop();
        }
        self.hidden.add(&folder.join(EVALS));
        let manifest = folder.join(MANIFEST);
        if !manifest.is_file() {
            if self.purpose != Purpose::Grade {
                let help = "name each skill's own folder";
                self.reader.error(
                    written.span,
                    format!("{} holds no {MANIFEST}", folder.display()),
                    help,
                );
            }
            return None;
        }
        let text = self.reader.text(&manifest, Some(written.span))?;
        let front_matter = front_matter(&text);
        let name = field(&front_matter, "name").or(folder.file_name()?.to_str())?.to_owned();
        if !is_skill_name(&name) {
            let help = format!("mend `name` in {}", manifest.display());
            self.reader.error(written.span, format!("`{name}` cannot be a skill's name"), help);
        }
        Some(Skill {
            name,
            folder,
            is_listed: field(&front_matter, "user-invocable") != Some("false"),
        })
    }

    pub(super) fn skills_named(&mut self, list: &[Located<String>]) -> Vec<Skill> {
        let mut skills: Vec<Skill> = Vec::new();
        for written in list {
            let Some(Some(skill)) = self.skills.get(&(written.span, written.value.clone())) else {
                continue;
            };
            if skills.iter().any(|other| other.name == skill.name) {
                let help = "keep one, or put each in an arm of its own";
                self.reader.error(
                    written.span,
                    format!("a second skill is named `{}`", skill.name),
                    help,
                );
            }
            skills.push(skill.clone());
        }
        skills
    }
}
