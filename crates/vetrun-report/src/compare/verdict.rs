//! From a difference to a verdict, and the sentence that says just what it claims.

use std::collections::BTreeSet;

use vetrun_engine::Verdict;
use vetrun_stats::Interval;
use vetrun_stats::paired::{self, Counts, Difference, Pair};

use super::{CaseComparison, Change, Comparison, LeftOut};
use crate::Report;
use crate::terminal::counted;

const MAX_NAMES: usize = 5;

/// The multiples of the trials that are tried, to say what would settle a comparison.
const MULTIPLES: [u64; 8] = [2, 3, 4, 6, 10, 20, 50, 100];

/// Nobody is advised to run more than this.
const MOST_TRIALS_ADVISED: u64 = 100_000;

pub(super) struct Grounds<'a> {
    pub(super) pairs: &'a [Pair],
    /// In the order of `pairs`.
    pub(super) cases: &'a [CaseComparison],
    pub(super) left_out: &'a LeftOut,
    pub(super) tolerance: Option<f64>,
    pub(super) error_rate: f64,
}

/// What decides a comparison.
#[derive(Clone, Copy)]
enum Finding {
    Worse,
    CaseWorse,
    Better,
    Within {
        tolerance: f64,
    },
    /// Unlike the others, this is what was seen, and has no error rate.
    NoCaseDidWorse,
}

impl Finding {
    fn of(pairs: &[Pair], difference: &Difference, tolerance: Option<f64>) -> Option<Self> {
        let (Interval { low, high }, change) = (difference.interval, difference.suite.change);
        let is_worse = |change| change == Some(paired::Change::Worse);
        let has_result = |pair: &Pair| pair.candidate.passed + pair.candidate.failed > 0;
        match tolerance {
            _ if is_worse(change) && high <= -tolerance.unwrap_or(0.0) => Some(Self::Worse),
            None if difference.cases.iter().any(|case| is_worse(case.change)) => {
                Some(Self::CaseWorse)
            }
            _ if change == Some(paired::Change::Better) => Some(Self::Better),
            Some(tolerance) => (low > -tolerance).then_some(Self::Within { tolerance }),
            None => (pairs.iter().all(|pair| pair.range().low >= 0.0)
                && pairs.iter().any(has_result))
            .then_some(Self::NoCaseDidWorse),
        }
    }

    fn verdict(self) -> Verdict {
        match self {
            Self::Worse | Self::CaseWorse => Verdict::Fail,
            Self::Better | Self::Within { .. } | Self::NoCaseDidWorse => Verdict::Pass,
        }
    }
}

impl Grounds<'_> {
    pub(super) fn rule(&self, difference: Option<&Difference>) -> (Verdict, String) {
        let (verdict, reason) = match difference {
            Some(difference) => match Finding::of(self.pairs, difference, self.tolerance) {
                Some(finding) => (finding.verdict(), self.claim(finding, difference)),
                None => (Verdict::Inconclusive, self.doubt(difference)),
            },
            None if self.left_out.shared.is_empty() => {
                (Verdict::Inconclusive, "no case can be compared".to_owned())
            }
            None => (Verdict::Pass, "both runs hold the very same trials".to_owned()),
        };
        let unlevel = &self.left_out.checks_differ;
        if verdict != Verdict::Pass || unlevel.is_empty() {
            return (verdict, reason);
        }
        let reason = format!(
            "the checks of {} differ and could hide a drop; `vetrun grade` can bring the runs level",
            some_of(unlevel.iter().map(String::as_str))
        );
        (Verdict::Inconclusive, reason)
    }

    fn claim(&self, finding: Finding, difference: &Difference) -> String {
        let figures = figures(difference);
        let fallen = self.cases.iter().filter(|case| case.change == Some(Change::Worse));
        let fallen = some_of(fallen.map(|case| &*case.case));
        let claim = match (finding, self.tolerance) {
            (Finding::Worse, Some(tolerance)) if tolerance > 0.0 => {
                format!("more than {} worse than the baseline: {figures}", stated(tolerance))
            }
            (Finding::Worse, _) => format!("worse than the baseline: {figures}"),
            (Finding::CaseWorse, _) => format!("{fallen} fell by more than chance explains"),
            (Finding::Better, _) => format!("better than the baseline: {figures}"),
            (Finding::Within { tolerance }, _) => {
                format!("no more than {} worse than the baseline: {figures}", stated(tolerance))
            }
            (Finding::NoCaseDidWorse, _) => format!(
                "no case did worse than on the baseline, though a drop of up to {:.0} points could have gone unseen",
                (difference.interval.low.abs() * 100.0).ceil()
            ),
        };
        match finding.verdict() == Verdict::Pass && !fallen.is_empty() {
            true => format!("{claim}, though {fallen} fell by more than chance explains"),
            false => claim,
        }
    }

    fn doubt(&self, difference: &Difference) -> String {
        let missing = self.pairs.iter().map(|pair| pair.baseline.missing + pair.candidate.missing);
        let missing: u64 = missing.sum();
        let lower = self.pairs.iter().filter(|pair| pair.range().high < 0.0).count() as u64;
        let doubt = match self.tolerance {
            Some(tolerance) => {
                format!("a drop of more than {} is neither shown nor ruled out", stated(tolerance))
            }
            None if lower == 0 => "a drop cannot be ruled out".to_owned(),
            None => format!("{} did worse, which may be chance", counted(lower, "case")),
        };
        let next = match (missing, self.tolerance) {
            (1, _) => "1 trial is missing".to_owned(),
            (2.., _) => format!("{missing} trials are missing"),
            (0, tolerance) => match (self.multiple_needed(), tolerance) {
                (Some(times), _) => {
                    format!("at these rates, {times} times the trials would settle it")
                }
                (None, None) => "--tolerance says how large a drop is acceptable".to_owned(),
                (None, Some(_)) => "it is too close to settle with more trials".to_owned(),
            },
        };
        format!("{doubt}: {}; {next}", figures(difference))
    }

    fn multiple_needed(&self) -> Option<u64> {
        let trials: u64 = self.pairs.iter().map(|pair| pair.candidate.trials()).sum();
        let settles = |times: &u64| {
            let grown = |Counts { passed, failed, missing }| Counts {
                passed: passed * times,
                failed: failed * times,
                missing,
            };
            let grown = |pair: &Pair| Pair {
                baseline: grown(pair.baseline),
                candidate: grown(pair.candidate),
            };
            let pairs = Vec::from_iter(self.pairs.iter().map(grown));
            // A case's own rate is too rough to build advice on.
            Difference::new(&pairs, self.error_rate).is_some_and(|difference| {
                Finding::of(&pairs, &difference, self.tolerance.or(Some(0.0))).is_some()
            })
        };
        MULTIPLES
            .into_iter()
            .take_while(|times| trials * times <= MOST_TRIALS_ADVISED)
            .find(settles)
    }
}

pub(super) fn caveats(comparison: &Comparison, runs: [&Report; 2]) -> Vec<String> {
    let mut caveats = Vec::new();
    for caveat in runs.iter().flat_map(|run| run.caveats()).map(String::from) {
        if !caveats.contains(&caveat) {
            caveats.push(caveat);
        }
    }
    let gated = comparison.arms.iter().filter(|arm| arm.gated);
    let cases = BTreeSet::from_iter(gated.flat_map(|arm| arm.left_out.unknown())).len();
    let arms = comparison.new_arms.len() + comparison.gone_arms.len();
    let left_out = [(cases, "case"), (arms, "arm")].into_iter().filter(|(count, _)| *count > 0);
    caveats.extend(left_out.map(|(count, noun)| counted(count as u64, noun) + " left out"));
    caveats
}

/// `-13 points (95% interval -24 to -3)`.
fn figures(Difference { range, interval, .. }: &Difference) -> String {
    let seen = match range.low == range.high {
        true => points(range.low),
        false => span([range.low, range.high]),
    };
    format!("{seen} points (95% interval {})", span([interval.low, interval.high]))
}

/// A difference of shares in percentage points, with its sign. Only 0 is written as 0.
pub(super) fn points(difference: f64) -> String {
    match (difference * 100.0).abs() {
        ..1e-9 => "0".to_owned(),
        ..0.95 => format!("{:+.1}", (difference * 100.0).abs().max(0.1).copysign(difference)),
        _ => format!("{:+}", (difference * 100.0).round()),
    }
}

pub(super) fn span([low, high]: [f64; 2]) -> String {
    format!("{} to {}", points(low), points(high))
}

/// A tolerance in points, with all the digits that it was given.
fn stated(tolerance: f64) -> String {
    let points = (tolerance * 1e6).round() / 1e4;
    format!("{points} point{}", if points == 1.0 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub(super) fn some_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names = names.map(|name| format!("`{name}`"));
    let first = Vec::from_iter(names.by_ref().take(MAX_NAMES)).join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
