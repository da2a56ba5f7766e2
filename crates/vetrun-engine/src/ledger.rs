//! What a run has paid, and what that says about its next payment.

use crate::{AttemptRecord, Ending};

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    /// Whether a table of prices gave some of the costs.
    pub has_estimates: bool,
    /// The costs that are known.
    paid: f64,
    pub(crate) arms: Vec<Account>,
    /// Its unit is all that one grading of one attempt pays.
    pub(crate) judges: Account,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Account {
    /// The highest cost so far, which stands in for each one that is not known.
    pub(crate) dearest: f64,
    /// Whether a whole unit has had a cost. An attempt that errored says little of the next.
    pub(crate) is_known: bool,
    /// Payments whose cost will never be known.
    pub(crate) lost: u64,
}

/// What some payments to judges came to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bill {
    /// Over those that had a cost.
    pub(crate) cost_usd: Option<f64>,
    pub(crate) unpriced: u32,
    pub(crate) has_estimates: bool,
}

impl Ledger {
    pub(crate) fn new(arms: usize) -> Self {
        Self { arms: vec![Account::default(); arms], ..Self::default() }
    }

    /// All that counts against a cap: what was paid, and an estimate for each cost that was lost.
    pub fn charged(&self) -> f64 {
        let lost = self.accounts().map(|account| account.lost as f64 * account.dearest);
        self.paid + lost.sum::<f64>()
    }

    /// How many attempts and judges' answers have no cost.
    pub fn unpriced(&self) -> u64 {
        self.accounts().map(|account| account.lost).sum()
    }

    fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.arms.iter().chain([&self.judges])
    }

    /// There is no record if the runner died first.
    pub(crate) fn charge_attempt(&mut self, arm: usize, record: Option<&AttemptRecord>) {
        let Some((record, cost)) = record.and_then(|it| Some((it, it.measurements.cost_usd?)))
        else {
            self.arms[arm].lost += 1;
            return;
        };
        self.paid += cost;
        self.has_estimates |= record.measurements.cost_is_estimate;
        self.learn_attempt(arm, record);
    }

    /// Also from an attempt that another run paid for.
    pub(crate) fn learn_attempt(&mut self, arm: usize, record: &AttemptRecord) {
        if let Some(cost) = record.measurements.cost_usd {
            let account = &mut self.arms[arm];
            account.dearest = account.dearest.max(cost);
            account.is_known |= matches!(record.ending, Ending::Finished | Ending::OverLimit(_));
        }
    }

    pub(crate) fn charge_judging(&mut self, bill: Bill) {
        self.paid += bill.cost_usd.unwrap_or(0.0);
        self.judges.lost += u64::from(bill.unpriced);
        self.has_estimates |= bill.has_estimates;
    }

    /// From the bill of one whole grading of one attempt.
    pub(crate) fn learn_judging(&mut self, cost_usd: Option<f64>) {
        if let Some(cost) = cost_usd {
            self.judges.dearest = self.judges.dearest.max(cost);
            self.judges.is_known = true;
        }
    }
}

/// Adds a cost to a total, either of which may be unknown.
pub(crate) fn add_cost(total: &mut Option<f64>, cost: Option<f64>) {
    if let Some(cost) = cost {
        *total.get_or_insert(0.0) += cost;
    }
}
