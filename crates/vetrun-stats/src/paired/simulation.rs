//! The error rates and the power of [`Difference`], by seeded simulation.
//!
//! `SIMULATED_RUNS=20000 cargo test -p vetrun-stats simulation -- --nocapture` prints the figures
//! that the docs give.

#![expect(clippy::print_stdout, reason = "the figures are published")]

use super::{Change, Counts, Detectable, Difference, Pair};

/// Cases, and trials of each.
const SIZES: [(usize, u64); 8] =
    [(1, 3), (1, 50), (3, 3), (5, 40), (20, 1), (20, 3), (20, 10), (100, 3)];

/// Each case's true rates on the baseline and the candidate, and its trials on each.
struct Point(Vec<([f64; 2], [u64; 2])>);

impl Point {
    /// `rates` are dealt to the cases in turn.
    fn new((cases, trials): (usize, u64), rates: &[f64], drop: f64) -> Self {
        let case = |rate: &f64| ([*rate, rate - drop], [trials; 2]);
        Self(rates.iter().cycle().take(cases).map(case).collect())
    }

    /// The share of runs of which `holds` is true, and three standard errors of a share near `near`.
    fn share(&self, near: f64, holds: impl Fn(&Difference) -> bool) -> (f64, f64) {
        let runs: u32 = std::env::var("SIMULATED_RUNS").map_or(100, |runs| runs.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        let mut counts = |rate: f64, trials: u64| {
            let passed = (0..trials).filter(|_| random.f64() < rate).count() as u64;
            Counts { passed, failed: trials - passed, missing: 0 }
        };
        let mut run = || {
            let pair = |(rates, trials): &([f64; 2], [u64; 2])| Pair {
                baseline: counts(rates[0], trials[0]),
                candidate: counts(rates[1], trials[1]),
            };
            Difference::new(&Vec::from_iter(self.0.iter().map(pair)), 0.05).unwrap()
        };
        let hits = (0..runs).filter(|_| holds(&run())).count() as f64;
        (hits / f64::from(runs), 3.0 * (near * (1.0 - near) / f64::from(runs)).sqrt())
    }

    /// The same, with fewer trials of some cases, and more on the baseline.
    fn uneven(mut self) -> Self {
        for (index, (_, trials)) in self.0.iter_mut().enumerate() {
            *trials = [2 * trials[0], if index % 4 == 1 { 1 } else { trials[1] }];
        }
        self
    }
}

#[test]
fn identical_arms_are_seldom_called_different() {
    for size in SIZES {
        let unlike = [0.5, 0.02, 0.98, 0.25, 1.0, 0.75];
        let points = [&[0.5][..], &[0.9], &unlike].map(|rates| Point::new(size, rates, 0.0));
        let points = points.into_iter().chain([Point::new(size, &unlike, 0.0).uneven()]);
        let claims =
            |it: &Difference| it.cases.iter().chain([&it.suite]).any(|it| it.change.is_some());
        for (index, point) in points.enumerate() {
            let (share, noise) = point.share(0.05, claims);
            println!("called different: {size:?} point {index}: {share:.4}");
            assert!(share <= 0.05 + noise, "{size:?} point {index}: {share}");
        }
    }
}

#[test]
fn a_drop_is_seldom_put_on_the_wrong_side_of_a_tolerance() {
    const DROP: f64 = 0.1;
    for size in SIZES {
        let unlike = [0.55, 0.1, 1.0, 0.3, 0.9];
        let points = [&[0.55][..], &[1.0], &unlike].map(|rates| Point::new(size, rates, DROP));
        let points = points.into_iter().chain([Point::new(size, &unlike, DROP).uneven()]);
        for (index, point) in points.enumerate() {
            let (passes, noise) = point.share(0.05, |it| it.interval.low > -DROP);
            let (fails, _) = point.share(0.05, |it| it.interval.high < -DROP);
            println!("at the tolerance: {size:?} point {index}: pass {passes:.4} fail {fails:.4}");
            assert!(passes.max(fails) <= 0.05 + noise, "{size:?} point {index}: {passes} {fails}");
        }
    }
}

#[test]
fn a_detectable_drop_is_detected_as_often_as_promised() {
    assert_eq!(Detectable::new(&[3], 0.05), Detectable { from_perfect: None, from_any: None });
    for size @ (cases, trials) in SIZES.into_iter().skip(1) {
        let Detectable { from_perfect, from_any } = Detectable::new(&vec![trials; cases], 0.05);
        let (from_perfect, from_any) = (from_perfect.unwrap(), from_any.unwrap());
        for (rate, drop) in [(1.0, from_perfect), (0.5 + from_any / 2.0, from_any)] {
            let is_worse = |it: &Difference| it.suite.change == Some(Change::Worse);
            let (share, noise) = Point::new(size, &[rate], drop).share(0.8, is_worse);
            println!("detected: {size:?} a drop of {drop:.3} from {rate:.3}: {share:.4}");
            assert!((0.79 - noise..=0.92 + noise).contains(&share), "{size:?} {rate}: {share}");
        }
    }
}
