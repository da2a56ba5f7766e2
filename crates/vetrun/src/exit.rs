//! Every way the process can end.

use std::io;
use std::process::ExitCode;

use vetrun_engine::Verdict;
use vetrun_input::Problems;

use crate::console;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Success = 0,
    Fail = 1,
    CouldNotGoOn = 2,
    Inconclusive = 3,
    Interrupted = 130,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Success,
            Verdict::Fail => Self::Fail,
            Verdict::Inconclusive => Self::Inconclusive,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command could not start or go on.
pub(crate) enum Failure {
    Input(Problems),
    Other { cause: String, next_step: String },
}

impl Failure {
    pub(crate) fn new(cause: impl ToString, next_step: impl ToString) -> Self {
        Self::Other { cause: cause.to_string(), next_step: next_step.to_string() }
    }

    pub(crate) fn report(self) -> Exit {
        match self {
            Self::Input(problems) => console::problems(&problems),
            Self::Other { cause, next_step } => console::error(&cause, &next_step),
        }
        Exit::CouldNotGoOn
    }
}

impl From<Problems> for Failure {
    fn from(problems: Problems) -> Self {
        Self::Input(problems)
    }
}

impl From<vetrun_engine::Error> for Failure {
    fn from(error: vetrun_engine::Error) -> Self {
        Self::new(&error, error.next_step())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        vetrun_engine::Error::from(error).into()
    }
}

impl From<vetrun_agent::Unready> for Failure {
    fn from(unready: vetrun_agent::Unready) -> Self {
        Self::new(unready.cause, unready.next_step)
    }
}

impl From<vetrun_report::Error> for Failure {
    fn from(error: vetrun_report::Error) -> Self {
        match error {
            vetrun_report::Error::Run(error) => error.into(),
            output => {
                Self::new(output, "check the path and the free space; the run itself is stored")
            }
        }
    }
}
