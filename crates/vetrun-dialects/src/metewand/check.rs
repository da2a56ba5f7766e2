//! `metewand check`.

use std::io::{self, Write};

use vetrun_bench::settings::Settings;
use vetrun_bench::worker::{Conditions, Launcher, WorkerCheck, check_workers};
use vetrun_metewand::protocol::Role;
use vetrun_metewand::record::{CheckReport, OfCommand};
use vetrun_metewand::{Name, Repository};
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::console;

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
    let repository = Repository::load(&flags.manifest.path())?;
    let settings = Settings::load(&flags.manifest.path(), &repository)?;
    let checked = flags.workers.then(|| greet_workers(&repository, &settings)).transpose()?;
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
        benchmark: repository.name.clone(),
        manifest_hash: repository.manifest_hash,
        problem_contracts: repository.problems.len() as u64,
        repository_schemas: repository.schemas.len() as u64,
        source_bundles: repository.source_bundle_count() as u64,
        worker_launches: workers.as_ref().map_or(0, Vec::len) as u64,
        workers,
        reference_cases,
    };
    output.result(&OfCommand { command: "check", report }, |out| write(out, report))?;
    Ok(Exit::Success)
}

fn greet_workers(repository: &Repository, settings: &Settings) -> Result<WorkerCheck, Stop> {
    if let Some(what) = repository.workers().find_map(|(_, worker)| worker.unsupported()) {
        return Err(unsupported(what));
    }
    let materializers = repository.datasets.keys().map(|name| (Role::DatasetMaterializer, name));
    let evaluators = repository.problems.keys().map(|name| (Role::ProblemEvaluator, name));
    let solvers = repository.implementations.keys().map(|name| (Role::Implementation, name));
    for (role, name) in materializers.chain(evaluators).chain(solvers) {
        settings.secrets(role, name).map_err(|missing| Exit::Unavailable.with(missing))?;
    }
    let secrets = |role, name: &Name| settings.secrets(role, name).unwrap_or_default();
    let supervisor = Interrupt::on_signals().and_then(Supervisor::new).map_err(|error| {
        Exit::Internal.because("internal_error", format!("cannot supervise workers: {error}"))
    })?;
    let launcher = Launcher::new(&supervisor, Conditions::Metewand);
    check_workers(launcher, repository, &secrets).map_err(|diagnostic| {
        let is_interrupted = supervisor.interrupt().is_raised();
        if is_interrupted { Exit::Interrupted } else { Exit::Invalid }.with(diagnostic)
    })
}

fn write(out: &mut dyn Write, report: &CheckReport) -> io::Result<()> {
    writeln!(out, "Benchmark `{}` is valid.", report.benchmark)?;
    writeln!(out, "  manifest hash: {}", report.manifest_hash)?;
    writeln!(out, "  problem contracts: {}", report.problem_contracts)?;
    writeln!(out, "  repository schemas: {}", report.repository_schemas)?;
    writeln!(out, "  source bundles: {}", report.source_bundles)?;
    writeln!(out, "  worker launches: {}", report.worker_launches)?;
    for worker in report.workers.iter().flatten() {
        writeln!(out, "  worker {}: verified_now", worker.component)?;
    }
    for case in report.reference_cases.iter().flatten() {
        writeln!(out, "  reference case {} of `{}`: as expected", case.case_index, case.problem)?;
    }
    Ok(())
}
