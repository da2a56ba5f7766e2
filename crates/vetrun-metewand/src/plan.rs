//! The logical plan. Candidates are kept; specifications and slots, of which there can be
//! millions, are derived when they are asked for.

use std::sync::Arc;

use serde_json::{Value, json};
use vetrun_input::Digest;

use crate::schedule::{self, Position};
use crate::{
    Dataset, ExecutionPolicy, Id, Implementation, Name, ObservationPolicy, Problem, Seed, kind,
};

#[derive(Debug)]
pub struct Experiment {
    pub name: Name,
    pub seed: u64,
    pub scheduling_seed: Seed,
    pub problem: Arc<Problem>,
    pub policy: ExecutionPolicy,
    pub observation_policy: ObservationPolicy,
    pub implementation_repetitions: u64,
    pub measurement_repetitions: u64,
    /// In the order of expansion.
    pub candidates: Vec<Candidate>,
}

/// One implementation on one problem and dataset, with all their parameters chosen.
#[derive(Debug)]
pub struct Candidate {
    pub id: Id<kind::LogicalCandidate>,
    pub case: Option<Name>,
    pub dataset: Arc<DatasetConfiguration>,
    pub problem: Arc<ProblemConfiguration>,
    pub implementation: Arc<ImplementationConfiguration>,
}

#[derive(Debug)]
pub struct DatasetConfiguration {
    pub id: Id<kind::DatasetConfiguration>,
    pub definition: Arc<Dataset>,
    pub parameters: Value,
    pub seed: Seed,
}

#[derive(Debug)]
pub struct ProblemConfiguration {
    pub id: Id<kind::ProblemConfiguration>,
    pub definition: Arc<Problem>,
    pub parameters: Value,
}

#[derive(Debug)]
pub struct ImplementationConfiguration {
    pub id: Id<kind::ImplementationConfiguration>,
    pub definition: Arc<Implementation>,
    pub parameters: Value,
}

/// One implementation repetition of a candidate.
#[derive(Clone, Copy, Debug)]
pub struct Specification<'a> {
    pub id: Id<kind::LogicalSpecification>,
    pub experiment: &'a Experiment,
    pub candidate: &'a Candidate,
    pub repetition: u64,
    /// The implementation's.
    pub seed: Seed,
}

/// One measurement of a specification.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'a> {
    pub id: Id<kind::LogicalAttemptSlot>,
    pub observation: Id<kind::LogicalObservationSlot>,
    pub specification: Specification<'a>,
    pub measurement: u64,
    pub priority: Digest,
}

#[derive(Clone, Copy, Debug)]
pub struct Warmup {
    pub id: Id<kind::LogicalAttemptSlot>,
    pub specification: Id<kind::LogicalSpecification>,
    pub index: u64,
    pub priority: Digest,
}

impl Experiment {
    pub fn specification<'a>(
        &'a self,
        candidate: &'a Candidate,
        repetition: u64,
    ) -> Specification<'a> {
        let Candidate { id, dataset, problem, .. } = candidate;
        let seed = Seed::of_implementation(self.seed, dataset.id, problem.id, repetition);
        let Seed { value, derivation_digest } = seed;
        let id = Id::of_canonical(format_args!(
            concat!(
                r#"{{"candidate":"{}","implementation_repetition":{},"#,
                r#""implementation_seed":{{"derivation_digest":"{}","value":{}}},"#,
                r#""kind":"one_shot","scientific_budget":"none","version":1}}"#,
            ),
            id, repetition, derivation_digest, value
        ));
        Specification { id, experiment: self, candidate, repetition, seed }
    }

    pub fn specifications_of<'a>(
        &'a self,
        candidate: &'a Candidate,
    ) -> impl Iterator<Item = Specification<'a>> {
        (0..self.implementation_repetitions).map(|it| self.specification(candidate, it))
    }

    pub fn specifications(&self) -> impl Iterator<Item = Specification<'_>> {
        self.candidates.iter().flat_map(|candidate| self.specifications_of(candidate))
    }

    /// The measured slots in the plan's order. [`Experiment::schedule`] gives the run's.
    pub fn slots(&self) -> impl Iterator<Item = Slot<'_>> {
        self.specifications().flat_map(Specification::slots)
    }

    pub fn slot(&self, at: Position) -> Option<Slot<'_>> {
        let candidate = self.candidates.get(at.candidate)?;
        Some(self.specification(candidate, at.repetition).slot(at.measurement))
    }

    pub fn specification_count(&self) -> u64 {
        (self.candidates.len() as u64).saturating_mul(self.implementation_repetitions)
    }

    pub fn slot_count(&self) -> u64 {
        self.specification_count().saturating_mul(self.measurement_repetitions)
    }

    /// Warm-ups included.
    pub fn attempt_slot_count(&self) -> u64 {
        let each = self.measurement_repetitions.saturating_add(self.policy.warmup_runs);
        self.specification_count().saturating_mul(each)
    }

    /// The fields of a candidate's identity.
    pub fn candidate_record(&self, candidate: &Candidate) -> Value {
        json!({
            "dataset_configuration": candidate.dataset.id,
            "problem_configuration": candidate.problem.id,
            "implementation_configuration": candidate.implementation.id,
            "execution_policy": self.policy.id(),
            "observation_policy": self.observation_policy.id,
        })
    }
}

pub(crate) type Policies = (Id<kind::ExecutionPolicy>, Id<kind::ObservationPolicy>);

pub(crate) fn candidate_id(
    dataset: &DatasetConfiguration,
    problem: &ProblemConfiguration,
    implementation: &ImplementationConfiguration,
    (execution, observation): Policies,
) -> Id<kind::LogicalCandidate> {
    Id::of_canonical(format_args!(
        concat!(
            r#"{{"dataset_configuration":"{}","execution_policy":"{}","#,
            r#""implementation_configuration":"{}","observation_policy":"{}","#,
            r#""problem_configuration":"{}","version":1}}"#,
        ),
        dataset.id, execution, implementation.id, observation, problem.id
    ))
}

impl DatasetConfiguration {
    pub(crate) fn new(definition: Arc<Dataset>, parameters: Value, experiment_seed: u64) -> Self {
        let seed = Seed::of_dataset(experiment_seed, definition.id, &parameters);
        Self {
            id: Id::of(Self::fields(&definition, &parameters, seed)),
            definition,
            parameters,
            seed,
        }
    }

    pub fn record(&self) -> Value {
        Self::fields(&self.definition, &self.parameters, self.seed)
    }

    fn fields(definition: &Dataset, parameters: &Value, seed: Seed) -> Value {
        json!({"definition": definition.id, "parameters": parameters, "seed": seed})
    }
}

impl ProblemConfiguration {
    pub(crate) fn new(definition: Arc<Problem>, parameters: Value) -> Self {
        Self { id: Id::of(Self::fields(&definition, &parameters)), definition, parameters }
    }

    pub fn record(&self) -> Value {
        Self::fields(&self.definition, &self.parameters)
    }

    fn fields(definition: &Problem, parameters: &Value) -> Value {
        json!({"definition": definition.id, "parameters": parameters})
    }
}

impl ImplementationConfiguration {
    pub(crate) fn new(definition: Arc<Implementation>, parameters: Value) -> Self {
        Self { id: Id::of(Self::fields(&definition, &parameters)), definition, parameters }
    }

    pub fn record(&self) -> Value {
        Self::fields(&self.definition, &self.parameters)
    }

    fn fields(Implementation { id, worker, .. }: &Implementation, parameters: &Value) -> Value {
        json!({"definition": id, "parameters": parameters, "environment": worker.environment.id})
    }
}

impl<'a> Specification<'a> {
    pub fn record(&self) -> Value {
        json!({
            "kind": "one_shot",
            "candidate": self.candidate.id,
            "scientific_budget": "none",
            "implementation_repetition": self.repetition,
            "implementation_seed": self.seed,
        })
    }

    pub fn observation_slot(&self, measurement: u64) -> Id<kind::LogicalObservationSlot> {
        Id::of_canonical(format_args!(
            r#"{{"measurement_index":{measurement},"specification":"{}","version":1}}"#,
            self.id
        ))
    }

    pub fn slot(self, measurement: u64) -> Slot<'a> {
        let observation = self.observation_slot(measurement);
        let priority = schedule::measured_priority(self.experiment.scheduling_seed, observation);
        let role = format_args!(r#"{{"kind":"measured","observation_slot":"{observation}"}}"#);
        let id = self.attempt_slot(role, priority);
        Slot { id, observation, specification: self, measurement, priority }
    }

    pub fn slots(self) -> impl Iterator<Item = Slot<'a>> {
        (0..self.experiment.measurement_repetitions).map(move |index| self.slot(index))
    }

    pub fn warmups(self) -> impl Iterator<Item = Warmup> {
        (0..self.experiment.policy.warmup_runs).map(move |index| {
            let priority =
                schedule::warmup_priority(self.experiment.scheduling_seed, self.id, index);
            let role = format_args!(r#"{{"kind":"warmup","warmup_index":{index}}}"#);
            Warmup {
                id: self.attempt_slot(role, priority),
                specification: self.id,
                index,
                priority,
            }
        })
    }

    fn attempt_slot(
        &self,
        role: std::fmt::Arguments<'_>,
        priority: Digest,
    ) -> Id<kind::LogicalAttemptSlot> {
        Id::of_canonical(format_args!(
            r#"{{"role":{role},"scheduling_priority":"{priority}","specification":"{}","version":1}}"#,
            self.id
        ))
    }
}

impl Slot<'_> {
    pub fn record(&self) -> Value {
        let role = json!({"kind": "measured", "observation_slot": self.observation});
        json!({"specification": self.specification.id, "scheduling_priority": self.priority, "role": role})
    }

    pub fn observation_record(&self) -> Value {
        json!({"specification": self.specification.id, "measurement_index": self.measurement})
    }
}

impl Warmup {
    pub fn record(&self) -> Value {
        let role = json!({"kind": "warmup", "warmup_index": self.index});
        json!({"specification": self.specification, "scheduling_priority": self.priority, "role": role})
    }
}
