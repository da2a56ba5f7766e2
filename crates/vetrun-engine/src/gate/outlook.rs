//! What a gate can do with a plan, told before anything is spent.

use super::{Gate, Outcomes, RateRule, Referee, StrengthRule, Verdict};
use crate::{Cell, Outcome, Plan, Rubric, Trial};

/// A gate that needs more trials than this is out of anyone's reach.
const MOST_TRIALS: usize = 100_000;
const MOST_SIMULATED_RUNS: u32 = 2000;
/// No further run is simulated after this many trials.
const MOST_SIMULATED_TRIALS: u64 = 500_000;

/// Whether a gate can pass with the trials of a plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Reach {
    pub can_pass: bool,
    /// The trials before a pass at best, if need be with more rounds than the plan has.
    pub fewest_trials: Option<u64>,
    /// What to tell whoever is about to pay.
    pub warnings: Vec<String>,
}

impl Reach {
    pub fn of(plan: &Plan, rubric: &Rubric) -> Self {
        let planned = plan.trial_count();
        if let Some(obstacle) = Referee::new(plan, rubric).obstacle() {
            let warnings = vec![format!("this run cannot pass: {obstacle}")];
            return Self { can_pass: false, fewest_trials: None, warnings };
        }
        if !rubric.can_stop() {
            let is_in_vain = rubric.stop_early && matches!(rubric.gate, Gate::EachCheck(_));
            let warning = is_in_vain.then(|| "a gate on each check never stops early".to_owned());
            return Self {
                can_pass: true,
                fewest_trials: Some(planned),
                warnings: warning.into_iter().collect(),
            };
        }
        let lift = rubric.gate.lift();
        let at_best = Need::of(plan, rubric, lift.map(|lift| &*lift.over));
        let mut warnings = Vec::new();
        if !at_best.fits {
            warnings.push(format!(
                "this run cannot pass: at best the gate {}",
                at_best.advice(planned, &rubric.gate)
            ));
        } else if let Some(lift) = lift.filter(|lift| lift.at_least < 0.0) {
            let when_equal = Need::of(plan, rubric, None);
            warnings.extend((!when_equal.fits).then(|| {
                let advice = when_equal.advice(planned, &rubric.gate);
                format!("if {} and {} both always pass, the gate {advice}", lift.arm, lift.over)
            }));
        }
        if rubric.gate.is_sequential() && has_uneven_cases(plan) {
            let cause = "a sequential gate weighs all cases alike, so one with fewer trials than \
                others is missing from the later rounds; give them the same `trials`";
            warnings.push(cause.to_owned());
        }
        let fewest_trials = at_best.found.map(|(trials, _)| trials);
        Self { can_pass: at_best.fits, fewest_trials, warnings }
    }
}

fn has_uneven_cases(plan: &Plan) -> bool {
    let mut first = vec![None; plan.arms.len()];
    plan.cells.iter().any(|cell| *first[cell.arm].get_or_insert(cell.trials) != cell.trials)
}

/// What a pass takes when every trial passes, but for the lift's view of one arm.
struct Need {
    fits: bool,
    /// Trials and rounds.
    found: Option<(u64, u32)>,
}

impl Need {
    fn of(plan: &Plan, rubric: &Rubric, losing_arm: Option<&str>) -> Self {
        if let Some(found) = first_pass(plan, rubric, losing_arm, usize::MAX) {
            return Self { fits: true, found: Some(found) };
        }
        let (mut endless, mut rubric) = (plan.clone(), rubric.clone());
        endless.cells.iter_mut().for_each(|cell| cell.trials = u32::MAX);
        if let Gate::Rules(rules) = &mut rubric.gate {
            // A share of the planned trials is met in a plan of any size.
            rules.rate.take_if(|rate| matches!(rate, RateRule::Fixed(_)));
        }
        Self { fits: false, found: first_pass(&endless, &rubric, losing_arm, MOST_TRIALS) }
    }

    fn advice(&self, planned: u64, gate: &Gate) -> String {
        match self.found {
            Some((trials, _)) if gate.is_of_games() => format!(
                "needs {} pairs of games, and the plan has {}; plan more, or widen `elo`",
                trials / 2,
                planned / 2
            ),
            Some((trials, rounds)) => format!(
                "needs {trials} trials, and the plan has {planned}; \
                raise `trials` to {rounds} or more"
            ),
            None => format!("needs over {MOST_TRIALS} trials; ask less of it"),
        }
    }
}

fn first_pass(
    plan: &Plan,
    rubric: &Rubric,
    losing_arm: Option<&str>,
    most: usize,
) -> Option<(u64, u32)> {
    let (mut referee, mut counted) = (Referee::new(plan, rubric), 0);
    let last = plan.trials().take(most).find(|trial| {
        let loses = Some(&*plan.arm(*trial).name) == losing_arm;
        let comparable = Some(if loses { Outcome::Failed } else { Outcome::Passed });
        let score = rubric.gate.strength().map(StrengthRule::victory);
        let best = Outcomes { own: Outcome::Passed, comparable, score };
        counted += u64::from(referee.count(*trial, best));
        referee.says_stop()
    })?;
    (referee.verdict() == Verdict::Pass).then_some((counted, last.repetition))
}

/// What a gate does on average at given true rates, by a seeded simulation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outlook {
    /// The mean number that count.
    pub trials: f64,
    /// The chance of each verdict.
    pub pass: f64,
    pub fail: f64,
    pub inconclusive: f64,
}

impl Outlook {
    pub fn of(plan: &Plan, rubric: &Rubric, true_rate: impl Fn(&Cell) -> f64) -> Self {
        let rates = Vec::from_iter(plan.cells.iter().map(true_rate));
        let (fresh, mut random) = (Referee::new(plan, rubric), fastrand::Rng::with_seed(0));
        // The shuffle costs more than the gate, so each trial's place is found once.
        let (mut order, mut unplaced) = (Vec::<Trial>::new(), plan.trials());
        let (mut verdicts, mut counted) = (Vec::new(), 0);
        for _ in 0..MOST_SIMULATED_RUNS {
            let mut referee = fresh.clone();
            for place in 0.. {
                if place == order.len() {
                    order.extend(unplaced.next());
                }
                let Some(&trial) = order.get(place).filter(|_| !referee.says_stop()) else { break };
                let passes = random.f64() < rates[trial.cell];
                let outcome = if passes { Outcome::Passed } else { Outcome::Failed };
                counted += u64::from(referee.count(trial, outcome.into()));
            }
            verdicts.push(referee.verdict());
            if counted >= MOST_SIMULATED_TRIALS {
                break;
            }
        }
        let runs = verdicts.len() as f64;
        let chance = |verdict| verdicts.iter().filter(|it| **it == verdict).count() as f64 / runs;
        Self {
            trials: counted as f64 / runs,
            pass: chance(Verdict::Pass),
            fail: chance(Verdict::Fail),
            inconclusive: chance(Verdict::Inconclusive),
        }
    }
}
