//! What a plan is likely to cost, and what it can detect.
//!
//! A [`Forecast`] is a plain value, and is also what `plan --format json` prints.

mod document;
mod history;
mod text;

use std::collections::{BTreeSet, HashMap};

pub use document::*;
use history::{History, Precedent};
pub use text::write_forecast;
use vetrun_engine::{Cell, Error, Outlook, Plan, Reach, Rubric, Store, Trial};
use vetrun_stats::paired::Detectable;

use crate::compare::error_rate;

/// A run that has not started.
pub struct Intent<'a> {
    pub plan: &'a Plan,
    pub rubric: &'a Rubric,
    pub jobs: usize,
    /// The trials that `--reuse` would take. Absent if that cannot be told.
    pub reusable: Option<Vec<Trial>>,
    /// Why it would pass over an arm.
    pub reuse_obstacles: Vec<String>,
}

impl Forecast {
    pub fn new(intent: &Intent<'_>, store: &Store) -> Result<Self, Error> {
        let &Intent { plan, rubric, .. } = intent;
        let history = History::read(store, plan, rubric)?;
        let reach = Reach::of(plan, rubric);
        let jobs = intent.jobs.min(plan.max_jobs.unwrap_or(usize::MAX)).max(1);

        let all = || plan.cells.iter().zip(&history.cells).map(|(cell, seen)| (cell.trials, seen));
        let cost = Estimate::of(all(), Precedent::cost_usd);
        let time = Estimate::of(all(), Precedent::seconds)
            .map(|work| Estimate { total: wall_time(work.total, jobs, plan, &history), ..work });
        let is_of_games = rubric.gate.is_of_games();
        let stops_soon = if is_of_games { rubric.gate.is_sequential() } else { rubric.can_stop() };
        let stopping = stops_soon.then(|| Stopping {
            fewest_trials_to_pass: reach.fewest_trials.filter(|_| reach.can_pass),
            likely: (!is_of_games)
                .then(|| Likely::new(plan, rubric, &history, cost, time))
                .flatten(),
        });
        let reuse = intent.reusable.as_ref().map(|trials| {
            let each = trials.iter().map(|trial| (1, &history.cells[trial.cell]));
            Reusable {
                trials: trials.len() as u64,
                cost_usd: Estimate::of(each, Precedent::cost_usd),
                obstacles: intent.reuse_obstacles.clone(),
            }
        });
        let arms = (0..plan.arms.len()).map(|arm| ArmForecast::new(arm, plan, rubric, &history));
        Ok(Self {
            schema_version: SCHEMA_VERSION,
            suite: plan.suite.to_string(),
            kind: plan.kind.clone(),
            scripted: plan.scripted,
            cases: plan.cases.len(),
            trials: plan.trial_count(),
            jobs,
            cost_usd: cost,
            seconds: time,
            gate: rubric.gate.to_string(),
            can_pass: reach.can_pass,
            stopping,
            reuse,
            arms: arms.collect(),
            warnings: [reach.warnings, history.warnings].concat(),
        })
    }
}

/// Jobs share the work, but cannot split one trial, nor those that hold one lock.
fn wall_time(work: f64, jobs: usize, plan: &Plan, history: &History) -> f64 {
    let (mut longest, mut by_lock) = (0.0_f64, HashMap::<&str, f64>::new());
    for (cell, seen) in plan.cells.iter().zip(&history.cells) {
        let Some(seconds) = seen.seconds() else { continue };
        longest = longest.max(seconds);
        for lock in &plan.cases[cell.case].locks {
            *by_lock.entry(lock).or_default() += seconds * f64::from(cell.trials);
        }
    }
    by_lock.into_values().fold(longest.max(work / jobs as f64), f64::max)
}

impl Estimate {
    /// Each item is a number of trials, and what is known of their like.
    fn of<'a>(
        items: impl Iterator<Item = (u32, &'a Precedent)>,
        each: fn(&Precedent) -> Option<f64>,
    ) -> Option<Self> {
        let (mut total, mut unknown_trials) = (None, 0);
        for (trials, precedent) in items {
            match each(precedent) {
                Some(each) => *total.get_or_insert(0.0) += each * f64::from(trials),
                None => unknown_trials += u64::from(trials),
            }
        }
        Some(Self { total: total?, unknown_trials })
    }
}

impl Likely {
    /// Absent unless every arm has been seen under its present checks.
    fn new(
        plan: &Plan,
        rubric: &Rubric,
        history: &History,
        cost: Option<Estimate>,
        time: Option<Estimate>,
    ) -> Option<Self> {
        let rates = history.rates(plan)?;
        let Outlook { trials, pass, fail, inconclusive } =
            Outlook::of(plan, rubric, |cell: &Cell| rates[&(cell.case, cell.arm)]);
        let part = |estimate: Option<Estimate>| {
            let whole = estimate.filter(|estimate| estimate.unknown_trials == 0)?;
            Some(whole.total * trials / plan.trial_count() as f64)
        };
        let longest = history.cells.iter().filter_map(Precedent::seconds).fold(0.0, f64::max);
        let seconds = part(time).map(|seconds| seconds.max(longest));
        Some(Self { trials, cost_usd: part(cost), seconds, pass, fail, inconclusive })
    }
}

impl ArmForecast {
    fn new(index: usize, plan: &Plan, rubric: &Rubric, history: &History) -> Self {
        let arm = &plan.arms[index];
        let cells = plan.cells.iter().zip(&history.cells).filter(|(cell, _)| cell.arm == index);
        let cells = Vec::from_iter(cells.map(|(cell, seen)| (cell.trials, seen)));
        let trials = Vec::from_iter(cells.iter().map(|(trials, _)| u64::from(*trials)));
        let Detectable { from_perfect, from_any } =
            Detectable::new(&trials, error_rate(rubric.can_stop(), plan.arms.len()));
        Self {
            arm: arm.name.clone(),
            summary: arm.summary.clone(),
            baseline: arm.baseline,
            list_price: arm.list_price,
            trials: trials.iter().sum(),
            cost_usd: Estimate::of(cells.iter().copied(), Precedent::cost_usd),
            basis: Basis::of(cells.iter().map(|(_, seen)| *seen)),
            detectable_drop: from_perfect
                .zip(from_any)
                .filter(|_| !rubric.gate.is_of_games())
                .map(|(from_perfect, from_any)| DetectableDrop { from_perfect, from_any }),
        }
    }
}

impl Basis {
    fn of<'a>(precedents: impl Iterator<Item = &'a Precedent>) -> Self {
        let (mut basis, mut runs, mut changed) =
            (Self::default(), BTreeSet::new(), BTreeSet::new());
        for precedent in precedents {
            *match precedent.distance {
                Some(0) => &mut basis.identical_cases,
                Some(_) => &mut basis.similar_cases,
                None => &mut basis.unknown_cases,
            } += 1;
            basis.trials += precedent.trials();
            runs.extend(&precedent.runs);
            changed.extend(&precedent.changed);
        }
        basis.runs = runs.into_iter().rev().cloned().collect();
        basis.changed = changed.into_iter().cloned().collect();
        basis
    }
}
