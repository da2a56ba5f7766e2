//! `check --workers`: every worker is greeted, and every evaluator is held to its reference cases.

use vetrun_metewand::protocol::Role;
use vetrun_metewand::record::{CapabilityEvidence, CheckedCase, CheckedWorker};
use vetrun_metewand::{Capability, Diagnostic, Name, Problem, Repository};

use super::failure::noun;
use super::{Launcher, Secrets, Stop, Worker, reference};

#[derive(Debug, Default)]
pub struct WorkerCheck {
    /// One for each launch.
    pub workers: Vec<CheckedWorker>,
    pub reference_cases: Vec<CheckedCase>,
}

struct Component<'a> {
    name: &'a Name,
    role: Role,
    worker: Worker,
    needs: &'a [Capability],
    problem: Option<&'a Problem>,
}

/// It solves nothing and builds no dataset. `secrets` gives those of a definition, by its name.
pub fn check_workers<'a>(
    launcher: Launcher<'_>,
    repository: &'a Repository,
    secrets: &dyn Fn(Role, &Name) -> Secrets,
) -> Result<WorkerCheck, Diagnostic> {
    let resolve = |role, name: &'a Name, definition| match launcher.resolve(
        &repository.root,
        definition,
        &secrets(role, name),
    ) {
        Ok(worker) => Ok(Component { name, role, worker, needs: &[], problem: None }),
        Err(cause) => Err(failed(role, name, cause)),
    };
    let mut components = Vec::new();
    for (name, dataset) in &repository.datasets {
        let definition = dataset.materializer();
        components
            .extend(definition.map(|it| resolve(Role::DatasetMaterializer, name, it)).transpose()?);
    }
    for (name, implementation) in &repository.implementations {
        let component = resolve(Role::Implementation, name, &implementation.worker)?;
        components.push(Component { needs: &implementation.capabilities, ..component });
    }
    for (name, problem) in &repository.problems {
        let component = resolve(Role::ProblemEvaluator, name, &problem.evaluator)?;
        components.push(Component { problem: Some(problem), ..component });
    }

    let mut check = WorkerCheck::default();
    for component in components {
        check.add(launcher, repository, &component).map_err(|stop| {
            let cause = match stop {
                Stop::Failed(failure) => failure.diagnostic(),
                other => Diagnostic::new("setup_failure", other),
            };
            failed(component.role, component.name, cause)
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
        let Component { name, role, worker, needs, problem } = component;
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
                let is_taken_up = |offer: &Capability| match offer {
                    Capability::ProblemSemantics => problem.is_some(),
                    offer => *offer == Capability::ManagedOutputs || needs.contains(offer),
                };
                let reported =
                    Vec::from_iter(session.greeting.iter().flat_map(|it| it.capabilities.clone()));
                self.workers.push(CheckedWorker {
                    component: name.to_string(),
                    role: *role,
                    worker_id: worker.id(),
                    evidence: CapabilityEvidence::VerifiedNow,
                    selected_capabilities: reported.iter().copied().filter(is_taken_up).collect(),
                    reported_capabilities: reported,
                });
                session.shut_down()
            },
        )
    }
}

fn failed(role: Role, name: &Name, cause: Diagnostic) -> Diagnostic {
    let message = format!("the {} `{name}` failed its check", noun(role));
    Diagnostic::new("worker_check_failed", message).caused_by([cause])
}
