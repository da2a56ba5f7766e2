//! What the closed manifest has no place for: secrets, dataset checkers and Datamonger sources.
//! They are in a file beside it, `metewand.vetrun.yaml` for `metewand.yaml`.

mod file;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use vetrun_input::{Located, OneOrMore, Reader, TimeLimit, suggest};
use vetrun_metewand::protocol::Role;
use vetrun_metewand::record::{DatamongerRegistry, DatamongerSelector};
use vetrun_metewand::{
    Diagnostic, Environment, Launch, Name, Origin, Positive, Rejection, Repository, SourceBundle,
    Version1, Worker,
};

use crate::dataset::{Bridge, MAX_SOURCE_BYTES, url_flaw};
use crate::worker::Secrets;
use file::{File, Section, Variable};

const BRIDGE_TIMEOUT: TimeLimit = TimeLimit::seconds(3600);

/// Each part is by the name of its definition in the manifest.
#[derive(Debug, Default)]
pub struct Settings {
    /// The names of variables. Their values are only read for a worker that will run.
    secrets: HashMap<(Role, Name), Vec<String>>,
    pub(crate) checkers: BTreeMap<Name, Worker>,
    pub(crate) bridges: BTreeMap<Name, Bridge>,
}

impl Settings {
    /// Without the file nothing is set. Like [`Repository::load`], it starts nothing.
    pub fn load(manifest: &Path, repository: &Repository) -> Result<Self, Box<Rejection>> {
        let spellings = ["vetrun.yaml", "vetrun.yml"].map(|end| manifest.with_extension(end));
        let mut present = spellings.iter().filter(|path| path.symlink_metadata().is_ok());
        let Some(path) = present.next() else { return Ok(Self::default()) };
        let mut reader = Reader::default();
        if let Some(other) = present.next() {
            let cause = format!("there are both {} and {}", path.display(), other.display());
            reader.error(None, cause, "keep one of them");
        }
        let settings = reader.yaml(path).map(|file| Self::of(file, repository, &mut reader));
        reader.finish(settings).map(|(settings, _)| settings).map_err(|problems| {
            let root = manifest.parent().unwrap_or(manifest);
            let causes =
                problems.errors().map(|it| Diagnostic::of_problem("invalid_settings", it, root));
            let message = "the benchmark's settings did not pass their check";
            let diagnostic = Diagnostic::new("repository_check_failed", message).caused_by(causes);
            Box::new(Rejection { problems, diagnostic, is_unavailable: false })
        })
    }

    /// What the worker of a definition is given from vetrun's own environment.
    pub fn secrets(&self, role: Role, definition: &Name) -> Result<Secrets, Diagnostic> {
        let read = |variable: &String| {
            let flaw = match std::env::var(variable) {
                // A CI system gives an empty value for a secret that it withholds.
                Ok(value) if value.is_empty() => "is empty",
                Ok(value) => return Ok((variable.clone(), value)),
                Err(std::env::VarError::NotPresent) => "is not set",
                Err(std::env::VarError::NotUnicode(_)) => "is not UTF-8",
            };
            let message = format!("`{definition}` needs the secret `{variable}`, which {flaw}");
            Err(Diagnostic::new("execution_input_unavailable", message)
                .with_remediation(format_args!("export `{variable}`")))
        };
        self.secrets.get(&(role, definition.clone())).into_iter().flatten().map(read).collect()
    }

    fn of(file: File, repository: &Repository, reader: &mut Reader) -> Self {
        let mut settings = Self::default();
        for (key, dataset, set) in defined("dataset", file.datasets, &repository.datasets, reader) {
            let Origin::Generated { source, .. } = &dataset.origin else {
                let cause = format!("`{key}` is a fixed dataset, so nothing builds it");
                reader.error(key.span, cause, "only a dataset with a materializer has settings");
                continue;
            };
            settings.add_secrets(Role::DatasetMaterializer, &dataset.name, set.secrets);
            let Some(datamonger) = set.datamonger else { continue };
            if source.is_some() {
                let cause = format!("`{key}` has a `source` in the manifest already");
                reader.error(datamonger.span, cause, "keep one of the two");
            }
            settings.bridges.insert(dataset.name.clone(), bridge(datamonger, reader));
        }
        for (key, problem, set) in defined("problem", file.problems, &repository.problems, reader) {
            settings.add_secrets(Role::ProblemEvaluator, &problem.name, set.secrets);
            let Some(written) = set.dataset_checker else { continue };
            if problem.contract.dataset_schemas.is_empty() {
                let cause = format!("`{key}` takes no dataset, so there is none to check");
                reader.error(written.span, cause, "remove `dataset-checker`");
            }
            let worker = checker(written.value, &repository.root, reader);
            settings.checkers.extend(worker.map(|worker| (problem.name.clone(), worker)));
        }
        let known = &repository.implementations;
        for (_, solver, set) in defined("implementation", file.implementations, known, reader) {
            settings.add_secrets(Role::Implementation, &solver.name, set.secrets);
        }
        settings
    }

    fn add_secrets(&mut self, role: Role, name: &Name, variables: OneOrMore<Variable>) {
        let names = variables.0.into_iter().map(|Variable(name)| name);
        self.secrets.insert((role, name.clone()), names.collect());
    }
}

/// Joins each entry of a section to its definition, and reports those that have none.
fn defined<'a, D, T>(
    noun: &str,
    section: Section<T>,
    definitions: &'a BTreeMap<Name, D>,
    reader: &mut Reader,
) -> Vec<(Located<String>, &'a D, T)> {
    let join = |(key, set): (Located<String>, T)| {
        let definition = definitions.get(key.as_str());
        if definition.is_none() {
            let help = suggest(&key, definitions.keys().map(Name::as_str));
            reader.error(key.span, format!("the manifest has no {noun} `{key}`"), help);
        }
        Some((key, definition?, set))
    };
    section.into_iter().filter_map(join).collect()
}

fn checker(written: file::Checker, root: &Path, reader: &mut Reader) -> Option<Worker> {
    let file::Checker { program, args, sources } = written;
    let patterns = Vec::from_iter(sources.iter().map(|pattern| pattern.value.clone()));
    let bundle = (!patterns.is_empty()).then(|| SourceBundle::read(root, &patterns)).transpose();
    let report = |bad: vetrun_metewand::BadSource| {
        let help = "a pattern starts from the manifest's folder";
        reader.error(sources.get(bad.index).map(|it| it.span), bad.cause, help);
    };
    let (sources, local) = (bundle.map_err(report).ok()?.map(Arc::new), Environment::local());
    Some(Worker::new(Launch::Command { program }, args, sources, Arc::new(local), None))
}

fn bridge(written: Located<file::Datamonger>, reader: &mut Reader) -> Bridge {
    let Located { value: written, span } = written;
    let file::Registry { release, index_url, index_sha256 } = written.registry;
    let has_no_path = index_url.splitn(4, '/').count() < 4;
    if let Some(flaw) = url_flaw(&index_url).or(has_no_path.then_some("names no file")) {
        reader.error(index_url.span, format!("this URL {flaw}"), "give the index's public URL");
    }
    if written.offline && written.cache_dir.is_none() {
        let help = "set `cache-dir` to a Datamonger cache that holds the dataset";
        reader.missing(span, "`offline` leaves nowhere to take the dataset from", help);
    }
    // A bare name is looked for on the PATH.
    let python = written.python.map(|python| match python.contains('/') {
        true => reader.resolve(&python),
        false => PathBuf::from(python.value),
    });
    Bridge {
        selector: DatamongerSelector {
            version: Version1,
            registry: DatamongerRegistry {
                schema_version: Version1,
                release,
                index_sha256,
                index_url: index_url.value,
            },
            dataset: written.dataset,
            verification: written.verification,
        },
        python: python.unwrap_or_else(|| "python3".into()),
        cache_dir: written.cache_dir.map(|folder| reader.resolve(&folder)),
        offline: written.offline,
        max_bytes: written.max_bytes.map_or(MAX_SOURCE_BYTES, Positive::get),
        timeout: written.timeout.unwrap_or(BRIDGE_TIMEOUT),
    }
}
