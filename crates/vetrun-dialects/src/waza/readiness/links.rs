//! A skill's links by Waza's rules: those of all its Markdown count, and each must lead to a file.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use vetrun_agent::lint::{self, Link, MANIFEST, Page, Target};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Links {
    pub(super) valid: usize,
    pub(super) total: usize,
    pub(super) passed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    broken_links: Vec<BadLink>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    directory_links: Vec<BadLink>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scope_escapes: Vec<BadLink>,
    /// The references that no chain of links from the manifest reaches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    orphaned_files: Vec<String>,
}

#[derive(Serialize)]
struct BadLink {
    source: String,
    target: String,
    reason: &'static str,
}

impl Links {
    pub(super) fn of(folder: &Path, references: Vec<PathBuf>) -> io::Result<Self> {
        let mut links = Self::default();
        for (file, page) in lint::pages(folder, lint::files_in(folder, Path::new(""))?, |_| true)? {
            page.links.into_iter().for_each(|link| links.count(&file, link));
        }
        let reached = lint::pages(folder, [MANIFEST.into()], |_| true)?;
        let reached: HashSet<&Path> = reached.values().flat_map(Page::files).collect();
        let orphans = references.iter().filter(|file| !reached.contains(file.as_path()));
        links.orphaned_files = orphans.map(|file| file.to_string_lossy().into_owned()).collect();
        links.passed = links.valid == links.total && links.orphaned_files.is_empty();
        Ok(links)
    }

    fn count(&mut self, source: &Path, link: Link) {
        self.total += 1;
        let (list, reason) = match link.target {
            Target::File(_) => return self.valid += 1,
            Target::Missing(_) => (&mut self.broken_links, "there is no such file"),
            Target::Folder(_) => (&mut self.directory_links, "it is a folder"),
            Target::Outside => (&mut self.scope_escapes, "it is outside the skill's folder"),
        };
        list.push(BadLink {
            source: source.to_string_lossy().into_owned(),
            target: link.written,
            reason,
        });
    }

    pub(super) fn flaws(&self) -> impl Iterator<Item = String> {
        let bad = self.broken_links.iter().chain(&self.directory_links).chain(&self.scope_escapes);
        bad.map(|BadLink { source, target, reason }| format!("[{source}] → {target}: {reason}"))
            .chain(self.orphaned_files.iter().map(|file| format!("nothing links to {file}")))
    }
}
