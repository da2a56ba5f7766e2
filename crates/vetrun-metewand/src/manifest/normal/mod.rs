//! A manifest with its defaults filled in and its short forms written out. Manifests that mean the
//! same have one normal form, and the manifest hash is over that.

mod contract;
mod parameters;
mod profile;
mod references;
mod worker;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use vetrun_input::{Digest, Located, Reader, Span};

use super::experiment::{self, ObservationPolicy};
use super::values::{Declaration, Distinct, drop_fields};
use super::{Experiment, Manifest, Named, component};
use crate::protocol::Role;
use crate::{
    Capability, EnvironmentKind, ExecutionPolicy, Name, RemoteSource, RepositoryPath, Version1,
};
pub(crate) use contract::{Contract, ContractSource, Problem};
pub(crate) use parameters::Parameters;
pub(crate) use worker::Worker;

/// The policies of an experiment that names none. No manifest can write these names.
const DEFAULT_EXECUTION_POLICY: &str = "@local";
const DEFAULT_OBSERVATION_POLICY: &str = "@final";

#[derive(Serialize)]
pub(crate) struct Normal {
    version: Version1,
    pub(crate) name: Name,
    pub(crate) datasets: BTreeMap<Name, Dataset>,
    pub(crate) problems: BTreeMap<Name, Problem>,
    pub(crate) implementations: BTreeMap<Name, Implementation>,
    pub(crate) environments: BTreeMap<Name, Environment>,
    pub(crate) experiments: Vec<Experiment>,
    #[serde(serialize_with = "policies")]
    pub(crate) execution_policies: Named<ExecutionPolicy>,
    pub(crate) observation_policies: BTreeMap<Name, Value>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a benchmark defines few datasets")]
pub(crate) enum Dataset {
    Fixed {
        output_schema: Located<Declaration>,
        sources: Distinct<RepositoryPath, 0>,
    },
    Generated {
        output_schema: Located<Declaration>,
        #[serde(flatten)]
        parameters: Parameters,
        source: Option<RemoteSource>,
        worker: Worker,
    },
}

#[derive(Serialize)]
pub(crate) struct Implementation {
    pub(crate) worker: Worker,
    pub(crate) problem_contracts: Distinct<Name, 0>,
    pub(crate) capabilities: Vec<Capability>,
    #[serde(flatten)]
    pub(crate) parameters: Parameters,
}

#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Environment {
    #[serde(skip)]
    pub(crate) kind: EnvironmentKind,
    pub(crate) definition: Value,
}

fn policies<S: Serializer>(all: &Named<ExecutionPolicy>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(all.iter().map(|(name, policy)| {
        let mut settings = json!(policy);
        settings["version"] = 1.into();
        settings.as_object_mut().and_then(|settings| settings.remove("name"));
        (name, settings)
    }))
}

struct Normalizer<'a> {
    reader: &'a mut Reader,
    environments: BTreeMap<Name, Environment>,
}

impl Normal {
    /// What has an error is reported and left out.
    pub(crate) fn of(manifest: Manifest, reader: &mut Reader) -> Self {
        let Manifest { version, name, mut experiments, .. } = manifest;
        let environments = each(manifest.environments, |_, it| Some(Environment::of(&it, reader)));
        let mut normalizer = Normalizer { reader, environments };
        let datasets = each(manifest.datasets, |_, it| normalizer.dataset(it));
        let only_problem =
            manifest.problems.keys().next().filter(|_| manifest.problems.len() == 1).cloned();
        let problems = each(manifest.problems, |name, it| normalizer.problem(name, it));
        let implementations = each(manifest.implementations, |_, it| {
            normalizer.implementation(it, only_problem.as_ref())
        });

        let mut execution_policies = each(manifest.execution_policies, |name, it| {
            Some(Located { value: it.value.named(name.clone()), span: it.span })
        });
        let mut observation_policies =
            each(manifest.observation_policies, |_, it| Some(observation(it.value)));
        for Experiment { name, execution_policy, observation_policy, .. } in &mut experiments {
            let (span, named) = (name.span, |name: &str| Name(name.to_owned()));
            execution_policy.get_or_insert_with(|| {
                let name = named(DEFAULT_EXECUTION_POLICY);
                let value = experiment::ExecutionPolicy::default().named(name.clone());
                execution_policies.insert(name.clone(), Located { value, span });
                Located { value: name, span }
            });
            observation_policy.get_or_insert_with(|| {
                let name = named(DEFAULT_OBSERVATION_POLICY);
                observation_policies.insert(name.clone(), observation(ObservationPolicy::OneShot));
                Located { value: name, span }
            });
        }
        let environments = normalizer.environments;
        Self {
            version,
            name,
            datasets,
            problems,
            implementations,
            environments,
            experiments,
            execution_policies,
            observation_policies,
        }
    }

    pub(crate) fn hash(&self) -> Digest {
        Digest::of(&crate::canonical::to_vec(&json!(self)))
    }
}

fn each<T, U>(
    all: Named<T>,
    mut convert: impl FnMut(&Name, Located<T>) -> Option<U>,
) -> BTreeMap<Name, U> {
    all.into_iter().filter_map(|(name, it)| convert(&name, it).map(|it| (name, it))).collect()
}

fn observation(policy: ObservationPolicy) -> Value {
    match policy {
        ObservationPolicy::OneShot => json!({"version": 1, "kind": "one_shot"}),
        ObservationPolicy::Profile(policy) => profile::policy(policy),
    }
}

/// Reports that a key is missing from `within`.
fn needed<T>(value: Option<T>, key: &str, within: Span, reader: &mut Reader) -> Option<T> {
    if value.is_none() {
        reader.error(within, format!("`{key}` is missing"), "add it");
    }
    value
}

/// Reports each key that is there, and has no meaning for `what`.
fn refuse(keys: &[(&str, bool)], what: &str, within: Span, reader: &mut Reader) {
    for (key, _) in keys.iter().filter(|(_, is_given)| *is_given) {
        reader.error(within, format!("`{key}` does not apply to {what}"), "remove it");
    }
}

impl Environment {
    fn of(written: &Located<component::Environment>, reader: &mut Reader) -> Self {
        let (kind, mut definition) = (written.kind, json!(written));
        drop_fields(&mut definition, Value::is_null);
        let [required, optional] = component::keys_of(kind);
        for key in required {
            needed(definition.get(key.replace('-', "_")), key, written.span, reader);
        }
        for key in definition.as_object().into_iter().flat_map(|fields| fields.keys()) {
            let key = &*key.replace('_', "-");
            let is_stray = key != "kind" && !required.contains(&key) && !optional.contains(&key);
            refuse(&[(key, is_stray)], &format!("the kind `{kind}`"), written.span, reader);
        }
        let is_pinned = |image: &str| {
            image
                .rsplit_once("@sha256:")
                .is_some_and(|(_, digest)| digest.parse::<Digest>().is_ok())
        };
        if let Some(image) = written.image.as_ref().filter(|image| !is_pinned(image)) {
            reader.error(
                image.span,
                "this image is not pinned",
                "end it with `@sha256:` and its digest",
            );
        }
        drop_fields(&mut definition, |it| it.as_array().is_some_and(Vec::is_empty));
        Self { kind, definition }
    }
}

impl Dataset {
    pub(crate) fn output_schema(&self) -> &Located<Declaration> {
        match self {
            Self::Fixed { output_schema, .. } | Self::Generated { output_schema, .. } => {
                output_schema
            }
        }
    }

    pub(crate) fn parameters(&self) -> Option<&Parameters> {
        match self {
            Self::Fixed { .. } => None,
            Self::Generated { parameters, .. } => Some(parameters),
        }
    }
}

impl Normalizer<'_> {
    fn dataset(
        &mut self,
        Located { value: written, span }: Located<component::Dataset>,
    ) -> Option<Dataset> {
        let worker = component::Worker::from(&written);
        if worker.runner.is_none() && worker.function.is_none() {
            let strays = [
                ("entrypoint", worker.entrypoint.is_some()),
                ("program", worker.program.is_some()),
                ("args", worker.args.is_some()),
                ("environment", worker.environment.is_some()),
                ("protocol-transport", worker.protocol_transport.is_some()),
                ("parameters", written.parameters.is_some()),
                ("parameter-schema", written.parameter_schema.is_some()),
                ("parameter-defaults", written.parameter_defaults.is_some()),
                ("source", written.source.is_some()),
            ];
            refuse(&strays, "a dataset without a `runner`", span, self.reader);
            let sources =
                needed(worker.sources.filter(|it| !it.is_empty()), "sources", span, self.reader);
            let output_schema = needed(written.output_schema, "output-schema", span, self.reader)?;
            return Some(Dataset::Fixed { output_schema, sources: sources? });
        }
        let usual = worker.function.as_ref().map(|_| worker::function_dataset(span));
        let output_schema = written.output_schema.or(usual);
        let output_schema = needed(output_schema, "output-schema", span, self.reader);
        let declared = (written.parameters, written.parameter_schema, written.parameter_defaults);
        let parameters = Parameters::of(declared, span, self.reader);
        if let Some(source) = &written.source
            && let Err(error) = jsonschema::Uri::parse(source.url.as_str())
        {
            self.reader.error(
                source.span,
                format!("`url` is invalid: {error}"),
                "write a whole URL, with `%20` for a space",
            );
        }
        let worker = self.worker(worker, Role::DatasetMaterializer, span)?;
        let source = written.source.map(|it| it.value);
        Some(Dataset::Generated { output_schema: output_schema?, parameters, source, worker })
    }

    /// A function solves `only_problem` unless it names others.
    fn implementation(
        &mut self,
        written: Located<component::Implementation>,
        only_problem: Option<&Name>,
    ) -> Option<Implementation> {
        let Located { value: written, span } = written;
        let is_function = written.function.is_some();
        let worker = self.worker((&written).into(), Role::Implementation, span);
        let declared = (written.parameters, written.parameter_schema, written.parameter_defaults);
        let parameters = Parameters::of(declared, span, self.reader);
        let problems = written.problem_contracts.filter(|it| !it.is_empty());
        let only = only_problem.filter(|_| is_function).cloned();
        let problems = problems.or(only.map(|value| Distinct(vec![Located { value, span }])));
        let problem_contracts = needed(problems, "problem-contracts", span, self.reader);
        let capabilities = written.capabilities.filter(|it| !it.is_empty());
        for capability in capabilities.iter().flat_map(|it| it.iter()) {
            let is_only_reported = matches!(
                capability.value,
                Capability::ManagedOutputs | Capability::ProblemSemantics
            );
            if is_only_reported || (is_function && capability.value != Capability::OneShot) {
                let cause = format!("this cannot declare `{capability}`");
                self.reader.error(capability.span, cause, "write `capabilities: [one_shot]`");
            }
        }
        let capabilities =
            capabilities.map(|it| it.values()).filter(|it| it != &[Capability::Applicability]);
        let capabilities = capabilities.or_else(|| is_function.then(|| vec![Capability::OneShot]));
        if capabilities.is_none() {
            self.reader.error(
                span,
                "this has no way to give a result",
                "write `capabilities: [one_shot]`",
            );
        }
        Some(Implementation {
            worker: worker?,
            problem_contracts: problem_contracts?,
            capabilities: capabilities?,
            parameters,
        })
    }
}
