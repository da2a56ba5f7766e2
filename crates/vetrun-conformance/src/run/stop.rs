//! The ways in which an attempt ends early, and the reason that it gives.

use std::io;

use vetrun_engine::{Fault, Remedy};
use vetrun_process::Ending;

use super::attempt::Stage;
use crate::{Failure, sanitise};

/// More than a reason has room for.
const QUOTED_BYTES: usize = 8 << 10;

/// Why an attempt does not come to its end.
pub(super) enum Stop {
    /// The setup failed, and so has the case.
    Halted(Failure),
    OverLimit(Failure),
    Errored(Fault),
    Interrupted,
    /// Our own inability to go on.
    Broken(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

impl Stage<'_> {
    /// What the last step's unwanted ending does to the attempt.
    pub(super) fn stop_for(&self, ending: &Ending, kind: &str, context: &str) -> Stop {
        let program = self.confined.program.executable.display();
        match ending {
            Ending::Interrupted => Stop::Interrupted,
            Ending::NeverStarted { .. } => errored("did not start", &format!("{program} {ending}")),
            Ending::KeeperLost => errored("keeper lost", &format!("{program} {ending}")),
            Ending::TimedOut => {
                let what =
                    format!("was ended after {:?}, which is the --timeout", self.runner.timeout());
                Stop::OverLimit(self.failure(kind, &what))
            }
            Ending::Flooded => Stop::OverLimit(self.failure(kind, &ending.to_string())),
            _ => self.blame(kind, &format!("{ending} {context}")),
        }
    }

    pub(super) fn blame(&self, kind: &str, what: &str) -> Stop {
        Stop::Halted(self.failure(kind, what))
    }

    /// What the last step did, and then its stderr.
    fn failure(&self, kind: &str, what: &str) -> Failure {
        let line = self.log.transcript.steps.last().map(|step| step.command_line());
        let [_, stderr] = self.log.last_streams();
        let said = String::from_utf8_lossy(stderr.get(..QUOTED_BYTES).unwrap_or(stderr));
        let colon = if said.is_empty() { "" } else { ": " };
        Failure::new(
            kind,
            &format!("`{}` {what}{colon}{}", line.unwrap_or_default(), said.trim_end()),
        )
    }
}

pub(super) fn halted(kind: &str, reason: &str) -> Stop {
    Stop::Halted(Failure::new(kind, reason))
}

/// The case may have caused it, as with an argument that is too long, so the others go on.
pub(super) fn errored(cause: &str, detail: &str) -> Stop {
    Stop::Errored(Fault {
        cause: cause.to_owned(),
        detail: sanitise(detail),
        next_step: "if it needs files outside its own project, allow them with --sandbox-read"
            .into(),
        remedy: Remedy::Resume,
    })
}
