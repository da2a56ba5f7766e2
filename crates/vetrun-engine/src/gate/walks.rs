//! The verdict of a sequential test some of whose trials are missing.

use super::Verdict;

/// The test is walked twice: with every missing trial against a pass, and with every one for it.
/// The true walk lies between them, and ended wherever it first met a bound. So a verdict stands
/// only if neither walk has been at the other bound, and then no resume can undo it.
#[derive(Clone, Copy, Default)]
pub(super) struct Walks {
    may_have_failed: bool,
    may_have_passed: bool,
    /// No further trial can give a verdict, until the missing ones are made up.
    pub(super) is_stuck: bool,
}

impl Walks {
    /// Takes where the walks stand after a trial. Trials that were never run leave nobody stuck:
    /// the run has stopped already.
    pub(super) fn step(&mut self, [at_worst, at_best]: [Verdict; 2], was_run: bool) -> Verdict {
        self.may_have_failed |= at_worst == Verdict::Fail;
        self.may_have_passed |=
            at_best == Verdict::Pass && (at_worst != at_best || self.may_have_failed);
        let verdict = match (at_worst, at_best) {
            (_, Verdict::Fail) if !self.may_have_passed => Verdict::Fail,
            (Verdict::Pass, _) if !self.may_have_failed => Verdict::Pass,
            _ => Verdict::Inconclusive,
        };
        self.is_stuck |= was_run && self.may_have_failed && self.may_have_passed;
        verdict
    }
}
