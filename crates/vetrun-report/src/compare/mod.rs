//! Two runs, paired by case.
//!
//! A [`Comparison`] is a plain value, and is also what `compare --format json` prints.

mod arm;
mod document;
mod pairing;
#[cfg(test)]
mod simulation;
mod text;
mod verdict;

pub use document::*;
pub use text::write_comparison;
use vetrun_engine::Verdict;
use vetrun_input::suggest;

use crate::Report;
use pairing::Side;

/// The chance that anything is called changed between two runs of the same thing.
const ERROR_RATE: f64 = 0.05;

/// A run that stops at its verdict stops on a streak, so two such runs differ by more than chance
/// would have it for a fixed number of trials. Tests this much stricter make up for that.
const STRICTER_AFTER_STOPPING: f64 = 4.0;

/// The part of [`ERROR_RATE`] that each of so many pairs of arms gets.
pub(crate) fn error_rate(sequential: bool, arms: usize) -> f64 {
    ERROR_RATE / arms as f64 / if sequential { STRICTER_AFTER_STOPPING } else { 1.0 }
}

/// What is asked of a comparison.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// The drop in pass rate that is acceptable, as a share.
    pub tolerance: Option<f64>,
    pub baseline_arm: Option<String>,
    pub candidate_arm: Option<String>,
}

/// Why two runs have no comparison.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{cause}")]
    Unlike { cause: String, next_step: String },
    #[error(transparent)]
    Run(#[from] vetrun_engine::Error),
}

impl Refusal {
    fn unlike(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self::Unlike { cause: cause.into(), next_step: next_step.into() }
    }
}

impl Comparison {
    pub fn new(baseline: &Report, candidate: &Report, terms: &Terms) -> Result<Self, Refusal> {
        check_alike(baseline, candidate)?;
        let pairs = paired_arms(baseline, candidate, terms)?;
        let sequential = [baseline, candidate].iter().any(|report| report.run.rubric.can_stop());
        let error_rate = error_rate(sequential, pairs.len());

        let is_reference = |[_, candidate]: &[Side<'_>; 2]| candidate.arm().baseline;
        let compare = |sides: &[Side<'_>; 2]| {
            let gated = !is_reference(sides) || pairs.iter().all(is_reference);
            ArmComparison::new(*sides, gated, terms.tolerance, error_rate)
        };
        let arms = pairs.iter().map(compare).collect::<Result<Vec<_>, _>>()?;
        check_overlap(&arms, baseline)?;

        let is_chosen = terms.baseline_arm.is_some() || terms.candidate_arm.is_some();
        let unpaired = |report: &Report, side: usize| {
            let names = report.run.plan.arms.iter().map(|arm| &arm.name);
            let is_paired = |name: &String| pairs.iter().any(|pair| pair[side].arm().name == *name);
            Vec::from_iter(names.filter(|name| !is_chosen && !is_paired(name)).cloned())
        };
        let (gone_arms, new_arms) = (unpaired(baseline, 0), unpaired(candidate, 1));
        let (verdict, reason) = conclude(&arms);
        let mut comparison = Self {
            schema_version: SCHEMA_VERSION,
            verdict,
            reason,
            caveats: Vec::new(),
            scripted: candidate.run.plan.scripted,
            sequential,
            tolerance: terms.tolerance,
            baseline: ComparedRun::new(baseline),
            candidate: ComparedRun::new(candidate),
            arms,
            new_arms,
            gone_arms,
        };
        comparison.caveats = verdict::caveats(&comparison, [baseline, candidate]);
        Ok(comparison)
    }
}

/// The worst verdict of a gated arm, with the reasons of the arms that have it.
fn conclude(arms: &[ArmComparison]) -> (Verdict, String) {
    let with = |verdict| arms.iter().filter(move |arm| arm.gated && arm.verdict == verdict);
    let verdict = [Verdict::Fail, Verdict::Inconclusive, Verdict::Pass]
        .into_iter()
        .find(|verdict| with(*verdict).next().is_some())
        .unwrap_or(Verdict::Inconclusive);
    let reasons = with(verdict).map(|arm| match arms.len() {
        1 => arm.reason.clone(),
        _ => format!("on {}, {}", arm.candidate.arm, arm.reason),
    });
    (verdict, Vec::from_iter(reasons).join("; "))
}

fn check_alike(baseline: &Report, candidate: &Report) -> Result<(), Refusal> {
    if let Some(shard) = [baseline, candidate].into_iter().find(|it| it.standing.shard.is_some()) {
        let cause = format!("run {} is a shard, and holds only a part of its plan", shard.run.id);
        return Err(Refusal::unlike(cause, "compare whole runs"));
    }
    let (before, now) = (&baseline.run.plan, &candidate.run.plan);
    if before.kind != now.kind {
        let cause = format!(
            "the baseline is of the kind `{}`, and the candidate of the kind `{}`",
            before.kind, now.kind
        );
        return Err(Refusal::unlike(cause, "name two runs of one kind; `vetrun runs` lists them"));
    }
    if before.scripted != now.scripted {
        let (scripted, real) =
            if before.scripted { ("baseline", "candidate") } else { ("candidate", "baseline") };
        return Err(Refusal::unlike(
            format!(
                "the {scripted} is scripted and the {real} is not, so their rates are not comparable"
            ),
            "name two scripted runs, or two real ones; `vetrun runs` lists them",
        ));
    }
    Ok(())
}

fn check_overlap(arms: &[ArmComparison], baseline: &Report) -> Result<(), Refusal> {
    if arms.iter().any(|arm| !arm.cases.is_empty() || !arm.left_out.shared.is_empty()) {
        return Ok(());
    }
    let any =
        |list: fn(&LeftOut) -> &Vec<String>| arms.iter().any(|arm| !list(&arm.left_out).is_empty());
    Err(if any(|left_out| &left_out.checks_differ) {
        Refusal::unlike(
            "the checks differ in every case that the two runs have in common",
            format!(
                "put the present checks to both with `vetrun grade`, starting with run {}",
                baseline.run.id
            ),
        )
    } else if any(|left_out| &left_out.no_common_check) {
        Refusal::unlike("no check applies to both arms", "add one that does, then `vetrun grade`")
    } else {
        Refusal::unlike(
            "the two runs have no case in common",
            "name two runs of one suite; cases are paired by their ids",
        )
    })
}

fn paired_arms<'a>(
    baseline: &'a Report,
    candidate: &'a Report,
    terms: &Terms,
) -> Result<Vec<[Side<'a>; 2]>, Refusal> {
    let (before, now) = (terms.baseline_arm.as_deref(), terms.candidate_arm.as_deref());
    // One name stands for both sides, unless the other side has only one arm.
    let choose = |report: &'a Report, role: &str, own: Option<&str>, other: &str| {
        let name = own.unwrap_or(other);
        Side::named(report, name).or(Side::only(report).filter(|_| own.is_none())).ok_or_else(
            || {
                let known = report.run.plan.arms.iter().map(|arm| &*arm.name);
                Refusal::unlike(format!("the {role} has no arm `{name}`"), suggest(name, known))
            },
        )
    };
    if let Some(either) = before.or(now) {
        let baseline = choose(baseline, "baseline", before, either)?;
        return Ok(vec![[baseline, choose(candidate, "candidate", now, either)?]]);
    }
    if let (Some(before), Some(now)) = (Side::only(baseline), Side::only(candidate)) {
        return Ok(vec![[before, now]]);
    }
    let both = |name: &str| Some([Side::named(baseline, name)?, Side::named(candidate, name)?]);
    let mut pairs =
        Vec::from_iter(candidate.run.plan.arms.iter().filter_map(|arm| both(&arm.name)));
    // Reference arms alone say nothing of a candidate that has others.
    let gated = |report: &'a Report| {
        let arms = report.run.plan.arms.iter().filter(|arm| !arm.baseline);
        Vec::from_iter(arms.filter_map(|arm| Side::named(report, &arm.name)))
    };
    if !pairs.is_empty() && pairs.iter().all(|[_, now]| now.arm().baseline) {
        match (&gated(baseline)[..], &gated(candidate)[..]) {
            (&[before], &[now]) => pairs.insert(0, [before, now]),
            (_, []) => {}
            _ => pairs.clear(),
        }
    }
    if pairs.is_empty() {
        let names =
            |report: &Report| verdict::some_of(report.run.plan.arms.iter().map(|arm| &*arm.name));
        let cause = format!(
            "the two runs have no gated arm in common: the baseline has {}, and the candidate {}",
            names(baseline),
            names(candidate)
        );
        return Err(Refusal::unlike(cause, "choose with --baseline-arm and --candidate-arm"));
    }
    Ok(pairs)
}
