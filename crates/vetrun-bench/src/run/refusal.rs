//! Why a run does not start.

use vetrun_engine::Unready;
use vetrun_metewand::Diagnostic;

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
        Self::new(
            diagnostic.to_string(),
            next_step(&diagnostic).unwrap_or("mend that, and run it again"),
        )
    }
}

/// The most particular that a diagnostic or one of its causes gives.
pub(super) fn next_step(diagnostic: &Diagnostic) -> Option<&str> {
    diagnostic.causes.iter().find_map(next_step).or(diagnostic.remediation.as_deref())
}
