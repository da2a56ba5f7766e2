//! The order of a run. A priority depends on its own slot alone, so new slots never reorder old.

use vetrun_input::Digest;

use crate::{DatasetConfiguration, Experiment, Id, RunOrder, Seed, Slot, kind};

/// Where a measured slot is in its experiment. [`Experiment::slot`] gives the slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub candidate: usize,
    pub repetition: u64,
    pub measurement: u64,
}

/// The slots that differ only in their implementation. A randomized order keeps them together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block {
    pub dataset_instance: Id<kind::DatasetInstance>,
    pub problem_configuration: Id<kind::ProblemConfiguration>,
    pub implementation_repetition: u64,
    pub measurement_index: u64,
}

impl Block {
    pub fn of(slot: &Slot<'_>, dataset_instance: Id<kind::DatasetInstance>) -> Self {
        Self {
            dataset_instance,
            problem_configuration: slot.specification.candidate.problem.id,
            implementation_repetition: slot.specification.repetition,
            measurement_index: slot.measurement,
        }
    }

    pub fn priority(&self, scheduling_seed: Seed) -> Digest {
        let parts = [
            b"block",
            self.dataset_instance.to_string().as_bytes(),
            self.problem_configuration.to_string().as_bytes(),
            &self.implementation_repetition.to_be_bytes(),
            &self.measurement_index.to_be_bytes(),
        ]
        .join(&0);
        priority(scheduling_seed, &parts)
    }
}

impl Experiment {
    /// The measured slots in the order of the policy. Candidates whose dataset has no instance
    /// are left out.
    pub fn schedule(
        &self,
        instance_of: impl Fn(&DatasetConfiguration) -> Option<Id<kind::DatasetInstance>>,
    ) -> Vec<Position> {
        let candidates = self.candidates.iter().enumerate();
        let candidates =
            candidates.filter_map(|(at, it)| Some((at, it, instance_of(&it.dataset)?)));
        if self.policy.run_order == RunOrder::Sequential {
            let positions = |candidate| {
                (0..self.implementation_repetitions).flat_map(move |repetition| {
                    let position =
                        move |measurement| Position { candidate, repetition, measurement };
                    (0..self.measurement_repetitions).map(position)
                })
            };
            return candidates.flat_map(|(at, ..)| positions(at)).collect();
        }
        // The policy breaks ties by what was hashed, which only a collision of SHA-256 would need.
        let mut ranked = Vec::new();
        for (at, candidate, instance) in candidates {
            for slot in self.specifications_of(candidate).flat_map(|it| it.slots()) {
                let (repetition, measurement) = (slot.specification.repetition, slot.measurement);
                let block = Block::of(&slot, instance).priority(self.scheduling_seed);
                ranked.push((
                    block,
                    slot.priority,
                    Position { candidate: at, repetition, measurement },
                ));
            }
        }
        ranked.sort_unstable();
        ranked.iter().map(|(.., position)| *position).collect()
    }
}

pub(crate) fn measured_priority(seed: Seed, slot: Id<kind::LogicalObservationSlot>) -> Digest {
    priority(seed, format!("measured\0{slot}").as_bytes())
}

pub(crate) fn warmup_priority(
    seed: Seed,
    of: Id<kind::LogicalSpecification>,
    index: u64,
) -> Digest {
    priority(seed, &[b"warmup", of.to_string().as_bytes(), &index.to_be_bytes()].join(&0))
}

fn priority(seed: Seed, subject: &[u8]) -> Digest {
    let domain = b"metewand-scheduling-priority-v1".as_slice();
    Digest::of(&[domain, seed.derivation_digest.as_bytes(), subject].join(&0))
}
