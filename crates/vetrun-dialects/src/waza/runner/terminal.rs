//! How a `run` ended. The envelope's fields are all derived from one [`Terminal`], which has no
//! value for a combination of them that the protocol forbids.

use serde::Serialize;

use super::VERSION;
use super::admission::Mode;
use super::diagnostic::{Code, Diagnostic, Diagnostics, Message};
use super::identity::Identity;
use super::request::{Ordinal, Selection};

/// With the limits on diagnostics, these keep an envelope under its 1 MiB even if every byte of
/// its texts is escaped as six.
const MAX_VERDICTS: usize = 128;
const MAX_IDENTIFIER_BYTES: usize = 256;

pub(super) enum Terminal {
    /// The command line is wrong.
    Misused(Diagnostics),
    /// The request has the wrong shape.
    Malformed(Diagnostics),
    Unsupported(Diagnostics),
    Inadmissible(Diagnostics),
    /// Before the attempt had its identity.
    Stopped(Preparation, Stop),
    Identified(Box<Subject>, Course),
}

#[derive(Clone, Copy)]
pub(super) enum Preparation {
    Input,
    Negotiation,
    Validation,
    Identity,
}

/// The attempt that an envelope is about.
pub(super) struct Subject {
    pub(super) selection: Selection,
    pub(super) identity: Identity,
    pub(super) mode: Mode,
}

pub(super) enum Course {
    /// The engine was not called.
    NotStarted(Stop),
    /// It was called, and there are no verdicts.
    Broken(Stop),
    Graded(Verdicts),
    /// It was graded, and did not end cleanly.
    BadlyEnded(Verdicts, Stop),
    /// An envelope has no room for its verdicts.
    Unrepresentable {
        was_called: bool,
        cause: String,
    },
}

/// What ends a run before its time, with the cause.
pub(super) enum Stop {
    Fault(String),
    Cancelled,
    Timeout,
}

/// As many as an envelope can hold and at least one, in order of name.
pub(super) struct Verdicts(Vec<Verdict>);

#[derive(Serialize)]
struct Verdict {
    identifier: String,
    passed: bool,
}

impl Verdicts {
    pub(super) fn new(mut graded: Vec<(String, bool)>) -> Result<Self, String> {
        Self::have_room_for(&Vec::from_iter(graded.iter().map(|(name, _)| name.as_str())))?;
        graded.sort();
        Ok(Self(
            graded.into_iter().map(|(identifier, passed)| Verdict { identifier, passed }).collect(),
        ))
    }

    pub(super) fn have_room_for(names: &[&str]) -> Result<(), String> {
        if !(1..=MAX_VERDICTS).contains(&names.len()) {
            return Err(format!(
                "an envelope holds 1 to {MAX_VERDICTS} verdicts, not {}",
                names.len()
            ));
        }
        match names.iter().find(|name| !(1..=MAX_IDENTIFIER_BYTES).contains(&name.len())) {
            Some(name) => Err(format!(
                "a grader's name has 1 to {MAX_IDENTIFIER_BYTES} bytes, unlike `{name}`"
            )),
            None => Ok(()),
        }
    }

    fn failed(&self) -> Vec<&str> {
        self.0.iter().filter(|it| !it.passed).map(|it| it.identifier.as_str()).collect()
    }
}

impl Stop {
    pub(super) fn message(&self) -> &str {
        match self {
            Self::Fault(cause) => cause,
            Self::Cancelled => "a signal cancelled the attempt",
            Self::Timeout => "the attempt ran out of time",
        }
    }

    fn at(&self, boundary: Boundary) -> Ending {
        let (outcome, code) = match self {
            Self::Fault(_) => (Outcome::InfrastructureFailure, Code::InfrastructureFailure),
            Self::Cancelled => (Outcome::Cancelled, Code::Cancelled),
            Self::Timeout => (Outcome::Timeout, Code::Timeout),
        };
        (outcome, boundary, Some(Diagnostics::one(code, self.message())))
    }
}

type Ending = (Outcome, Boundary, Option<Diagnostics>);

/// Each is its exit code.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Success = 0,
    EvaluationFailure = 1,
    InfrastructureFailure = 2,
    Cancelled = 3,
    Timeout = 4,
    UnsupportedCapability = 5,
    InvalidInput = 6,
}

/// The protocol has `output` too, but an envelope that could not be written cannot say so.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Boundary {
    None,
    Input,
    Negotiation,
    Validation,
    Identity,
    Startup,
    Execution,
    Shutdown,
    Terminalization,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Validation {
    NotChecked,
    Invalid,
    Valid,
}

#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    kind: &'static str,
    schema_version: &'static str,
    outcome: Outcome,
    exit_code: u8,
    failure_boundary: Boundary,
    validation: Validation,
    engine_calls: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    selection: Option<&'a Selection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<&'a Identity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    observation: Option<Observation<'a>>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct Observation<'a> {
    execution_mode: Mode,
    engine_calls: u8,
    selection: &'a Selection,
    run_number: Ordinal,
    attempts: Ordinal,
    status: &'static str,
    validations: &'a [Verdict],
    #[serde(skip_serializing_if = "Option::is_none")]
    error_msg: Option<Message>,
}

impl Envelope<'_> {
    pub(super) fn exit_code(&self) -> u8 {
        self.exit_code
    }
}

impl Terminal {
    pub(super) fn envelope(&self) -> Envelope<'_> {
        let (outcome, failure_boundary, diagnostics) = self.ending();
        let (validation, identified) = match self {
            Self::Identified(subject, course) => (Validation::Valid, Some((subject, course))),
            Self::Stopped(Preparation::Identity, _) => (Validation::Valid, None),
            Self::Inadmissible(_) => (Validation::Invalid, None),
            _ => (Validation::NotChecked, None),
        };
        Envelope {
            kind: "waza.runner-terminal",
            schema_version: VERSION,
            outcome,
            exit_code: outcome as u8,
            failure_boundary,
            validation,
            engine_calls: identified.is_some_and(|(_, course)| course.was_called()).into(),
            selection: identified.map(|(subject, _)| &subject.selection),
            identity: identified.map(|(subject, _)| &subject.identity),
            observation: identified.and_then(|(subject, course)| course.observation(subject)),
            diagnostics: diagnostics.map(Diagnostics::for_envelope).unwrap_or_default(),
        }
    }

    fn ending(&self) -> Ending {
        let (outcome, boundary, diagnostics) = match self {
            Self::Misused(found) => (Outcome::InvalidInput, Boundary::Input, found),
            Self::Malformed(found) | Self::Inadmissible(found) => {
                (Outcome::InvalidInput, Boundary::Validation, found)
            }
            Self::Unsupported(found) => {
                (Outcome::UnsupportedCapability, Boundary::Negotiation, found)
            }
            Self::Stopped(stage, stop) => {
                return stop.at(match stage {
                    Preparation::Input => Boundary::Input,
                    Preparation::Negotiation => Boundary::Negotiation,
                    Preparation::Validation => Boundary::Validation,
                    Preparation::Identity => Boundary::Identity,
                });
            }
            Self::Identified(_, course) => return course.ending(),
        };
        (outcome, boundary, Some(diagnostics.clone()))
    }
}

impl Course {
    fn ending(&self) -> Ending {
        match self {
            Self::NotStarted(stop) => stop.at(Boundary::Startup),
            Self::Broken(stop) => stop.at(Boundary::Execution),
            Self::BadlyEnded(_, stop) => stop.at(Boundary::Shutdown),
            Self::Graded(verdicts) => match verdicts.failed().as_slice() {
                [] => (Outcome::Success, Boundary::None, None),
                failed => {
                    let message = format!("these checks failed: {}", failed.join(", "));
                    let found = Diagnostics::one(Code::FailedChecks, message);
                    (Outcome::EvaluationFailure, Boundary::None, Some(found))
                }
            },
            Self::Unrepresentable { cause, .. } => {
                let found = Diagnostics::one(Code::UnrepresentableEvidence, cause);
                (Outcome::InfrastructureFailure, Boundary::Terminalization, Some(found))
            }
        }
    }

    fn was_called(&self) -> bool {
        !matches!(self, Self::NotStarted(_) | Self::Unrepresentable { was_called: false, .. })
    }

    fn observation<'a>(&'a self, subject: &'a Subject) -> Option<Observation<'a>> {
        let (status, validations, error_msg) = match self {
            Self::NotStarted(_) | Self::Unrepresentable { .. } => return None,
            Self::Broken(stop) => ("error", &[][..], Some(stop.message().into())),
            Self::Graded(verdicts) | Self::BadlyEnded(verdicts, _) => (
                if verdicts.failed().is_empty() { "passed" } else { "failed" },
                &verdicts.0[..],
                None,
            ),
        };
        Some(Observation {
            execution_mode: subject.mode,
            engine_calls: 1,
            selection: &subject.selection,
            run_number: subject.selection.trial,
            attempts: subject.selection.attempt,
            status,
            validations,
            error_msg,
        })
    }
}
