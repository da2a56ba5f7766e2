//! From a manifest to a [`Repository`]. It goes on after a problem as far as that makes sense.

mod compatibility;
mod definitions;
mod expansion;
mod files;

use std::collections::BTreeMap;
use std::path::Path;

use vetrun_input::Located;

use crate::catalog::Documents;
use crate::manifest::normal::{Contract, ContractSource, Normal, Problem};
use crate::manifest::{ContractFile, Manifest};
use crate::{Name, Repository, RepositoryPath};
use definitions::Definer;
pub(crate) use files::{Fault, Files};

/// A problem's contract, and the folder that its inline schemas count as being in.
struct Placed<'a> {
    contract: &'a Contract,
    folder: &'a str,
    path: Option<&'a RepositoryPath>,
}

pub(crate) fn load(manifest: &Path, files: &mut Files) -> Option<Repository> {
    let text = files.manifest_text(manifest)?;
    let normal = normal_form(manifest, text, files)?;
    files.checking(Fault::Reference, |reader| normal.check_references(reader))?;

    let external = BTreeMap::from_iter(normal.problems.iter().filter_map(|(name, problem)| {
        match &problem.contract {
            ContractSource::File(path) => Some((name, read_contract(path, problem, files)?)),
            ContractSource::Inline(_) => None,
        }
    }));
    let contracts = normal.problems.iter().map(|(name, problem)| {
        let placed = match &problem.contract {
            ContractSource::Inline(contract) => Placed { contract, folder: "", path: None },
            ContractSource::File(path) => Placed {
                contract: external.get(name)?,
                folder: folder_of(path),
                path: Some(&path.value),
            },
        };
        Some((name, placed))
    });
    let contracts: BTreeMap<&Name, Placed<'_>> = contracts.collect::<Option<_>>()?;

    let schemas = documents(&normal, &contracts, files).compile(files)?;
    let mut repository = Definer::new(&normal, schemas, files).define(&contracts);
    compatibility::check(&normal, &contracts, &repository.schemas, files)?;
    let experiments = normal
        .experiments
        .iter()
        .map(|it| expansion::expand(it, &normal, &contracts, &repository, files));
    repository.experiments = Vec::from_iter(experiments).into_iter().collect::<Option<_>>()?;
    Some(repository)
}

pub(crate) fn normal_form(manifest: &Path, text: String, files: &mut Files) -> Option<Normal> {
    let written = files.yaml::<Manifest>(manifest, text, Fault::Manifest)?;
    files.checking(Fault::Manifest, |reader| Normal::of(written.value, reader))
}

fn read_contract(
    path: &Located<RepositoryPath>,
    problem: &Problem,
    files: &mut Files,
) -> Option<Contract> {
    let text = files.text(path, path.span, Fault::Utf8)?;
    let Located { value, span } =
        files.yaml::<ContractFile>(&files.shown(path), text, Fault::Contract)?;
    if let Some(defaults) = problem.defaults.as_ref().filter(|_| value.has_compact_parameters()) {
        let cause = format!("the `parameters` of `{path}` hold their own defaults");
        files.error(Fault::Configuration, defaults.span, cause, "move these there");
        return None;
    }
    files.checking(Fault::Contract, |reader| {
        Contract::of(value, span, problem.defaults.as_ref(), reader)
    })?
}

/// Empty, or with its last `/`.
fn folder_of(path: &str) -> &str {
    path.trim_end_matches(|last| last != '/')
}

fn documents(
    normal: &Normal,
    contracts: &BTreeMap<&Name, Placed<'_>>,
    files: &mut Files,
) -> Documents {
    let mut documents = Documents::default();
    let parameters = normal.datasets.values().filter_map(|it| it.parameters());
    let parameters = parameters.chain(normal.implementations.values().map(|it| &it.parameters));
    for declared in
        normal.datasets.values().map(|it| it.output_schema()).chain(parameters.map(|it| &it.schema))
    {
        documents.admit(declared, "", files);
    }
    for Placed { contract, folder, .. } in contracts.values() {
        contract.schemas().for_each(|declared| documents.admit(declared, folder, files));
    }
    documents
}
