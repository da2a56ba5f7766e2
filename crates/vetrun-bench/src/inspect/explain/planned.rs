//! Every identity of a plan, with the body that it is the hash of.

use serde_json::{Value, json};
use vetrun_metewand::{Dataset, Experiment, Id, Kind, Repository, Schema};

use super::{Entry, Visit};

pub(super) fn visit(plan: &Repository, visit: Visit<'_>) {
    for environment in plan.environments.values() {
        visit(entry(environment.id, environment.record.clone()).labelled(&environment.name));
    }
    for (_, worker) in plan.workers() {
        // The manifest need not define a worker's environment.
        let environment = &worker.environment;
        visit(entry(environment.id, environment.record.clone()).labelled(&environment.name));
    }
    plan.schemas.values().for_each(|it| visit(schema(it)));
    for bundle in &plan.source_bundles {
        visit(entry(bundle.id, bundle.record.clone()).at(&bundle.paths));
    }
    plan.datasets.values().for_each(|it| dataset(it, visit));
    for problem in plan.problems.values() {
        let contract = &problem.contract;
        visit(entry(problem.id, problem.record.clone()).labelled(&problem.name));
        let name = contract.record["name"].as_str().unwrap_or(&problem.name);
        visit(entry(contract.id, contract.record.clone()).labelled(name).at(&contract.path));
    }
    for solver in plan.implementations.values() {
        visit(entry(solver.id, solver.record.clone()).labelled(&solver.name));
    }
    plan.experiments.iter().for_each(|it| experiment(it, visit));
}

fn entry<K: Kind>(id: Id<K>, content: Value) -> Entry {
    Entry::new(id, Id::<K>::body(content))
}

fn schema(schema: &Schema) -> Entry {
    entry(schema.id, schema.record.clone()).at(schema.record["path"].as_str())
}

fn dataset(dataset: &Dataset, visit: Visit<'_>) {
    visit(entry(dataset.id, dataset.record.clone()).labelled(&dataset.name));
    visit(schema(&dataset.output_schema));
}

fn experiment(experiment: &Experiment, visit: Visit<'_>) {
    visit(entry(experiment.policy.id(), json!(experiment.policy)));
    visit(entry(experiment.observation_policy.id, experiment.observation_policy.record.clone()));
    // The unit dataset is in no manifest, and is an experiment's only one.
    experiment.candidates.iter().take(1).for_each(|it| dataset(&it.dataset.definition, visit));
    for candidate in &experiment.candidates {
        visit(entry(candidate.id, experiment.candidate_record(candidate)));
        visit(entry(candidate.dataset.id, candidate.dataset.record()));
        visit(entry(candidate.problem.id, candidate.problem.record()));
        visit(entry(candidate.implementation.id, candidate.implementation.record()));
    }
    for specification in experiment.specifications() {
        visit(entry(specification.id, specification.record()));
        specification.warmups().for_each(|warmup| visit(entry(warmup.id, warmup.record())));
        for slot in specification.slots() {
            visit(entry(slot.id, slot.record()));
            visit(entry(slot.observation, slot.observation_record()));
        }
    }
}
