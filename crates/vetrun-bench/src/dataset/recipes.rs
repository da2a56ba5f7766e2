//! What a run needs of datasets, from the preflight to the cache.

use std::collections::HashMap;

use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use vetrun_cache::Cache;
use vetrun_metewand::{Candidate, DatasetConfiguration, Id, Repository, kind};
use vetrun_process::Supervisor;

use super::checker::{Approval, Checker, Subject};
use super::fault::{self, Fault};
use super::method::Method;
use super::{Dataset, Datasets, Keep, Site};
use crate::run::Refusal;
use crate::settings::Settings;
use crate::worker::{Conditions, Launcher};

type ProblemId = Id<kind::ProblemDefinition>;
type Checkers<'a> = IndexMap<ProblemId, Option<Checker<'a>>>;

#[derive(Debug)]
pub struct Recipes<'a> {
    supervisor: &'a Supervisor,
    launcher: Launcher<'a>,
    definitions: IndexMap<Id<kind::DatasetDefinition>, Definition<'a>>,
    checkers: Checkers<'a>,
}

#[derive(Debug)]
struct Definition<'a> {
    method: Method<'a>,
    orders: IndexMap<Id<kind::DatasetConfiguration>, Order<'a>>,
}

/// A configuration, and the problems that are posed on it.
#[derive(Debug)]
struct Order<'a> {
    configuration: &'a DatasetConfiguration,
    problems: Vec<ProblemId>,
}

impl<'a> Recipes<'a> {
    /// Resolves materializers and checkers, and checks fixed datasets. It starts no process, and
    /// writes only in scratch space.
    pub fn resolve(
        supervisor: &'a Supervisor,
        conditions: Conditions,
        repository: &Repository,
        settings: &Settings,
        candidates: impl IntoIterator<Item = &'a Candidate>,
    ) -> Result<Self, Refusal> {
        let (launcher, root) = (Launcher::new(supervisor, conditions), &repository.root);
        let (mut definitions, mut checkers) = (IndexMap::new(), Checkers::new());
        for candidate in candidates {
            let (configuration, problem) = (&*candidate.dataset, &*candidate.problem.definition);
            let dataset = &*configuration.definition;
            let definition: &mut Definition<'_> = match definitions.entry(dataset.id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let method = Method::resolve(dataset, root, settings, supervisor, launcher)?;
                    new.insert(Definition { method, orders: IndexMap::new() })
                }
            };
            let order = Order { configuration, problems: Vec::new() };
            let problems = &mut definition.orders.entry(configuration.id).or_insert(order).problems;
            if !problems.contains(&problem.id) {
                problems.push(problem.id);
            }
            if let Entry::Vacant(new) = checkers.entry(problem.id) {
                new.insert(Checker::resolve(problem, root, settings, launcher)?);
            }
        }
        Ok(Self { supervisor, launcher, definitions, checkers })
    }

    /// Builds or finds each dataset, and puts it to its problems' checkers. Without `keep` the
    /// cache is a temporary one.
    pub fn build(self, keep: Option<Keep<'_>>) -> Result<Datasets, Refusal> {
        let Self { supervisor, launcher, definitions, checkers } = self;
        let broken = |error| Refusal::Io(fault::of_cache(&error));
        let scratch = supervisor.folder().map_err(|error| broken(error.into()))?;
        let cache = match keep {
            Some(keep) => Cache::open(keep.cache_dir),
            None => Cache::temporary(scratch.path()),
        };
        let site = Site { supervisor, launcher, cache: cache.map_err(broken)? };
        let root = keep.map(|keep| format!("run:{}", keep.output_dir.display()));
        let mut by_use = HashMap::new();
        for Definition { mut method, orders } in definitions.into_values() {
            for order in orders.values() {
                let DatasetConfiguration { id, definition, .. } = order.configuration;
                let datasets = order
                    .fill(&mut method, &checkers, root.as_deref(), &site)
                    .map_err(|fault| fault.refusal(&definition.name, launcher.conditions()))?;
                by_use.extend(order.problems.iter().map(|problem| (*id, *problem)).zip(datasets));
            }
        }
        Ok(Datasets { by_use, _scratch: scratch })
    }
}

impl Order<'_> {
    /// One for each problem.
    fn fill(
        &self,
        method: &mut Method<'_>,
        checkers: &Checkers<'_>,
        root: Option<&str>,
        site: &Site<'_>,
    ) -> Result<Vec<Dataset>, Fault> {
        if site.supervisor.interrupt().is_raised() {
            return Err(Fault::Interrupted);
        }
        let mut approvals = IndexMap::new();
        let mut approve = |subject: Subject<'_>| {
            for checker in self.problems.iter().filter_map(|id| checkers.get(id)?.as_ref()) {
                approvals.insert(checker.problem.id, checker.approve(subject, site)?);
            }
            Ok(approvals.values().next().cloned())
        };
        let (object, receipt, is_reused) = match method {
            Method::Ready(ready) => {
                ready.subject().map(approve).transpose()?;
                (site.cache.import(ready.folder.path(), ready.tree_sha256)?, None, false)
            }
            Method::Generate(generator) => {
                let made = generator.provide(self.configuration, site, &mut approve)?;
                (made.object, Some(made.receipt), made.is_reused)
            }
        };
        root.map(|root| object.add_root(root)).transpose()?;
        let object = Arc::new(object);
        let for_problem = |problem| {
            let mut receipt = receipt.clone();
            receipt.iter_mut().for_each(|receipt| Approval::note(approvals.get(problem), receipt));
            Dataset { receipt, is_reused, ..Dataset::new(self.configuration, Arc::clone(&object)) }
        };
        Ok(self.problems.iter().map(for_problem).collect())
    }
}
