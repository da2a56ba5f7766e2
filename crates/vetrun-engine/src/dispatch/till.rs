//! The receipts of the attempt that a worker is grading.

use std::cell::OnceCell;
use std::io;
use std::sync::mpsc::{self, Sender};

use vetrun_input::Digest;

use super::worker::{Crew, Message};
use crate::run_file::{PackedReceipt, Packer};
use crate::{AttemptId, Error, Receipt, Receipts};

pub(super) struct Till<'a> {
    crew: &'a Crew<'a>,
    attempt: AttemptId,
    send: &'a dyn Fn(Message),
    /// Asked once, so that a grading that has begun to pay can end.
    may_pay: OnceCell<bool>,
}

impl<'a> Till<'a> {
    pub(super) fn new(crew: &'a Crew<'a>, attempt: AttemptId, send: &'a dyn Fn(Message)) -> Self {
        Self { crew, attempt, send, may_pay: OnceCell::new() }
    }

    pub(super) fn was_refused(&self) -> bool {
        self.may_pay.get() == Some(&false)
    }

    /// Waits for the dispatcher to agree, or to drop the sender.
    fn ask(&self, message: impl FnOnce(Sender<()>) -> Message) -> bool {
        let (agree, answer) = mpsc::channel();
        (self.send)(message(agree));
        answer.recv().is_ok()
    }
}

impl Receipts for Till<'_> {
    fn find(&self, question: &Digest) -> Result<Option<Vec<u8>>, Error> {
        let found = self.crew.run().answer(self.attempt, question)?;
        let may_pay =
            || *self.may_pay.get_or_init(|| self.ask(|leave| Message::WantsToPay { leave }));
        match found.is_some() || may_pay() {
            true => Ok(found),
            false => Err(io::Error::other("nothing more may be paid").into()),
        }
    }

    fn keep(&self, receipt: Receipt) -> Result<(), Error> {
        let receipt = PackedReceipt::new(receipt, self.crew.secrets, &mut Packer::new()?)?;
        match self.ask(|stored| Message::Paid { receipt, stored }) {
            true => Ok(()),
            false => Err(io::Error::other("a judge's answer could not be stored").into()),
        }
    }
}
