//! The twelve assertions: how each is written, and what it asks of an attempt's evidence.

mod comparison;
mod json_path;
mod put;
mod read;
mod scene;
mod schemas;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use vetrun_engine::{Answer, CheckResult};
use vetrun_input::{Digest, JsRegex};

use crate::evidence::HttpRequest;
use crate::suite::Passage;
use crate::{Failure, sanitise};
use comparison::Comparison;
pub(crate) use comparison::text_of;
pub(crate) use json_path::{JsonPath, kind_of};
pub(crate) use scene::{Scene, parse_json};
use schemas::Fit;
pub(crate) use schemas::Schemas;

pub(crate) struct Assertion {
    kind: &'static str,
    /// Of the text that it was read from.
    written: Digest,
    /// `Err` if it cannot hold as it is written.
    question: Result<Question, Failure>,
}

enum Question {
    ExitCode(i32),
    JsonPath(Comparison),
    NdjsonLine(Map<String, Value>, Comparison),
    StderrMatches(Arc<JsRegex>),
    StdoutContains(Arc<Passage>),
    FileExists(PathBuf),
    FileContains(PathBuf, Arc<Passage>),
    StdoutFits(Fit),
    FileFits(PathBuf, Fit),
    ReplyFits { request: HttpRequest, status: u16, fit: Fit },
    ExitCodes(Vec<i32>),
    PathCount(Comparison, usize),
}

/// What was seen, where the assertion holds.
type Finding = Result<String, Miss>;

enum Miss {
    Fail(String),
    /// The evidence cannot tell.
    Unknown(String),
    /// The evidence cannot be read, and the run cannot go on.
    Broken(vetrun_engine::Error),
}

impl From<String> for Miss {
    fn from(seen: String) -> Self {
        Self::Fail(seen)
    }
}

impl Assertion {
    pub(crate) fn request(&self) -> Option<&HttpRequest> {
        match &self.question {
            Ok(Question::ReplyFits { request, .. }) => Some(request),
            _ => None,
        }
    }

    /// Whether a process that did not exit by itself fails it.
    pub(crate) fn is_about_exit(&self) -> bool {
        matches!(self.question, Ok(Question::ExitCode(_) | Question::ExitCodes(_)))
    }

    /// With the contents of the files that it names.
    pub(crate) fn identity(&self) -> Value {
        use Question::{FileContains, FileFits, ReplyFits, StdoutContains, StdoutFits};
        let named = match &self.question {
            Ok(StdoutContains(passage) | FileContains(_, passage)) => json!(passage.digest),
            Ok(StdoutFits(fit) | FileFits(_, fit) | ReplyFits { fit, .. }) => json!(fit.digest),
            Ok(_) => Value::Null,
            Err(failure) => json!(failure),
        };
        json!([self.written, named])
    }

    pub(crate) fn check(&self, scene: &Scene<'_>) -> Result<CheckResult, vetrun_engine::Error> {
        let question = match &self.question {
            Ok(question) => question,
            Err(failure) => return Ok(failure.to_check()),
        };
        let (answer, seen) = match question.put_to(scene) {
            Ok(seen) => (Answer::Pass, seen),
            Err(Miss::Fail(seen)) => (Answer::Fail, seen),
            Err(Miss::Unknown(seen)) => (Answer::Unknown, seen),
            Err(Miss::Broken(error)) => return Err(error),
        };
        let (subject, expected) = question.describe();
        let check = sanitise(format!("{} {subject}", self.kind).trim_end());
        Ok(CheckResult::new(check, answer, sanitise(&expected), sanitise(&seen)))
    }
}
