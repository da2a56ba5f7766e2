//! The filters of the command line. Each must match, or a typo would shrink the run unseen.

use std::collections::BTreeSet;

use vetrun_input::{Glob, suggest};

use super::load::Loader;
use super::{Arm, Case};

impl Loader<'_> {
    /// An arm brings the baseline that `--without-skills` made of it.
    pub(super) fn select_arms(&mut self, mut arms: Vec<Arm>) -> Vec<Arm> {
        arms.retain(|arm| !arm.is_passed_over);
        let globs = &self.request.arms;
        self.require_matches("arm", "arm", globs, arms.iter().map(|arm| &arm.name));
        arms.retain(|arm| selects(globs, [&arm.name].into_iter().chain(&arm.baseline_of)));
        arms
    }

    pub(super) fn select_cases(&mut self, mut cases: Vec<Case>) -> Vec<Case> {
        let (ids, tags) = (&self.request.cases, &self.request.tags);
        let each_matches =
            self.require_matches("case", "case", ids, cases.iter().map(|case| &case.id))
                & self.require_matches(
                    "tag",
                    "case",
                    tags,
                    cases.iter().flat_map(|case| &case.tags),
                );
        cases.retain(|case| selects(ids, [&case.id]) && selects(tags, &case.tags));
        if cases.is_empty() && each_matches && !tags.is_empty() {
            let help = "a case must match both; drop one of them";
            self.reader.error(None, "`--case` and `--tag` together select no case", help);
        }
        cases
    }

    fn require_matches<'n>(
        &mut self,
        flag: &str,
        noun: &str,
        globs: &[Glob],
        names: impl Iterator<Item = &'n String> + Clone,
    ) -> bool {
        let idle = globs.iter().filter(|glob| !names.clone().any(|name| glob.matches(name)));
        let report = |glob: &Glob| {
            let help =
                suggest(glob.as_str(), BTreeSet::from_iter(names.clone().map(String::as_str)));
            self.reader.error(None, format!("`--{flag} {glob}` selects no {noun}"), help);
        };
        idle.map(report).count() == 0
    }
}

fn selects<'n>(globs: &[Glob], names: impl IntoIterator<Item = &'n String>) -> bool {
    globs.is_empty() || names.into_iter().any(|name| globs.iter().any(|glob| glob.matches(name)))
}
