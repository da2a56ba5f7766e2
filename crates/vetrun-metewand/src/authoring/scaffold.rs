//! Adds a dataset, a problem or an implementation: its files, and its lines in the manifest.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde_json::{Value, json};
use vetrun_input::suggest;

use super::changes::{Changes, Obstacle};
use super::insertion::insert;
use super::{Action, ChangedPath, Component, PathKind, Refusal, Scaffolded};
use crate::catalog::DIALECT;
use crate::load::{Files, normal_form};
use crate::manifest::Declaration;
use crate::manifest::normal::Normal;
use crate::{Diagnostic, EnvironmentKind, Name};

pub struct Addition<'a> {
    pub component: Component,
    pub name: &'a str,
    pub environment: Option<&'a str>,
    /// The one that an implementation solves.
    pub problem: Option<&'a str>,
    pub stub: Stub,
}

/// A worker in Python.
pub struct Stub {
    pub text: &'static str,
    /// The name and the text of the module that it imports.
    pub helper: (&'static str, &'static str),
}

pub fn scaffold(
    manifest: &Path,
    addition: &Addition<'_>,
    dry_run: bool,
) -> Result<Scaffolded, Refusal> {
    let mut changes = Changes::default();
    let written = write(manifest, addition, dry_run, &mut changes);
    let created = |(path, kind)| ChangedPath { path, kind, action: Action::Create };
    let shown = manifest.display().to_string();
    let name = written.map_err(|mut refusal| {
        let (Refusal::Request(diagnostic)
        | Refusal::Manifest(diagnostic)
        | Refusal::Io(diagnostic)) = &mut refusal;
        let details = diagnostic.details.get_or_insert_default();
        details.entry("path").or_insert(shown.as_str().into());
        details
            .insert("changed_paths".to_owned(), json!(Vec::from_iter(changes.made().map(created))));
        refusal
    })?;
    let edited = ChangedPath { path: shown.clone(), kind: PathKind::File, action: Action::Modify };
    let paths = changes.planned().map(created).chain([edited]).collect();
    Ok(Scaffolded { component: addition.component, name, dry_run, manifest: shown, paths })
}

fn write(
    manifest: &Path,
    addition: &Addition<'_>,
    dry_run: bool,
    changes: &mut Changes,
) -> Result<Name, Refusal> {
    let name: Name = addition
        .name
        .parse()
        .map_err(|error: crate::Misspelled| bad_request(&error, error.help))?;
    let (file, whole) = open(manifest, dry_run)?;
    let text = whole.trim_start_matches('\u{feff}');
    let mut files = Files::beside(manifest);
    let normal = normal_form(manifest, text.to_owned(), &mut files);
    let normal = files.finish(normal).map_err(|rejection| {
        let diagnostic = Diagnostic::new("scaffold_invalid_manifest", "the manifest is invalid");
        Refusal::Manifest(diagnostic.caused_by(rejection.diagnostic.causes))
    })?;
    addition.check(&normal)?;

    let section = format!("{}s", addition.component);
    let folder = format!("{section}/{name}");
    let (definition, stubs) = addition.draft(&folder, &normal);
    let edited = insert(text, &section, &name, &definition).ok_or_else(|| {
        bad_request(
            format!("`{section}` cannot gain `{name}` alone"),
            "write it out without anchors or merges",
        )
    })?;
    let root = manifest.parent().unwrap_or(Path::new(""));
    for folder in [root.join(&section), root.join(&folder)] {
        changes.folder(&folder, fs::symlink_metadata(&folder))?;
    }
    stubs
        .into_iter()
        .try_for_each(|(name, text)| changes.file(&root.join(&folder).join(name), text))?;
    if dry_run {
        return Ok(name);
    }
    changes.make()?;
    // An editor takes no lock.
    if fs::read_to_string(manifest).map_err(Obstacle::at(manifest))? != whole {
        let diagnostic =
            Diagnostic::new("scaffold_manifest_changed", "the manifest was edited meanwhile");
        return Err(Refusal::Io(
            diagnostic.with_remediation("remove the new files, and try again"),
        ));
    }
    // The text only grows, so nothing of the old is left behind it.
    file.write_all_at(edited.as_bytes(), (whole.len() - text.len()) as u64)
        .map_err(Obstacle::at(manifest))?;
    Ok(name)
}

/// The manifest, locked, and its text.
fn open(manifest: &Path, dry_run: bool) -> Result<(File, String), Refusal> {
    let in_the_way = Obstacle::at(manifest);
    if !fs::symlink_metadata(manifest).map_err(&in_the_way)?.is_file() {
        return Err(in_the_way(io::Error::new(
            io::ErrorKind::AlreadyExists,
            "it is no plain file",
        ))
        .into());
    }
    let mut file =
        File::options().read(true).write(!dry_run).open(manifest).map_err(&in_the_way)?;
    match if dry_run { file.try_lock_shared() } else { file.try_lock() } {
        Ok(()) => {}
        Err(TryLockError::Error(error)) => return Err(in_the_way(error).into()),
        Err(TryLockError::WouldBlock) => {
            let diagnostic = Diagnostic::new(
                "scaffold_manifest_busy",
                "another command is editing the manifest",
            );
            return Err(Refusal::Io(diagnostic.with_remediation("try again")));
        }
    }
    let mut text = String::new();
    file.read_to_string(&mut text).map_err(&in_the_way)?;
    Ok((file, text))
}

fn bad_request(cause: impl std::fmt::Display, next_step: &str) -> Refusal {
    Refusal::Request(Diagnostic::new("scaffold_invalid_request", cause).with_remediation(next_step))
}

impl From<Obstacle> for Refusal {
    fn from(obstacle: Obstacle) -> Self {
        let (code, next_step) = match obstacle.is_conflict() {
            true => (
                "scaffold_path_exists",
                "move it away, or choose another name; nothing is overwritten",
            ),
            false => ("scaffold_io_failed", "check the path, its permissions and the free space"),
        };
        let path = obstacle.path.display().to_string();
        let diagnostic = Diagnostic::new(code, format!("cannot write {path}: {}", obstacle.error));
        Self::Io(diagnostic.with_detail("path", path).with_remediation(next_step))
    }
}

impl Addition<'_> {
    fn check(&self, normal: &Normal) -> Result<(), Refusal> {
        let Self { component, name, environment, problem, .. } = *self;
        let is_taken = match component {
            Component::Dataset => normal.datasets.contains_key(name),
            Component::Problem => normal.problems.contains_key(name),
            Component::Implementation => normal.implementations.contains_key(name),
        };
        if is_taken {
            let diagnostic = Diagnostic::new(
                "scaffold_component_exists",
                format!("there is a {component} `{name}` already"),
            );
            return Err(Refusal::Request(diagnostic.with_remediation("choose another name")));
        }
        let unknown = |what, name, known: Vec<&Name>| {
            bad_request(
                format!("there is no {what} `{name}`"),
                &suggest(name, known.into_iter().map(Name::as_str)),
            )
        };
        let environments = &normal.environments;
        let locals = environments.values().filter(|it| it.kind == EnvironmentKind::Local).count();
        match (environment, problem) {
            (Some(name), _) if !environments.contains_key(name) => {
                Err(unknown("environment", name, environments.keys().collect()))
            }
            (None, _) if locals != 1 && !environments.is_empty() => Err(bad_request(
                "no one local environment is the default",
                "choose one with --environment",
            )),
            (_, None) if component == Component::Implementation => {
                Err(bad_request("an implementation solves a problem", "name it with --problem"))
            }
            (_, Some(_)) if component != Component::Implementation => {
                Err(bad_request(format!("a {component} solves no problem"), "leave out --problem"))
            }
            (_, Some(name)) if !normal.problems.contains_key(name) => {
                Err(unknown("problem", name, normal.problems.keys().collect()))
            }
            _ => Ok(()),
        }
    }

    /// Its definition, and the name and text of each file in `folder`.
    fn draft(&self, folder: &str, normal: &Normal) -> (Value, Vec<(String, String)>) {
        let (script, schemas): (_, &[_]) = match self.component {
            Component::Dataset => ("materializer.py", &["parameters", "dataset"]),
            Component::Problem => {
                ("evaluator.py", &["parameters", "result", "metrics", "semantics"])
            }
            Component::Implementation => ("worker.py", &["parameters"]),
        };
        let (helper, helper_text) = self.stub.helper;
        let path = |name: &str| Value::from(format!("{folder}/{name}"));
        let mut worker = json!({"runner": "python", "entrypoint": path(script), "sources": [path(script), path(helper)]});
        if let Some(environment) = self.environment {
            worker["environment"] = environment.into();
        }
        let mut files = Vec::new();
        if self.component == Component::Problem {
            files.push(("contract.yaml".to_owned(), contract(self.name, folder, normal)));
            worker = json!({"contract": path("contract.yaml"), "evaluator": worker});
        } else {
            worker["parameter-schema"] = path("parameters.schema.json");
        }
        if self.component == Component::Dataset {
            worker["output-schema"] = path("dataset.schema.json");
        } else if let Some(problem) = self.problem {
            worker["problem-contracts"] = json!([problem]);
            worker["capabilities"] = json!(["one_shot"]);
        }
        files.extend(schemas.iter().map(|what| (format!("{what}.schema.json"), schema(what))));
        files.extend(
            [(script, self.stub.text), (helper, helper_text)]
                .map(|(name, text)| (name.to_owned(), text.to_owned())),
        );
        (worker, files)
    }
}

fn schema(what: &str) -> String {
    let mut schema = json!({"$schema": DIALECT, "type": "object", "properties": {}});
    if what == "parameters" {
        schema["additionalProperties"] = false.into();
    }
    format!("{schema:#}\n")
}

/// It accepts the datasets that are there.
fn contract(name: &str, folder: &str, normal: &Normal) -> String {
    let outputs = normal.datasets.values().map(|dataset| &dataset.output_schema().value);
    let mut accepted: Vec<&Declaration> = Vec::new();
    for schema in outputs.filter(|it| matches!(it, Declaration::Path(_))) {
        accepted.extend(Some(schema).filter(|it| !accepted.contains(it)));
    }
    let accepted = json!(accepted);
    format!(
        "version: 1
name: \"{name}\"
family: \"{name}\"
parameter-schema: {folder}/parameters.schema.json
# The `output-schema` of each dataset that the problem takes. With none, it takes no dataset.
dataset-schemas: {accepted}
result-schema: {folder}/result.schema.json
metric-schema: {folder}/metrics.schema.json
semantics-schema: {folder}/semantics.schema.json
allowed-timing-scopes: [prepare_and_execute]
supported-budgets: [none]
# The rules that the evaluator applies: when a result is usable, and when it is good enough.
semantics:
  validity: {{}}
  one_shot_completion: {{}}
# Answers whose metrics you know, each with its `dataset`, `result` and `expected-metrics`.
# `check --workers` holds the evaluator to them.
reference-cases: []
"
    )
}
