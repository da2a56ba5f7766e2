//! The `code` grader: the suite's expressions, in an interpreter that is confined as the agent was.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vetrun_engine::Error;
use vetrun_process::Environment;

use super::view;
use crate::check::finding::{Finding, Truth};
use crate::check::share::Share;
use crate::check::written::{List, Text};
use crate::grader::Scene;
use crate::text::{start_of, with_printed};

const TIME_PER_EXPRESSION: Duration = Duration::from_secs(5);
const TIME_TO_START: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Code {
    pub(super) assertions: List<Text>,
    #[serde(default)]
    pub(super) language: Language,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Language {
    #[default]
    Python,
    Javascript,
}

impl Language {
    pub(super) fn program(self) -> &'static str {
        match self {
            Self::Python => "python3",
            Self::Javascript => "node",
        }
    }
}

impl Code {
    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Result<Finding, Error> {
        let Scene { confinements, supervisor, secrets, .. } = scene;
        let folders = supervisor.folders()?;
        let facts = json!([self.assertions, facts(scene)]).to_string();
        folders.write_in_temp(Path::new("facts.json"), facts.as_bytes())?;
        let (command, name, source) = match self.language {
            Language::Python => ("python3 -I", "assertions.py", include_str!("assertions.py")),
            Language::Javascript => ("node", "assertions.mjs", include_str!("assertions.mjs")),
        };
        folders.write_in_temp(Path::new(name), source.as_bytes())?;
        let (script, variables) =
            (&format!(r#"{command} "$TMPDIR/{name}" <"$TMPDIR/facts.json""#), Environment::new());
        let count = self.assertions.len();
        let patience = TIME_TO_START + TIME_PER_EXPRESSION.saturating_mul(count as u32);
        let output =
            confinements.of_agent.run_script(script, &variables, &folders, patience, supervisor)?;
        let answers = serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap_or_default();
        if !output.ending.is_success() || answers.len() != count {
            let ended = format!("{} {}", self.language.program(), output.ending);
            let seen = with_printed(ended, &output, secrets);
            return Ok(Finding::new(Truth::Unknown, "the assertions to be evaluated", seen));
        }
        let found = |(Text(expression), answer): (&Text, Value)| match answer {
            Value::String(error) => Finding::new(Truth::Suspect, expression, start_of(&error)),
            answer => Finding::new(answer == true, expression, answer.to_string()),
        };
        Ok(Share::weigh(1.0, self.assertions.iter().zip(answers).map(found).collect()))
    }
}

fn facts(Scene { trajectory, context, .. }: &Scene<'_>) -> Value {
    let prompts = [&context.prompt].into_iter().chain(&context.follow_ups);
    let transcript = view::transcript(&Vec::from_iter(prompts.map(String::as_str)), trajectory);
    let is_error =
        |event: &&Value| event["content"].as_str().is_some_and(|it| it.contains("error"));
    json!({
        "output": view::output(trajectory),
        "outcome": {},
        "errors": Vec::from_iter(transcript.iter().filter(is_error)),
        "transcript": transcript,
        "tool_calls": view::tool_calls(trajectory),
        "duration_ms": (context.seconds * 1e3) as u64,
    })
}
