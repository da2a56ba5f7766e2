//! The plan as JSON.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::{Candidate, Experiment, Id, Name, Origin, Repository, Specification, kind};

use super::requirements;

#[derive(Serialize)]
struct Plan<'a, E> {
    command: &'static str,
    benchmark: &'a Name,
    manifest_hash: Digest,
    definitions: Value,
    resources: Value,
    requirements: Value,
    experiments: E,
    summary: Value,
    side_effects: Value,
}

#[derive(Serialize)]
struct PlannedExperiment<'a, C> {
    name: &'a Name,
    scheduling_seed: u64,
    max_concurrency: u64,
    execution_policy: Id<kind::ExecutionPolicy>,
    observation_policy: Id<kind::ObservationPolicy>,
    candidates: C,
}

#[derive(Serialize)]
struct PlannedCandidate<'a, S> {
    id: Id<kind::LogicalCandidate>,
    source: Value,
    dataset_configuration: Id<kind::DatasetConfiguration>,
    problem_configuration: Id<kind::ProblemConfiguration>,
    implementation_configuration: Id<kind::ImplementationConfiguration>,
    parameters: Parameters<'a>,
    capabilities: Value,
    specifications: S,
}

#[derive(Serialize)]
struct Parameters<'a> {
    dataset: &'a Value,
    problem: &'a Value,
    implementation: &'a Value,
}

#[derive(Serialize)]
struct PlannedSpecification<O, A> {
    id: Id<kind::LogicalSpecification>,
    observation_slots: O,
    attempt_slots: A,
}

/// A list whose items exist only while they are written.
struct Lazy<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

pub(super) fn of(repository: &Repository) -> impl Serialize {
    Plan {
        command: "plan",
        benchmark: &repository.name,
        manifest_hash: repository.manifest_hash,
        definitions: definitions(repository),
        resources: resources(repository),
        requirements: requirements::of(repository),
        experiments: Lazy(|| repository.experiments.iter().map(experiment)),
        summary: summary(repository),
        side_effects: json!({"filesystem_writes": 0, "downloads": 0, "builds": 0, "worker_launches": 0}),
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, describe: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(describe).collect()
}

fn definitions(repository: &Repository) -> Value {
    json!({
        "environments": list(repository.environments.values(), |it| json!({"name": it.name, "id": it.id})),
        "datasets": list(repository.all_datasets(), |it| {
            let built_in = matches!(it.origin, Origin::Unit);
            json!({"name": if built_in { "<unit>" } else { it.name.as_str() }, "built_in": built_in, "id": it.id})
        }),
        "problems": list(repository.problems.values(), |it| json!({"name": it.name, "id": it.id})),
        "implementations": list(repository.implementations.values(), |it| json!({"name": it.name, "id": it.id})),
    })
}

fn resources(repository: &Repository) -> Value {
    json!({
        "schemas": list(repository.schemas.values(), |it| json!({"path": it.path, "id": it.id})),
        "problem_contracts": list(repository.problems.values(), |it| json!({"name": it.name, "id": it.contract.id})),
        "source_bundles": list(&repository.source_bundles, |it| json!({"paths": it.patterns, "id": it.id})),
    })
}

/// Candidates, specifications, observation slots and attempt slots.
pub(super) fn counts(repository: &Repository) -> [u64; 4] {
    let counters: [fn(&Experiment) -> u64; 4] = [
        |experiment| experiment.candidates.len() as u64,
        Experiment::specification_count,
        Experiment::slot_count,
        Experiment::attempt_slot_count,
    ];
    counters.map(|count| repository.experiments.iter().map(count).fold(0, u64::saturating_add))
}

fn summary(repository: &Repository) -> Value {
    let [candidates, specifications, observations, attempts] = counts(repository);
    json!({
        "logical_candidates": candidates,
        "logical_specifications": specifications,
        "observation_slots": observations,
        "attempt_slots": attempts,
        "applicable_runs": specifications,
        "execution_slots": attempts,
        "known_applicable_candidates": candidates,
        "known_applicable_attempt_slots": attempts,
        "unchecked_candidates": 0,
        "known_exclusions": 0,
    })
}

fn experiment(experiment: &Experiment) -> impl Serialize {
    PlannedExperiment {
        name: &experiment.name,
        scheduling_seed: experiment.scheduling_seed.value,
        max_concurrency: experiment.policy.max_concurrency,
        execution_policy: experiment.policy.id(),
        observation_policy: experiment.observation_policy.id,
        candidates: Lazy(|| experiment.candidates.iter().map(|it| candidate(experiment, it))),
    }
}

fn candidate<'a>(experiment: &'a Experiment, candidate: &'a Candidate) -> impl Serialize {
    let Candidate { id, case, dataset, problem, implementation } = candidate;
    PlannedCandidate {
        id: *id,
        source: case
            .as_ref()
            .map_or(json!({"kind": "experiment"}), |name| json!({"kind": "case", "case": name})),
        dataset_configuration: dataset.id,
        problem_configuration: problem.id,
        implementation_configuration: implementation.id,
        parameters: Parameters {
            dataset: &dataset.parameters,
            problem: &problem.parameters,
            implementation: &implementation.parameters,
        },
        capabilities: list(
            &implementation.definition.capabilities,
            |it| json!({"capability": it, "evidence": "declared"}),
        ),
        specifications: Lazy(|| experiment.specifications_of(candidate).map(specification)),
    }
}

fn specification(of: Specification<'_>) -> impl Serialize {
    let measurements = of.experiment.measurement_repetitions;
    PlannedSpecification {
        id: of.id,
        observation_slots: Lazy(move || {
            (0..measurements).map(move |index| of.observation_slot(index))
        }),
        attempt_slots: Lazy(move || of.warmups().map(|it| it.id).chain(of.slots().map(|it| it.id))),
    }
}
