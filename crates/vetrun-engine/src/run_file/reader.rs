//! Reading a run file. No query holds its lock for long, so a live run is never held up.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::Deserialize;
use serde::de::value::StrDeserializer;
use vetrun_process::WriterLock;

use super::blob::unpack;
use super::format::{self, Json};
use crate::error::At;
use crate::{
    AttemptId, AttemptRecord, CheckResult, Error, Evidence, Inputs, Origin, Outcome, Plan, Rubric,
    Terms, Trial,
};

const PAGE_ROWS: usize = 2000;

const SELECT_ATTEMPTS: &str = "
    SELECT id, cell, repetition, started, record, outcome, comparable, origin
    FROM attempts LEFT JOIN grades ON grading = ?1 AND attempt = id WHERE revision IS ?2";

/// An open run, under the grading that is in force.
#[derive(Debug)]
pub struct RunFile {
    pub path: PathBuf,
    pub id: String,
    pub created: Timestamp,
    pub plan: Plan,
    pub terms: Terms,
    pub rubric: Rubric,
    /// Whether another process was writing it when it was opened.
    pub is_live: bool,
    pub(super) grading: i64,
    pub(super) connection: Connection,
}

#[derive(Debug)]
pub struct StoredAttempt {
    pub id: AttemptId,
    pub trial: Trial,
    pub started: Timestamp,
    /// Where it was made, if it is reused.
    pub origin: Option<Origin>,
    /// Absent while it runs, and for good if the runner died first.
    pub record: Option<AttemptRecord>,
    /// What its checks said.
    pub graded: Option<Outcome>,
    /// What those said that every arm has.
    pub comparable: Option<Outcome>,
}

impl RunFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::connect(path, WriterLock::is_held(path).at(path)?)?.for_reading()
    }

    /// Another connection, for another thread.
    pub(crate) fn reopen(&self) -> Result<Self, Error> {
        Self::connect(&self.path, true)?.for_reading()
    }

    fn for_reading(self) -> Result<Self, Error> {
        self.connection.pragma_update(None, "query_only", true).at(&self.path)?;
        Ok(self)
    }

    pub(super) fn connect(path: &Path, is_live: bool) -> Result<Self, Error> {
        let connection = format::connect(path)?;
        format::check_version(&connection, path)?;
        if !is_live {
            format::remove_idle_journal(&connection, path);
        }
        let query =
            "SELECT run.id, run.created, plan, gradings.id, rubric, terms FROM run, gradings
                     WHERE in_force ORDER BY gradings.id DESC LIMIT 1";
        let read = |row: &Row<'_>| {
            Ok((
                row.get(0)?,
                timestamp(row, 1)?,
                row.get(2)?,
                row.get(3)?,
                row.get(4)?,
                row.get(5)?,
            ))
        };
        let (id, created, Json(plan), grading, Json(rubric), Json(terms)) =
            connection.query_row(query, [], read).at(path)?;
        let run = Self {
            path: path.to_owned(),
            id,
            created,
            plan,
            terms,
            rubric,
            is_live,
            grading,
            connection,
        };
        match run.plan.is_consistent() && run.rubric.checks.len() == run.plan.cases.len() {
            true => Ok(run),
            false => Err(run.damaged("its plan contradicts itself")),
        }
    }

    /// Visits every attempt of the present plan, in the order of starting.
    pub(crate) fn for_each_attempt(&self, visit: impl FnMut(StoredAttempt)) -> Result<(), Error> {
        self.for_each_attempt_of(&self.plan, None, visit)
    }

    pub(super) fn for_each_attempt_of(
        &self,
        plan: &Plan,
        revision: Option<usize>,
        mut visit: impl FnMut(StoredAttempt),
    ) -> Result<(), Error> {
        let query = format!("{SELECT_ATTEMPTS} AND id > ?3 ORDER BY id LIMIT {PAGE_ROWS}");
        let mut after = 0;
        loop {
            let page = self.attempts(plan, &query, (self.grading, revision, after))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.id.0;
            page.into_iter().for_each(&mut visit);
        }
    }

    pub fn attempts_of(&self, trial: Trial) -> Result<Vec<StoredAttempt>, Error> {
        let query = format!("{SELECT_ATTEMPTS} AND cell = ?3 AND repetition = ?4 ORDER BY id");
        self.attempts(
            &self.plan,
            &query,
            (self.grading, None::<usize>, trial.cell, trial.repetition),
        )
    }

    fn attempts(
        &self,
        plan: &Plan,
        query: &str,
        parameters: impl Params,
    ) -> Result<Vec<StoredAttempt>, Error> {
        let attempts = self.rows(query, parameters, |row| {
            Ok(StoredAttempt {
                id: AttemptId(row.get(0)?),
                trial: Trial { cell: row.get(1)?, repetition: row.get(2)? },
                started: timestamp(row, 3)?,
                origin: row.get::<_, Option<Json<_>>>(7)?.map(|origin| origin.0),
                record: row.get::<_, Option<Json<_>>>(4)?.map(|record| record.0),
                graded: row.get_ref(5)?.as_str_or_null()?.and_then(outcome_named),
                comparable: row.get_ref(6)?.as_str_or_null()?.and_then(outcome_named),
            })
        })?;
        let is_planned = |Trial { cell, repetition }| {
            plan.cells.get(cell).is_some_and(|cell| (1..=cell.trials).contains(&repetition))
        };
        match attempts.iter().all(|attempt| is_planned(attempt.trial)) {
            true => Ok(attempts),
            false => Err(self.damaged("it holds an attempt that is not in its plan")),
        }
    }

    /// What the checks said of an attempt. Empty if it was not graded.
    pub fn checks(&self, attempt: AttemptId) -> Result<Vec<CheckResult>, Error> {
        let query = "SELECT checks FROM grades WHERE grading = ?1 AND attempt = ?2";
        let found = self.rows(query, (self.grading, attempt.0), |row| row.get::<_, Json<_>>(0))?;
        Ok(found.into_iter().next().map(|checks| checks.0).unwrap_or_default())
    }

    /// Visits the checks of every attempt that they did not pass, in the order of starting.
    pub fn for_each_unpassed(
        &self,
        mut visit: impl FnMut(AttemptId, Vec<CheckResult>),
    ) -> Result<(), Error> {
        let query = format!(
            "SELECT attempt, checks FROM grades WHERE grading = ?1 AND attempt > ?2
             AND outcome != 'passed' ORDER BY attempt LIMIT {PAGE_ROWS}"
        );
        let mut after = 0;
        loop {
            let page: Vec<(u64, Json<_>)> =
                self.rows(&query, (self.grading, after), |row| Ok((row.get(0)?, row.get(1)?)))?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after = *last;
            page.into_iter().for_each(|(attempt, checks)| visit(AttemptId(attempt), checks.0));
        }
    }

    /// The names of the parts of an attempt's evidence.
    pub fn part_names(&self, attempt: AttemptId) -> Result<Vec<String>, Error> {
        self.rows("SELECT name FROM evidence WHERE attempt = ?1", [attempt.0], |row| row.get(0))
    }

    pub fn evidence(&self, attempt: AttemptId) -> Result<Evidence, Error> {
        let query = "SELECT name, blob FROM evidence WHERE attempt = ?1";
        let parts = self.rows(query, [attempt.0], |row| Ok((row.get(0)?, row.get(1)?)))?;
        parts.into_iter().map(|(name, blob)| Ok((name, self.blob(blob)?))).collect()
    }

    /// One part of an attempt's evidence.
    pub fn part(&self, attempt: AttemptId, name: &str) -> Result<Option<Vec<u8>>, Error> {
        let query = "SELECT blob FROM evidence WHERE attempt = ?1 AND name = ?2";
        let found = self.rows(query, (attempt.0, name), |row| row.get(0))?;
        found.first().map(|blob| self.blob(*blob)).transpose()
    }

    pub(super) fn blob(&self, id: i64) -> Result<Vec<u8>, Error> {
        let query = "SELECT blake3, zstd FROM blobs WHERE id = ?1";
        let found: Vec<(Vec<u8>, Vec<u8>)> =
            self.rows(query, [id], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let bytes = found.first().and_then(|(digest, zstd)| unpack(digest, zstd));
        bytes.ok_or_else(|| self.damaged("some evidence does not match its digest"))
    }

    /// Checks the database's structure, and all evidence against its digest.
    pub fn verify(&self) -> Result<(), Error> {
        let query = "SELECT * FROM pragma_integrity_check(1) WHERE integrity_check != 'ok'
                     UNION ALL SELECT 'a row of ' || \"table\" || ' refers to nothing' FROM pragma_foreign_key_check";
        if let Some(complaint) = self
            .connection
            .query_row(query, [], |row| row.get::<_, String>(0))
            .optional()
            .at(&self.path)?
        {
            return Err(self.damaged(&complaint));
        }
        self.for_each_attempt_ever(&mut |_, _| ())?;
        let blobs = self.rows("SELECT id FROM blobs", [], |row| row.get(0))?;
        blobs.into_iter().try_for_each(|id| self.blob(id).map(drop))
    }

    pub(super) fn rows<T>(
        &self,
        query: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let mut statement = self.connection.prepare_cached(query).at(&self.path)?;
        statement.query_map(parameters, read).and_then(Iterator::collect).at(&self.path)
    }

    pub fn damaged(&self, cause: &str) -> Error {
        Error::Damaged { path: self.path.clone(), cause: cause.to_owned() }
    }
}

impl Inputs for RunFile {
    fn input(&self, name: &str) -> Result<Vec<u8>, Error> {
        let found =
            self.rows("SELECT blob FROM inputs WHERE name = ?1", [name], |row| row.get(0))?;
        self.blob(*found.first().ok_or_else(|| self.damaged("a starting file is missing"))?)
    }
}

fn timestamp(row: &Row<'_>, column: usize) -> rusqlite::Result<Timestamp> {
    let parsed = row.get_ref(column)?.as_str()?.parse::<Timestamp>();
    parsed.map_err(|error| rusqlite::types::FromSqlError::other(error).into())
}

fn outcome_named(name: &str) -> Option<Outcome> {
    Outcome::deserialize(StrDeserializer::<serde::de::value::Error>::new(name)).ok()
}
