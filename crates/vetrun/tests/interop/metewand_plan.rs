//! Metewand's own vectors, and what its release 0.3.0 printed.

use std::fs;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::canonical::{self, NotCanonical};
use vetrun_metewand::{AnyId, Block, Diagnostic, Id, Kind, Seed, kind};

use crate::given;
use crate::support::Project;

fn corpus(path: &str) -> PathBuf {
    given("INTEROP_CORPUS").join("metewand").join(path)
}

fn fixture(path: &str) -> Value {
    serde_json::from_slice(&fs::read(corpus("fixtures").join(path)).unwrap()).unwrap()
}

fn each(list: &Value, count: usize) -> &[Value] {
    assert_eq!(list.as_array().unwrap().len(), count);
    list.as_array().unwrap()
}

fn field<T: DeserializeOwned>(vector: &Value, name: &str) -> T {
    serde_json::from_value(vector[name].clone()).unwrap()
}

fn plan_only() -> Project {
    let (project, source) = (Project::new(), corpus("observed-0.3.0/plan-only"));
    let entries = walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        let name = file.path().strip_prefix(&source).unwrap().to_str().unwrap();
        project.write(name, fs::read(file.path()).unwrap());
    }
    project
}

#[test]
fn check_and_plan_print_the_bytes_that_the_original_did() {
    let project = plan_only();
    for command in ["check", "plan"] {
        let ran = project.vetrun(&format!("as metewand {command} --output json")).exits(0);
        assert_eq!(ran.stdout, project.read(&format!("{command}.json")));
    }
}

#[test]
fn the_baselines_example_loads_though_the_later_release_refuses_it() {
    let project = plan_only();
    project.write("worker.py", "");
    for file in ["metewand.yaml", "problem.yaml", "schemas/semantics.json"] {
        project.write(file, fs::read(corpus("examples/fixed-dataset").join(file)).unwrap());
    }
    let plan = project.vetrun("as metewand plan --output json").exits(0).json();
    assert_eq!(plan["data"]["summary"]["attempt_slots"], 1);
}

/// Their files are not in the corpus, so reading gets as far as looking for those.
#[test]
fn the_complete_manifest_and_contract_are_read() {
    let project = Project::new();
    for (file, kind) in
        [("metewand.yaml", "manifest"), ("problems/example.yaml", "problem-contract")]
    {
        project
            .write(file, fs::read(corpus(&format!("fixtures/{kind}/v1/complete.yaml"))).unwrap());
    }
    let refusal = project.vetrun("as metewand check --output json").exits(4).json();
    for cause in each(&refusal["data"]["causes"], 7) {
        assert_eq!(cause["code"], "repository_file_access_failed");
        assert!(cause["message"].as_str().unwrap().contains("schemas/"), "{cause}");
    }
}

#[test]
fn canonical_json_is_as_the_vectors_have_it() {
    let vectors = fixture("canonical-json/v1.json");
    let parse = |vector: &Value| canonical::parse(vector["input"].as_str().unwrap().as_bytes());
    for vector in each(&vectors["accepted"], 7) {
        assert_eq!(canonical::to_string(&parse(vector).unwrap()), vector["canonical"]);
    }
    for vector in each(&vectors["rejected"], 15) {
        let is_unsafe = matches!(parse(vector).unwrap_err(), NotCanonical::UnsafeInteger(_));
        assert_eq!(is_unsafe, vector["kind"] == "unsafe_integer", "{vector}");
    }
}

/// The identity and the canonical body of what `body` is the body of.
fn identify<K: Kind>(mut body: Value) -> (AnyId, String) {
    body.as_object_mut().unwrap().remove("version");
    let content = if K::IS_RESOURCE { body["value"].take() } else { body };
    (Id::<K>::of(content.clone()).any(), canonical::to_string(&Id::<K>::body(content)))
}

#[test]
fn identities_are_as_the_vectors_have_them() {
    macro_rules! identifiers {
        ($($kind:ident)*) => {
            [$((kind::$kind::NAME, identify::<kind::$kind> as fn(Value) -> (AnyId, String))),*]
        };
    }
    let identifiers = identifiers!(
        Artifact Attempt DatasetConfiguration DatasetDefinition DatasetInstance EnvironmentDefinition
        ExecutionPolicy ExecutorDefinition ImplementationConfiguration ImplementationDefinition
        LogicalAttemptSlot LogicalCandidate LogicalObservationSlot LogicalSpecification Observation
        ObservationPolicy ProblemConfiguration ProblemContract ProblemDefinition ProblemInstance
        ResolvedAttemptSlot ResolvedEnvironment ResolvedLaunch ResolvedObservationSlot
        ResolvedSpecification ResolvedWorker Schema SourceBundle WorkerDefinition
    );
    let vectors = fixture("identities/v1.json");
    let vectors = Value::from_iter(vectors["vectors"].as_object().unwrap().values().cloned());
    for vector in each(&vectors, 33) {
        let (_, identify) = identifiers.iter().find(|(name, _)| vector["kind"] == *name).unwrap();
        let body: String = field(vector, "canonical");
        assert_eq!(
            identify(canonical::parse(body.as_bytes()).unwrap()),
            (field(vector, "identity"), body)
        );
    }

    let derivation =
        fs::read_to_string(corpus("fixtures/identities/dataset-derivation-v1.json")).unwrap();
    let (id, body) =
        identify::<kind::DatasetDerivation>(canonical::parse(derivation.as_bytes()).unwrap());
    assert_eq!(body, derivation.trim_end());
    let digest = Digest::of(format!("dataset-derivation\0{body}").as_bytes());
    assert_eq!(id.to_string(), format!("mw1-dataset-derivation-{digest}"));

    for vector in each(&fixture("identities/diagnostics-v1.json")["vectors"], 2) {
        assert_eq!(field::<Diagnostic>(vector, "diagnostic").id(), field(vector, "id"));
    }
}

#[test]
fn seeds_and_block_priorities_are_as_the_vectors_have_them() {
    let vectors = fixture("seeds/v1.json");
    let [dataset, implementation, scheduling] =
        ["dataset", "implementation", "scheduling"].map(|role| &each(&vectors[role], 1)[0]);
    let seeds = [
        Seed::of_dataset(42, field(dataset, "dataset_definition"), &dataset["dataset_parameters"]),
        Seed::of_implementation(
            42,
            field(implementation, "dataset_configuration"),
            field(implementation, "problem_configuration"),
            field(implementation, "implementation_repetition"),
        ),
        Seed::of_scheduling(42, "benchmark-v1", "scaling"),
    ];
    for (seed, vector) in seeds.into_iter().zip([dataset, implementation, scheduling]) {
        assert_eq!(
            json!(seed),
            json!({"value": vector["value"], "derivation_digest": vector["digest"]})
        );
    }

    let vectors = fixture("scheduling/v1.json");
    let seed = Seed { value: 0, derivation_digest: field(&vectors, "scheduling_seed_digest") };
    for vector in each(&vectors["blocks"], 5) {
        let block = Block {
            dataset_instance: field(vector, "dataset_instance"),
            problem_configuration: field(vector, "problem_configuration"),
            implementation_repetition: field(vector, "implementation_repetition"),
            measurement_index: field(vector, "measurement_index"),
        };
        assert_eq!(block.priority(seed), field(vector, "priority"));
    }
}
