//! The way that each sequential test took between its bounds.

use serde::Serialize;
use vetrun_engine::{Outcome, Position, Referee};
use vetrun_report::Report;

/// A plot has no room for more.
const MOST_POINTS: usize = 500;

#[derive(Serialize)]
pub(super) struct Path {
    arm: usize,
    over: Option<usize>,
    pass: f64,
    fail: f64,
    /// How many of the run's trials had counted, and then both sides of the [`Position`].
    points: Vec<(u64, f64, f64)>,
}

pub(super) fn of(Report { run, standing, .. }: &Report) -> Vec<Path> {
    if !run.rubric.gate.is_sequential() || standing.shard.is_some() {
        return Vec::new();
    }
    let mut referee = Referee::new(&run.plan, &run.rubric);
    let mut paths = Vec::from_iter(referee.positions().map(Path::starting_at));
    // The path ends at the last trial that was run. The rest are only a plan.
    let mut left = standing.trials().iter().filter(|it| it.outcome != Outcome::Skipped).count();
    let mut counted = 0;
    for trial in run.plan.trials() {
        if left == 0 || referee.says_stop() {
            break;
        }
        let trial = standing.of(trial);
        left -= usize::from(trial.outcome != Outcome::Skipped);
        counted += u64::from(referee.count(trial.trial, trial.into()));
        for (path, position) in paths.iter_mut().zip(referee.positions()) {
            path.move_to(counted, position);
        }
    }
    paths.iter_mut().for_each(|path| path.end_at(counted));
    paths
}

impl Path {
    fn starting_at(Position { arm, over, toward_pass, toward_fail, bounds }: Position) -> Self {
        let points = vec![(0, toward_pass, toward_fail)];
        Self { arm, over, pass: bounds.pass, fail: bounds.fail, points }
    }

    fn move_to(&mut self, counted: u64, Position { toward_pass, toward_fail, .. }: Position) {
        if self.points.last().is_none_or(|last| (last.1, last.2) != (toward_pass, toward_fail)) {
            self.points.push((counted, toward_pass, toward_fail));
        }
    }

    /// Keeps both ends, and an even sample between them.
    fn end_at(&mut self, counted: u64) {
        if let Some(&(_, toward_pass, toward_fail)) =
            self.points.last().filter(|last| last.0 < counted)
        {
            self.points.push((counted, toward_pass, toward_fail));
        }
        let (size, stride) = (self.points.len(), self.points.len().div_ceil(MOST_POINTS));
        let points = self.points.iter().enumerate();
        let kept = points.filter(|(index, _)| index % stride == 0 || index + 1 == size);
        self.points = kept.map(|(_, point)| *point).collect();
    }
}
