//! The figures of one arm against another.

use vetrun_engine::{Error, Outcome, TrialStanding};
use vetrun_stats::Interval;
use vetrun_stats::paired::{Counts, Difference, Movement, Pair, paired_t, sign_flip};

use super::pairing::{Observation, PairedCase, Pairing, Side};
use super::verdict::Grounds;
use super::{
    ArmComparison, CaseComparison, ComparedArm, ERROR_RATE, MeanComparison, RateComparison,
    SimilarCases,
};

impl ArmComparison {
    pub(super) fn new(
        sides: [Side<'_>; 2],
        gated: bool,
        tolerance: Option<f64>,
        error_rate: f64,
    ) -> Result<Self, Error> {
        let Pairing { cases: paired, left_out, shared_trials } = Pairing::new(sides)?;
        let pairs = Vec::from_iter(paired.iter().map(PairedCase::pair));
        let difference = Difference::new(&pairs, error_rate);
        let movements = difference.iter().flat_map(|difference| &difference.cases);
        let cases = Vec::from_iter(paired.iter().zip(movements).map(CaseComparison::new));
        let grounds =
            Grounds { pairs: &pairs, cases: &cases, left_out: &left_out, tolerance, error_rate };
        let (verdict, reason) = grounds.rule(difference.as_ref());

        let [baseline, candidate] = [0, 1].map(|side| ComparedArm {
            arm: sides[side].arm().name.clone(),
            summary: sides[side].arm().summary.clone(),
            trials: paired.iter().flat_map(|case| case.outcomes(side)).collect(),
        });
        Ok(Self {
            baseline,
            candidate,
            gated,
            verdict,
            reason,
            changed: owned(&sides[0].arm().shape.differences(&sides[1].arm().shape)),
            pass_rate: difference.map(|it| RateComparison::new(&it, &pairs, error_rate)),
            cost_usd: MeanComparison::new(&paired, |trial| trial.measured_cost_usd),
            seconds: MeanComparison::new(&paired, |trial| trial.seconds),
            cases,
            left_out,
            shared_trials,
        })
    }
}

impl CaseComparison {
    fn new((case, movement): (&PairedCase<'_>, &Movement)) -> Self {
        Self {
            case: case.id.to_owned(),
            baseline: case.outcomes(0).collect(),
            candidate: case.outcomes(1).collect(),
            difference: settled(case.pair().range()),
            p_value: movement.p_value,
            change: movement.change.map(Into::into),
            changed: owned(&case.changed),
            uncounted_checks: case.uncounted_checks.clone(),
        }
    }
}

impl RateComparison {
    fn new(difference: &Difference, pairs: &[Pair], error_rate: f64) -> Self {
        let rate = |side: fn(&Pair) -> Counts| {
            let ranges = || pairs.iter().map(|pair| ends(side(pair).range()));
            [0, 1].map(|end| ranges().map(|range| range[end]).sum::<f64>() / pairs.len() as f64)
        };
        let similar =
            |interval| SimilarCases { interval: ends(interval), p_value: sign_flip(pairs) };
        Self {
            baseline: rate(|pair| pair.baseline),
            candidate: rate(|pair| pair.candidate),
            difference: settled(difference.range),
            interval: ends(difference.interval),
            p_value: difference.suite.p_value,
            change: difference.suite.change.map(Into::into),
            similar_cases: difference.beyond(pairs, error_rate).map(similar),
        }
    }
}

impl MeanComparison {
    fn new(cases: &[PairedCase<'_>], figure: fn(&TrialStanding) -> Option<f64>) -> Option<Self> {
        // An error ends a trial early, and would make it look quick and cheap.
        let of_side = |side: &[Observation<'_>]| {
            let trials = side.iter().map(|observation| observation.trial);
            let ended = trials
                .filter(|trial| !matches!(trial.outcome, Outcome::Errored | Outcome::Skipped));
            mean(ended.filter_map(figure))
        };
        let both = |case: &PairedCase<'_>| of_side(&case.sides[0]).zip(of_side(&case.sides[1]));
        let means = Vec::from_iter(cases.iter().filter_map(both));
        let differences = Vec::from_iter(means.iter().map(|(before, now)| now - before));
        Some(Self {
            baseline: mean(means.iter().map(|(before, _)| *before))?,
            candidate: mean(means.iter().map(|(_, now)| *now))?,
            interval: paired_t(&differences, ERROR_RATE).map(|test| ends(test.interval)),
        })
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn settled(range: Interval) -> Option<f64> {
    (range.low == range.high).then_some(range.low)
}

fn ends(interval: Interval) -> [f64; 2] {
    [interval.low, interval.high]
}

fn owned(aspects: &[&str]) -> Vec<String> {
    aspects.iter().copied().map(str::to_owned).collect()
}
