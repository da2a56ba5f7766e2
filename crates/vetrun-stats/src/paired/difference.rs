//! How far a candidate's pass rate is from a baseline's, and what may be claimed of that.

use statrs::statistics::Statistics;

use super::exact::chance_of_fall;
use super::{Pair, Table, boundary, deviate, holm, paired_t};
use crate::Interval;

/// The part of the error rate that is kept for single cases. They get all of it once the suite is
/// shown to have moved, which holds the rate over both (Bretz and others 2009).
const SHARE_FOR_CASES: f64 = 0.2;

/// A move that chance does not explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Worse,
    Better,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Movement {
    /// Exact and two-sided.
    pub p_value: f64,
    pub change: Option<Change>,
}

/// The candidate's rate less the baseline's, as a mean over cases. Each claim holds however the
/// missing trials end.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// What was seen: one value, unless trials are missing.
    pub range: Interval,
    /// For these cases. It lies to one side of 0 when the suite has a change, and else holds 0.
    pub interval: Interval,
    pub suite: Movement,
    /// In the order given, with p-values adjusted by Holm's method.
    pub cases: Vec<Movement>,
}

impl Difference {
    /// Between identical sides, the chance of any change, in the suite or in a case, is at most
    /// `error_rate`. Absent if there are no pairs.
    pub fn new(pairs: &[Pair], error_rate: f64) -> Option<Self> {
        let count = (!pairs.is_empty()).then_some(pairs.len())?;
        // A rise is a fall with the sides swapped.
        let falls = Vec::from_iter(pairs.iter().map(|pair| pair.at_best()));
        let rises = Vec::from_iter(pairs.iter().map(|pair| pair.at_worst().swapped()));
        let (fall, rise) = (Fall::new(&falls, error_rate), Fall::new(&rises, error_rate));
        // Subtracting from 0 never gives a negative 0.
        let interval = Interval { low: 0.0 - rise.ceiling, high: fall.ceiling };
        let change =
            fall.is_shown.then_some(Change::Worse).or(rise.is_shown.then_some(Change::Better));
        let suite = Movement { p_value: (2.0 * fall.chance.min(rise.chance)).min(1.0), change };
        let level = if change.is_some() { error_rate } else { error_rate * SHARE_FOR_CASES };
        let mean = |end: fn(Interval) -> f64| pairs.iter().map(|pair| end(pair.range())).mean();
        Some(Self {
            range: Interval { low: mean(|range| range.low), high: mean(|range| range.high) },
            interval,
            suite,
            cases: if count == 1 { vec![suite] } else { movements(pairs, level) },
        })
    }

    /// The interval for other cases like these: the paired t's, and never narrower than that for
    /// these cases, as it would be when all of them pass. Absent for one case.
    pub fn beyond(&self, pairs: &[Pair], error_rate: f64) -> Option<Interval> {
        let interval = |end: fn(Interval) -> f64| {
            let differences = Vec::from_iter(pairs.iter().map(|pair| end(pair.range())));
            paired_t(&differences, error_rate).map(|test| test.interval)
        };
        Some(Interval {
            low: interval(|range| range.low)?.low.min(self.interval.low).max(-1.0),
            high: interval(|range| range.high)?.high.max(self.interval.high).min(1.0),
        })
    }
}

/// One side of the question.
struct Fall {
    chance: f64,
    is_shown: bool,
    /// The upper end of the interval.
    ceiling: f64,
}

impl Fall {
    /// The exact test says on which side of 0 the interval ends. But it weighs cases by their
    /// trials, so where those differ the interval, which weighs cases alike, must agree.
    fn new(tables: &[Table], error_rate: f64) -> Self {
        let (chance, bound) = (chance_of_fall(tables), upper_bound(tables, error_rate / 2.0));
        let size = |table: &Table| (table.baseline.trials, table.candidate.trials);
        let is_even = tables.array_windows().all(|[a, b]| size(a) == size(b));
        let is_shown =
            2.0 * chance <= suite_level(tables.len(), error_rate) && (is_even || bound < 0.0);
        Self { chance, is_shown, ceiling: if is_shown { bound.min(0.0) } else { bound.max(0.0) } }
    }
}

/// The two-sided p-value that a suite's change must reach.
pub(super) fn suite_level(cases: usize, error_rate: f64) -> f64 {
    if cases == 1 { error_rate } else { error_rate * (1.0 - SHARE_FOR_CASES) }
}

/// A case whose trials all ended alike could never be called moved, so it does not weigh on the
/// others (Tarone 1990).
fn movements(pairs: &[Pair], level: f64) -> Vec<Movement> {
    let is_mixed = |index: &usize| {
        let sides = [pairs[*index].baseline.range(), pairs[*index].candidate.range()];
        sides.iter().any(|side| side.low < 1.0) && sides.iter().any(|side| side.high > 0.0)
    };
    let mixed = Vec::from_iter((0..pairs.len()).filter(is_mixed));
    let test = |index: &usize| {
        let fall = chance_of_fall(&[pairs[*index].at_best()]);
        let rise = chance_of_fall(&[pairs[*index].at_worst().swapped()]);
        (2.0 * fall.min(rise), if fall < rise { Change::Worse } else { Change::Better })
    };
    let (p_values, ways): (Vec<f64>, Vec<Change>) = mixed.iter().map(test).unzip();
    let mut movements = vec![Movement { p_value: 1.0, change: None }; pairs.len()];
    for ((index, p_value), way) in mixed.into_iter().zip(holm(&p_values)).zip(ways) {
        movements[index] = Movement { p_value, change: (p_value <= level).then_some(way) };
    }
    movements
}

/// The upper end of Tango's (1998) score interval for paired rates, which keeps its width when
/// every trial passes. A case's trials have no partners, so its shares of gains and losses are
/// taken over every way to pair them.
fn upper_bound(tables: &[Table], error_rate: f64) -> f64 {
    let cases = tables.len() as f64;
    let weight = |table: &Table| 1.0 / table.baseline.trials.min(table.candidate.trials) as f64;
    let loss = |table: &Table| table.baseline.share() * (1.0 - table.candidate.share());
    let discord = |table: &Table| loss(table) + loss(&table.swapped());
    let total_weight: f64 = tables.iter().map(weight).sum();
    let pairs = cases * cases / total_weight;
    let seen = tables.iter().map(Table::difference).mean();

    // Cases with fewer trials than the rest add more noise, and move the mean in larger steps.
    let weighted = tables.iter().map(|table| weight(table) * discord(table)).sum::<f64>();
    let discord = tables.iter().map(discord).mean().max(weighted / total_weight);
    let step = tables.iter().map(weight).fold(0.0, f64::max) / cases;
    let slack = ((step - 1.0 / pairs) / 2.0).max(0.0);

    let (losses, z) = ((discord - seen) / 2.0, deviate(error_rate));
    boundary(seen, 1.0, |truth| {
        // The likeliest share of losses, were this the true difference, solves a quadratic.
        let (b, c) = ((2.0 - seen) * truth - discord, -losses * truth * (1.0 - truth));
        let likeliest = ((b * b - 8.0 * c).max(0.0).sqrt() - b) / 4.0;
        let variance = (2.0 * likeliest + truth * (1.0 - truth)).max(0.0) / pairs;
        truth - seen - slack <= z * variance.sqrt()
    })
}

#[cfg(test)]
mod tests {
    use super::super::Counts;
    use super::super::tests::pairs;
    use super::*;

    fn of(pairs: &[Pair]) -> Difference {
        Difference::new(pairs, 0.05).unwrap()
    }

    #[test]
    fn one_trial_a_side_gives_tangos_interval() {
        let cases = pairs(1, &[vec![(1, 0); 7], vec![(0, 1), (0, 0)], vec![(1, 1); 12]].concat());
        let tables = Vec::from_iter(cases.iter().map(|pair| pair.at_best()));
        assert_eq!(format!("{:.3}", upper_bound(&tables, 0.025)), "-0.026");
        // The exact test does not agree, at p = 0.07, so 0 stays in.
        let Difference { interval: Interval { low, high }, suite, .. } = of(&cases);
        assert_eq!((format!("{low:.3}"), high, suite.change), ("-0.517".to_owned(), 0.0, None));
    }

    #[test]
    fn all_passes_leave_the_room_that_wilsons_interval_does() {
        let cases = pairs(3, &[(3, 3); 20]);
        let (difference, room) = (of(&cases), 1.0 - crate::wilson(60, 60).low);
        assert!((difference.interval.low + room).abs() < 1e-9, "{difference:?}");
        assert_eq!(difference.beyond(&cases, 0.05), Some(difference.interval));
    }

    #[test]
    fn a_few_failures_tell_against_a_long_record() {
        let baseline = Counts { passed: 30, ..Counts::default() };
        let difference =
            of(&[Pair { baseline, candidate: Counts { failed: 3, ..Counts::default() } }]);
        assert_eq!((difference.suite.change, difference.interval.high), (Some(Change::Worse), 0.0));
    }

    #[test]
    fn a_dead_case_is_found_though_another_makes_up_for_it() {
        let difference = of(&pairs(10, &[(10, 0), (0, 10), (9, 7), (10, 10)]));
        let changes = Vec::from_iter(difference.cases.iter().map(|case| case.change));
        assert_eq!(changes, [Some(Change::Worse), Some(Change::Better), None, None]);
        assert_eq!(difference.suite.change, None);
    }

    #[test]
    fn a_claim_holds_however_the_missing_trials_end() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut counts = |most_passed, most_failed| Counts {
                passed: random.u64(..=most_passed),
                failed: random.u64(1..=most_failed),
                missing: random.u64(..2),
            };
            let open = [(); 3].map(|()| Pair { baseline: counts(9, 1), candidate: counts(3, 9) });
            let mut settle = |Counts { passed, failed, missing }| {
                let more = random.u64(..=missing);
                Counts { passed: passed + more, failed: failed + missing - more, missing: 0 }
            };
            let settled = open.map(|pair| Pair {
                baseline: settle(pair.baseline),
                candidate: settle(pair.candidate),
            });
            let (early, late) = (of(&open), of(&settled));
            assert!(early.suite.change.is_none() || early.suite.change == late.suite.change);
            assert!(early.interval.low <= late.interval.low + 1e-9, "{open:?} {settled:?}");
            assert!(early.interval.high >= late.interval.high - 1e-9, "{open:?} {settled:?}");
        }
    }

    #[test]
    fn no_trials_say_nothing() {
        assert_eq!(Difference::new(&[], 0.05), None);
        assert_eq!(of(&pairs(0, &[(0, 0)])).interval, Interval { low: -1.0, high: 1.0 });
    }
}
