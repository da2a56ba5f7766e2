//! Seeds. Each depends on what it randomizes and on nothing else, so that rival implementations
//! share one and a new experiment changes none.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vetrun_input::Digest;

use crate::{Id, kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "seed")]
pub struct Seed {
    /// What a worker is given: the digest's first 53 bits.
    #[schemars(with = "crate::Natural")]
    pub value: u64,
    pub derivation_digest: Digest,
}

impl Seed {
    pub fn of_dataset(
        experiment_seed: u64,
        definition: Id<kind::DatasetDefinition>,
        parameters: &Value,
    ) -> Self {
        let fields = json!({
            "experiment_seed": experiment_seed,
            "dataset_definition": definition,
            "dataset_parameters": parameters,
        });
        Self::derive("metewand-seed-v1\0dataset", &fields)
    }

    pub fn of_implementation(
        experiment_seed: u64,
        dataset: Id<kind::DatasetConfiguration>,
        problem: Id<kind::ProblemConfiguration>,
        repetition: u64,
    ) -> Self {
        let fields = json!({
            "experiment_seed": experiment_seed,
            "dataset_configuration": dataset,
            "problem_configuration": problem,
            "implementation_repetition": repetition,
        });
        Self::derive("metewand-seed-v1\0implementation", &fields)
    }

    pub fn of_scheduling(experiment_seed: u64, benchmark: &str, experiment: &str) -> Self {
        let fields = json!({
            "experiment_seed": experiment_seed,
            "benchmark_name": benchmark,
            "experiment_name": experiment,
            "scheduling_policy_version": 1,
        });
        Self::derive("metewand-seed-v1\0scheduling", &fields)
    }

    fn derive(domain: &str, fields: &Value) -> Self {
        let derivation_digest = Digest::of_json(domain, fields);
        let first = derivation_digest.as_bytes().first_chunk().copied().unwrap_or_default();
        Self { value: u64::from_be_bytes(first) >> 11, derivation_digest }
    }
}
