//! Holds a run to its cost cap, by setting money aside for all that is under way.

use crate::ledger::{Account, Bill, Ledger};
use crate::{AttemptRecord, Ending, Fault, Remedy};

/// An arm may lose the cost of this many attempts in a session before it has had one at all.
const MAX_BLIND_ATTEMPTS: u32 = 5;

/// Three times 0.1 is a little over 0.3.
const ROUNDING: f64 = 1e-9;

pub(super) struct Budget {
    cap: f64,
    ledger: Ledger,
    /// By arm.
    blind_attempts: Vec<u32>,
    /// What had no cost, once that makes the cap meaningless.
    unpriced: Option<&'static str>,
}

/// What a lane is paying for, or may come to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expense {
    /// An attempt on this arm, and then its judges.
    Attempt {
        arm: usize,
    },
    /// Checks that have not asked a judge so far.
    Checks,
    Judges,
}

#[derive(Debug, PartialEq)]
pub(super) enum Admission {
    Go,
    /// It depends on what is under way.
    Wait,
    Refuse(Fault),
}

impl Budget {
    pub(super) fn new(cap: f64, ledger: Ledger) -> Self {
        Self { cap, blind_attempts: vec![0; ledger.arms.len()], ledger, unpriced: None }
    }

    pub(super) fn admit(
        &self,
        wanted: Expense,
        under_way: impl Iterator<Item = Expense>,
    ) -> Admission {
        if let Some(what) = self.unpriced {
            return refuse(
                "cost unknown",
                format!("{what} had no cost, so the cap cannot hold"),
                "mend what ends the attempts, or add the model to `prices`, and run with --resume; --max-cost none lifts the cap",
            );
        }
        // What is set aside for judges keeps new attempts out, and not other judges: they would
        // wait for each other.
        let under_way: Vec<_> = under_way
            .filter(|other| (wanted, *other) != (Expense::Judges, Expense::Checks))
            .collect();
        if under_way.iter().any(|other| self.account(*other).is_some_and(|it| !it.is_known)) {
            return Admission::Wait;
        }
        let (charged, estimate) = (self.ledger.charged(), self.estimate(wanted));
        let bound = charged + under_way.iter().map(|other| self.estimate(*other)).sum::<f64>();
        if bound + ROUNDING < self.cap && bound + estimate <= self.cap + ROUNDING {
            return Admission::Go;
        }
        if !under_way.is_empty() {
            return Admission::Wait;
        }
        let [charged, cap, estimate] =
            [charged, self.cap, estimate].map(|usd| (usd * 1e4).round() / 1e4);
        let next =
            if wanted == Expense::Judges { "judging one more attempt" } else { "one more attempt" };
        let outlook = if estimate > 0.0 {
            format!(", and {next} may cost ${estimate}")
        } else {
            String::new()
        };
        refuse(
            Fault::COST_CAP,
            format!("${charged} of ${cap} is used{outlook}"),
            "go on with --resume and a higher --max-cost",
        )
    }

    fn account(&self, expense: Expense) -> Option<Account> {
        match expense {
            Expense::Attempt { arm } => Some(self.ledger.arms[arm]),
            Expense::Checks => None,
            Expense::Judges => Some(self.ledger.judges),
        }
    }

    /// The dearest so far, and not the mean, which half of all attempts would overrun.
    fn estimate(&self, expense: Expense) -> f64 {
        let Ledger { arms, judges, .. } = &self.ledger;
        let attempt = match expense {
            Expense::Attempt { arm } if arms[arm].is_known => arms[arm].dearest,
            Expense::Attempt { .. } => arms.iter().map(|arm| arm.dearest).fold(0.0, f64::max),
            Expense::Checks | Expense::Judges => 0.0,
        };
        attempt + judges.dearest
    }

    pub(super) fn attempted(&mut self, arm: usize, record: &AttemptRecord) {
        self.ledger.charge_attempt(arm, Some(record));
        if record.measurements.cost_usd.is_some() {
            return;
        }
        let is_blind = !self.ledger.arms[arm].is_known;
        self.blind_attempts[arm] += u32::from(is_blind);
        let is_hopeless = match record.ending {
            Ending::Finished if !record.cut_short => true,
            Ending::OverLimit(_) => is_blind,
            _ => is_blind && self.blind_attempts[arm] >= MAX_BLIND_ATTEMPTS,
        };
        if is_hopeless {
            self.unpriced = Some("an attempt");
        }
    }

    /// For each payment, as it is made.
    pub(super) fn paid_judge(&mut self, bill: Bill) {
        self.ledger.charge_judging(bill);
        if bill.unpriced > 0 {
            self.unpriced = Some("a judge's answer");
        }
    }

    /// With all that the grading paid.
    pub(super) fn graded(&mut self, cost_usd: Option<f64>) {
        self.ledger.learn_judging(cost_usd);
    }
}

fn refuse(cause: &str, detail: String, next_step: &str) -> Admission {
    let (cause, next_step) = (cause.to_owned(), next_step.to_owned());
    Admission::Refuse(Fault { cause, detail, next_step, remedy: Remedy::StopRun })
}
