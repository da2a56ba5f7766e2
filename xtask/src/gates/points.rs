//! The situations that are simulated, and what must hold in each.

use vetrun_engine::{Gate, LiftRule, Outcome, RateRule, Rules};

use super::simulate::{BASELINE, Point};

#[derive(Clone, Copy)]
pub(super) enum Claim {
    /// A pass is false, and comes in at most 5% of runs.
    NoFalsePass,
    NoFalseFail,
    /// Either verdict is false, and together they come in at most 5% of runs.
    NoVerdict,
    /// In at least 92% of runs.
    Passes,
    Fails,
}

pub(super) struct Row {
    pub(super) name: String,
    pub(super) point: Point,
    pub(super) claims: &'static [Claim],
}

const BAD: &[Claim] = &[Claim::NoFalsePass, Claim::Fails];
const GOOD: &[Claim] = &[Claim::NoFalseFail, Claim::Passes];
const NO_FALSE_PASS: &[Claim] = &[Claim::NoFalsePass];
const NO_FALSE_FAIL: &[Claim] = &[Claim::NoFalseFail];

fn sequential(pass_rate: f64, margin: f64) -> Rules {
    let rate = RateRule::Sequential { pass_rate, margin, confidence: 0.95 };
    Rules { rate: Some(rate), ..Rules::default() }
}

fn lift(at_least: f64) -> Option<LiftRule> {
    Some(LiftRule { arm: "0".to_owned(), over: BASELINE.to_owned(), at_least, confidence: 0.95 })
}

/// So many cases at each true rate.
type Mix = &'static [(usize, f64)];

fn rates(mix: &[(usize, f64)]) -> Vec<f64> {
    mix.iter().flat_map(|&(cases, rate)| std::iter::repeat_n(rate, cases)).collect()
}

fn describe(mix: Mix) -> String {
    Vec::from_iter(mix.iter().map(|(cases, rate)| format!("{cases} at {rate}"))).join(", ")
}

/// `cap` is the most trials of an arm.
fn point(rules: Rules, arms: &[&[(usize, f64)]], cap: u32, jobs: usize) -> Point {
    let rates = Vec::from_iter(arms.iter().map(|mix| rates(mix)));
    let trials = vec![cap / rates[0].len() as u32; rates[0].len()];
    Point { gate: Gate::Rules(rules), rates, trials, jobs, hidden: None }
}

pub(super) fn saving(cases: usize, rate: f64, jobs: usize) -> Point {
    point(sequential(0.8, 0.1), &[&[(cases, rate)]], 60, jobs)
}

pub(super) fn rate_rows() -> Vec<Row> {
    let usual = |arms: &[&[(usize, f64)]], jobs| point(sequential(0.8, 0.1), arms, 120, jobs);
    let row = |name: &str, point, claims| Row { name: name.to_owned(), point, claims };
    let mixes: [(Mix, _); 12] = [
        (&[(1, 0.7)], BAD),
        (&[(20, 0.7)], BAD),
        (&[(1, 1.0), (1, 0.4)], BAD),
        (&[(3, 1.0), (1, 0.5), (1, 0.0)], BAD),
        (&[(10, 1.0), (10, 0.4)], BAD),
        (&[(14, 1.0), (6, 0.0)], BAD),
        (&[(1, 0.9)], GOOD),
        (&[(20, 0.9)], GOOD),
        (&[(1, 1.0), (1, 0.8)], GOOD),
        (&[(16, 1.0), (4, 0.5)], GOOD),
        (&[(18, 1.0), (2, 0.0)], GOOD),
        (&[(108, 1.0), (12, 0.0)], GOOD),
    ];
    let mut rows =
        Vec::from_iter(mixes.map(|(mix, claims)| row(&describe(mix), usual(&[mix], 8), claims)));

    let (bad, good): (Mix, Mix) = (&[(5, 0.7)], &[(5, 0.9)]);
    let hiding = |mix, outcome, share| Point { hidden: Some((outcome, share)), ..usual(&[mix], 8) };
    let uneven = |mix| Point { trials: [vec![30; 4], vec![1]].concat(), ..usual(&[mix], 8) };
    let floor = Rules { each_case: Some(0.5), ..sequential(0.8, 0.1) };
    let floored = |mix| point(floor.clone(), &[mix], 200, 8);
    let narrow = |mix| point(sequential(0.95, 0.03), &[mix], 600, 8);
    rows.extend([
        row("1 at 0.7, one job", usual(&[&[(1, 0.7)]], 1), BAD),
        row("1 at 0.9, one job", usual(&[&[(1, 0.9)]], 1), GOOD),
        row(
            "5 at 0.7, half of the failures missing",
            hiding(bad, Outcome::Failed, 0.5),
            NO_FALSE_PASS,
        ),
        row(
            "5 at 0.9, a tenth of the passes missing",
            hiding(good, Outcome::Passed, 0.1),
            NO_FALSE_FAIL,
        ),
        row("4 at 0.875, 1 at 0 with one trial", uneven(&[(4, 0.875), (1, 0.0)]), NO_FALSE_PASS),
        row("4 at 0.875, 1 at 1 with one trial", uneven(&[(4, 0.875), (1, 1.0)]), NO_FALSE_FAIL),
        row("Four arms, each 5 at 0.9", usual(&[good; 4], 8), NO_FALSE_FAIL),
        row("The same, with one arm at 0.7", usual(&[good, good, good, bad], 8), NO_FALSE_PASS),
        row("20 at 0.9, `each_case: 0.5`, cap 200", floored(&[(20, 0.9)]), GOOD),
        row("19 at 1, 1 at 0, the same", floored(&[(19, 1.0), (1, 0.0)]), BAD),
        row("5 at 0.92, gate 0.95 ± 0.03, cap 600", narrow(&[(5, 0.92)]), BAD),
        row("5 at 0.98, the same", narrow(&[(5, 0.98)]), GOOD),
    ]);
    rows
}

pub(super) fn lift_rows() -> Vec<Row> {
    let row = |at_least: f64, arm: Mix, over: Mix, claims| Row {
        name: format!("{at_least} | {} | {}", describe(arm), describe(over)),
        point: point(Rules { lift: lift(at_least), ..Rules::default() }, &[arm, over], 200, 8),
        claims,
    };
    let (even, uneven): (Mix, Mix) = (&[(10, 0.5)], &[(4, 1.0), (4, 0.5), (2, 0.0)]);
    let mut hiding = row(0.0, even, even, &[Claim::NoVerdict]);
    hiding.name += "; a fifth of all failures missing";
    hiding.point.hidden = Some((Outcome::Failed, 0.2));
    vec![
        row(0.0, &[(1, 0.5)], &[(1, 0.5)], &[Claim::NoVerdict]),
        row(0.0, uneven, uneven, &[Claim::NoVerdict]),
        row(0.0, &[(5, 0.9), (5, 0.1)], &[(5, 0.1), (5, 0.9)], &[Claim::NoVerdict]),
        hiding,
        row(0.0, &[(10, 0.65)], even, NO_FALSE_FAIL),
        row(0.0, &[(10, 0.9)], even, GOOD),
        row(0.0, &[(10, 0.9)], &[(10, 0.1)], GOOD),
        row(-0.05, &[(10, 1.0)], &[(10, 1.0)], GOOD),
        row(-0.05, &[(10, 0.95)], &[(10, 1.0)], &[Claim::NoVerdict]),
        row(-0.05, &[(10, 0.6)], &[(10, 0.95)], BAD),
    ]
}
