//! The rule that turns a suite's outcomes into a verdict.

use schemars::JsonSchema;
use serde::Deserialize;
use vetrun_engine::Gate;
use vetrun_input::{Fraction, Located, ShorthandFor};

use super::Arm;
use super::load::Loader;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Gate")]
pub(super) struct GateFile {
    /// The share of an arm's trials that must pass.
    pub(super) pass_rate: Option<Located<Fraction>>,
    #[serde(skip)]
    pub(super) measure_only: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum NoGate {
    /// Only measure: pass when no trial is missing.
    None,
}

impl ShorthandFor for GateFile {
    type Short = NoGate;

    fn expand(NoGate::None: NoGate) -> Self {
        Self { pass_rate: None, measure_only: true }
    }
}

impl Loader<'_> {
    /// `arms` are all of the suite's, before any filter.
    pub(super) fn gate(&mut self, gate: Option<&GateFile>, _arms: &[Arm]) -> Gate {
        match gate {
            Some(GateFile { measure_only: true, .. }) => Gate::MeasureOnly,
            Some(GateFile { pass_rate: Some(rate), .. }) => {
                if rate.get() == 0.0 {
                    let help = "to measure without gating, write `gate: none`";
                    self.reader.error(
                        rate.span,
                        "a rate of 0 passes even if every trial crashes",
                        help,
                    );
                }
                Gate::PassRate(rate.get())
            }
            _ => Gate::EVERY_TRIAL,
        }
    }
}
