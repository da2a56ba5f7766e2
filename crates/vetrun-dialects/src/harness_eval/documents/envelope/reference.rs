//! A repetition's calls beside its case's reference: Vertex AI's instances, and the metrics.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};
use vetrun_input::Digest;

use crate::harness_eval::documents::report::{Cell, NameMode, Number, Reference, View};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Steps<'a> {
    tool_calls: Vec<Step<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Step<'a> {
    tool_name: &'a str,
    tool_input: String,
}

impl<'a> Steps<'a> {
    pub(super) fn of_reference(reference: &'a Reference) -> Self {
        let steps = reference.steps.iter().map(|step| (&*step.tool_name, &step.tool_input));
        Self::new(steps, reference.tool_name_mode)
    }

    fn new(calls: impl Iterator<Item = (&'a str, &'a Value)>, mode: NameMode) -> Self {
        let step = |(name, input): (&'a str, &Value)| Step {
            tool_name: match mode {
                NameMode::Harness => name,
                NameMode::Bare => name.rsplit_once("__").map_or(name, |(_, bare)| bare),
            },
            tool_input: match input {
                Value::String(text) => text.clone(),
                Value::Null => "{}".to_owned(),
                other => other.to_string(),
            },
        };
        Self { tool_calls: calls.map(step).collect() }
    }

    /// Equal where names and the values of inputs are, whatever the order of their keys.
    fn identities(&self) -> Vec<Digest> {
        let identity = |Step { tool_name, tool_input }: &Step<'_>| {
            let input = serde_json::from_str(tool_input).unwrap_or_else(|_| json!(tool_input));
            Digest::of_json(tool_name, &input)
        };
        self.tool_calls.iter().map(identity).collect()
    }
}

pub(super) struct Comparison<'a> {
    predicted: Steps<'a>,
    reference: Steps<'a>,
}

impl<'a> Comparison<'a> {
    /// `None` if the case has no reference.
    pub(super) fn of(cell: &'a Cell, view: &'a View) -> Option<Self> {
        let reference = cell.reference.as_ref().filter(|reference| !reference.steps.is_empty())?;
        let calls = view.tool_calls.iter().map(|call| (&*call.name, &call.args));
        Some(Self {
            predicted: Steps::new(calls, reference.tool_name_mode),
            reference: Steps::of_reference(reference),
        })
    }

    /// Each under its key in the envelope.
    pub(super) fn instances(&self) -> impl Iterator<Item = (&'static str, Value)> + use<> {
        let pair =
            json!({"predictedTrajectory": self.predicted, "referenceTrajectory": self.reference});
        let pairs = ["exactMatch", "inOrderMatch", "anyOrderMatch", "precision", "recall"];
        let single = ("singleToolUse", json!({"predictedTrajectory": self.predicted}));
        pairs.map(|key| (key, pair.clone())).into_iter().chain([single])
    }

    pub(super) fn metrics(&self) -> Value {
        let (predicted, reference) = (self.predicted.identities(), self.reference.identities());
        let mut unmatched = HashMap::<_, usize>::new();
        reference.iter().for_each(|step| *unmatched.entry(step).or_default() += 1);
        let mut shared = 0;
        for call in &predicted {
            if let Some(left @ 1..) = unmatched.get_mut(call) {
                *left -= 1;
                shared += 1;
            }
        }
        let mut rest = predicted.iter();
        let is_in_order = reference.iter().all(|step| rest.any(|call| call == step));
        let share = |of: &[Digest]| Number(shared as f64 / of.len().max(1) as f64);
        json!({
            "trajectoryExactMatch": u8::from(predicted == reference),
            "trajectoryInOrderMatch": u8::from(is_in_order),
            "trajectoryAnyOrderMatch": u8::from([predicted.len(), reference.len()] == [shared; 2]),
            "trajectoryPrecision": share(&predicted),
            "trajectoryRecall": share(&reference),
            "trajectorySingleToolUse": u8::from(predicted.len() == 1 && predicted == reference),
        })
    }
}
