//! A benchmark that has been read, checked and expanded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use vetrun_input::{Digest, Problems};

use crate::load::{Files, load};
use crate::{
    Dataset, Diagnostic, Environment, Experiment, Implementation, Name, Origin, Problem,
    RepositoryPath, Schema, SourceBundle, Worker,
};

pub const MANIFEST: &str = "metewand.yaml";

#[derive(Debug)]
pub struct Repository {
    /// The manifest's folder, absolute and with no link in it.
    pub root: PathBuf,
    pub name: Name,
    pub manifest_hash: Digest,
    pub environments: BTreeMap<Name, Arc<Environment>>,
    /// Without the unit dataset, which only candidates hold.
    pub datasets: BTreeMap<Name, Arc<Dataset>>,
    pub problems: BTreeMap<Name, Arc<Problem>>,
    pub implementations: BTreeMap<Name, Arc<Implementation>>,
    pub schemas: BTreeMap<RepositoryPath, Arc<Schema>>,
    pub source_bundles: Vec<Arc<SourceBundle>>,
    /// The logical plan.
    pub experiments: Vec<Experiment>,
}

/// Why a benchmark cannot be used, in both forms.
#[derive(Debug)]
pub struct Rejection {
    /// For vetrun's own commands.
    pub problems: Problems,
    /// `repository_check_failed`, with a cause for each problem.
    pub diagnostic: Diagnostic,
    /// Whether a file could not be read, and not that it is wrong.
    pub is_unavailable: bool,
}

impl Repository {
    /// Reads files, and neither writes nor starts anything.
    pub fn load(manifest: &Path) -> Result<Self, Box<Rejection>> {
        let mut files = Files::beside(manifest);
        let repository = load(manifest, &mut files);
        files.finish(repository)
    }

    /// The unit dataset if an experiment takes it, then those that it defines.
    pub fn all_datasets(&self) -> impl Iterator<Item = &Arc<Dataset>> {
        let first = self
            .experiments
            .iter()
            .filter_map(|it| Some(&it.candidates.first()?.dataset.definition));
        first.filter(|it| matches!(it.origin, Origin::Unit)).take(1).chain(self.datasets.values())
    }

    /// Bundles of the same files count once, whatever patterns name them.
    pub fn source_bundle_count(&self) -> usize {
        BTreeSet::from_iter(self.source_bundles.iter().map(|bundle| bundle.id)).len()
    }

    /// Every worker that is defined: materializers, evaluators, then implementations.
    pub fn workers(&self) -> impl Iterator<Item = (&Name, &Worker)> {
        let materializers =
            self.datasets.values().filter_map(|it| Some((&it.name, it.materializer()?)));
        let evaluators = self.problems.values().map(|it| (&it.name, &it.evaluator));
        let implementations = self.implementations.values().map(|it| (&it.name, &it.worker));
        materializers.chain(evaluators).chain(implementations)
    }
}

impl Experiment {
    /// What it asks for that vetrun cannot run, by name.
    pub fn unsupported(&self) -> Option<String> {
        let of_policies =
            self.policy.unsupported().or_else(|| self.observation_policy.unsupported());
        of_policies.or_else(|| self.problem.evaluator.unsupported()).or_else(|| {
            self.candidates.iter().find_map(|candidate| {
                let materializer = candidate.dataset.definition.materializer();
                let worker = &candidate.implementation.definition.worker;
                materializer.into_iter().chain([worker]).find_map(Worker::unsupported)
            })
        })
    }
}
