//! How the arms of the gate's lift did against each other, or else each arm against each baseline.

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::{Lift, Plan};
use vetrun_stats::Interval;

use crate::Report;

/// Over pairs of trials of the same case and repetition, by the checks that both arms have.
#[derive(Serialize, JsonSchema)]
pub(crate) struct LiftEntry {
    pub(crate) arm: String,
    pub(crate) over: String,
    /// Those with a missing trial included.
    pub(crate) pairs: u64,
    /// Pairs in which only `arm` passed.
    pub(crate) better: u64,
    /// Pairs in which only `over` passed.
    pub(crate) worse: u64,
    /// The rate of `arm` less that of `over`. Absent with no pairs, or while a trial is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lift: Option<f64>,
    /// At 95%. It is valid after stopping, however the missing trials would have ended.
    pub(crate) interval: [f64; 2],
}

impl LiftEntry {
    pub(crate) fn all(report: &Report) -> Vec<Self> {
        let arms = &report.run.plan.arms;
        let of_role = |baseline| (0..arms.len()).filter(move |arm| arms[*arm].baseline == baseline);
        let index = |name: &String| arms.iter().position(|arm| arm.name == *name);
        // The checks that count were chosen for the gate's pair, and would not suit another.
        let compared = match report.run.rubric.gate.lift() {
            Some(rule) => Vec::from_iter(index(&rule.arm).zip(index(&rule.over))),
            None => {
                of_role(false).flat_map(|arm| of_role(true).map(move |over| (arm, over))).collect()
            }
        };
        compared.into_iter().map(|(arm, over)| Self::of(report, arm, over)).collect()
    }

    fn of(report: &Report, arm: usize, over: usize) -> Self {
        let (plan, mut lift) = (&report.run.plan, Lift::default());
        let cells = cells_by_case(plan, arm).into_iter().zip(cells_by_case(plan, over));
        for (own, other) in cells.filter_map(|(own, other)| own.zip(other)) {
            for trial in report.counted_of_cell(own) {
                let partner = report.standing.of_cell(other);
                let repetition = trial.trial.repetition;
                let place = partner.binary_search_by_key(&repetition, |it| it.trial.repetition);
                let partner = place.ok().map(|place| &partner[place]);
                if let Some(partner) = partner.filter(|it| report.ruling.counts(it.trial)) {
                    lift.add(trial.comparable, partner.comparable);
                }
            }
        }
        let Interval { low, high } = lift.interval();
        Self {
            arm: plan.arms[arm].name.clone(),
            over: plan.arms[over].name.clone(),
            pairs: lift.pairs(),
            better: lift.known.better,
            worse: lift.known.worse,
            lift: lift.known.mean().filter(|_| lift.known.count() == lift.pairs()),
            interval: [low, high],
        }
    }
}

fn cells_by_case(plan: &Plan, arm: usize) -> Vec<Option<usize>> {
    let mut cells = vec![None; plan.cases.len()];
    for (index, cell) in plan.cells.iter().enumerate().filter(|(_, cell)| cell.arm == arm) {
        cells[cell.case] = Some(index);
    }
    cells
}
