//! What went wrong in a run: failures by check, and errors by cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use vetrun_engine::{Answer, CheckResult, Error, Fault, Outcome, Plan, Trial};
use vetrun_report::Report;

/// Checks that a data set fills in can differ in every case.
const MOST_GROUPS: usize = 200;

#[derive(Serialize)]
pub(super) struct Troubles {
    groups: Vec<Group>,
    /// How many smaller groups are left out.
    more: usize,
}

#[derive(Serialize)]
struct Group {
    outcome: Outcome,
    /// The check, or the cause.
    title: String,
    /// Each as its cell and its repetition.
    trials: Vec<(usize, u32)>,
    example: Example,
}

/// The group's first trial on an arm that is gated, or else its first.
#[derive(Serialize)]
struct Example {
    baseline: bool,
    trial: (usize, u32),
    /// What a check saw, or the detail of an error.
    seen: String,
}

struct Gathering<'a> {
    plan: &'a Plan,
    groups: HashMap<(&'static str, String), Group>,
}

impl Troubles {
    pub(super) fn of(report: &Report) -> Result<Self, Error> {
        let mut gathering = Gathering { plan: &report.run.plan, groups: HashMap::new() };
        let counted = report.standing.trials().iter().filter(|it| report.ruling.counts(it.trial));
        let troubled = counted.filter(|it| it.outcome != Outcome::Passed);
        let mut waiting: BTreeMap<_, _> =
            troubled.filter_map(|it| Some((it.decisive?, it))).collect();
        // One scan finds most of them, where a query for each would take seconds.
        report.run.for_each_unpassed(|attempt, checks| {
            if let Some(trial) = waiting.remove(&attempt) {
                gathering.add_checks(trial.trial, checks);
            }
        })?;
        for trial in waiting.into_values() {
            let grounds = report.grounds(trial)?;
            gathering.add_checks(trial.trial, grounds.checks);
            if let Some(Fault { cause, detail, .. }) = grounds.fault {
                gathering.add(trial.trial, Outcome::Errored, cause, detail);
            }
        }
        let mut groups = Vec::from_iter(gathering.groups.into_values());
        // An error is the last thing to leave out, even a baseline's.
        let is_check = |group: &Group| group.outcome != Outcome::Errored;
        groups.sort_by(|one, other| {
            (is_check(one), one.rank()).cmp(&(is_check(other), other.rank()))
        });
        let more = groups.len().saturating_sub(MOST_GROUPS);
        groups.truncate(MOST_GROUPS);
        groups.sort_by(|one, other| one.rank().cmp(&other.rank()));
        Ok(Self { groups, more })
    }
}

impl Gathering<'_> {
    fn add_checks(&mut self, trial: Trial, checks: Vec<CheckResult>) {
        for check in checks.into_iter().filter(CheckResult::is_trouble) {
            let outcome =
                if check.answer == Answer::Fail { Outcome::Failed } else { Outcome::Unknown };
            self.add(trial, outcome, check.check, check.seen);
        }
    }

    fn add(&mut self, trial: Trial, outcome: Outcome, title: String, seen: String) {
        let (baseline, trial) = (self.plan.arm(trial).baseline, (trial.cell, trial.repetition));
        let (key, example) = ((outcome.name(), title), Example { baseline, trial, seen });
        let Some(group) = self.groups.get_mut(&key) else {
            let group = Group { outcome, title: key.1.clone(), trials: vec![trial], example };
            self.groups.insert(key, group);
            return;
        };
        // A case can have the same check twice.
        if group.trials.last() != Some(&trial) {
            group.trials.push(trial);
        }
        if (baseline, trial) < (group.example.baseline, group.example.trial) {
            group.example = example;
        }
    }
}

impl Group {
    /// A baseline is there to fail, and so comes last. An error may explain a failure.
    fn rank(&self) -> impl Ord {
        let Self { outcome, title, trials, example } = self;
        let is_check = *outcome != Outcome::Errored;
        (example.baseline, is_check, Reverse(trials.len()), example.trial, title, outcome.name())
    }
}
