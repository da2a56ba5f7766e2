//! A run whose plan has changed. It keeps each earlier plan, with the attempts that only it has.

use std::io;

use super::format::Json;
use super::writer::{execute, insert_grading, insert_inputs};
use super::{RunFile, RunWriter, StoredAttempt};
use crate::{Error, Plan, Rubric, Secrets, Trial};

impl RunWriter {
    /// Puts `plan` in force, in one commit. `place` is given a trial and the number of its plan in
    /// [`RunFile::plans`], and tells which trial of `plan` is the same. Its attempts then count for
    /// that one, and wait for their grading.
    pub fn revise(
        &mut self,
        plan: Plan,
        rubric: Rubric,
        inputs: impl Iterator<Item = io::Result<(String, Vec<u8>)>>,
        secrets: &Secrets,
        place: &dyn Fn(usize, Trial) -> Option<Trial>,
    ) -> Result<(), Error> {
        let (replaced, mut carried) = (self.run().plans()?.len() - 1, Vec::new());
        self.run().for_each_attempt_ever(&mut |number, StoredAttempt { id, trial, .. }| {
            carried.extend(place(number, trial).map(|now| (id.0, now.cell, now.repetition)));
        })?;
        let grading = self.write(|connection| {
            execute(connection, "INSERT INTO revisions SELECT ?1, plan FROM run", [replaced])?;
            execute(connection, "UPDATE run SET plan = ?1", [Json(&plan)])?;
            execute(
                connection,
                "UPDATE attempts SET revision = ?1 WHERE revision IS NULL",
                [replaced],
            )?;
            let carry =
                "UPDATE attempts SET revision = NULL, cell = ?2, repetition = ?3 WHERE id = ?1";
            carried.into_iter().try_for_each(|row| execute(connection, carry, row))?;
            insert_grading(connection, &rubric, true)
        })?;
        insert_inputs(&self.run.connection, &self.run.path, inputs, secrets)?;
        (self.run.plan, self.run.rubric, self.run.grading) = (plan, rubric, grading);
        self.commit()
    }
}

impl RunFile {
    /// Every plan that the run has had. The last is in force.
    pub fn plans(&self) -> Result<Vec<Plan>, Error> {
        let read = |row: &rusqlite::Row<'_>| row.get(0).map(|Json(plan)| plan);
        let mut plans: Vec<Plan> = self.rows("SELECT plan FROM revisions ORDER BY id", [], read)?;
        plans.push(self.plan.clone());
        match plans.iter().all(Plan::is_consistent) {
            true => Ok(plans),
            false => Err(self.damaged("an earlier plan contradicts itself")),
        }
    }

    /// Visits every attempt, with the number of its plan in [`Self::plans`]. Those of one trial come
    /// in the order of starting.
    pub fn for_each_attempt_ever(
        &self,
        visit: &mut dyn FnMut(usize, StoredAttempt),
    ) -> Result<(), Error> {
        let plans = self.plans()?;
        plans.iter().enumerate().try_for_each(|(number, plan)| {
            let revision = (number + 1 < plans.len()).then_some(number);
            self.for_each_attempt_of(plan, revision, |attempt| visit(number, attempt))
        })
    }
}
