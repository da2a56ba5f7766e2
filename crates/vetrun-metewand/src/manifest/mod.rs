//! Manifests and problem contracts as people write them, and their normal form.
//!
//! `serde` would lose the place of an error inside a tagged enum or a flattened struct. So each
//! object here is a struct of every key that it can have, and [`normal`] checks which go together.

mod compact;
mod component;
mod contract;
mod experiment;
pub(crate) mod normal;
mod values;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use vetrun_input::Located;

use crate::{Name, Version1};
pub use contract::ContractFile;
pub(crate) use contract::{Example, ReferenceCase};
pub use experiment::OneShotPolicy;
pub(crate) use experiment::{Axes, Axis, Experiment, Overlay};
pub(crate) use values::{Declaration, Literal, typing};

type Named<T> = BTreeMap<Name, Located<T>>;

/// A benchmark: what it defines, and the experiments that put those together.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    version: Version1,
    name: Name,
    #[serde(default)]
    datasets: Named<component::Dataset>,
    #[serde(default)]
    problems: Named<contract::Problem>,
    #[serde(default)]
    implementations: Named<component::Implementation>,
    #[serde(default)]
    environments: Named<component::Environment>,
    #[serde(default)]
    experiments: Vec<Experiment>,
    #[serde(default)]
    execution_policies: Named<experiment::ExecutionPolicy>,
    #[serde(default)]
    observation_policies: Named<experiment::ObservationPolicy>,
}
