//! The published schemas, generated from these types.

mod link;
mod messages;
mod tighten;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use crate::manifest::{ContractFile, Manifest, OneShotPolicy};
use crate::record::{
    ArtifactManifest, Attempt, CacheObject, DatamongerRequest, DatamongerResponse,
    DatamongerSelector, DatasetCacheEntry, DatasetValidationRequest, ExportRecord, ExportRow,
    Lease, Materialization, Metrics, Observation, ResultManifest, WorkerEnvironment,
};

/// A schema before it is linked to the others.
struct Draft {
    name: &'static str,
    /// The definition that other schemas would otherwise repeat.
    stands_for: Option<String>,
    root: Schema,
    definitions: serde_json::Map<String, Value>,
}

impl Draft {
    fn new(
        name: &'static str,
        settings: SchemaSettings,
        build: impl FnOnce(&mut SchemaGenerator) -> Schema,
    ) -> Self {
        let mut generator = settings.into_generator();
        let root = build(&mut generator);
        Self { name, stands_for: None, root, definitions: generator.take_definitions(false) }
    }

    /// Of what programs write, where a field that can be `null` must still be there.
    fn written(name: &'static str, build: impl FnOnce(&mut SchemaGenerator) -> Schema) -> Self {
        Self::new(name, SchemaSettings::draft2020_12().for_serialize(), build)
    }

    fn record<T: JsonSchema>(name: &'static str) -> Self {
        Self { stands_for: Some(T::schema_name().into()), ..Self::written(name, T::json_schema) }
    }

    /// Of what people write.
    fn authored<T: JsonSchema>(name: &'static str) -> Self {
        let mut draft = Self::new(name, SchemaSettings::draft2020_12(), T::json_schema);
        tighten::apply_to_authored(&mut draft);
        Self { stands_for: Some(T::schema_name().into()), ..draft }
    }
}

/// Each entry point by its name, and `common`.
pub fn generate() -> Vec<(&'static str, Value)> {
    let mut drafts = vec![
        Draft::written("machine-output", messages::machine_output),
        Draft::written("run-output", messages::run_output),
        Draft::written("inspection-output", messages::inspection_output),
        Draft::written("export-output", messages::export_output),
        Draft::written("cache-output", messages::cache_output),
        Draft::written("worker-protocol-message", messages::worker_protocol),
        Draft::authored::<Manifest>("manifest"),
        Draft::authored::<ContractFile>("problem-contract"),
        Draft::authored::<OneShotPolicy>("one-shot-observation-policy"),
        Draft::record::<ExportRecord>("export-record"),
        Draft::record::<ExportRow<'_>>("export-row"),
        Draft::record::<ArtifactManifest>("artifact-manifest"),
        Draft::record::<CacheObject>("artifact-cache-object"),
        Draft::record::<DatasetCacheEntry>("dataset-cache-entry"),
        Draft::record::<Lease>("artifact-cache-lease"),
        Draft::record::<ResultManifest>("result-manifest"),
        Draft::record::<Observation>("observation"),
        Draft::record::<Attempt>("attempt"),
        Draft::record::<Metrics>("metrics"),
        Draft::record::<Materialization>("dataset-materialization"),
        Draft::record::<DatasetValidationRequest>("dataset-validation-request"),
        Draft::record::<DatamongerSelector>("datamonger-selector"),
        Draft::record::<DatamongerRequest>("datamonger-acquisition-request"),
        Draft::record::<DatamongerResponse>("datamonger-acquisition-response"),
        Draft::record::<WorkerEnvironment>("worker-environment"),
    ];
    drafts.iter_mut().for_each(tighten::apply);
    link::link(&drafts)
}
