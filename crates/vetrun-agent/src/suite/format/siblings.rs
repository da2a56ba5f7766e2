//! Other suites in a suite's folder. Their answers are often its own.

use std::path::Path;

use vetrun_input::{Reader, Unread};

use super::Draft;
use crate::suite::load::Loader;

impl Loader<'_> {
    /// Hides them and their files, if the agent gets a copy of that folder, as under `files: .`.
    pub(in crate::suite) fn hide_siblings(&mut self, suite: &Path, draft: &Draft) {
        let Ok(folder) = suite.with_file_name(".").canonicalize() else { return };
        let arms =
            draft.file.arms.iter().flatten().flat_map(|(_, arm)| [&arm.skills, &arm.plugins]);
        let lists = arms.chain([&draft.file.skills, &draft.file.plugins]).flatten().flatten();
        let of_cases = draft.cases.iter().flat_map(|case| {
            case.files.iter().chain(case.skills.iter().flat_map(|skills| skills.iter()))
        });
        let mut copied = lists.chain(of_cases).map(|written| self.reader.resolve(written));
        let holds_folder = |path: &Path| {
            let path = if path.ends_with("SKILL.md") { &path.with_file_name(".") } else { path };
            path.canonicalize().is_ok_and(|real| folder.starts_with(real))
        };
        if !copied.any(|path| holds_folder(&path)) {
            return;
        }
        // What is wrong with another suite is for its own check to say.
        let ours = std::mem::take(&mut self.reader);
        for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_known = self.hidden.holds(&path);
            let may_be_suite = path.is_file()
                && path.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json");
            self.reader = Reader::default();
            if !is_known && may_be_suite && self.reader.parse(&path, None).is_some_and(is_suite) {
                self.draft(&path);
            }
        }
        self.reader = ours;
    }
}

/// A project's own data may have `cases` too, so it takes more than that.
fn is_suite(root: Unread) -> bool {
    let has = |part: &Unread, keys: &[&str]| keys.iter().any(|key| part.get(key).is_some());
    let mut cases = root.get("cases").into_iter().flat_map(|cases| cases.items());
    (has(&root, &["cases", "triggers"]) && has(&root, &["agent", "arms", "matrix", "skills"]))
        || cases.any(|case| has(&case, &["prompt", "prompt_file"]) && has(&case, &["checks"]))
}
