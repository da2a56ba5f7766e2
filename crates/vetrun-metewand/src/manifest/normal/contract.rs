//! A problem and its contract.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};
use vetrun_input::{Located, Reader, Shorthand, Span};

use super::worker::function_dataset;
use super::{Normalizer, Parameters, Worker, needed, profile, refuse};
use crate::manifest::compact::{self, Fields, Place};
use crate::manifest::contract::{self, Budget, ContractFile, ReferenceCase, Source, Terms};
use crate::manifest::values::{Declaration, Distinct, Object};
use crate::protocol::Role;
use crate::{Launch, Name, RepositoryPath, TimingScope, Version1};

pub(crate) struct Problem {
    pub(crate) contract: ContractSource,
    /// Those beside the contract, and not those of its compact `parameters`.
    pub(crate) defaults: Option<Located<Object>>,
    pub(crate) evaluator: Worker,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum ContractSource {
    File(Located<RepositoryPath>),
    Inline(Box<Contract>),
}

#[derive(Serialize)]
pub(crate) struct Contract {
    version: Version1,
    name: Name,
    family: Name,
    #[serde(rename = "parameter_schema", serialize_with = "schema_alone")]
    pub(crate) parameters: Parameters,
    pub(crate) dataset_schemas: Vec<Located<Declaration>>,
    pub(crate) result_schema: Located<Declaration>,
    pub(crate) metric_schema: Located<Declaration>,
    pub(crate) semantics_schema: Option<Located<Declaration>>,
    pub(crate) allowed_timing_scopes: Vec<TimingScope>,
    supported_budgets: [Budget; 1],
    pub(crate) semantics: Value,
    /// Without the groups of rules that were left out.
    #[serde(skip)]
    pub(crate) written_semantics: Located<Object>,
    pub(crate) reference_cases: Vec<Located<ReferenceCase>>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    instrumented_scopes: Map<String, Value>,
}

fn schema_alone<S: Serializer>(parameters: &Parameters, serializer: S) -> Result<S::Ok, S::Error> {
    parameters.schema.serialize(serializer)
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { contract, defaults, evaluator } = self;
        let mut problem =
            json!({"contract": contract, "parameter_defaults": defaults, "evaluator": evaluator});
        if let ContractSource::Inline(contract) = contract {
            let Parameters { defaults, grids, .. } = &contract.parameters;
            problem["parameter_defaults"] = json!(defaults);
            if !grids.is_empty() {
                problem["parameter_grids"] = json!(grids);
            }
        }
        problem.serialize(serializer)
    }
}

impl Normalizer<'_> {
    pub(super) fn problem(
        &mut self,
        name: &Name,
        written: Located<contract::Problem>,
    ) -> Option<Problem> {
        let Located { value: mut written, span } = written;
        let evaluator = self.worker(
            (&written.evaluator.value).into(),
            Role::ProblemEvaluator,
            written.evaluator.span,
        );
        let (source, defaults) = (written.contract.take(), written.parameter_defaults.take());
        let Terms(mut flat) = written.into();
        let contract = match source {
            None => {
                flat.version.get_or_insert_default();
                flat.name.get_or_insert_with(|| name.clone());
                flat.family.get_or_insert_with(|| name.clone());
                if evaluator.as_ref().is_some_and(|it| matches!(it.launch, Launch::Function { .. }))
                {
                    flat.dataset_schemas
                        .get_or_insert_with(|| Distinct(vec![function_dataset(span)]));
                }
                Contract::of(flat, span, defaults.as_ref(), self.reader)
                    .map(Box::new)
                    .map(ContractSource::Inline)
            }
            Some(Located { value: Shorthand(source), span: own }) => {
                refuse(&flat.given(), "a problem with a `contract`", span, self.reader);
                match source {
                    Source::File(value) => Some(ContractSource::File(Located { value, span: own })),
                    Source::Inline(contract) => {
                        Contract::of(*contract, own, defaults.as_ref(), self.reader)
                            .map(Box::new)
                            .map(ContractSource::Inline)
                    }
                }
            }
        };
        Some(Problem { contract: contract?, defaults, evaluator: evaluator? })
    }
}

impl ContractFile {
    pub(crate) fn has_compact_parameters(&self) -> bool {
        self.parameters.is_some()
    }

    fn given(&self) -> [(&str, bool); 16] {
        [
            ("version", self.version.is_some()),
            ("name", self.name.is_some()),
            ("family", self.family.is_some()),
            ("parameters", self.parameters.is_some()),
            ("parameter-schema", self.parameter_schema.is_some()),
            ("dataset-schemas", self.dataset_schemas.is_some()),
            ("result", self.result.is_some()),
            ("result-schema", self.result_schema.is_some()),
            ("metrics", self.metrics.is_some()),
            ("metric-schema", self.metric_schema.is_some()),
            ("semantics-schema", self.semantics_schema.is_some()),
            ("allowed-timing-scopes", self.allowed_timing_scopes.is_some()),
            ("supported-budgets", self.supported_budgets.is_some()),
            ("semantics", self.semantics.is_some()),
            ("reference-cases", self.reference_cases.is_some()),
            ("instrumented-scopes", self.instrumented_scopes.is_some()),
        ]
    }
}

impl Contract {
    /// `defaults` are those of the problem that it is the contract of.
    pub(crate) fn of(
        written: ContractFile,
        span: Span,
        defaults: Option<&Located<Object>>,
        reader: &mut Reader,
    ) -> Option<Self> {
        let version = needed(written.version, "version", span, reader);
        let name = needed(written.name, "name", span, reader);
        let family = needed(written.family, "family", span, reader);
        let dataset_schemas = needed(written.dataset_schemas, "dataset-schemas", span, reader);
        let declared = (written.parameters, written.parameter_schema, defaults.cloned());
        let parameters = Parameters::of(declared, span, reader);
        let result_schema = output(
            (written.result, written.result_schema),
            ["result", "result-schema"],
            span,
            reader,
        );
        let metric_schema = output(
            (written.metrics, written.metric_schema),
            ["metrics", "metric-schema"],
            span,
            reader,
        );
        let written_semantics =
            written.semantics.unwrap_or(Located { value: Object(json!({})), span });
        let (dataset_schemas, reference_cases) =
            (dataset_schemas?.0, written.reference_cases.unwrap_or_default());
        for case in
            reference_cases.iter().filter(|it| it.dataset.is_some() == dataset_schemas.is_empty())
        {
            match &case.dataset {
                Some(dataset) => reader.error(
                    dataset.span,
                    "this problem takes no dataset",
                    "remove it, or fill `dataset-schemas`",
                ),
                None => reader.error(
                    case.span,
                    "`dataset` is missing",
                    "add it, since the problem takes one",
                ),
            }
        }
        let scopes = written.allowed_timing_scopes.map(|it| it.values());
        Some(Self {
            version: version?,
            name: name?,
            family: family?,
            parameters,
            dataset_schemas,
            result_schema: result_schema?,
            metric_schema: metric_schema?,
            semantics_schema: written.semantics_schema,
            allowed_timing_scopes: scopes.unwrap_or(vec![TimingScope::PrepareAndExecute]),
            supported_budgets: [Budget::None],
            semantics: semantics(&written_semantics, reader),
            written_semantics,
            reference_cases,
            instrumented_scopes: profile::scopes(written.instrumented_scopes),
        })
    }

    pub(crate) fn schemas(&self) -> impl Iterator<Item = &Located<Declaration>> {
        let own = [&self.parameters.schema, &self.result_schema, &self.metric_schema];
        own.into_iter().chain(&self.dataset_schemas).chain(&self.semantics_schema)
    }
}

fn output(
    written: (Option<Located<Fields>>, Option<Located<Declaration>>),
    [compact, explicit]: [&str; 2],
    within: Span,
    reader: &mut Reader,
) -> Option<Located<Declaration>> {
    match written {
        (Some(fields), schema) => {
            refuse(
                &[(explicit, schema.is_some())],
                &format!("a contract with `{compact}`"),
                fields.span,
                reader,
            );
            Some(Located {
                value: compact::schema(&fields, Place::Output, reader),
                span: fields.span,
            })
        }
        (None, None) => {
            reader.error(
                within,
                format!("`{explicit}` is missing"),
                format!("add it, or list the fields under `{compact}`"),
            );
            None
        }
        (None, schema) => schema,
    }
}

fn semantics(written: &Located<Object>, reader: &mut Reader) -> Value {
    let mut groups = written.0.as_object().cloned().unwrap_or_default();
    for group in ["preprocessing", "validity", "one_shot_completion"] {
        if !groups.entry(group).or_insert(Map::new().into()).is_object() {
            reader.error(written.span, format!("`{group}` is no mapping"), "give each rule a name");
        }
    }
    groups.into()
}
