//! Tournaments.

use std::io;

use vetrun_arena::tournament::{Runner, Suite, SuiteGrader};
use vetrun_engine::{Gate, Plan, Rubric, RunFile, Secrets, Unready};
use vetrun_process::Supervisor;

use super::{Kind, Loaded, Loading};
use crate::console;
use crate::exit::Failure;

/// A published ledger must be the config's whole schedule, so nothing selects a part of it.
pub(super) const KIND: Kind = Kind {
    name: vetrun_arena::KIND,
    flags: &[
        "--seed",
        "--secret-file",
        "--stop-early",
        "--sandbox-read",
        "--sandbox-write",
        "--no-sandbox",
    ],
    locate: Suite::file_at,
    is_at: Suite::is_at,
    load,
};

fn load(loading: Loading<'_>) -> Result<Loaded, Failure> {
    let Loading { path, args, seed, earlier, store, purpose, .. } = loading;
    let options = args.of_tournaments.options(seed, &args.sandbox);
    let (suite, warnings) = Suite::load(path, options, earlier, store, purpose)?;
    Ok((Box::new(suite), warnings))
}

impl super::Suite for Suite {
    fn outline(&self) -> Plan {
        self.outline()
    }

    fn gate(&self) -> Gate {
        self.gate()
    }

    fn jobs(&self) -> usize {
        self.workers()
    }

    fn prepare<'a>(
        &'a self,
        supervisor: &'a Supervisor,
    ) -> Result<Box<dyn super::Runner + 'a>, Unready> {
        Ok(Box::new(Runner::prepare(self, supervisor)?))
    }

    fn grader<'a>(
        &'a self,
        plan: &'a Plan,
        _: &'a Supervisor,
    ) -> Result<Box<dyn super::SuiteGrader + 'a>, Unready> {
        Ok(Box::new(SuiteGrader::new(self, plan)?))
    }
}

impl super::Runner for Runner<'_> {
    fn plan(&self) -> Plan {
        self.plan()
    }

    fn inputs(&self) -> Box<dyn Iterator<Item = io::Result<(String, Vec<u8>)>> + '_> {
        Box::new(self.inputs())
    }

    fn secrets(&self) -> Secrets {
        self.secrets().clone()
    }

    fn open(&self) -> Result<(), Unready> {
        self.announce()
    }

    fn close(&self, run: &RunFile) -> Result<(), Unready> {
        let folder = self.publish(run)?.folder;
        console::note(&format!("Published in {}", folder.display()));
        Ok(())
    }
}

impl super::SuiteGrader for SuiteGrader {
    fn rubric(&self) -> Rubric {
        self.rubric()
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}
