//! `metewand check`.

use std::io::{self, Write};

use vetrun_bench::worker::{Conditions, Launcher, Secrets, WorkerCheck, check_workers};
use vetrun_metewand::Repository;
use vetrun_metewand::record::{CheckReport, OfCommand};
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::console;
use vetrun_report::terminal::counted;

use super::flags::Manifest;
use super::output::{Exit, Output, Stop, unsupported};

#[derive(clap::Args)]
pub(super) struct Flags {
    #[command(flatten)]
    manifest: Manifest,
    /// Also greet every worker, and evaluate the reference cases
    #[arg(long)]
    workers: bool,
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let repository = flags.manifest.load()?;
    let checked = flags.workers.then(|| greet_workers(&repository)).transpose()?;
    let (workers, reference_cases) = checked.map(|it| (it.workers, it.reference_cases)).unzip();
    for experiment in &repository.experiments {
        if let Some(what) = experiment.unsupported() {
            console::warning(&format!(
                "`{}` needs {what}, which vetrun cannot run",
                experiment.name
            ));
        }
    }
    let report = &CheckReport {
        benchmark: repository.name,
        manifest_hash: repository.manifest_hash,
        problem_contracts: repository.problems.len() as u64,
        repository_schemas: repository.schemas.len() as u64,
        source_bundles: repository.source_bundles.len() as u64,
        worker_launches: workers.as_ref().map_or(0, Vec::len) as u64,
        workers,
        reference_cases,
    };
    output.result(&OfCommand { command: "check", report }, |out| write(out, report))?;
    Ok(Exit::Success)
}

fn greet_workers(repository: &Repository) -> Result<WorkerCheck, Stop> {
    if let Some(what) = repository.workers().find_map(|(_, worker)| worker.unsupported()) {
        return Err(unsupported(what));
    }
    let supervisor = Interrupt::on_signals().and_then(Supervisor::new).map_err(|error| {
        Exit::Internal.because("internal_error", format!("cannot supervise workers: {error}"))
    })?;
    let launcher = Launcher::new(&supervisor, Conditions::Metewand);
    check_workers(launcher, repository, &|_, _| Secrets::default()).map_err(|diagnostic| {
        let is_interrupted = supervisor.interrupt().is_raised();
        if is_interrupted { Exit::Interrupted } else { Exit::Invalid }.with(diagnostic)
    })
}

fn write(out: &mut dyn Write, report: &CheckReport) -> io::Result<()> {
    writeln!(out, "Benchmark `{}` is valid.", report.benchmark)?;
    writeln!(out, "Manifest hash: {}", report.manifest_hash)?;
    let counts = [
        counted(report.problem_contracts, "problem contract"),
        counted(report.repository_schemas, "schema"),
        counted(report.source_bundles, "source bundle"),
    ];
    writeln!(out, "Checked {}.", counts.join(", "))?;
    for worker in report.workers.iter().flatten() {
        writeln!(out, "Worker {}: verified_now", worker.component)?;
    }
    for case in report.reference_cases.iter().flatten() {
        writeln!(out, "Reference case {} of `{}`: as expected", case.case_index, case.problem)?;
    }
    Ok(())
}
