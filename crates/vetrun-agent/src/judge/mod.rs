//! A model's opinion of an attempt.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_engine::Error;
use vetrun_input::ShorthandFor;
use vetrun_process::Supervisor;

use crate::check::{Finding, Text};
use crate::grader::Scene;
use crate::{Suite, Unready};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct JudgeFile {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct JudgeCheck {
    claim: Text,
}

impl ShorthandFor for JudgeCheck {
    type Short = Text;

    fn expand(claim: Text) -> Self {
        Self { claim }
    }
}

impl JudgeCheck {
    pub(crate) fn from_claim(claim: String) -> Self {
        Self::expand(Text(claim))
    }

    pub(crate) fn put_to(&self, _scene: &Scene<'_>) -> Result<Finding, Error> {
        Ok(Finding::not_rehearsed(&self.claim.0))
    }
}

pub(crate) struct Judges {}

impl Judges {
    pub(crate) fn prepare(_suite: &Suite, _supervisor: &Supervisor) -> Result<Self, Unready> {
        Ok(Self {})
    }

    /// All about the judges that shapes their answers, for the identity of the checks.
    pub(crate) fn identity(&self) -> serde_json::Value {
        serde_json::Value::Null
    }
}
