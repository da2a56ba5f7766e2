//! Why a run does not start.

use std::fmt;

use vetrun_engine::{Error, Unready};
use vetrun_metewand::Diagnostic;

use crate::history::ARTIFACTS;

pub(super) const UNAVAILABLE: &str = "execution_input_unavailable";

/// One for each of Metewand's exit codes.
#[derive(Debug)]
pub enum Refusal {
    /// What vetrun cannot run, by name.
    Unsupported(String),
    Usage(Diagnostic),
    Invalid(Diagnostic),
    /// A program or a path is not there.
    Unavailable(Diagnostic),
    /// A dataset could not be built.
    Failed(Diagnostic),
    Io(Diagnostic),
    Interrupted,
}

impl Refusal {
    /// Something that the run needs is not there, or is in the way.
    pub(crate) fn unready(what: impl fmt::Display, cause: Diagnostic) -> Self {
        let cause = Diagnostic { code: UNAVAILABLE.to_owned(), ..cause };
        Self::Io(Diagnostic::new("run_setup_failed", what).caused_by([cause]))
    }

    /// What cannot be done as it is asked.
    pub(crate) fn unfit(cause: impl fmt::Display, next_step: &str) -> Self {
        Self::Usage(Diagnostic::new("unsupported_operation", cause).with_remediation(next_step))
    }
}

impl From<Refusal> for Unready {
    fn from(refusal: Refusal) -> Self {
        let diagnostic = match refusal {
            Refusal::Unsupported(what) => {
                let next_step = "docs/benchmarks.md says what it can run";
                return Self::new(format!("vetrun does not support {what}"), next_step);
            }
            Refusal::Interrupted => return Self::new("interrupted", "run it again"),
            Refusal::Usage(diagnostic)
            | Refusal::Invalid(diagnostic)
            | Refusal::Unavailable(diagnostic)
            | Refusal::Failed(diagnostic)
            | Refusal::Io(diagnostic) => diagnostic,
        };
        Self::new(diagnostic.to_string(), next_step(&diagnostic))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let (code, cause, what) = match &error {
            Error::Storage { path, .. } if path.ends_with(ARTIFACTS) => {
                ("run_publication_failed", "publication_failed", "cannot publish an attempt")
            }
            Error::Machine(_) => ("run_setup_failed", UNAVAILABLE, "cannot run an attempt"),
            _ => ("run_store_failed", "coordination_failed", "cannot use the run file"),
        };
        // The engine's own advice for these names flags that Metewand does not have.
        let next_step = match error {
            Error::Storage { .. } | Error::Machine(_) => {
                "check the free space and the permissions, and use --resume"
            }
            _ => error.next_step(),
        };
        Self::Io(
            Diagnostic::new(code, what)
                .caused_by([Diagnostic::new(cause, error).with_remediation(next_step)]),
        )
    }
}

/// The most particular that a diagnostic or one of its causes gives.
pub(super) fn next_step(diagnostic: &Diagnostic) -> &str {
    fn given(diagnostic: &Diagnostic) -> Option<&str> {
        diagnostic.causes.iter().find_map(given).or(diagnostic.remediation.as_deref())
    }
    given(diagnostic).unwrap_or("mend that, and run it again")
}
