//! A problem's own check of a dataset's bytes, which no schema can see into.

use std::path::Path;

use serde_json::json;
use vetrun_input::Digest;
use vetrun_metewand::record::{
    BinaryValidation, DatasetValidationRequest, Materialization, ValidationStatus,
    WorkerEnvironment,
};
use vetrun_metewand::{Problem, RepositoryPath, Version1, canonical, tree};
use vetrun_process::Ending;

use super::Site;
use super::datamonger::absolute_text;
use super::fault::Fault;
use crate::run::Refusal;
use crate::settings::Settings;
use crate::worker::{Launcher, Secrets, Worker};

const FLAG: &str = "--metewand-dataset-validation-v1";

#[derive(Debug)]
pub(super) struct Checker<'a> {
    pub(super) problem: &'a Problem,
    worker: Worker,
}

/// A dataset on disk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subject<'a> {
    pub(super) folder: &'a Path,
    pub(super) tree_sha256: Digest,
    pub(super) manifest: &'a RepositoryPath,
}

#[derive(Clone, Debug)]
pub(super) struct Approval {
    validation: BinaryValidation,
    environment: WorkerEnvironment,
}

impl Approval {
    /// Makes a receipt tell of this approval, or of none.
    pub(super) fn note(approval: Option<&Self>, receipt: &mut Materialization) {
        let parts = approval.cloned().map(|it| (it.validation, it.environment));
        (receipt.binary_validation, receipt.validator_environment) = parts.unzip();
    }
}

impl<'a> Checker<'a> {
    pub(super) fn resolve(
        problem: &'a Problem,
        root: &Path,
        settings: &Settings,
        launcher: Launcher<'_>,
    ) -> Result<Option<Self>, Refusal> {
        let Some(definition) = settings.checkers.get(&problem.name) else { return Ok(None) };
        let worker = launcher.resolve(root, definition, &Secrets::new()).map_err(|cause| {
            let message = format!("cannot run the dataset checker of `{}`", problem.name);
            Refusal::unready(message, cause)
        })?;
        Ok(Some(Self { problem, worker }))
    }

    /// The checker is given a copy, which it must leave as it is.
    pub(super) fn approve(&self, subject: Subject<'_>, site: &Site<'_>) -> Result<Approval, Fault> {
        let scratch = site.supervisor.folder()?;
        let copy = scratch.path().join("dataset");
        vetrun_cache::copy_tree(subject.folder, &copy)?;
        let request = DatasetValidationRequest {
            version: Version1,
            contract_id: self.problem.contract.id,
            dataset_dir: absolute_text(&copy)?,
            manifest: subject.manifest.clone(),
        };
        let args = vec![FLAG.into(), canonical::to_string(&json!(request)).into()];
        let ran = site.launcher.run_to_end(&self.worker, args)?;
        let (deed, next_step) = match ran.ending {
            Ending::Interrupted => return Err(Fault::Interrupted),
            ending if !ending.is_success() => {
                (ending.to_string(), "mend the dataset or its checker")
            }
            _ if tree::hash(&copy).ok() != Some(subject.tree_sha256) => {
                ("changed the dataset".to_owned(), "only read `dataset_dir`")
            }
            _ => {
                let validation = BinaryValidation {
                    command_version: Version1,
                    contract: request.contract_id,
                    worker: self.worker.id(),
                    status: ValidationStatus::Accepted,
                };
                return Ok(Approval { validation, environment: ran.environment });
            }
        };
        let cause = format!("the dataset checker of `{}` {deed}", self.problem.name);
        Err(Fault::failed(cause, next_step).with_logs(ran.logs))
    }
}
