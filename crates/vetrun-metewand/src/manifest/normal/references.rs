//! Every name that a manifest uses must be one that it defines.

use std::collections::BTreeMap;

use vetrun_input::{Located, Reader, suggest};

use super::{Dataset, Normal};
use crate::Name;

impl Normal {
    pub(crate) fn check_references(&self, reader: &mut Reader) {
        let materializers = self.datasets.values().filter_map(|dataset| match dataset {
            Dataset::Generated { worker, .. } => Some(worker),
            Dataset::Fixed { .. } => None,
        });
        let evaluators = self.problems.values().map(|it| &it.evaluator);
        let workers = materializers
            .chain(evaluators)
            .chain(self.implementations.values().map(|it| &it.worker));
        check(workers.map(|it| &it.environment), &self.environments, "environment", reader);
        let solved = self.implementations.values().flat_map(|it| it.problem_contracts.iter());
        check(solved, &self.problems, "problem", reader);
        for experiment in &self.experiments {
            check([&experiment.problem], &self.problems, "problem", reader);
            check(&*experiment.datasets, &self.datasets, "dataset", reader);
            check(&*experiment.implementations, &self.implementations, "implementation", reader);
            check(
                &experiment.execution_policy,
                &self.execution_policies,
                "execution policy",
                reader,
            );
            check(
                &experiment.observation_policy,
                &self.observation_policies,
                "observation policy",
                reader,
            );
            for overlay in experiment.overlays() {
                check(overlay.datasets.keys(), &self.datasets, "dataset", reader);
                check(
                    overlay.implementations.keys(),
                    &self.implementations,
                    "implementation",
                    reader,
                );
            }
        }
    }
}

fn check<'a, T>(
    used: impl IntoIterator<Item = &'a Located<Name>>,
    defined: &BTreeMap<Name, T>,
    what: &str,
    reader: &mut Reader,
) {
    for name in used.into_iter().filter(|name| !defined.contains_key(&name.value)) {
        let help = suggest(name, defined.keys().map(Name::as_str));
        reader.error(name.span, format!("there is no {what} `{name}`"), help);
    }
}
