//! What a run paid, and what it took from earlier runs.

use std::ops::Not;

use indicatif::HumanDuration;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::{Shard, Standing};

use crate::terminal::style::{counted, dollars};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Spending {
    /// The judges' part of `cost_usd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    judging_cost_usd: Option<f64>,
    /// Whether a table of prices gave some of the costs.
    #[serde(default, skip_serializing_if = "Not::not")]
    cost_is_estimate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cap: Option<Cap>,
    /// The trials that were taken from earlier runs. They are no part of `attempts` or `cost_usd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reused: Option<Reused>,
    /// The part of the plan that this run is. All else is about that part alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
}

#[derive(Serialize, JsonSchema)]
struct Cap {
    /// `--max-cost`, or a shard's share of it.
    max_cost_usd: f64,
    /// What was paid, with an estimate for each cost that is not known.
    used_usd: f64,
    #[serde(skip)]
    unpriced: u64,
}

#[derive(Serialize, JsonSchema)]
struct Reused {
    trials: u64,
    /// When the oldest was first run, in RFC 3339.
    #[schemars(with = "String")]
    oldest: Timestamp,
    #[schemars(with = "String")]
    newest: Timestamp,
}

impl Spending {
    pub(crate) fn of(standing: &Standing) -> Self {
        let (trials, ledger) = (standing.trials().iter(), &standing.ledger);
        let made = trials.clone().filter_map(|trial| Some(trial.origin.as_ref()?.made));
        let reused =
            |(oldest, newest)| Reused { trials: made.clone().count() as u64, oldest, newest };
        let cap = |max_cost_usd| Cap {
            max_cost_usd,
            used_usd: ledger.charged(),
            unpriced: ledger.unpriced(),
        };
        Self {
            judging_cost_usd: trials
                .filter_map(|trial| trial.judging_cost_usd)
                .reduce(|a, b| a + b),
            cost_is_estimate: ledger.has_estimates,
            cap: standing.max_cost_usd.map(cap),
            reused: made.clone().min().zip(made.clone().max()).map(reused),
            shard: standing.shard,
        }
    }

    /// For people, below the totals.
    pub(crate) fn sentences(&self) -> impl Iterator<Item = String> {
        let estimate = "Costs are estimates, from tokens and a table of prices.";
        let sentences = [
            self.judging_cost_usd.map(|cost| format!("Judging was {} of that.", dollars(cost))),
            self.cost_is_estimate.then(|| estimate.to_owned()),
            self.reused.as_ref().map(Reused::sentence),
            self.cap.as_ref().map(|cap| cap.sentence(self.shard)),
        ];
        sentences.into_iter().flatten()
    }
}

impl Cap {
    fn sentence(&self, shard: Option<Shard>) -> String {
        let whose = if shard.is_some() { "This shard's share of the cap" } else { "The cap" };
        let unpriced = match self.unpriced {
            0 => String::new(),
            count => format!(
                ", with {} counted as the dearest that is known",
                counted(count, "unknown cost")
            ),
        };
        let (used, cap) = (dollars(self.used_usd), dollars(self.max_cost_usd));
        format!("{whose} is {cap}, and {used} is used{unpriced}.")
    }
}

impl Reused {
    fn sentence(&self) -> String {
        let age = |made| {
            let age = Timestamp::now().duration_since(made).try_into().unwrap_or_default();
            HumanDuration(age).to_string()
        };
        let mut ages = vec![age(self.newest), age(self.oldest)];
        ages.dedup();
        format!(
            "{} reused from earlier runs, {} old.",
            counted(self.trials, "trial"),
            ages.join(" to ")
        )
    }
}
