//! Reference cases: results whose verdict and metrics are known, which test an evaluator.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};
use vetrun_cache::copy_tree;
use vetrun_metewand::protocol::{Call, Evaluate};
use vetrun_metewand::record::{CheckedCase, Measurement};
use vetrun_metewand::{
    Contract, Problem, Reference, ReferenceCase, Schema, Verdict, canonical, tree,
};
use vetrun_process::Folder;

use super::evaluation::Submission;
use super::outputs::{self, METRICS, RESULT};
use super::session::Session;
use super::{Code, DATASET_MANIFEST, Failure, Launcher, Stop};

/// Puts each of the problem's cases to its evaluator, with the default parameters.
pub(super) fn check(
    session: &mut Session<'_>,
    launcher: Launcher<'_>,
    root: &Path,
    problem: &Problem,
) -> Result<Vec<CheckedCase>, Stop> {
    let checked = |(case_index, case)| {
        let metrics = check_case(session, launcher, root, problem, case).map_err(|stop| {
            stop.amend(|it| it.message = format!("in reference case {case_index}, {}", it.message))
        })?;
        Ok(CheckedCase { problem: problem.name.to_string(), case_index, metrics })
    };
    (0..).zip(&problem.contract.reference_cases).map(checked).collect()
}

fn check_case(
    session: &mut Session<'_>,
    launcher: Launcher<'_>,
    root: &Path,
    problem: &Problem,
    case: &ReferenceCase,
) -> Result<Value, Stop> {
    let (contract, parameters) = (&problem.contract, &problem.parameter_defaults);
    let unfit = |what: &'static str| {
        move |flaw: io::Error| Failure::new(Code::SetupFailure, format_args!("{what}: {flaw}"))
    };
    if let Some(objection) = contract.parameter_schema.objection(parameters) {
        return Err(unfit("the problem's `parameter-defaults`")(io::Error::other(objection)).into());
    }
    let new_folder = || launcher.supervisor.folder();
    let dataset = new_folder()?;
    if let Some(reference) = &case.dataset {
        stage_dataset(reference, root, dataset.path(), contract).map_err(unfit("the dataset"))?;
    }
    let result = stage(&case.result, root, new_folder()?, RESULT, &contract.result_schema)
        .and_then(|folder| {
            outputs::check_result(folder, RESULT, &contract.result_schema).map_err(io::Error::other)
        });
    let result = result.map_err(unfit("the result"))?;
    let expected =
        stage(&case.expected_metrics, root, new_folder()?, METRICS, &contract.metric_schema)
            .and_then(|folder| {
                outputs::check_metrics(folder.path(), &contract.metric_schema)
                    .map_err(io::Error::other)
            });
    let expected = Value::Object(expected.map_err(unfit("the expected metrics"))?.data);

    let (dataset_dir, result_dir) = (dataset.path(), result.folder.path());
    let hashes = || [dataset_dir, result_dir].map(|folder| tree::hash(folder).ok());
    let before = hashes();
    let submission = Submission { contract, parameters, dataset_dir, result_dir };
    let evaluated = session.evaluate(launcher, &submission, &mut { Measurement::NOT_STARTED })?;
    let metrics = Value::Object(evaluated.metrics.data);

    let has_target =
        contract.semantics["one_shot_completion"].as_object().is_some_and(|it| !it.is_empty());
    let usual = if has_target { Verdict::Reached } else { Verdict::NotRequired };
    let (verdict, wanted) = (evaluated.verdict, case.expected_verdict.unwrap_or(usual));
    let deed = if hashes() != before {
        "changed the dataset or the result".to_owned()
    } else if verdict != wanted {
        format!("gave the verdict `{verdict}`, and not `{wanted}`")
    } else if metrics != expected {
        let [given, expected] = [&metrics, &expected].map(canonical::to_string);
        format!("gave the metrics {given:.500}, and not {expected:.500}")
    } else {
        return Ok(metrics);
    };
    Err(session.failure(Code::EvaluatorFailure, Evaluate::METHOD, deed))
}

fn stage_dataset(
    reference: &Reference,
    root: &Path,
    folder: &Path,
    contract: &Contract,
) -> io::Result<()> {
    match reference {
        Reference::Inline(data) => fs::write(folder.join("data.json"), canonical::to_vec(data))?,
        Reference::Path(path) if root.join(path).is_dir() => copy_tree(&root.join(path), folder)?,
        Reference::Path(path) => {
            let name = path.rsplit('/').next().unwrap_or(path);
            copy_tree(&root.join(path), &folder.join(name))?;
        }
    }
    let manifest = match folder.join(DATASET_MANIFEST).exists() {
        true => outputs::check_dataset(folder, DATASET_MANIFEST).map_err(io::Error::other)?.value,
        false => outputs::inventory(folder)?,
    };
    match contract.dataset_schemas.iter().any(|schema| schema.objection(&manifest).is_none()) {
        true => Ok(()),
        false => Err(io::Error::other("its inventory fits none of the `dataset-schemas`")),
    }
}

/// Lays out a folder, an envelope or bare data as a worker would have left it.
fn stage(
    reference: &Reference,
    root: &Path,
    folder: Folder,
    name: &str,
    schema: &Schema,
) -> io::Result<Folder> {
    let enveloped = |data: &Value| match name {
        RESULT => json!({"schema_version": 1, "schema": schema.path, "data": data, "files": []}),
        _ => json!({"schema_version": 1, "schema": schema.path, "data": data}),
    };
    let document = match reference {
        Reference::Inline(data) => enveloped(data),
        Reference::Path(path) if root.join(path).is_dir() => {
            return copy_tree(&root.join(path), folder.path()).map(|()| folder);
        }
        Reference::Path(path) => {
            let value = canonical::parse(&fs::read(root.join(path))?);
            let value = value.map_err(|flaw| io::Error::other(format!("`{path}`: {flaw}")))?;
            let is_envelope = ["schema_version", "data"].iter().all(|key| value.get(key).is_some());
            if is_envelope { value } else { enveloped(&value) }
        }
    };
    fs::write(folder.path().join(name), canonical::to_vec(&document)).map(|()| folder)
}
