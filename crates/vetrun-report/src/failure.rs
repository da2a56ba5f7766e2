//! Why a command could not start or go on.

use std::io;

use vetrun_input::Problems;

use crate::{Error, console};

pub enum Failure {
    Input(Problems),
    Other { cause: String, next_step: String },
}

impl Failure {
    pub fn new(cause: impl ToString, next_step: impl ToString) -> Self {
        Self::Other { cause: cause.to_string(), next_step: next_step.to_string() }
    }

    /// Tells the user, on stderr.
    pub fn report(self) {
        match self {
            Self::Input(problems) => console::problems(&problems),
            Self::Other { cause, next_step } => console::error(&cause, &next_step),
        }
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

impl From<vetrun_engine::Unready> for Failure {
    fn from(unready: vetrun_engine::Unready) -> Self {
        Self::new(unready.cause, unready.next_step)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Run(error) => error.into(),
            output => {
                Self::new(output, "check the path and the free space; the run itself is stored")
            }
        }
    }
}
