//! The answer key: what no agent may see.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use vetrun_engine::Store;

use super::{FILE_NAMES, skill};

/// Canonical paths. In this order, all that lies below a folder comes right after it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hidden(BTreeSet<PathBuf>);

impl Hidden {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }

    pub(super) fn holds(&self, canonical: &Path) -> bool {
        self.0.contains(canonical)
    }

    /// `path` need not exist yet.
    pub(super) fn add(&mut self, path: &Path) {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let real = |existing: &Path| {
            Some(existing.canonicalize().ok()?.join(absolute.strip_prefix(existing).ok()?))
        };
        let real: Option<PathBuf> =
            absolute.ancestors().find_map(real).map(|real| real.components().collect());
        self.0.extend(real);
    }

    /// What allowing the canonical path `allowed` would expose.
    pub(super) fn exposed_by(&self, allowed: &Path) -> Option<&Path> {
        let next = self.0.range::<Path, _>((Bound::Included(allowed), Bound::Unbounded)).next();
        let below = next.filter(|secret| secret.starts_with(allowed));
        let above = || allowed.ancestors().find_map(|folder| self.0.get(folder));
        below.or_else(above).map(PathBuf::as_path)
    }

    /// Whether a canonical path stays out of an agent's copy, with all below it. Other suites and
    /// their stores do too. A fixture named from inside a skill's `evals` is meant to be seen.
    pub(crate) fn leaves_out(&self, path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        FILE_NAMES.contains(&name)
            || name == Store::DEFAULT
            || (name == skill::EVALS && path.with_file_name(skill::MANIFEST).exists())
            || self.holds(path)
    }
}
