//! A judge with no suite or attempt around it, for transcripts that come from a file.

use std::path::Path;

use serde_json::{Value, json};
use vetrun_engine::{Error, Receipts, Secrets};
use vetrun_input::{Problems, Span, TimeLimit};
use vetrun_process::Supervisor;

use super::checklist::{Checklist, Findings};
use super::hearing::{Halt, Question, hold_on_each};
use super::voice::Paid;
use super::{Judges, material, prompt};
use crate::prices::Prices;
use crate::suite::{Arm, Hidden};
use crate::trajectory::Trajectory;
use crate::{AgentName, Unready};

pub struct Examiner {
    pub(crate) arm: Arm,
    pub(crate) context_tokens: u32,
    pub(crate) instruction: Option<String>,
    /// How many questions it takes at once, if its file says so.
    pub jobs: Option<usize>,
    /// Where it is named, if it is.
    pub(crate) span: Option<Span>,
    pub(crate) judges: Judges,
}

/// What the command line changes in a judge.
#[derive(Default)]
pub struct Overrides {
    pub model: Option<String>,
    pub binary: Option<String>,
    pub timeout: Option<TimeLimit>,
}

pub enum NoFindings {
    /// The reply cannot be relied on, for this reason.
    Void(String),
    /// No reply came. Asking again may bring one.
    Unanswered(String),
}

impl Examiner {
    /// From the `judge` key of a file in harness-eval's format. With no file, it is Claude Code.
    pub fn load(file: Option<&Path>, overrides: &Overrides) -> Result<(Self, Problems), Problems> {
        crate::harness_eval::load_examiner(file, overrides)
    }

    pub fn agent(&self) -> AgentName {
        self.arm.agent
    }

    pub fn model(&self) -> Option<&str> {
        self.arm.model_name()
    }

    /// Whether it has a `binary`, and is not the agent on the PATH.
    pub fn has_own_program(&self) -> bool {
        self.arm.names_binary
    }

    /// All about it that shapes its answers.
    pub fn identity(&self) -> Value {
        let Arm { agent, program, args, .. } = &self.arm;
        let program = program.as_ref().map(|program| program.to_string_lossy());
        json!([prompt::VERSION, agent, program, args, self.model(), self.instruction])
    }

    pub fn secrets(&self) -> std::io::Result<Secrets> {
        crate::run::secrets_of([&self.arm])
    }

    /// Finds its program, and spends nothing.
    pub fn prepare(&self, supervisor: &Supervisor) -> Result<(), Unready> {
        let bench = self.judges.bench(&self.arm, &Hidden::default(), supervisor);
        bench.map(drop).map_err(|unready| Unready::new(&unready.cause, &unready.next_step))
    }

    /// Asks about all of `claims` at once. A reply that `receipts` holds is not paid for again.
    pub fn examine(
        &self,
        (prompt, trajectory): (&String, &Trajectory),
        claims: &[String],
        supervisor: &Supervisor,
        secrets: &Secrets,
        receipts: &dyn Receipts,
    ) -> Result<Result<Findings, NoFindings>, Error> {
        let checklist = Checklist { claims, instruction: self.instruction.as_deref() };
        let question = Question {
            claim: &checklist.numbered(),
            checklist: Some(checklist),
            exhibits: material::transcript([prompt].into_iter(), trajectory),
            blind_spot: None,
            unseen: None,
            recorded: None,
        };
        let voice = Paid {
            arm: Some(&self.arm),
            judges: &self.judges,
            hidden: &Hidden::default(),
            prices: &Prices::default(),
            supervisor,
            secrets,
            receipts,
        };
        Ok(match hold_on_each(&question, self.context_tokens, &voice) {
            Ok(findings) => Ok(findings),
            Err(Halt::Unanswered(said)) => Err(NoFindings::Unanswered(said)),
            Err(halt) => Err(NoFindings::Void(halt.reason()?)),
        })
    }
}
