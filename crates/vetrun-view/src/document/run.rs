//! A run's page, and its row in the list of runs.

use serde::Serialize;
use vetrun_engine::{Error, Gate, Outcome, RateRule, Rules, Trial};
use vetrun_report::{Report, RunDocument, RunListing};

use super::paths::{self, Path};
use super::troubles::Troubles;

#[derive(Serialize)]
pub(crate) struct Listing {
    #[serde(flatten)]
    listing: RunListing,
    kind: String,
    arms: Vec<String>,
    unfinished: bool,
}

impl Listing {
    pub(crate) fn new(report: &Report) -> Self {
        let plan = &report.run.plan;
        Self {
            listing: RunListing::new(report),
            kind: plan.kind.clone(),
            arms: plan.arms.iter().map(|arm| arm.name.clone()).collect(),
            unfinished: is_unfinished(report),
        }
    }
}

/// All in one document, so that the page of a live run shows one moment.
#[derive(Serialize)]
pub(crate) struct RunPage<'a> {
    summary: RunDocument,
    running: bool,
    unfinished: bool,
    caveats: Vec<&'a str>,
    /// In words.
    gate: String,
    gated_rate: Option<f64>,
    gated_lift: Option<f64>,
    /// The first few, each with its trial.
    warnings: Vec<(String, &'a str)>,
    warning_count: u64,
    /// By arm, what a trial cost on average, whichever run paid for it.
    trial_costs: Vec<Option<f64>>,
    cases: Vec<&'a str>,
    cells: Vec<Cell>,
    troubles: Troubles,
    paths: Vec<Path>,
}

/// Its case, its arm, a letter for each trial's outcome, and how many of the trials count. There
/// can be very many, and so it has no keys.
#[derive(Serialize)]
struct Cell(usize, usize, String, usize);

impl<'a> RunPage<'a> {
    pub(crate) fn new(report: &'a Report) -> Result<Self, Error> {
        let Report { run, standing, .. } = report;
        let (plan, gate) = (&run.plan, &run.rubric.gate);
        let warnings = standing.warnings.iter();
        Ok(Self {
            summary: RunDocument::without_cells(report)?,
            running: run.is_live,
            unfinished: is_unfinished(report),
            caveats: report.caveats(),
            gate: gate.to_string(),
            gated_rate: gated_rate(gate),
            gated_lift: gate.lift().map(|rule| rule.at_least),
            warnings: warnings.map(|(trial, text)| (plan.name(*trial), text.as_str())).collect(),
            warning_count: standing.warning_count,
            trial_costs: trial_costs(report),
            cases: plan.cases.iter().map(|case| case.id.as_str()).collect(),
            cells: (0..plan.cells.len()).map(|cell| Cell::new(report, cell)).collect(),
            troubles: Troubles::of(report)?,
            paths: paths::of(report),
        })
    }
}

impl Cell {
    fn new(report: &Report, cell: usize) -> Self {
        let planned = report.run.plan.cells[cell];
        let trials = (1..=planned.trials).map(|repetition| Trial { cell, repetition });
        let standings = trials.clone().map(|trial| report.standing.of(trial));
        let letters = standings.map(|standing| match standing.outcome {
            _ if standing.is_elsewhere => 'x',
            Outcome::Passed => 'p',
            Outcome::Failed => 'f',
            Outcome::Unknown => 'u',
            Outcome::Errored => 'e',
            Outcome::Skipped => 's',
        });
        let counted = trials.filter(|trial| report.ruling.counts(*trial)).count();
        Self(planned.case, planned.arm, letters.collect(), counted)
    }
}

/// Whether it ended with work left that its verdict needs.
fn is_unfinished(report: &Report) -> bool {
    let is_over = report.standing.is_finished() || report.has_stopped_at_verdict();
    !(report.run.is_live || is_over || report.ruling.is_stuck)
}

fn gated_rate(gate: &Gate) -> Option<f64> {
    let Gate::Rules(Rules { rate: Some(rule), .. }) = gate else { return None };
    let (RateRule::Fixed(rate) | RateRule::Sequential { pass_rate: rate, .. }) = *rule;
    Some(rate)
}

fn trial_costs(report: &Report) -> Vec<Option<f64>> {
    let plan = &report.run.plan;
    let mut totals = vec![(0.0, 0.0); plan.arms.len()];
    for trial in report.standing.trials().iter().filter(|it| !it.needs_attempt()) {
        if let Some(cost) = trial.measured_cost_usd.filter(|_| report.ruling.counts(trial.trial)) {
            let (sum, count) = &mut totals[plan.cells[trial.trial.cell].arm];
            (*sum, *count) = (*sum + cost, *count + 1.0);
        }
    }
    totals.into_iter().map(|(sum, count)| (count > 0.0).then(|| sum / count)).collect()
}
