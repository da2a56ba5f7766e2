//! Identifies each definition by its settings and the contents of its files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};
use vetrun_input::{Located, Shorthand};

use super::{Fault, Files, Placed};
use crate::catalog::path_of;
use crate::manifest::normal::{self, Normal};
use crate::manifest::{self, Declaration, Example};
use crate::{
    BadSource, Contract, Dataset, Environment, Id, Implementation, Name, Origin, Problem,
    Reference, ReferenceCase, Repository, RepositoryPath, Schema, SourceBundle, Worker,
};

pub(super) struct Definer<'a> {
    normal: &'a Normal,
    files: &'a mut Files,
    /// What has been defined so far.
    repository: Repository,
    /// By their patterns, so that files which several workers share are read once.
    bundles: BTreeMap<Vec<RepositoryPath>, Arc<SourceBundle>>,
}

impl<'a> Definer<'a> {
    pub(super) fn new(
        normal: &'a Normal,
        schemas: BTreeMap<RepositoryPath, Arc<Schema>>,
        files: &'a mut Files,
    ) -> Self {
        let environments = normal.environments.iter().map(|(name, it)| {
            (name.clone(), Arc::new(Environment::new(name.clone(), it.kind, &it.definition)))
        });
        let repository = Repository {
            root: files.root.clone(),
            name: normal.name.clone(),
            manifest_hash: normal.hash(),
            environments: environments.collect(),
            datasets: BTreeMap::new(),
            problems: BTreeMap::new(),
            implementations: BTreeMap::new(),
            schemas,
            source_bundles: Vec::new(),
            experiments: Vec::new(),
        };
        Self { normal, files, repository, bundles: BTreeMap::new() }
    }

    /// What has an error is reported and left out.
    pub(super) fn define(mut self, contracts: &BTreeMap<&Name, Placed<'_>>) -> Repository {
        for (name, dataset) in &self.normal.datasets {
            let dataset = self.dataset(name, dataset);
            self.repository.datasets.extend(dataset.map(|it| (name.clone(), Arc::new(it))));
        }
        for ((name, problem), contract) in self.normal.problems.iter().zip(contracts.values()) {
            let problem = self.problem(name, problem, contract);
            self.repository.problems.extend(problem.map(|it| (name.clone(), Arc::new(it))));
        }
        for (name, implementation) in &self.normal.implementations {
            let implementation = self.implementation(name, implementation);
            self.repository
                .implementations
                .extend(implementation.map(|it| (name.clone(), Arc::new(it))));
        }
        Repository { source_bundles: self.bundles.into_values().collect(), ..self.repository }
    }

    fn schema(&self, declared: &Declaration, folder: &str) -> Option<Arc<Schema>> {
        self.repository.schemas.get(&path_of(declared, folder)).cloned()
    }

    fn read_bundle(&mut self, patterns: &[Located<RepositoryPath>]) -> Option<SourceBundle> {
        let plain = Vec::from_iter(patterns.iter().map(|it| it.value.clone()));
        let report = |BadSource { index, cause }| {
            let help = "check the path, which starts from the manifest's folder";
            self.files.error(Fault::Sources, patterns.get(index).map(|it| it.span), cause, help);
        };
        SourceBundle::read(&self.repository.root, &plain).map_err(report).ok()
    }

    fn bundle(&mut self, patterns: &[Located<RepositoryPath>]) -> Option<Arc<SourceBundle>> {
        let mut patterns = patterns.to_vec();
        patterns.sort_unstable_by(|one, other| one.value.cmp(&other.value));
        let key = Vec::from_iter(patterns.iter().map(|it| it.value.clone()));
        if let Some(known) = self.bundles.get(&key) {
            return Some(Arc::clone(known));
        }
        let bundle = Arc::new(self.read_bundle(&patterns)?);
        self.bundles.insert(key, Arc::clone(&bundle));
        Some(bundle)
    }

    fn worker(&mut self, worker: &normal::Worker) -> Option<Worker> {
        let sources = match &worker.sources {
            Some(patterns) => Some(self.bundle(patterns)?),
            None => None,
        };
        let environment = Arc::clone(self.repository.environments.get(&worker.environment.value)?);
        Some(Worker::new(
            worker.launch.clone(),
            worker.args.clone(),
            sources,
            environment,
            worker.transport,
        ))
    }

    fn dataset(&mut self, name: &Name, dataset: &normal::Dataset) -> Option<Dataset> {
        let output_schema = self.schema(dataset.output_schema(), "")?;
        let (origin, parameters) = match dataset {
            normal::Dataset::Fixed { sources, .. } => (Origin::Fixed(self.bundle(sources)?), None),
            normal::Dataset::Generated { parameters, source, worker, .. } => {
                let origin = Origin::Generated {
                    materializer: self.worker(worker)?,
                    source: source.clone(),
                };
                (
                    origin,
                    Some((self.schema(&parameters.schema, "")?.id, json!(parameters.defaults))),
                )
            }
        };
        Some(Dataset::new(name.clone(), output_schema, origin, parameters))
    }

    fn problem(
        &mut self,
        name: &Name,
        problem: &normal::Problem,
        placed: &Placed<'_>,
    ) -> Option<Problem> {
        let (contract, evaluator) = (self.contract(placed), self.worker(&problem.evaluator));
        let (contract, evaluator) = (contract?, evaluator?);
        let defaults = placed.contract.parameters.defaults.as_ref().map(|it| &it.0);
        let record = json!({
            "name": name,
            "contract": contract.id,
            "parameter_defaults": defaults,
            "evaluator": evaluator.record,
        });
        let parameter_defaults = defaults.cloned().unwrap_or(json!({}));
        Some(Problem {
            name: name.clone(),
            id: Id::of(record.clone()),
            contract,
            evaluator,
            parameter_defaults,
            record,
        })
    }

    fn contract(&mut self, &Placed { contract, folder, path }: &Placed<'_>) -> Option<Contract> {
        let parameter_schema = self.schema(&contract.parameters.schema, folder)?;
        let dataset_schemas = contract.dataset_schemas.iter().map(|it| self.schema(it, folder));
        let dataset_schemas = dataset_schemas.collect::<Option<Vec<_>>>()?;
        let result_schema = self.schema(&contract.result_schema, folder)?;
        let metric_schema = self.schema(&contract.metric_schema, folder)?;
        let semantics_schema =
            contract.semantics_schema.as_ref().and_then(|it| self.schema(it, folder));
        // A schema from before `preprocessing` was filled in may allow only what is written.
        if let Some(schema) =
            semantics_schema.as_ref().filter(|it| it.objection(&contract.semantics).is_some())
            && let Some(objection) = schema.objection(&contract.written_semantics.0)
        {
            let cause = format!("the semantics do not fit `{}`: {objection}", schema.path);
            self.files.error(
                Fault::Contract,
                contract.written_semantics.span,
                cause,
                "mend them or their schema",
            );
        }

        let mut record = json!(contract);
        record["parameter_schema"] = json!(parameter_schema.id);
        record["dataset_schemas"] = dataset_schemas.iter().map(|it| json!(it.id)).collect();
        record["result_schema"] = json!(result_schema.id);
        record["metric_schema"] = json!(metric_schema.id);
        record["semantics_schema"] = json!(semantics_schema.map(|it| it.id));
        let cases = contract.reference_cases.iter().zip(record["reference_cases"].as_array_mut()?);
        let cases = Vec::from_iter(cases.map(|(case, record)| self.reference_case(case, record)));
        Some(Contract {
            id: Id::of(record.clone()),
            path: path.cloned(),
            parameter_schema,
            dataset_schemas,
            result_schema,
            metric_schema,
            allowed_timing_scopes: contract.allowed_timing_scopes.clone(),
            semantics: contract.semantics.clone(),
            reference_cases: cases.into_iter().collect::<Option<_>>()?,
            record,
        })
    }

    fn reference_case(
        &mut self,
        case: &manifest::ReferenceCase,
        record: &mut Value,
    ) -> Option<ReferenceCase> {
        let dataset = case.dataset.as_ref().map(|it| self.reference(it, &mut record["dataset"]));
        let result = self.reference(&case.result, &mut record["result"]);
        let expected_metrics =
            self.reference(&case.expected_metrics, &mut record["expected_metrics"]);
        Some(ReferenceCase {
            dataset: dataset.map_or(Some(None), |it| it.map(Some))?,
            result: result?,
            expected_metrics: expected_metrics?,
            expected_verdict: case.expected_verdict,
        })
    }

    fn reference(
        &mut self,
        example: &Located<Shorthand<Example>>,
        record: &mut Value,
    ) -> Option<Reference> {
        match &example.0 {
            Example::Inline(value) => {
                *record = json!({"inline": value});
                Some(Reference::Inline(value.clone()))
            }
            Example::Path(path) => {
                let content =
                    self.read_bundle(&[Located { value: path.clone(), span: example.span }])?;
                *record = json!({"path": path, "content": content.id});
                Some(Reference::Path(path.clone()))
            }
        }
    }

    fn implementation(
        &mut self,
        name: &Name,
        written: &normal::Implementation,
    ) -> Option<Implementation> {
        let (worker, problems) =
            (self.worker(&written.worker)?, written.problem_contracts.values());
        let solved = problems.iter().map(|name| Some(self.repository.problems.get(name)?.id));
        let solved = solved.collect::<Option<BTreeSet<_>>>()?;
        let capabilities = written.capabilities.clone();
        let record = json!({
            "name": name,
            "worker": worker.record,
            "problem_contracts": solved,
            "parameter_schema": self.schema(&written.parameters.schema, "")?.id,
            "parameter_defaults": written.parameters.defaults,
            "capabilities": BTreeSet::from_iter(capabilities.iter().map(|it| it.as_str())),
        });
        Some(Implementation {
            name: name.clone(),
            id: Id::of(record.clone()),
            worker,
            problems,
            capabilities,
            record,
        })
    }
}
