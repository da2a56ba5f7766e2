//! What tokens cost, for agents and judges that report no dollars.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use vetrun_input::invalid;

use crate::suite::Arm;
use crate::trajectory::Tokens;
use crate::{Suite, Unready};

/// List prices of October 2026, at the standard tier and without surcharges for long prompts.
/// docs/cost.md has the same table, and a test compares the two.
const LIST: &[(&[&str], Price)] = &[
    (&["claude-fable-5-1"], Price::listed(10.0, 50.0, 0.25, 12.5)),
    (&["claude-fable-5"], Price::listed(10.0, 50.0, 1.0, 12.5)),
    (&["claude-opus-5-5"], Price::listed(4.0, 20.0, 0.2, 5.0)),
    (
        &[
            "claude-opus-5",
            "claude-opus-4-8",
            "claude-opus-4-7",
            "claude-opus-4-6",
            "claude-opus-4-5",
        ],
        Price::listed(5.0, 25.0, 0.5, 6.25),
    ),
    (&["claude-sonnet-5"], Price::listed(2.0, 10.0, 0.2, 2.5)),
    (&["claude-sonnet-4-6", "claude-sonnet-4-5"], Price::listed(3.0, 15.0, 0.3, 3.75)),
    (&["claude-haiku-4-5"], Price::listed(1.0, 5.0, 0.1, 1.25)),
    (&["gpt-6-sol"], Price::listed(2.0, 10.0, 0.2, 2.5)),
    (&["gpt-6-luna"], Price::listed(0.1, 0.5, 0.01, 0.125)),
    (&["gpt-5.6-sol"], Price::listed(5.0, 30.0, 0.5, 6.25)),
    (&["gpt-5.6-terra"], Price::listed(2.0, 12.0, 0.2, 2.5)),
    (&["gpt-5.6-luna"], Price::listed(0.2, 1.2, 0.02, 0.25)),
    (&["gpt-5.5"], Price::listed(5.0, 30.0, 0.5, 5.0)),
    (&["gpt-5.4"], Price::listed(2.5, 15.0, 0.25, 2.5)),
    (&["gpt-5.4-mini"], Price::listed(0.75, 4.5, 0.075, 0.75)),
    (&["gpt-5.4-nano"], Price::listed(0.2, 1.25, 0.02, 0.2)),
    (&["gpt-5.3-codex", "gpt-5.2"], Price::listed(1.75, 14.0, 0.175, 1.75)),
    (&["gpt-5.1", "gpt-5"], Price::listed(1.25, 10.0, 0.125, 1.25)),
    (&["gpt-5-mini"], Price::listed(0.25, 2.0, 0.025, 0.25)),
    (&["gpt-5-nano"], Price::listed(0.05, 0.4, 0.005, 0.05)),
    (&["gpt-4.1"], Price::listed(2.0, 8.0, 0.5, 2.0)),
    (&["gpt-4.1-mini"], Price::listed(0.4, 1.6, 0.1, 0.4)),
    (&["gpt-4o"], Price::listed(2.5, 10.0, 1.25, 2.5)),
    (&["gpt-4o-mini"], Price::listed(0.15, 0.6, 0.075, 0.15)),
    (&["gemini-3.5-flash"], Price::listed(1.5, 9.0, 0.15, 1.5)),
    (&["gemini-3.5-flash-lite", "gemini-2.5-flash"], Price::listed(0.3, 2.5, 0.03, 0.3)),
    (&["gemini-3.1-pro-preview"], Price::listed(2.0, 12.0, 0.2, 2.0)),
    (&["gemini-3.1-flash-lite"], Price::listed(0.25, 1.5, 0.025, 0.25)),
    (&["gemini-3-flash-preview"], Price::listed(0.5, 3.0, 0.05, 0.5)),
    (&["gemini-2.5-pro"], Price::listed(1.25, 10.0, 0.125, 1.25)),
    (&["gemini-2.5-flash-lite"], Price::listed(0.1, 0.4, 0.01, 0.1)),
];

/// What providers put around a model's name: a route, a region, a date, a revision, a context size.
static TRIMMINGS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (before, after) =
        (r"(.*/)?(.*anthropic\.)?", r"([-@]\d{4}-?\d\d-?\d\d|-latest)?(-v\d(:\d)?)?(\[1m\])?");
    Regex::new(&format!("^{before}(?<model>.*?){after}$")).ok()
});

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Prices(BTreeMap<String, Price>);

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Price {
    input: Rate,
    /// Reasoning included.
    output: Rate,
    /// By default, as `input`.
    cache_read: Option<Rate>,
    /// By default, as `input`.
    cache_write: Option<Rate>,
}

/// It can be 0, for a model of one's own.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(inline, description = "", extend("minimum" = 0))]
struct Rate(f64);

impl Prices {
    pub(crate) fn cost(&self, model: &str, tokens: Tokens) -> Option<f64> {
        let Price { input, output, cache_read, cache_write } = self.find(model)?;
        let parts = [
            (tokens.uncached, input),
            (tokens.cache_read, cache_read.unwrap_or(input)),
            (tokens.cache_write, cache_write.unwrap_or(input)),
            (tokens.output, output),
        ];
        Some(parts.iter().map(|(count, rate)| *count as f64 * rate.0).sum::<f64>() / 1e6)
    }

    pub(crate) fn knows(&self, model: &str) -> bool {
        self.find(model).is_some()
    }

    /// A name never matches by its start alone: `gpt-5-pro` costs twelve times what `gpt-5` does.
    fn find(&self, model: &str) -> Option<Price> {
        if let Some(price) = self.0.get(model) {
            return Some(*price);
        }
        let model = model.to_lowercase();
        let bare = spelling(TRIMMINGS.as_ref()?.captures(&model)?.name("model")?.as_str());
        let own = self.0.iter().map(|(name, price)| (name.as_str(), *price));
        let listed =
            LIST.iter().flat_map(|(names, price)| names.iter().map(|name| (*name, *price)));
        own.chain(listed).find(|(name, _)| spelling(name) == bare).map(|(_, price)| price)
    }
}

/// Gateways write `claude-sonnet-4.6` for `claude-sonnet-4-6`.
fn spelling(name: &str) -> String {
    name.to_lowercase().replace('.', "-")
}

impl Price {
    const fn listed(input: f64, output: f64, cache_read: f64, cache_write: f64) -> Self {
        Self {
            input: Rate(input),
            output: Rate(output),
            cache_read: Some(Rate(cache_read)),
            cache_write: Some(Rate(cache_write)),
        }
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        let rate = written.strip_prefix('$').unwrap_or(&written).parse().ok();
        rate.filter(|rate| (0.0..=1e12).contains(rate)).map(Self).ok_or_else(|| {
            invalid(
                format_args!("`{written}` is not a price"),
                "write the dollars for a million tokens, like `1.25`, with a point and not a comma",
            )
        })
    }
}

impl Suite {
    /// A cost cap can hold only if every attempt and every judge will have a cost.
    pub fn require_prices(&self) -> Result<(), Unready> {
        self.arms
            .iter()
            .flat_map(Arm::with_variants)
            .try_for_each(|arm| self.require_priced(arm))?;
        self.require_priced_judges()
    }

    pub fn require_priced_judges(&self) -> Result<(), Unready> {
        self.unpriced_judges().first().map_or(Ok(()), |model| {
            Err(Unready::new(
                format!("--max-cost cannot hold for the judge: there is no price for {model}"),
                format!("name its `model`, and {}", how_to_price("MODEL")),
            ))
        })
    }

    fn require_priced(&self, arm: &Arm) -> Result<(), Unready> {
        let (agent, can) = (arm.agent, arm.agent.profile().abilities);
        let refuse = |why: String, next_step: &str| {
            let cause = format!("--max-cost cannot hold for arm `{}`: {why}", arm.name);
            Err(Unready::new(cause, next_step))
        };
        match arm.model_name() {
            _ if can.reports_cost => Ok(()),
            _ if !can.tools => refuse(
                format!("`{agent}` reports neither dollars nor tokens, so it has no price"),
                "run without a cap, or leave the arm out with --arm",
            ),
            None => refuse(
                format!("{agent} reports no dollars, and its default model has no known price"),
                "name the model with `model` or --model",
            ),
            Some(model) if !self.prices.knows(model) => refuse(
                format!("{agent} reports no dollars, and there is no price for `{model}`"),
                &how_to_price(model),
            ),
            Some(_) => Ok(()),
        }
    }
}

fn how_to_price(model: &str) -> String {
    format!(
        "give the dollars for a million tokens in the suite: `prices: {{{model}: {{input: …, output: …}}}}`"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLION_IN: Tokens =
        Tokens { uncached: 1_000_000, cache_read: 0, cache_write: 0, output: 0 };

    #[test]
    fn a_model_is_known_under_its_providers_names() {
        let input = |model| Prices::default().cost(model, MILLION_IN);
        for model in [
            "claude-sonnet-4-5-20250929",
            "anthropic/claude-sonnet-4.5",
            "openrouter/anthropic/Claude-Sonnet-4.5",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5@20250929",
            "claude-sonnet-4-6[1m]",
        ] {
            assert_eq!(input(model), Some(3.0), "{model}");
        }
        assert_eq!(input("openai/gpt-5-mini-2025-08-07"), Some(0.25));
        assert_eq!(["gpt-5-pro", "claude-sonnet-4-7", "sonnet", ""].map(input), [None; 4]);
    }

    #[test]
    fn each_kind_of_token_has_its_price_and_the_suites_come_first() {
        let tokens = Tokens { uncached: 1000, cache_read: 2000, cache_write: 4000, output: 100 };
        assert_eq!(Prices::default().cost("claude-sonnet-4-6", tokens), Some(0.0201));
        let own =
            Price { input: Rate(1.0), output: Rate(10.0), cache_read: None, cache_write: None };
        let prices = Prices(BTreeMap::from([("claude-sonnet-4.6".to_owned(), own)]));
        assert_eq!(prices.cost("anthropic/claude-sonnet-4-6", tokens), Some(0.008));
    }

    #[test]
    fn the_manual_has_the_table() {
        let row = |(names, price): &(&[&str], Price)| {
            let rates =
                [Some(price.input), Some(price.output), price.cache_read, price.cache_write];
            let rates = rates.map(|rate| rate.unwrap().0.to_string());
            format!("| `{}` | {} |\n", names.join("`, `"), rates.join(" | "))
        };
        let table: String = LIST.iter().map(row).collect();
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/cost.md");
        assert!(
            std::fs::read_to_string(manual).unwrap().contains(&table),
            "it should be:\n{table}"
        );
    }
}
