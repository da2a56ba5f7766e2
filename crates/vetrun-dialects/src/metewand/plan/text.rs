//! The plan for people, with every identity that `run --select` takes.

use std::io::{self, Write};

use serde_json::Value;
use vetrun_metewand::{Candidate, Experiment, Name, Repository};
use vetrun_report::terminal::{counted, inert};

use super::{document, requirements};

pub(super) fn write(out: &mut dyn Write, repository: &Repository) -> io::Result<()> {
    writeln!(out, "Benchmark: {}\nManifest hash: {}", repository.name, repository.manifest_hash)?;
    for (role, name, requirement) in requirements::components(repository) {
        writeln!(out, "  {role} {name}: {}", inert(&requirement))?;
    }
    for experiment in &repository.experiments {
        let policy = &experiment.policy;
        writeln!(out, "\nExperiment: {}", experiment.name)?;
        let (scope, order, jobs) = (policy.timing_scope, policy.run_order, policy.max_concurrency);
        writeln!(out, "  Policy {}: {scope}, {order}, {jobs} at once", policy.name)?;
        writeln!(out, "  Scheduling seed: {}", experiment.scheduling_seed.value)?;
        experiment.candidates.iter().try_for_each(|it| candidate(out, experiment, it))?;
    }
    let nouns = ["candidate", "specification", "observation slot", "attempt slot"];
    let counts = document::counts(repository).into_iter().zip(nouns);
    writeln!(
        out,
        "\n{}",
        Vec::from_iter(counts.map(|(count, noun)| counted(count, noun))).join(", ")
    )
}

fn candidate(
    out: &mut dyn Write,
    experiment: &Experiment,
    candidate: &Candidate,
) -> io::Result<()> {
    let Candidate { id, case, dataset, problem, implementation } = candidate;
    writeln!(out, "  Candidate {id}")?;
    case.iter().try_for_each(|case| writeln!(out, "    Case: {case}"))?;
    let mut part = |role, name: &Name, parameters: &Value| {
        writeln!(out, "    {role}: {name} {}", inert(&parameters.to_string()))
    };
    part("Dataset", &dataset.definition.name, &dataset.parameters)?;
    part("Problem", &problem.definition.name, &problem.parameters)?;
    part("Implementation", &implementation.definition.name, &implementation.parameters)?;
    for specification in experiment.specifications_of(candidate) {
        writeln!(out, "    Specification {}", specification.id)?;
        specification.warmups().try_for_each(|it| writeln!(out, "      Warm-up  {}", it.id))?;
        specification.slots().try_for_each(|it| writeln!(out, "      Measured {}", it.id))?;
    }
    Ok(())
}
