//! `check --workers`: every worker is greeted, and every evaluator is held to its reference cases.

use vetrun_metewand::protocol::Role;
use vetrun_metewand::record::{CapabilityEvidence, CheckedCase, CheckedWorker};
use vetrun_metewand::{Capability, Diagnostic, Name, Problem, Repository};

use super::{Launcher, Secrets, Stop, Worker, reference};

#[derive(Debug, Default)]
pub struct WorkerCheck {
    /// One for each launch.
    pub workers: Vec<CheckedWorker>,
    pub reference_cases: Vec<CheckedCase>,
}

struct Component<'a> {
    label: String,
    role: Role,
    worker: Worker,
    needs: &'a [Capability],
    problem: Option<&'a Problem>,
}

/// It solves nothing and builds no dataset. `secrets` gives those of a definition, by its name.
pub fn check_workers(
    launcher: Launcher<'_>,
    repository: &Repository,
    secrets: &dyn Fn(Role, &Name) -> Secrets,
) -> Result<WorkerCheck, Diagnostic> {
    let resolve = |section: &str, role, name: &Name, definition| {
        let label = format!("{section}.{name}");
        match launcher.resolve(&repository.root, definition, &secrets(role, name)) {
            Ok(worker) => Ok(Component { label, role, worker, needs: &[], problem: None }),
            Err(cause) => Err(failed(&label, cause)),
        }
    };
    let mut components = Vec::new();
    for (name, dataset) in &repository.datasets {
        let definition = dataset.materializer();
        components.extend(
            definition
                .map(|it| resolve("datasets", Role::DatasetMaterializer, name, it))
                .transpose()?,
        );
    }
    for (name, implementation) in &repository.implementations {
        let component =
            resolve("implementations", Role::Implementation, name, &implementation.worker)?;
        components.push(Component { needs: &implementation.capabilities, ..component });
    }
    for (name, problem) in &repository.problems {
        let component = resolve("problems", Role::ProblemEvaluator, name, &problem.evaluator)?;
        components.push(Component { problem: Some(problem), ..component });
    }

    let mut check = WorkerCheck::default();
    for component in components {
        check.add(launcher, repository, &component).map_err(|stop| {
            let cause = match stop {
                Stop::Failed(failure) => failure.diagnostic(),
                other => Diagnostic::new("setup_failure", other),
            };
            failed(&component.label, cause)
        })?;
    }
    Ok(check)
}

impl WorkerCheck {
    fn add(
        &mut self,
        launcher: Launcher<'_>,
        repository: &Repository,
        component: &Component<'_>,
    ) -> Result<(), Stop> {
        let Component { label, role, worker, needs, problem } = component;
        launcher.once(
            worker,
            *role,
            |ready| ready,
            |session| {
                session.greet(needs, None)?;
                if let Some(problem) = problem {
                    self.reference_cases.extend(reference::check(
                        session,
                        launcher,
                        &repository.root,
                        problem,
                    )?);
                }
                let semantics = Some(Capability::ProblemSemantics)
                    .filter(|it| problem.is_some() && session.can(*it));
                self.workers.push(CheckedWorker {
                    component: label.clone(),
                    role: *role,
                    worker_id: worker.id(),
                    evidence: CapabilityEvidence::VerifiedNow,
                    selected_capabilities: needs.iter().copied().chain(semantics).collect(),
                    reported_capabilities: session
                        .greeting
                        .iter()
                        .flat_map(|it| it.capabilities.clone())
                        .collect(),
                });
                session.shut_down()
            },
        )
    }
}

fn failed(label: &str, cause: Diagnostic) -> Diagnostic {
    Diagnostic::new("worker_check_failed", format_args!("`{label}` failed its check"))
        .caused_by([cause])
}
