//! The skills in and below a folder.

use std::path::Path;

use vetrun_input::Reader;
use walkdir::{DirEntry, WalkDir};

use crate::suite::{MANIFEST, field, front_matter, is_skill_name};

/// Deep enough for `plugins/NAME/skills/NAME`, with one to spare.
const MAX_DEPTH: usize = 5;
/// What lies in these is someone else's, or a test's.
const PASSED_OVER: [&str; 9] =
    [".git", ".venv", ".vetrun", "evals", "fixtures", "node_modules", "target", "tests", "vendor"];

pub(super) struct FoundSkill {
    pub(super) name: String,
    /// From the suite's.
    pub(super) folder: String,
}

/// One of each name. Projects keep copies for several agents, and the nearest is the source.
pub(super) fn find(root: &Path, warnings: &mut Vec<String>) -> Vec<FoundSkill> {
    let is_searched = |found: &DirEntry| {
        found.depth() == 0
            || (found.file_type().is_dir()
                && !PASSED_OVER.iter().any(|it| found.file_name() == *it))
    };
    let walk = WalkDir::new(root).follow_links(true).max_depth(MAX_DEPTH).sort_by_file_name();
    let (mut walk, mut folders) = (walk.into_iter().filter_entry(is_searched), Vec::new());
    while let Some(found) = walk.next() {
        if let Some(found) = found.ok().filter(|found| found.path().join(MANIFEST).is_file()) {
            walk.skip_current_dir();
            folders.push(found);
        }
    }
    folders.sort_by_key(DirEntry::depth);

    let mut skills: Vec<FoundSkill> = Vec::new();
    for folder in folders.iter().map(DirEntry::path) {
        match read(root, folder) {
            Some(skill) if skills.iter().any(|other| other.name == skill.name) => {}
            Some(skill) => skills.push(skill),
            None => warnings.push(format!(
                "{} is left out, since it is not UTF-8 text with a usable `name`",
                folder.join(MANIFEST).display()
            )),
        }
    }
    skills
}

fn read(root: &Path, folder: &Path) -> Option<FoundSkill> {
    let text = Reader::default().text(&folder.join(MANIFEST), None)?;
    let real = folder.canonicalize().ok()?;
    let name = field(&front_matter(&text), "name").or(real.file_name()?.to_str())?.to_owned();
    let below = folder.strip_prefix(root).ok()?.to_str()?;
    let folder = if below.is_empty() { "." } else { below }.to_owned();
    is_skill_name(&name).then_some(FoundSkill { name, folder })
}
