//! What graders paid, and the answers that they got for it.

use std::io;

use rusqlite::Row;
use vetrun_input::Digest;

use super::format::Json;
use super::writer::{execute, insert_blob};
use super::{Packed, Packer, RunFile, RunWriter};
use crate::ledger::Bill;
use crate::{AttemptId, Error, Receipt, Secrets, Trial};

/// A receipt that is ready to be stored.
pub(crate) struct PackedReceipt {
    question: Digest,
    answer: Option<Packed>,
    pub(crate) cost_usd: Option<f64>,
    is_estimate: bool,
}

/// What one grading of one attempt paid.
pub(crate) struct StoredBill {
    pub(crate) trial: Trial,
    /// Whether an earlier run paid it.
    pub(crate) is_reused: bool,
    pub(crate) bill: Bill,
}

impl PackedReceipt {
    pub(crate) fn new(
        receipt: Receipt,
        secrets: &Secrets,
        packer: &mut Packer,
    ) -> io::Result<Self> {
        let Receipt { question, answer, cost_usd, is_estimate } = receipt;
        let answer = answer.map(|answer| packer.pack(&secrets.masked(&answer))).transpose()?;
        Ok(Self { question, answer, cost_usd, is_estimate })
    }

    pub(crate) fn bill(&self) -> Bill {
        let Self { cost_usd, is_estimate, .. } = *self;
        Bill {
            cost_usd,
            unpriced: cost_usd.is_none().into(),
            has_estimates: is_estimate && cost_usd.is_some(),
        }
    }
}

impl RunWriter {
    pub(crate) fn keep_receipt(
        &mut self,
        attempt: AttemptId,
        receipt: &PackedReceipt,
    ) -> Result<(), Error> {
        self.insert_receipt(attempt, Some(self.run().grading), receipt)
    }

    pub(crate) fn copy_receipt(
        &mut self,
        attempt: AttemptId,
        receipt: &PackedReceipt,
    ) -> Result<(), Error> {
        self.insert_receipt(attempt, None, receipt)
    }

    fn insert_receipt(
        &mut self,
        attempt: AttemptId,
        grading: Option<i64>,
        receipt: &PackedReceipt,
    ) -> Result<(), Error> {
        let PackedReceipt { question, answer, cost_usd, is_estimate } = receipt;
        self.write(|connection| {
            let answer = answer.as_ref().map(|it| insert_blob(connection, it)).transpose()?;
            let row = (attempt.0, grading, Json(question), answer, cost_usd, is_estimate);
            execute(connection, "INSERT INTO receipts VALUES (?1, ?2, ?3, ?4, ?5, ?6)", row)
        })
    }
}

impl RunFile {
    /// The first answer that was kept, so that asking again cannot change an outcome.
    pub(crate) fn answer(
        &self,
        attempt: AttemptId,
        question: &Digest,
    ) -> Result<Option<Vec<u8>>, Error> {
        let query = "SELECT answer FROM receipts WHERE attempt = ?1 AND question = ?2
                     AND answer NOT NULL ORDER BY rowid LIMIT 1";
        let found = self.rows(query, (attempt.0, Json(question)), |row| row.get(0))?;
        found.first().map(|blob| self.blob(*blob)).transpose()
    }

    /// The answers that were paid for while an attempt was graded, in the order of keeping.
    pub fn answers(&self, attempt: AttemptId) -> Result<Vec<Vec<u8>>, Error> {
        Ok(self.receipts(attempt)?.into_iter().filter_map(|receipt| receipt.answer).collect())
    }

    /// Only those that hold an answer.
    pub(crate) fn receipts(&self, attempt: AttemptId) -> Result<Vec<Receipt>, Error> {
        let query = "SELECT question, answer, cost_usd, is_estimate FROM receipts
                     WHERE attempt = ?1 AND answer NOT NULL ORDER BY rowid";
        let read = |row: &Row<'_>| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?));
        let receipt = |(Json(question), blob, cost_usd, is_estimate)| {
            Ok(Receipt { question, answer: Some(self.blob(blob)?), cost_usd, is_estimate })
        };
        self.rows(query, [attempt.0], read)?.into_iter().map(receipt).collect()
    }

    pub(crate) fn bills(&self) -> Result<Vec<StoredBill>, Error> {
        let query = "SELECT cell, repetition, grading IS NULL, sum(cost_usd),
                            count(*) - count(cost_usd), max(is_estimate AND cost_usd NOT NULL)
                     FROM receipts JOIN attempts ON id = attempt WHERE revision IS NULL
                     GROUP BY attempt, grading";
        self.rows(query, [], |row| {
            Ok(StoredBill {
                trial: Trial { cell: row.get(0)?, repetition: row.get(1)? },
                is_reused: row.get(2)?,
                bill: Bill {
                    cost_usd: row.get(3)?,
                    unpriced: row.get(4)?,
                    has_estimates: row.get(5)?,
                },
            })
        })
    }
}
