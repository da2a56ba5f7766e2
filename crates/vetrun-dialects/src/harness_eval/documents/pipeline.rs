//! `pipeline`: a suite's own chain of `run`, `grade` and `envelope`, which stops at the first failure.

use std::path::{Path, PathBuf};

use vetrun_agent::harness_eval::HarnessEval;
use vetrun_agent::judge::{Examiner, Overrides};
use vetrun_engine::Store;
use vetrun_input::{Count, suggest};
use vetrun_report::{Destination, Failure, console};

use super::envelope::{self, Contents, GradingSource, Projection};
use super::grade;
use super::suite_file::{Pipeline, SuiteFile};
use crate::harness_eval::flags::{Flags, Takes};
use crate::harness_eval::progress::Progress;
use crate::harness_eval::run;

const DEFAULT_RUN_JOBS: usize = 4;

pub(in crate::harness_eval) const PIPELINE_FLAGS: Takes = Takes {
    usage: "pipeline <suite.yaml|dir>",
    values: &[
        "steps",
        "output",
        "report",
        "grading",
        "grading-output",
        "envelope-output",
        "projection",
        "max-concurrent",
    ],
    switches: &["resume"],
};

/// All that a later step needs is checked before the first one spends anything.
pub(in crate::harness_eval) fn pipeline(flags: &Flags, store: &Store) -> Result<u8, Failure> {
    let progress = Progress::new(flags)?;
    let (jobs, projection) = (flags.count("max-concurrent")?, Projection::of(flags)?);
    let (suite, warnings) = SuiteFile::read(flags.positional())?;
    console::problems(&warnings);
    let configured = suite.pipeline.as_ref().ok_or_else(|| {
        let cause = format!("{} has no pipeline block", suite.path.display());
        Failure::new(cause, "add one, or use run, grade and envelope one by one")
    })?;
    let [runs, grades, wraps] = chosen(configured, flags.text("steps").as_deref())?;
    let path = |flag: &str, written: Option<&String>| {
        flags.path(flag).or(written.map(Path::new)).map(|path| suite.resolve(path))
    };
    let or_default =
        |path: Option<PathBuf>, name: &str| path.unwrap_or_else(|| suite.resolve(name));
    let Pipeline { run: run_step, grade: grade_step, envelope: envelope_step } = configured;
    let written_report = run_step.as_ref().and_then(|step| step.output.as_ref());
    let report = or_default(path("output", written_report), "report.json");
    let written_grading = grade_step.as_ref().and_then(|step| step.output.as_ref());
    let grading = or_default(path("grading-output", written_grading), "grading.json");
    let report_for = |written: Option<&String>| {
        let input = path("report", written).unwrap_or_else(|| report.clone());
        require(input, runs.then_some(&report), "report", &progress)
    };

    let loaded = runs.then(|| run::load(flags, store)).transpose()?;
    let grade_step = grade_step.as_ref().filter(|_| grades);
    let graded_report = grade_step.map(|step| report_for(step.input.as_ref())).transpose()?;
    let mut grade_job = None;
    if let Some((step, input)) = grade_step.zip(graded_report.as_deref()) {
        if let Some(loaded) = loaded.as_ref().filter(|_| input == report) {
            require_expectations(loaded.original()?)?;
        }
        let (examiner, warnings) = Examiner::load(Some(&suite.path), &Overrides::default())?;
        if !runs {
            console::problems(&warnings);
        }
        grade_job = Some(grade::Job {
            report: input,
            config: Some(&suite.path),
            examiner,
            expectations: None,
            jobs: step.max_concurrent.map(count),
            output: Some(claim(&grading, &[input, &suite.path])?),
        });
    }
    let mut envelope_job = None;
    if let Some(step) = envelope_step.as_ref().filter(|_| wraps) {
        let report = report_for(step.report.as_ref())?;
        let grading = match path("grading", step.grading.as_ref()) {
            Some(named) => GradingSource::Named(require(
                named,
                grades.then_some(&grading),
                "grading",
                &progress,
            )?),
            None if grades => GradingSource::Named(grading.clone()),
            None => GradingSource::IfCurrent(grading.clone()),
        };
        let output = or_default(path("envelope-output", step.output.as_ref()), "envelope.json");
        envelope_job = Some(envelope::Job {
            output: Some(claim(&output, &[&report, grading.path(), &suite.path])?),
            report,
            grading: Some(grading),
            suite: Some(&suite),
            projection: projection.or(step.projection).unwrap_or_default(),
            contents: Contents {
                transcript: !step.no_transcript,
                raw_events: step.include_raw_stream_events,
                cell_labels: false,
            },
        });
    }

    let mut code = 0;
    if let Some(loaded) = &loaded {
        let jobs = jobs.or(run_step.as_ref().and_then(|step| step.max_concurrent).map(count));
        code = run::to_report(loaded, &report, jobs.unwrap_or(DEFAULT_RUN_JOBS), &progress, store)?;
    }
    if let Some(job) = grade_job.filter(|_| code == 0) {
        code = job.run(&progress, store, |_| Ok(()))?;
    }
    if let Some(job) = envelope_job.filter(|_| code == 0) {
        code = job.run(&progress)?;
    }
    Ok(code)
}

/// Whether each step is to be taken, in their order.
fn chosen(pipeline: &Pipeline, listed: Option<&str>) -> Result<[bool; 3], Failure> {
    let steps = [
        ("run", pipeline.run.is_some()),
        ("grade", pipeline.grade.is_some()),
        ("envelope", pipeline.envelope.is_some()),
    ];
    let names = || listed.into_iter().flat_map(|listed| listed.split(',')).map(str::trim);
    for name in names().filter(|name| !name.is_empty()) {
        match steps.iter().find(|(step, _)| *step == name) {
            Some((_, true)) => {}
            Some((_, false)) => {
                let cause = format!("the pipeline step `{name}` is not configured in the suite");
                return Err(Failure::new(cause, format!("add `{name}: {{}}` under `pipeline`")));
            }
            None => {
                let help = suggest(name, steps.iter().map(|(step, _)| *step));
                return Err(Failure::new(format!("there is no pipeline step `{name}`"), help));
            }
        }
    }
    let is_listed = |step: &str| listed.is_none() || names().any(|name| name == step);
    let chosen = steps.map(|(step, is_configured)| is_configured && is_listed(step));
    match chosen.contains(&true) {
        true => Ok(chosen),
        false => {
            Err(Failure::new("the pipeline has no step to take", "name run, grade or envelope"))
        }
    }
}

fn require_expectations(suite: &HarnessEval) -> Result<(), Failure> {
    let mut lists = suite.cases.values().filter_map(|case| case.fields.get("expectations"));
    let cause = "no case has expectations, so there would be nothing to grade";
    let help = "add `expectations` to a case, or leave out the grade step";
    lists.any(|list| list.get(0).is_some()).then_some(()).ok_or_else(|| Failure::new(cause, help))
}

/// An input has to be there already, unless an earlier step writes it, at `coming`.
fn require(
    input: PathBuf,
    coming: Option<&PathBuf>,
    noun: &str,
    progress: &Progress,
) -> Result<PathBuf, Failure> {
    let absolute = |path: &PathBuf| std::path::absolute(path).ok();
    let shown = input.display();
    if coming.and_then(absolute) == absolute(&input) {
        return Ok(input);
    } else if !input.exists() {
        let help = "take the step that writes it first, or name another";
        return Err(Failure::new(format!("there is no {noun} at {shown}"), help));
    } else if let Some(coming) = coming {
        progress.warn(&format!("{shown} is read, and not the new {noun} {}", coming.display()));
    }
    Ok(input)
}

/// Two steps must not write one file, which need not be there yet.
fn claim(output: &Path, inputs: &[&Path]) -> Result<Destination, Failure> {
    if inputs.contains(&output) {
        let cause = format!("{} is both read and written by one step", output.display());
        return Err(Failure::new(cause, "choose another output"));
    }
    Destination::claim(output, inputs)
}

fn count(count: Count) -> usize {
    count.get() as usize
}
