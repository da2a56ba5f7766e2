//! A fixed part of a plan, which each machine can work out alone.

use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Plan, Trial};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// From 1.
    pub index: NonZeroU32,
    pub count: NonZeroU32,
}

impl Shard {
    /// Tells which trials are this shard's. They are dealt out like cards, arm by arm, so each shard
    /// gets an even part of each arm whatever the seed. Cases that locks tie together go to one
    /// shard whole, since shards cannot wait for each other.
    pub(crate) fn part_of(self, plan: &Plan) -> impl Fn(Trial) -> bool + use<> {
        let groups = lock_groups(plan);
        let mut by_arm: Vec<usize> = (0..plan.cells.len()).collect();
        by_arm.sort_by_key(|cell| plan.cells[*cell].arm);
        let (mut deals, mut dealt) = (vec![Deal::Whole(0); plan.cells.len()], 0);
        for index in by_arm {
            let cell = plan.cells[index];
            deals[index] = groups[cell.case].map_or(Deal::From(dealt), Deal::Whole);
            if groups[cell.case].is_none() {
                dealt += u64::from(cell.trials);
            }
        }
        move |trial| {
            let card = match deals[trial.cell] {
                Deal::From(first) => first + u64::from(trial.repetition) - 1,
                Deal::Whole(group) => dealt + group,
            };
            card % u64::from(self.count.get()) + 1 == u64::from(self.index.get())
        }
    }
}

#[derive(Clone, Copy)]
enum Deal {
    /// Each trial is a card, and this is the number of the first.
    From(u64),
    /// The cell goes where this group of cases goes.
    Whole(u64),
}

/// For each case with a lock, a number that it shares with those that a chain of locks ties it to.
fn lock_groups(plan: &Plan) -> Vec<Option<u64>> {
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, case) in plan.cases.iter().enumerate() {
        case.locks.iter().for_each(|lock| holders.entry(lock).or_default().push(index));
    }
    let (mut groups, mut next) = (vec![None; plan.cases.len()], 0);
    for first in 0..plan.cases.len() {
        if plan.cases[first].locks.is_empty() || groups[first].is_some() {
            continue;
        }
        let mut tied = vec![first];
        while let Some(case) = tied.pop() {
            groups[case] = Some(next);
            tied.extend(
                plan.cases[case].locks.iter().filter_map(|lock| holders.remove(&**lock)).flatten(),
            );
        }
        next += 1;
    }
    groups
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = written.split_once('/').and_then(parse);
        shard
            .filter(|shard| shard.index <= shard.count)
            .ok_or_else(|| "write it like `2/4`; the first of four shards is `1/4`".to_owned())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tests::plan;

    fn parts(plan: &Plan, count: u32) -> Vec<Vec<Trial>> {
        let part = |index| {
            let holds = format!("{index}/{count}").parse::<Shard>().unwrap().part_of(plan);
            plan.trials_by_cell().filter(|trial| holds(*trial)).collect()
        };
        (1..=count).map(part).collect()
    }

    #[test]
    fn shards_divide_the_plan_and_each_arm_evenly() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut plan = plan(random.usize(1..6), &["a", "b", "c"][..random.usize(1..=3)], 1);
            plan.cells.iter_mut().for_each(|cell| cell.trials = random.u32(1..5));
            let parts = parts(&plan, random.u32(1..8));
            let mut all = parts.concat();
            all.sort();
            assert_eq!(all, Vec::from_iter(plan.trials_by_cell()));
            for arm in [None, Some(0), Some(1), Some(2)] {
                let is_of_arm =
                    |trial: &&Trial| arm.is_none_or(|arm| plan.cells[trial.cell].arm == arm);
                let sizes = parts.iter().map(|part| part.iter().filter(is_of_arm).count());
                assert!(sizes.clone().max().unwrap() - sizes.min().unwrap() <= 1);
            }
        }
    }

    #[test]
    fn cases_that_locks_tie_together_stay_in_one_shard() {
        let mut plan = plan(5, &["a"], 2);
        for (case, locks) in plan.cases.iter_mut().zip(["x", "y", "z", "x y", ""]) {
            case.locks = locks.split_whitespace().map(str::to_owned).collect();
        }
        let cells = |part: &Vec<Trial>| Vec::from_iter(part.iter().map(|trial| trial.cell));
        let found = Vec::from_iter(parts(&plan, 2).iter().map(cells));
        assert_eq!(found, [vec![0, 0, 1, 1, 3, 3, 4], vec![2, 2, 4]]);
    }
}
