//! Whether what an experiment puts together fits together.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use vetrun_input::{Located, Reader};

use super::{Fault, Files, Placed};
use crate::catalog::path_of;
use crate::manifest::normal::{Dataset, Normal};
use crate::manifest::{Declaration, Experiment};
use crate::{Capability, ExecutionPolicy, Name, RepositoryPath, Schema, TimingScope};

type Schemas = BTreeMap<RepositoryPath, Arc<Schema>>;

pub(super) fn check(
    normal: &Normal,
    contracts: &BTreeMap<&Name, Placed<'_>>,
    schemas: &Schemas,
    files: &mut Files,
) -> Option<()> {
    files.checking(Fault::Configuration, |reader| {
        normal.execution_policies.values().for_each(|it| policy(it, reader));
        let mut names = HashSet::new();
        for experiment @ Experiment { name, .. } in &normal.experiments {
            if !names.insert(name) {
                reader.error(
                    name.span,
                    format!("there is another experiment `{name}`"),
                    "rename one",
                );
            }
            namespaces(experiment, normal, reader);
            if let Some(placed) = contracts.get(&experiment.problem.value) {
                datasets(experiment, placed, normal, schemas, reader);
                timing(experiment, placed, normal, reader);
            }
            implementations(experiment, normal, reader);
        }
    })
}

fn policy(policy: &Located<ExecutionPolicy>, reader: &mut Reader) {
    let is_warm = policy.warmup_runs > 0;
    if policy.timing_scope == TimingScope::ColdEndToEnd && (policy.worker_reuse || is_warm) {
        let cause = "`cold_end_to_end` times the start of a new worker";
        reader.error(policy.span, cause, "remove `worker-reuse` and `warmup-runs`");
    } else if is_warm && !policy.worker_reuse {
        let cause = "a warm-up is lost unless its worker is reused";
        reader.error(policy.span, cause, "add `worker-reuse: true`");
    }
}

fn namespaces(experiment: &Experiment, normal: &Normal, reader: &mut Reader) {
    for overlay in experiment.overlays() {
        let datasets = overlay.datasets.keys().map(|name| (name, &experiment.datasets, "datasets"));
        let solvers = overlay
            .implementations
            .keys()
            .map(|name| (name, &experiment.implementations, "implementations"));
        for (name, _, key) in
            datasets.chain(solvers).filter(|(name, selected, _)| !selected.contains(name))
        {
            let cause = format!("`{name}` is not in this experiment");
            reader.error(name.span, cause, format!("add it to `{key}`, or remove its parameters"));
        }
        let is_fixed =
            |name: &Name| matches!(normal.datasets.get(name), Some(Dataset::Fixed { .. }));
        for name in overlay.datasets.keys().filter(|name| is_fixed(name)) {
            reader.error(
                name.span,
                format!("the fixed dataset `{name}` takes no parameters"),
                "remove them",
            );
        }
    }
}

fn datasets(
    experiment: &Experiment,
    placed: &Placed<'_>,
    normal: &Normal,
    schemas: &Schemas,
    reader: &mut Reader,
) {
    let (problem, accepted) = (&experiment.problem, &placed.contract.dataset_schemas);
    if experiment.datasets.is_empty() && !accepted.is_empty() {
        reader.error(
            problem.span,
            format!("`{problem}` needs a dataset"),
            "list some under `datasets`",
        );
    }
    for name in experiment.datasets.iter() {
        let Some(output) = normal.datasets.get(&name.value).map(Dataset::output_schema) else {
            continue;
        };
        if accepted.is_empty() {
            reader.error(name.span, format!("`{problem}` takes no dataset"), "remove `datasets`");
        } else if !accepted.iter().any(|it| is_same((output, ""), (it, placed.folder), schemas)) {
            let cause = format!("`{problem}` does not accept the `output-schema` of `{name}`");
            reader.error(name.span, cause, "list it in the contract's `dataset-schemas`");
        }
    }
}

/// Two files match by path. An inline schema matches one that says and refers to the same.
fn is_same(one: (&Declaration, &str), other: (&Declaration, &str), schemas: &Schemas) -> bool {
    if let (Declaration::Path(one), Declaration::Path(other)) = (one.0, other.0) {
        return one == other;
    }
    let [one, other] = [one, other].map(|(declared, folder)| {
        let schema = schemas.get(&path_of(declared, folder))?;
        Some((&schema.record["document"], &schema.record["dependencies"]))
    });
    one == other
}

fn timing(experiment: &Experiment, placed: &Placed<'_>, normal: &Normal, reader: &mut Reader) {
    let Some(name) = &experiment.execution_policy else { return };
    let scope = normal.execution_policies.get(&name.value).map(|policy| policy.timing_scope);
    if let Some(scope) =
        scope.filter(|scope| !placed.contract.allowed_timing_scopes.contains(scope))
    {
        let cause = format!("`{}` does not allow the timing scope `{scope}`", experiment.problem);
        reader.error(name.span, cause, "choose one of the contract's `allowed-timing-scopes`");
    }
}

fn implementations(experiment: &Experiment, normal: &Normal, reader: &mut Reader) {
    let policy = experiment
        .observation_policy
        .as_ref()
        .and_then(|it| normal.observation_policies.get(&it.value));
    let is_one_shot = policy.is_some_and(|policy| policy["kind"] == "one_shot");
    for name in experiment.implementations.iter() {
        let Some(implementation) = normal.implementations.get(&name.value) else { continue };
        if !implementation.problem_contracts.contains(&experiment.problem) {
            let cause = format!("`{name}` does not say that it solves `{}`", experiment.problem);
            reader.error(name.span, cause, "add that to its `problem-contracts`");
        }
        if is_one_shot && !implementation.capabilities.contains(&Capability::OneShot) {
            reader.error(
                name.span,
                format!("`{name}` cannot give one result"),
                "add `one_shot` to its `capabilities`",
            );
        }
    }
}
