//! Every way the process can end.

use std::process::ExitCode;

use vetrun_engine::Verdict;
pub(crate) use vetrun_report::Failure;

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
