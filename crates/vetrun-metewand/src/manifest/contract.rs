//! Problems and their contracts, as they are written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vetrun_input::{Located, Shorthand, ShorthandFor};

use super::compact::Fields;
use super::component::Worker;
use super::values::{Declaration, Distinct, Object, rule};
use crate::policy::words;
use crate::{Name, RepositoryPath, TimingScope, Verdict, Version1};

/// A struct that has a contract's keys beside its own.
macro_rules! with_contract {
    ($(#[$meta:meta])* $visibility:vis $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        $(#[$meta])*
        $visibility struct $name {
            pub(super) version: Option<Version1>,
            pub(super) name: Option<Name>,
            pub(super) family: Option<Name>,
            pub(super) parameters: Option<Located<Fields>>,
            pub(super) parameter_schema: Option<Located<Declaration>>,
            /// Empty for a problem that takes no dataset.
            pub(super) dataset_schemas: Option<Distinct<Declaration, 0>>,
            pub(super) result: Option<Located<Fields>>,
            pub(super) result_schema: Option<Located<Declaration>>,
            pub(super) metrics: Option<Located<Fields>>,
            pub(super) metric_schema: Option<Located<Declaration>>,
            pub(super) semantics_schema: Option<Located<Declaration>>,
            pub(super) allowed_timing_scopes: Option<Distinct<TimingScope>>,
            pub(super) supported_budgets: Option<Distinct<Budget>>,
            /// The rules of `validity` and `one_shot_completion`, which only the evaluator reads.
            pub(super) semantics: Option<Located<Object>>,
            pub(super) reference_cases: Option<Vec<Located<ReferenceCase>>>,
            /// For profiles, which vetrun does not run.
            pub(super) instrumented_scopes: Option<Object>,
            $($(#[$about])* pub(super) $field: $type,)*
        }

        impl From<$name> for Terms {
            fn from(holder: $name) -> Self {
                Self(ContractFile {
                    version: holder.version,
                    name: holder.name,
                    family: holder.family,
                    parameters: holder.parameters,
                    parameter_schema: holder.parameter_schema,
                    dataset_schemas: holder.dataset_schemas,
                    result: holder.result,
                    result_schema: holder.result_schema,
                    metrics: holder.metrics,
                    metric_schema: holder.metric_schema,
                    semantics_schema: holder.semantics_schema,
                    allowed_timing_scopes: holder.allowed_timing_scopes,
                    supported_budgets: holder.supported_budgets,
                    semantics: holder.semantics,
                    reference_cases: holder.reference_cases,
                    instrumented_scopes: holder.instrumented_scopes,
                })
            }
        }
    };
}

/// A contract's keys, wherever they were written.
pub(crate) struct Terms(pub(super) ContractFile);

with_contract! {
    /// What a problem takes and gives, and how its answers are judged.
    #[schemars(extend(
        "required" = ["version", "name", "family", "dataset-schemas"],
        "allOf" = contract_rules(),
    ))]
    pub ContractFile {}
}

with_contract! {
    /// An evaluator with its `contract`, or with the contract's keys beside it.
    #[schemars(extend("anyOf" = problem_forms()))]
    pub(super) Problem {
        contract: Option<Located<Shorthand<Source>>>,
        parameter_defaults: Option<Located<Object>>,
        evaluator: Located<Worker>,
    }
}

fn contract_rules() -> Value {
    let cases = |rule| json!({"properties": {"reference-cases": {"items": rule}}});
    json!([
        {"dependentSchemas": rule::compact_alone()},
        {"oneOf": [{"required": ["result"]}, {"required": ["result-schema"]}]},
        {"oneOf": [{"required": ["metrics"]}, {"required": ["metric-schema"]}]},
        {
            "if": {"properties": {"dataset-schemas": {"maxItems": 0}}, "required": ["dataset-schemas"]},
            "then": cases(rule::keys(&[], &["dataset"])),
            "else": cases(rule::keys(&["dataset"], &[])),
        },
    ])
}

fn problem_forms() -> Value {
    let beside_a_contract = ["contract", "parameter-defaults", "evaluator"];
    let is_function = json!({"properties": {"evaluator": {"required": ["function"]}}});
    json!([
        {"required": ["contract"], "propertyNames": {"enum": beside_a_contract}},
        {
            "properties": {"contract": false},
            "allOf": contract_rules(),
            "anyOf": [{"required": ["dataset-schemas"]}, is_function],
        },
    ])
}

words! {
    Budget { None = "none" }
}

#[derive(Deserialize, JsonSchema)]
#[serde(from = "ContractFile")]
#[schemars(inline)]
pub(super) enum Source {
    File(RepositoryPath),
    Inline(Box<ContractFile>),
}

impl From<ContractFile> for Source {
    fn from(contract: ContractFile) -> Self {
        Self::Inline(Box::new(contract))
    }
}

impl ShorthandFor for Source {
    type Short = RepositoryPath;

    fn expand(path: RepositoryPath) -> Self {
        Self::File(path)
    }
}

/// An answer whose metrics are known, by which `check --workers` tests the evaluator.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all(deserialize = "kebab-case"))]
pub(crate) struct ReferenceCase {
    pub(crate) dataset: Option<Located<Shorthand<Example>>>,
    pub(crate) result: Located<Shorthand<Example>>,
    pub(crate) expected_metrics: Located<Shorthand<Example>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expected_verdict: Option<Verdict>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(from = "Object", untagged)]
#[schemars(inline)]
pub(crate) enum Example {
    Path(RepositoryPath),
    Inline(Value),
}

impl From<Object> for Example {
    fn from(Object(value): Object) -> Self {
        Self::Inline(value)
    }
}

impl ShorthandFor for Example {
    type Short = RepositoryPath;

    fn expand(path: RepositoryPath) -> Self {
        Self::Path(path)
    }
}
