//! `grade`: puts a report's expectations to the judge.

mod session;
mod text;

use std::io;
use std::path::Path;

use indexmap::IndexMap;
use jiff::Timestamp;
use vetrun_agent::AgentName;
use vetrun_agent::harness_eval::collation_key;
use vetrun_agent::judge::{Examiner, Overrides};
use vetrun_engine::Store;
use vetrun_input::{Located, Reader, TimeLimit, suggest};
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::terminal::counted;
use vetrun_report::{Destination, Failure, console, write_json};

use super::grading::{Graded, Grading, JudgeInfo, Summary};
use super::report::{Cell, Entry, ReportFile};
use super::{INTERRUPTED, adapter_of, exit_code, suite_file};
use crate::harness_eval::flags::{Flags, Takes};
use crate::harness_eval::progress::{Paint, Progress};

const DEFAULT_JOBS: usize = 2;

pub(in crate::harness_eval) const GRADE_FLAGS: Takes = Takes {
    usage: "grade <report.json>",
    values: &[
        "config",
        "suite",
        "expectations",
        "output",
        "model",
        "binary",
        "timeout-ms",
        "max-concurrent",
        "format",
    ],
    switches: &[],
};

/// One grading, as `grade` or `pipeline` asks for it.
pub(super) struct Job<'a> {
    pub(super) report: &'a Path,
    /// The file that names the judge.
    pub(super) config: Option<&'a Path>,
    pub(super) examiner: Examiner,
    pub(super) expectations: Option<&'a Path>,
    pub(super) jobs: Option<usize>,
    pub(super) output: Option<Destination>,
}

/// A cell that has expectations, with those of its repetitions that can be judged.
struct Matter<'a> {
    cell: &'a Cell,
    expectations: Vec<String>,
    entries: Vec<&'a Entry>,
}

pub(in crate::harness_eval) fn grade(flags: &Flags, store: &Store) -> Result<u8, Failure> {
    let progress = Progress::new(flags)?;
    let is_json = flags.choice("format", &[("console", false), ("json", true)])? == Some(true);
    if flags.path("config").is_some() && flags.path("suite").is_some() {
        return Err(Failure::new("use only one of --config or --suite", "remove the other"));
    }
    let timeout = flags.count("timeout-ms")?.map(|ms| format!("{ms}ms").parse::<TimeLimit>());
    let timeout = timeout.transpose().map_err(|cause| Failure::new(cause, "lower --timeout-ms"))?;
    let overrides = Overrides { model: flags.text("model"), binary: flags.text("binary"), timeout };
    let (report, config) = (flags.positional(), flags.path("config").or(flags.path("suite")));
    let (expectations, jobs) = (flags.path("expectations"), flags.count("max-concurrent")?);
    let (examiner, warnings) = Examiner::load(config.map(suite_file::at).as_deref(), &overrides)?;
    console::problems(&warnings);
    let inputs = Vec::from_iter([Some(report), config, expectations].into_iter().flatten());
    let output = flags.path("output").map(|path| Destination::claim(path, &inputs)).transpose()?;

    let paint = Paint::of(flags, &io::stdout());
    Job { report, config, examiner, expectations, jobs, output }.run(&progress, store, |grading| {
        console::data(|out| match is_json {
            true => Ok(write_json(out, grading)?),
            false => Ok(text::write_grading(out, grading, paint)?),
        })
    })
}

impl Job<'_> {
    /// Gives the exit code.
    pub(super) fn run(
        self,
        progress: &Progress,
        store: &Store,
        show: impl FnOnce(&Grading) -> Result<(), Failure>,
    ) -> Result<u8, Failure> {
        let report = ReportFile::open(self.report)?;
        if report.is_scripted && !self.examiner.has_own_program() {
            let shown = self.report.display();
            let cause = format!("{shown} is of a scripted run, on which nothing is spent");
            return Err(Failure::new(
                cause,
                "run on a real model, or name a mock as the judge's `binary`",
            ));
        }
        let (matters, errored) = matters(&report, self.expectations, progress)?;
        let supervisor = Supervisor::new(Interrupt::on_signals()?)?;
        self.examiner.prepare(&supervisor)?;
        let jobs = self.jobs.or(self.examiner.jobs).unwrap_or(DEFAULT_JOBS);
        let panel = session::Panel::new(&report, &matters, &self.examiner, &supervisor)?;
        let Some(session::Heard { mut results, spent_file }) = panel.sit(store, jobs, progress)?
        else {
            progress.warn("interrupted; the replies are stored, and the same command goes on");
            return Ok(INTERRUPTED);
        };
        results.sort_by_cached_key(|Graded { case_id, cell_label, repetition_index, .. }| {
            collation_key(&format!("{case_id}::{cell_label}::{repetition_index}"))
        });
        let grading = Grading {
            graded_at: format!("{:.3}", Timestamp::now()),
            source_report: self.report.display().to_string(),
            grading_config_path: self.config.map(|path| path.display().to_string()),
            judge: judge_info(&self.examiner),
            summary: Summary::of(results.iter().flat_map(|graded| &graded.expectations)),
            results,
        };
        if let Some(output) = self.output {
            output.write(|out| Ok(write_json(out, &grading)?))?;
        }
        show(&grading)?;
        spent_file.map(|file| store.remove(&file)).transpose()?;
        Ok(exit_code(errored == 0 && grading.results.iter().all(Graded::passes)))
    }
}

fn judge_info(examiner: &Examiner) -> JudgeInfo {
    let agent = examiner.agent();
    let name = if agent == AgentName::Claude { "claude" } else { adapter_of(agent) };
    JudgeInfo {
        id: format!("harness-eval/{name}-grader"),
        model: examiner.model().map(str::to_owned),
        adapter: Some(adapter_of(agent).to_owned()),
    }
}

/// With the number of repetitions that errored, and so cannot be graded.
fn matters<'a>(
    report: &'a ReportFile,
    expectations: Option<&Path>,
    progress: &Progress,
) -> Result<(Vec<Matter<'a>>, u64), Failure> {
    let by_case = expectations.map(|path| read_expectations(path, report)).transpose()?;
    let (mut matters, mut errored) = (Vec::new(), 0);
    for cell in &report.cells {
        let listed = cell.expectations.as_ref().or_else(|| by_case.as_ref()?.get(&cell.case_id));
        let Some(expectations) = listed.filter(|listed| !listed.is_empty()).cloned() else {
            continue;
        };
        let entries = Vec::from_iter(cell.repetitions.iter().filter(|it| it.error.is_none()));
        errored += (cell.repetitions.len() - entries.len()) as u64;
        matters.extend((!entries.is_empty()).then_some(Matter { cell, expectations, entries }));
    }
    let left_out = counted(errored, "repetition");
    match (matters.is_empty(), errored) {
        (true, 0) => Err(Failure::new(
            "no repetitions graded, since no case has expectations",
            "add `expectations` to the suite's cases, or pass --expectations",
        )),
        (true, _) => Err(Failure::new(
            format!("no repetitions graded, since {left_out} errored and there is no other"),
            "see why with `format`, and run the suite again",
        )),
        (false, 0) => Ok((matters, 0)),
        (false, _) => {
            progress.warn(&format!(
                "{left_out} errored, which this grading says nothing about, so it cannot pass"
            ));
            Ok((matters, errored))
        }
    }
}

/// A list for each case's id.
fn read_expectations(
    path: &Path,
    report: &ReportFile,
) -> Result<IndexMap<String, Vec<String>>, Failure> {
    let mut reader = Reader::default();
    let lists = reader.yaml::<IndexMap<Located<String>, Vec<Located<String>>>>(path);
    let cells = IndexMap::<_, _>::from_iter(report.cells.iter().map(|it| (&*it.case_id, it)));
    for (id, list) in lists.iter().flatten() {
        match cells.get(id.as_str()).map(|cell| cell.expectations.is_some()) {
            None => {
                let help = suggest(id, cells.keys().copied());
                reader.warn(id.span, "the report has no such case", help);
            }
            Some(true) => {
                let cause = "the report has expectations for this case, and those are graded";
                reader.warn(id.span, cause, "remove these, or the ones in the suite");
            }
            Some(false) => {}
        }
        for blank in list.iter().filter(|expectation| expectation.trim().is_empty()) {
            reader.error(blank.span, "this expectation is empty", "say what must be true");
        }
    }
    let (lists, warnings) = reader.finish(lists)?;
    console::problems(&warnings);
    let texts = |list: Vec<Located<String>>| list.into_iter().map(|it| it.value).collect();
    Ok(lists.into_iter().map(|(id, list)| (id.value, texts(list))).collect())
}
