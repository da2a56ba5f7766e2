//! What is valid in a manifest, and still cannot be run on any machine.

use std::collections::{HashMap, HashSet};

use vetrun_engine::MAX_TRIALS;
use vetrun_metewand::{Experiment, Origin};
use walkdir::WalkDir;

use super::Suite;
use crate::run::Refusal;
use crate::worker::{Conditions, refuse_unfit};

impl Suite {
    pub fn require_support(&self, conditions: Conditions) -> Result<(), Refusal> {
        let experiments = &self.repository.experiments;
        match experiments.iter().map(Experiment::slot_count).fold(0, u64::saturating_add) {
            0 => {
                return Err(Refusal::unfit(
                    "the benchmark has nothing to measure",
                    "add an experiment",
                ));
            }
            1..=MAX_TRIALS => {}
            slots => {
                let cause =
                    format!("the benchmark has {slots} slots, and a run holds {MAX_TRIALS}");
                return Err(Refusal::unfit(cause, "run it in parts"));
            }
        }
        for experiment in experiments {
            if let Some(what) = experiment.unsupported() {
                return Err(Refusal::Unsupported(what));
            }
            refuse_unfit(&experiment.policy, conditions)
                .map_err(|it| Refusal::unfit(it, "change the policy"))?;
        }
        self.refuse_twins().and_then(|()| self.refuse_links())
    }

    /// An observation's slot does not name its experiment, so two would fill the same one.
    fn refuse_twins(&self) -> Result<(), Refusal> {
        let mut owners = HashMap::new();
        self.cells().try_for_each(|(Experiment { name, seed, .. }, candidate)| {
            let Some(first) = owners.insert((candidate.id, seed), name) else { return Ok(()) };
            let solver = &candidate.implementation.definition.name;
            let cause =
                format!("the experiments `{first}` and `{name}` make the same runs of `{solver}`");
            Err(Refusal::unfit(cause, "give them different seeds"))
        })
    }

    /// Workers get copies, in which a link would point elsewhere.
    fn refuse_links(&self) -> Result<(), Refusal> {
        let bundles = self.cells().flat_map(|(experiment, candidate)| {
            let dataset = match &candidate.dataset.definition.origin {
                Origin::Unit => None,
                Origin::Fixed(bundle) => Some(bundle),
                Origin::Generated { materializer, .. } => materializer.sources.as_ref(),
            };
            let workers =
                [&candidate.implementation.definition.worker, &experiment.problem.evaluator];
            workers.into_iter().filter_map(|it| it.sources.as_ref()).chain(dataset)
        });
        let (mut seen, root) = (HashSet::new(), &self.repository.root);
        let paths =
            bundles.filter(|bundle| seen.insert(bundle.id)).flat_map(|bundle| &bundle.paths);
        let mut found =
            paths.flat_map(|path| WalkDir::new(root.join(path)).follow_root_links(false)).flatten();
        let Some(link) = found.find(|it| it.path_is_symlink()) else { return Ok(()) };
        let shown = link.path().strip_prefix(root).unwrap_or(link.path()).display();
        Err(Refusal::unfit(
            format!("the source `{shown}` is a symbolic link"),
            "put a copy in its place",
        ))
    }
}
