//! Why there is no document. The page shows it in the document's place.

use serde_json::{Value, json};
use vetrun_report::compare::Refusal;

pub(crate) struct Problem {
    cause: String,
    next_step: String,
    /// Nothing has that name, as opposed to something that cannot be read.
    pub(crate) is_absence: bool,
}

impl Problem {
    pub(crate) fn new(cause: impl ToString, next_step: impl ToString) -> Self {
        Self { cause: cause.to_string(), next_step: next_step.to_string(), is_absence: false }
    }

    pub(crate) fn absent(cause: impl ToString, next_step: impl ToString) -> Self {
        Self { is_absence: true, ..Self::new(cause, next_step) }
    }

    pub(crate) fn document(&self) -> Value {
        json!({"problem": {"cause": self.cause, "next_step": self.next_step}})
    }
}

impl From<vetrun_engine::Error> for Problem {
    fn from(error: vetrun_engine::Error) -> Self {
        Self::new(&error, error.next_step())
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        Self::new(format!("cannot write the document: {error}"), "report this as a bug")
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unlike { cause, next_step } => Self::new(cause, next_step),
            Refusal::Run(error) => error.into(),
        }
    }
}

impl From<Problem> for vetrun_report::Failure {
    fn from(problem: Problem) -> Self {
        Self::new(problem.cause, problem.next_step)
    }
}
