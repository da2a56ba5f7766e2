//! Gates on outcomes that are written out: `+` passed, `-` failed, `!` errored, `.` skipped.

use Verdict::{Fail, Inconclusive, Pass};

use super::*;
use crate::plan::tests::plan;
use crate::{Order, Plan, Trial};

const SEQUENTIAL: RateRule = RateRule::Sequential { pass_rate: 0.8, margin: 0.1, confidence: 0.95 };

fn rubric(rate: Option<RateRule>, each_case: Option<f64>, at_least: Option<f64>) -> Rubric {
    let lift = at_least.map(|at_least| LiftRule {
        arm: "a".to_owned(),
        over: "baseline".to_owned(),
        at_least,
        confidence: 0.95,
    });
    let gate = Gate::Rules(Rules { rate, each_case, lift, ..Rules::default() });
    Rubric { checks: Vec::new(), gate, stop_early: false }
}

fn fixed(share: f64) -> Rubric {
    rubric(Some(RateRule::Fixed(share)), None, None)
}

fn sequential() -> Rubric {
    rubric(Some(SEQUENTIAL), None, None)
}

fn lift(at_least: f64) -> Rubric {
    rubric(None, None, Some(at_least))
}

/// A cell's last sign goes on for ever, and the last cell's signs stand for all later cells.
fn rule(plan: &Plan, rubric: &Rubric, cells: &[&str]) -> Ruling {
    Ruling::new(plan, rubric, |trial| {
        let signs = cells[trial.cell.min(cells.len() - 1)].as_bytes();
        match signs[(trial.repetition as usize).min(signs.len()) - 1] {
            b'+' => Outcome::Passed,
            b'-' => Outcome::Failed,
            b'!' => Outcome::Errored,
            _ => Outcome::Skipped,
        }
    })
}

#[track_caller]
fn assert_says(ruling: Ruling, sentence: &str) {
    assert_eq!(format!("{}: {}", ruling.verdict, ruling.reason), sentence);
}

#[test]
fn missing_trials_are_bounded() {
    let verdict = |signs| rule(&plan(1, &["a"], 5), &fixed(0.8), &[signs]).verdict;
    assert_eq!(["++++!", "+++-!", "--."].map(verdict), [Pass, Inconclusive, Fail]);
    let counted = |signs| rule(&plan(1, &["a"], 60), &sequential(), &[signs]).counted;
    assert_eq!(["+", "!+", "-", "!-", "!"].map(counted), [12, 18, 3, 4, 12]);
}

#[test]
fn making_up_missing_trials_never_undoes_a_sequential_verdict() {
    let (plan, mut random) = (plan(1, &["a", "baseline"], 60), fastrand::Rng::with_seed(1));
    let mut decided_with_gaps = 0;
    for rubric in [sequential(), lift(0.0)].iter().cycle().take(400) {
        let mut draw = |_| {
            let rate = random.f64().sqrt();
            let sign = |_| {
                if random.u8(..12) == 0 {
                    "!"
                } else if random.f64() < rate {
                    "+"
                } else {
                    "-"
                }
            };
            String::from_iter((0..60).map(sign))
        };
        let [arm, over] = [0, 1].map(&mut draw);
        let verdict = rule(&plan, rubric, &[&arm, &over]).verdict;
        decided_with_gaps += u32::from(verdict != Inconclusive && arm[..5].contains('!'));
        for (own, other) in [("+", "-"), ("-", "+")].into_iter().filter(|_| verdict != Inconclusive)
        {
            let whole = rule(&plan, rubric, &[&arm.replace('!', own), &over.replace('!', other)]);
            assert_eq!(whole.verdict, verdict, "{arm} {over}");
        }
    }
    assert!(decided_with_gaps > 20, "{decided_with_gaps}");
}

#[test]
fn arms_are_not_pooled_and_a_baseline_is_not_gated() {
    let pooled = rule(&plan(1, &["a", "b"], 2), &fixed(0.5), &["+", "-"]);
    assert_says(pooled, "fail: 0 of 2 passed on b; the gate needs 50%");
    assert_eq!(rule(&plan(1, &["a", "baseline"], 2), &fixed(1.0), &["+", "-"]).verdict, Pass);
}

#[test]
fn nothing_to_gate_is_never_a_pass() {
    let measuring = Rubric { gate: Gate::MeasureOnly, ..fixed(1.0) };
    for rubric in [fixed(0.0), measuring, sequential(), lift(-0.5), rubric(None, Some(0.5), None)] {
        assert_eq!(rule(&plan(1, &["a", "baseline"], 0), &rubric, &["+"]).verdict, Inconclusive);
    }
    assert_eq!(rule(&plan(1, &["baseline"], 1), &fixed(1.0), &["+"]).verdict, Inconclusive);
    let lacking = rule(&plan(1, &["a"], 60), &rubric(Some(SEQUENTIAL), None, Some(0.0)), &["+"]);
    assert_says(lacking, "inconclusive: the gate compares a with baseline, and the run lacks one");
}

#[test]
fn measuring_passes_when_nothing_is_missing() {
    let measuring = Rubric { gate: Gate::MeasureOnly, ..fixed(1.0) };
    let verdict = |cells| rule(&plan(1, &["a", "baseline"], 1), &measuring, cells).verdict;
    assert_eq!([verdict(&["-", "-"]), verdict(&["+", "!"])], [Pass, Inconclusive]);
}

#[test]
fn a_sequential_verdict_is_a_sentence() {
    let says = |cap, signs| rule(&plan(1, &["a"], cap), &sequential(), &[signs]);
    assert_says(says(60, "+"), "pass: above 70% at 95% confidence, after 12 of at most 60 trials");
    assert_says(says(60, "-"), "fail: below 90% at 95% confidence, after 3 of at most 60 trials");
    assert_says(
        says(5, "+"),
        "inconclusive: 5 of 5 passed; neither above 70% nor below 90% at 95% confidence; \
        about 7 more trials would settle it",
    );
}

#[test]
fn a_pass_waits_until_every_case_has_run() {
    let verdict = |first| rule(&plan(20, &["a"], 3), &sequential(), &[first, "+"]);
    assert_eq!((verdict("-").verdict, verdict("-").counted), (Pass, 20));
    assert_eq!(verdict(".").verdict, Inconclusive);
}

#[test]
fn a_floor_passes_at_a_rounds_end_and_gives_up_on_a_dead_case() {
    let floored = rubric(Some(SEQUENTIAL), Some(0.5), None);
    let rounds = |cases, cap, first| {
        let ruling = rule(&plan(cases, &["a"], cap), &floored, &[first, "+"]);
        (
            ruling.verdict,
            ruling.counted.div_ceil(cases as u64),
            ruling.counted.is_multiple_of(cases as u64),
        )
    };
    assert_eq!([rounds(5, 9, "+"), rounds(20, 9, "-+")], [(Pass, 3, true), (Pass, 2, true)]);
    let (short, long) = (rounds(20, 3, "-"), rounds(20, 100, "-"));
    assert_eq!([(short.0, short.1), (long.0, long.1)], [(Fail, 2), (Fail, 15)]);
}

#[test]
fn a_case_with_more_trials_does_not_decide_for_the_others() {
    let mut plan = plan(2, &["a", "baseline"], 1);
    (plan.cells[0].trials, plan.cells[1].trials) = (200, 200);
    assert_eq!(rule(&plan, &sequential(), &["+", "-", "-", "+"]).verdict, Inconclusive);
    assert_eq!(rule(&plan, &lift(0.0), &["+", "-", "-", "+"]).verdict, Inconclusive);
}

#[test]
fn trials_that_come_case_by_case_are_tested_only_at_their_end() {
    let plan = Plan { order: Order::Listed, ..plan(20, &["a"], 3) };
    let ruling = rule(&plan, &sequential(), &["-", "+"]);
    assert_eq!((ruling.verdict, ruling.counted), (Pass, 60));
}

#[test]
fn a_lift_can_show_better_worse_and_no_worse() {
    let says = |mark, cells| rule(&plan(1, &["a", "baseline"], 100), &lift(mark), cells);
    assert_says(
        says(0.0, &["+", "-"]),
        "pass: a is better than baseline at 95% confidence, after 16 of at most 200 trials",
    );
    assert_says(
        says(-0.05, &["+", "+"]),
        "pass: a is no more than 5 points worse than baseline at 95% confidence, \
        after 196 of at most 200 trials",
    );
    let verdicts = [&["-", "+"], &["+", "+"], &["+", "!"]].map(|cells| says(0.0, cells).verdict);
    assert_eq!(verdicts, [Fail, Inconclusive, Inconclusive]);
}

#[test]
fn a_floor_must_still_hold_when_the_lift_is_shown() {
    let (plan, floored) = (plan(2, &["a", "baseline"], 20), rubric(None, Some(0.5), Some(0.0)));
    let verdict = |first| rule(&plan, &floored, &[first, "-", "+", "-"]).verdict;
    assert_eq!([verdict("+"), verdict("+-")], [Pass, Fail]);
}

#[test]
fn an_arm_that_is_decided_stops_while_others_go_on() {
    let ruling = rule(&plan(1, &["a", "b"], 60), &sequential(), &["+", "--+"]);
    let counted =
        |cell| (1..=60).filter(|&repetition| ruling.counts(Trial { cell, repetition })).count();
    assert_eq!((ruling.verdict, counted(0), counted(1)), (Pass, 12, 23));
}

#[test]
fn reach_and_outlook_tell_what_a_plan_can_do() {
    let short = Reach::of(&plan(2, &["a"], 5), &sequential());
    assert_eq!((short.can_pass, short.fewest_trials), (false, Some(12)));
    assert!(short.warnings[0].ends_with("raise `trials` to 6 or more"), "{short:?}");
    assert!(Reach::of(&plan(2, &["a"], 6), &sequential()).warnings.is_empty());
    let tight = Reach::of(&plan(10, &["a", "baseline"], 5), &lift(-0.05));
    assert!(tight.can_pass && tight.warnings[0].ends_with("to 10 or more"), "{tight:?}");

    let outlook = Outlook::of(&plan(1, &["a"], 60), &sequential(), |_| 0.95);
    assert!((outlook.trials - 16.6).abs() < 0.5 && outlook.pass > 0.99, "{outlook:?}");
}

/// A random plan and gate, with an outcome for each trial by cell.
fn random_run(random: &mut fastrand::Rng) -> (Plan, Rubric, Vec<Vec<Outcome>>) {
    let mut plan = plan(random.usize(1..4), &["a", "b", "baseline"], random.u32(1..16));
    plan.order = Order::Rounds { seed: random.u64(..) };
    plan.cells[0].trials += random.u32(..2);
    let rate = random.choice([None, Some(SEQUENTIAL), Some(RateRule::Fixed(0.7))]).unwrap();
    let (floor, mark) = (random.bool().then_some(0.5), random.choice([-0.3, 0.0]));
    let mark = mark.filter(|_| rate.is_none() || random.bool());
    let rubric = Rubric { stop_early: true, ..rubric(rate, floor, mark) };
    let rates = [0.95, 0.95, 0.2].map(|rate| if random.u8(..6) == 0 { 0.6 } else { rate });
    let mut outcome = |rate| match random.f64() {
        draw if draw > 0.98 => Outcome::Errored,
        draw if draw < rate => Outcome::Passed,
        _ => Outcome::Failed,
    };
    let cells = plan.cells.iter();
    let outcomes = cells.map(|cell| (0..cell.trials).map(|_| outcome(rates[cell.arm])).collect());
    let outcomes = outcomes.collect();
    (plan, rubric, outcomes)
}

#[test]
fn lanes_and_breaks_never_change_the_ruling() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (plan, rubric, outcomes) = random_run(&mut random);
        let truth = |trial: Trial| outcomes[trial.cell][trial.repetition as usize - 1];
        let mut stored = std::collections::HashMap::new();
        for settlements in [random.usize(..30), usize::MAX] {
            let earlier = stored.clone();
            let mut course = Course::new(&plan, &rubric, |trial| earlier.get(&trial).copied());
            let (jobs, mut running) = (random.usize(1..9), Vec::new());
            for _ in 0..settlements {
                let free = jobs - running.len();
                running.extend(std::iter::from_fn(|| course.start()).take(free));
                let Some(lane) = random.choice(0..running.len()) else { break };
                let trial = running.swap_remove(lane);
                assert_eq!(stored.insert(trial, truth(trial).into()), None, "paid for twice");
                course.settle(trial, truth(trial).into());
            }
        }
        let found = |trial| stored.get(&trial).copied().unwrap_or(Outcome::Skipped.into());
        assert_eq!(Ruling::new(&plan, &rubric, found), Ruling::new(&plan, &rubric, truth));
    }
}

#[test]
fn a_fixed_verdict_holds_however_the_missing_trials_end() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (share, floor) = (f64::from(random.u8(..=10)) / 10.0, random.bool().then_some(0.5));
        let whole = rubric(Some(RateRule::Fixed(share)), floor, None);
        let curtailed = Rubric { stop_early: true, ..whole.clone() };
        let signs = String::from_iter((0..6).filter_map(|_| random.choice(['+', '+', '-', '!'])));
        let ended = signs.replace('!', if random.bool() { "+" } else { "-" });
        let verdict = |rubric, signs: &str| {
            rule(&plan(2, &["a"], 3), rubric, &[&signs[..3], &signs[3..]]).verdict
        };
        let early = verdict(&curtailed, &signs);
        assert_eq!(early, verdict(&whole, &signs));
        assert!(early == Inconclusive || early == verdict(&whole, &ended));
    }
}
