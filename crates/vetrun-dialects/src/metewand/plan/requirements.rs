//! What a run of the plan would need.

use serde_json::{Value, json};
use vetrun_metewand::{Environment, EnvironmentKind, Launch, Name, Origin, Repository, Worker};

pub(super) fn of(repository: &Repository) -> Value {
    let environments = repository.environments.values();
    let environments =
        environments.map(|it| json!({"name": it.name, "requirement": environment(it)}));
    let components = components(repository).map(
        |(role, name, requirement)| json!({"role": role, "name": name, "requirement": requirement}),
    );
    let controls = repository.experiments.iter().map(|experiment| {
        let Value::Object(settings) = json!(experiment.policy) else { return Value::Null };
        let settings =
            settings.into_iter().filter(|(key, _)| key != "name" && key != "max_concurrency");
        [("experiment".to_owned(), json!(experiment.name))].into_iter().chain(settings).collect()
    });
    json!({
        "artifacts": {
            "problem_contracts": repository.problems.len(),
            "schemas": repository.schemas.len(),
            "source_bundles": repository.source_bundle_count(),
        },
        "executor": "local_process_unresolved",
        "environments": Value::from_iter(environments),
        "components": Value::from_iter(components),
        "controls": Value::from_iter(controls),
    })
}

fn environment(environment: &Environment) -> &'static str {
    match environment.kind {
        EnvironmentKind::Local => "use the existing host context; no build",
        EnvironmentKind::Uv => "resolve and provision the declared uv project",
        EnvironmentKind::Renv => "resolve and provision the declared renv project",
        EnvironmentKind::Nix => "resolve and realize the declared Nix output",
        EnvironmentKind::Oci => "retrieve the pinned OCI image",
    }
}

/// The role, name and need of each.
pub(super) fn components(repository: &Repository) -> impl Iterator<Item = (&str, &Name, String)> {
    let datasets = repository.datasets.values().map(|it| match &it.origin {
        Origin::Generated { materializer, source } => {
            let download = if source.is_some() { "; pinned download required" } else { "" };
            ("dataset_materializer", &it.name, worker(materializer) + download)
        }
        Origin::Fixed(_) | Origin::Unit => {
            ("dataset", &it.name, "read declared local artifact".to_owned())
        }
    });
    let evaluators = repository
        .problems
        .values()
        .map(|it| ("problem_evaluator", &it.name, worker(&it.evaluator)));
    let implementations = repository.implementations.values();
    datasets
        .chain(evaluators)
        .chain(implementations.map(|it| ("implementation_worker", &it.name, worker(&it.worker))))
}

fn worker(Worker { launch, environment, args, .. }: &Worker) -> String {
    let started = match launch {
        Launch::Command { program } => format!("command `{program}`"),
        Launch::Interpreted { runner, entrypoint } => format!("{runner} entrypoint `{entrypoint}`"),
        Launch::Function { runner, .. } => format!("command `{}`", runner.program()),
    };
    format!("{started} in environment `{}` with args {args:?}", environment.name)
}
