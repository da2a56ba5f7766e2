//! The rule that turns a suite's outcomes into a verdict.

use schemars::JsonSchema;
use serde::de::value::{Error as ValueError, StrDeserializer};
use serde::{Deserialize, Deserializer};
use vetrun_engine::{Gate, LiftRule, RateRule, Rules};
use vetrun_input::{Fraction, Located, ShorthandFor, invalid, suggest};

use super::load::Loader;
use super::{Arm, Case};

const LIFT_CONFIDENCE: f64 = 0.95;
/// Sums such as 0.7 + 0.3 are a little off in binary.
const DUST: f64 = 1e-9;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Gate")]
pub(super) struct GateFile {
    /// The share of an arm's trials that must pass.
    pass_rate: Option<Located<Fraction>>,
    /// With `confidence`, tests `pass_rate + margin` against `pass_rate - margin`, and stops as soon as it knows.
    margin: Option<Located<Fraction>>,
    /// One less the rate of false passes, and of false fails. For a `lift` it is 0.95 by default.
    confidence: Option<Located<Fraction>>,
    /// The share of its trials that every case must pass.
    each_case: Option<Located<Fraction>>,
    /// How one arm must do against another.
    lift: Option<LiftFile>,
    #[serde(skip)]
    measure_only: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Lift")]
struct LiftFile {
    /// The arm that is tested.
    arm: Located<String>,
    /// The arm that it is held against.
    over: Located<String>,
    /// The lift to beat, by default 0. `-0.05` means no more than 5 points worse.
    at_least: Option<Located<Difference>>,
}

/// Between two rates, written `-0.05` or `-5%`.
#[derive(JsonSchema)]
#[schemars(inline, description = "")]
#[schemars(extend("type" = ["number", "string"], "exclusiveMinimum" = -1, "exclusiveMaximum" = 1))]
struct Difference(f64);

impl<'de> Deserialize<'de> for Difference {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        let (sign, size) = written.strip_prefix('-').map_or((1.0, &*written), |size| (-1.0, size));
        match Fraction::deserialize(StrDeserializer::<ValueError>::new(size)) {
            Ok(size) if size.get() < 1.0 => Ok(Self(sign * size.get())),
            _ => Err(invalid(
                format_args!("`{written}` is not a difference of rates between -1 and 1"),
                "write 5 points like `0.05` or `5%`, with a minus for worse",
            )),
        }
    }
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
        Self { measure_only: true, ..Self::default() }
    }
}

impl Loader<'_> {
    /// `arms` are all of the suite's, before any filter.
    pub(super) fn gate(&mut self, gate: Option<&GateFile>, arms: &[Arm]) -> Gate {
        let Some(gate) = gate else { return Gate::EVERY_TRIAL };
        if gate.measure_only {
            return Gate::MeasureOnly;
        }
        self.check_confidence(gate);
        for share in [&gate.pass_rate, &gate.each_case].into_iter().flatten() {
            if share.get() == 0.0 {
                let help = "leave it out; to measure without gating, write `gate: none`";
                let cause = "a rate of 0 passes even if every trial crashes";
                self.reader.error(share.span, cause, help);
            }
        }
        let confidence = gate.confidence.as_ref().map_or(LIFT_CONFIDENCE, |it| it.get());
        let rules = Rules {
            rate: self.rate_rule(gate),
            each_case: gate.each_case.as_ref().map(|floor| floor.get()),
            lift: gate.lift.as_ref().map(|lift| self.lift_rule(lift, confidence, arms)),
            ..Rules::default()
        };
        if rules == Rules::default() { Gate::EVERY_TRIAL } else { Gate::Rules(rules) }
    }

    pub(super) fn warn_of_empty_lift(
        &mut self,
        gate: Option<&GateFile>,
        arms: &[Arm],
        cases: &[Case],
    ) {
        let Some(lift) = gate.and_then(|gate| gate.lift.as_ref()) else { return };
        let named = |name: &Located<String>| arms.iter().find(|arm| arm.name == name.value);
        let Some((arm, over)) = named(&lift.arm).zip(named(&lift.over)) else { return };
        let has_shared = |case: &Case| {
            case.separate_checks().any(|check| {
                check.applies_with(&case.kit_on(arm)) && case.compares(check, [arm, over])
            })
        };
        if !self.reader.has_failed() && !cases.iter().any(has_shared) {
            let cause = format!(
                "this run cannot pass: no check applies to both `{}` and `{}`",
                arm.name, over.name
            );
            self.reader.warn(
                lift.over.span,
                cause,
                "add one on the work itself, which names no skill or server",
            );
        }
    }

    fn check_confidence(&mut self, gate: &GateFile) {
        let Some(confidence) = &gate.confidence else { return };
        let (cause, help) = match confidence.get() {
            1.0 => ("no number of trials gives a confidence of 1", "write it like `0.95`"),
            ..=0.5 => (
                "a confidence of 0.5 or less is no better than a coin",
                "for 5% of wrong verdicts, write `0.95`",
            ),
            _ if gate.margin.is_none() && gate.lift.is_none() => (
                "`confidence` needs a `margin` around `pass_rate`, or a `lift`",
                "add `margin: 0.1`: a true rate within it may get either verdict",
            ),
            _ => return,
        };
        self.reader.error(confidence.span, cause, help);
    }

    fn rate_rule(&mut self, gate: &GateFile) -> Option<RateRule> {
        let pass_rate = gate.pass_rate.as_ref().map(|rate| rate.get());
        let Some(written) = &gate.margin else { return pass_rate.map(RateRule::Fixed) };
        let margin = written.get();
        let (cause, help) = match (pass_rate, &gate.confidence) {
            (None, _) => {
                ("`margin` needs a `pass_rate` to lie around".to_owned(), "add `pass_rate: 0.8`")
            }
            _ if margin < DUST => (
                "no number of trials tells rates apart across a margin of 0".to_owned(),
                "write it like `0.1`; a smaller margin takes more trials",
            ),
            (Some(rate), _) if rate + margin > 1.0 + DUST => (
                format!("a margin of {margin} around {rate} reaches past 1"),
                "lower `margin` or `pass_rate`",
            ),
            (Some(rate), _) if rate - margin < DUST => (
                format!("a margin of {margin} around {rate} reaches 0 or past it"),
                "lower `margin`, or raise `pass_rate`",
            ),
            (_, None) => ("`margin` needs a `confidence`".to_owned(), "add `confidence: 0.95`"),
            (Some(pass_rate), Some(confidence)) => {
                let confidence = confidence.get();
                return Some(RateRule::Sequential { pass_rate, margin, confidence });
            }
        };
        self.reader.error(written.span, cause, help);
        None
    }

    fn lift_rule(&mut self, lift: &LiftFile, confidence: f64, arms: &[Arm]) -> LiftRule {
        let names = arms.iter().map(|arm| arm.name.as_str());
        for name in [&lift.arm, &lift.over] {
            if !names.clone().any(|known| known == name.value) {
                let help = match &*name.value {
                    "without-skills" => "run with --without-skills, which adds it".to_owned(),
                    name => suggest(name, names.clone()),
                };
                self.reader.error(name.span, format!("there is no arm `{name}`"), help);
            }
        }
        if lift.arm == lift.over {
            let cause = format!("`{}` cannot have a lift over itself", lift.over);
            self.reader.error(lift.over.span, cause, "name another arm");
        }
        LiftRule {
            arm: lift.arm.value.clone(),
            over: lift.over.value.clone(),
            at_least: lift.at_least.as_ref().map_or(0.0, |mark| mark.value.0),
            confidence,
        }
    }
}
