//! Experiments and policies, as they are written. An experiment serializes as what is hashed.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use vetrun_input::{Located, Shorthand, ShorthandFor, invalid};

use super::values::{Distinct, Literal, Object, Several, Text, rule};
use crate::policy::words;
use crate::{Enforcement, Name, Natural, Positive, PrimaryTime, RunOrder, TimingScope, Version1};

/// By the name of their parameter.
pub(crate) type Axes = BTreeMap<String, Located<Shorthand<Axis>>>;
type AxesOfEach = IndexMap<Located<Name>, Axes>;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all(deserialize = "kebab-case"))]
pub(crate) struct Experiment {
    pub(crate) name: Located<Name>,
    pub(crate) problem: Located<Name>,
    #[serde(default)]
    #[schemars(transform = without_default)]
    pub(crate) datasets: Distinct<Name>,
    pub(crate) implementations: Distinct<Name>,
    pub(crate) execution_policy: Option<Located<Name>>,
    pub(crate) observation_policy: Option<Located<Name>>,
    /// Each has a seed of its own.
    #[serde(default)]
    pub(crate) implementation_repetitions: Positive,
    /// Of each implementation repetition, with its seed.
    #[serde(default)]
    pub(crate) measurement_repetitions: Positive,
    pub(crate) seed: Natural,
    #[serde(default)]
    dataset_parameters: AxesOfEach,
    #[serde(default)]
    problem_parameters: Axes,
    #[serde(default)]
    implementation_parameters: AxesOfEach,
    /// With cases, the experiment's own axes are only their defaults.
    #[serde(default = "no_cases")]
    #[schemars(transform = without_default)]
    pub(crate) cases: Several<Case>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all(deserialize = "kebab-case"))]
pub(crate) struct Case {
    pub(crate) name: Located<Name>,
    #[serde(default)]
    dataset_parameters: AxesOfEach,
    #[serde(default)]
    problem_parameters: Axes,
    #[serde(default)]
    implementation_parameters: AxesOfEach,
}

fn no_cases() -> Several<Case> {
    Several(Vec::new())
}

/// For a list that may be left out, but not be empty.
fn without_default(schema: &mut schemars::Schema) {
    schema.remove("default");
}

/// The axes that an experiment or a case lays over those below it.
#[derive(Clone, Copy)]
pub(crate) struct Overlay<'a> {
    pub(crate) datasets: &'a AxesOfEach,
    pub(crate) problem: &'a Axes,
    pub(crate) implementations: &'a AxesOfEach,
}

impl Experiment {
    pub(crate) fn overlay(&self) -> Overlay<'_> {
        Overlay {
            datasets: &self.dataset_parameters,
            problem: &self.problem_parameters,
            implementations: &self.implementation_parameters,
        }
    }

    /// Its own, then each case's.
    pub(crate) fn overlays(&self) -> impl Iterator<Item = Overlay<'_>> {
        [self.overlay()].into_iter().chain(self.cases.0.iter().map(Case::overlay))
    }
}

impl Case {
    pub(crate) fn overlay(&self) -> Overlay<'_> {
        Overlay {
            datasets: &self.dataset_parameters,
            problem: &self.problem_parameters,
            implementations: &self.implementation_parameters,
        }
    }
}

/// The values that a parameter takes.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "AxisKeys")]
pub(crate) enum Axis {
    Value(Value),
    Grid(Vec<Located<Literal>>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline, extend("minProperties" = 1, "maxProperties" = 1))]
struct AxisKeys {
    value: Option<Literal>,
    grid: Option<Several<Located<Literal>>>,
}

impl TryFrom<AxisKeys> for Axis {
    type Error = &'static str;

    fn try_from(keys: AxisKeys) -> Result<Self, Self::Error> {
        match (keys.value, keys.grid) {
            (Some(Literal(value)), None) => Ok(Self::Value(value)),
            (None, Some(Several(grid))) => Ok(Self::Grid(grid)),
            _ => Err("an axis has either a `value` or a `grid`"),
        }
    }
}

impl Serialize for Axis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Value(value) => serializer.collect_map([("value", value)]),
            Self::Grid(grid) => serializer.collect_map([("grid", grid)]),
        }
    }
}

#[derive(JsonSchema)]
#[schemars(inline, extend("type" = ["null", "boolean", "number", "string"]))]
pub(crate) struct Scalar(Value);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Literal::deserialize(deserializer)?.0 {
            Value::Array(_) => Err(invalid(
                "a list could be one value or several",
                "write `{grid: [...]}` to try each, or `{value: [...]}` for the list itself",
            )),
            scalar => Ok(Self(scalar)),
        }
    }
}

impl ShorthandFor for Axis {
    type Short = Scalar;

    fn expand(Scalar(value): Scalar) -> Self {
        Self::Value(value)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ExecutionPolicy {
    #[serde(rename = "version")]
    _version: Option<Version1>,
    cpus: Option<Positive>,
    threads: Option<Positive>,
    /// Such as `8 GiB`.
    memory: Option<Text>,
    #[serde(default)]
    network: bool,
    #[serde(default)]
    worker_reuse: bool,
    /// These need `worker-reuse`.
    #[serde(default)]
    warmup_runs: Natural,
    /// The budget of the timed scope, in `ms`, `s`, `min` or `h`.
    timeout: Option<Text>,
    timing_scope: Option<TimingScope>,
    primary_time: Option<PrimaryTime>,
    run_order: Option<RunOrder>,
    #[serde(default)]
    max_concurrency: Positive,
    enforcement: Option<Enforcement>,
}

impl ExecutionPolicy {
    pub(super) fn named(self, name: Name) -> crate::ExecutionPolicy {
        crate::ExecutionPolicy {
            name,
            cpus: self.cpus.map(Positive::get),
            threads: self.threads.map(Positive::get),
            memory: self.memory.map(|text| text.0),
            network: self.network,
            worker_reuse: self.worker_reuse,
            warmup_runs: self.warmup_runs.get(),
            timeout: self.timeout.map(|text| text.0),
            timing_scope: self.timing_scope.unwrap_or(TimingScope::PrepareAndExecute),
            primary_time: self.primary_time.unwrap_or(PrimaryTime::TimedWallTime),
            run_order: self.run_order.unwrap_or(RunOrder::Sequential),
            max_concurrency: self.max_concurrency.get(),
            enforcement: self.enforcement.unwrap_or(Enforcement::BestEffort),
        }
    }
}

/// One result, with no scientific budget.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OneShotPolicy {
    #[serde(default)]
    version: Version1,
    kind: OneShot,
}

words! {
    #[schemars(inline)]
    OneShot { OneShot = "one_shot" }
}

/// Of a profile only the kind is checked, since it is never run.
#[derive(Deserialize)]
#[serde(try_from = "Object")]
pub(super) enum ObservationPolicy {
    OneShot,
    Profile(Value),
}

impl TryFrom<Object> for ObservationPolicy {
    type Error = serde_json::Error;

    fn try_from(Object(policy): Object) -> serde_json::Result<Self> {
        if policy["kind"] == "profile" {
            return Ok(Self::Profile(policy));
        }
        OneShotPolicy::deserialize(policy).map(|_| Self::OneShot)
    }
}

impl JsonSchema for ObservationPolicy {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ObservationPolicy".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let needed = ["kind", "implementations", "max-observations", "max-active-time"];
        let mut profile = rule::when("kind", &["profile"], rule::keys(&needed, &[]));
        profile["type"] = json!("object");
        schemars::json_schema!({"anyOf": [generator.subschema_for::<OneShotPolicy>(), profile]})
    }
}
