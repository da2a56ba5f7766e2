//! A dataset that a materializer builds, unless the cache has what the same recipe gave before.

use std::fs;
use std::path::Path;

use serde_json::json;
use vetrun_cache::Object;
use vetrun_metewand::record::{
    DatasetCacheEntry, Derivation, DerivationSource, Materialization, MaterializedTree, Measurement,
};
use vetrun_metewand::{DatasetConfiguration, Id, Version1, canonical, tree};

use super::Site;
use super::checker::{Approval, Subject};
use super::fault::Fault;
use super::source::{Provider, Source};
use crate::worker::{Recipe, Worker};

/// Builds the configurations of one definition.
#[derive(Debug)]
pub(super) struct Generator<'a> {
    materializer: Worker,
    provider: Provider<'a>,
    /// Acquired when it is first needed, and then shared.
    source: Option<Source>,
}

#[derive(Debug)]
pub(super) struct Generated {
    pub(super) object: Object,
    pub(super) receipt: Materialization,
    pub(super) is_reused: bool,
}

impl<'a> Generator<'a> {
    pub(super) fn new(materializer: Worker, provider: Provider<'a>) -> Self {
        Self { materializer, provider, source: None }
    }

    /// `approve` sees the dataset once, before a new one is stored: what a checker rejects must
    /// not become the recipe's output for good.
    pub(super) fn provide(
        &mut self,
        configuration: &DatasetConfiguration,
        site: &Site<'_>,
        approve: &mut dyn FnMut(Subject<'_>) -> Result<Option<Approval>, Fault>,
    ) -> Result<Generated, Fault> {
        let part = match self.provider.recall(site) {
            None => source(&mut self.source, &self.provider, site)?.described.clone().unzip().0,
            recalled => recalled,
        };
        let derivation = derivation(configuration, &self.materializer, part);
        if let Some(DatasetCacheEntry { manifest, receipt, .. }) =
            site.cache.derivation(Id::of(json!(derivation)))?
            && let Some(object) = site.cache.get(receipt.output.sha256)?
        {
            let (folder, tree_sha256) = (object.folder(), object.tree_sha256());
            approve(Subject { folder, tree_sha256, manifest: &manifest })?;
            return Ok(Generated { object, receipt, is_reused: true });
        }
        let output = site.supervisor.folder()?;
        let mut entry = self.materialize(configuration, output.path(), site)?;
        let tree_sha256 = entry.receipt.output.sha256;
        let subject = Subject { folder: output.path(), tree_sha256, manifest: &entry.manifest };
        Approval::note(approve(subject)?.as_ref(), &mut entry.receipt);
        let object = site.cache.publish(&entry, output.path())?;
        Ok(Generated { object, receipt: entry.receipt, is_reused: false })
    }

    fn materialize(
        &mut self,
        configuration: &DatasetConfiguration,
        output_dir: &Path,
        site: &Site<'_>,
    ) -> Result<DatasetCacheEntry, Fault> {
        let source = source(&mut self.source, &self.provider, site)?;
        let recipe = Recipe {
            source_dir: source.folder(),
            parameters: &configuration.parameters,
            seed: configuration.seed.value,
            output_dir,
        };
        let made = site.launcher.materialize(&self.materializer, recipe)?;
        if !source.is_intact() {
            return Err(Fault::failed(
                "the materializer changed its source",
                "only read `source_dir`",
            ));
        }
        let schema = &configuration.definition.output_schema;
        if let Some(objection) = schema.objection(&made.manifest) {
            let cause =
                format!("`{}` does not fit {}: {objection}", made.manifest_path, schema.path);
            return Err(Fault::failed(cause, "mend the materializer or the `output-schema`"));
        }
        // How a library spaces and orders JSON must have no say in the dataset's hash.
        let manifest = output_dir.join(&made.manifest_path);
        fs::remove_file(&manifest)?;
        fs::write(&manifest, canonical::to_vec(&made.manifest))?;
        let (part, acquired) = source.described.clone().unzip();
        let derivation = derivation(configuration, &self.materializer, part);
        let receipt = Materialization {
            version: Version1,
            derivation_id: Id::of(json!(derivation)),
            derivation,
            output: MaterializedTree {
                tree_hash_version: Version1,
                sha256: tree::hash(output_dir)?,
            },
            source: acquired,
            worker_environment: made.environment,
            validator_environment: None,
            materializer_sdk: made.sdk,
            binary_validation: None,
            materialization_time_ns: Some(Measurement::of(made.time)),
        };
        Ok(DatasetCacheEntry { schema_version: Version1, manifest: made.manifest_path, receipt })
    }
}

fn derivation(
    configuration: &DatasetConfiguration,
    materializer: &Worker,
    source: Option<DerivationSource>,
) -> Derivation {
    Derivation {
        version: Version1,
        definition: configuration.definition.id,
        sources: source.into_iter().collect(),
        materializer: materializer.record().clone(),
        parameters: configuration.parameters.as_object().cloned().unwrap_or_default(),
        seed: configuration.seed,
    }
}

fn source<'a>(
    held: &'a mut Option<Source>,
    provider: &Provider<'_>,
    site: &Site<'_>,
) -> Result<&'a Source, Fault> {
    match held {
        Some(source) => Ok(source),
        None => Ok(held.insert(provider.acquire(site)?)),
    }
}
