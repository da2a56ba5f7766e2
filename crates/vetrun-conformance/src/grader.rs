//! Puts a suite's assertions to stored evidence.

use std::collections::HashMap;
use std::io;

use vetrun_engine::{
    Answer, CheckResult, Error, Evidence, Gate, Grader, Inputs, Plan, Receipts, Rubric, Trial,
    Unready,
};
use vetrun_process::Ending;

use crate::assertion::{Assertion, Scene};
use crate::evidence::{self, Role, Transcript};
use crate::failure::{CASE_INVALID, RUNTIME_ERROR};
use crate::run::{FIXTURES, written_shape};
use crate::{Case, Failure, Suite};

pub struct SuiteGrader<'a> {
    plan: &'a Plan,
    /// The suite's, in the plan's order.
    cases: Vec<&'a Case>,
}

impl<'a> SuiteGrader<'a> {
    /// Pairs the plan's cases with the suite's by name, since the suite may have changed.
    pub fn new(suite: &'a Suite, plan: &'a Plan) -> Result<Self, Unready> {
        let by_name: HashMap<&str, &Case> = suite.cases.iter().map(|it| (&*it.name, it)).collect();
        let cases = plan.cases.iter().map(|planned| {
            by_name.get(&*planned.id).copied().ok_or_else(|| {
                let cause =
                    format!("the run has the case `{}`, and the suite does not", planned.id);
                Unready::new(cause, "put it back, or name the right suite with --suite")
            })
        });
        Ok(Self { plan, cases: cases.collect::<Result<_, _>>()? })
    }

    pub fn rubric(&self) -> Rubric {
        let checks = self.cases.iter().map(|case| case.checks()).collect();
        Rubric { checks, gate: Gate::EVERY_TRIAL, stop_early: false }
    }

    /// The cases that no longer do what their evidence shows.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |(planned, case): (&vetrun_engine::Case, &&Case)| {
            let (now, name) = (written_shape(case), &case.name);
            let has_changed = planned.shape.differences(&now).iter().any(|it| *it != FIXTURES);
            has_changed
                .then(|| format!("`{name}` has changed in more than its assertions; run it again"))
        };
        self.plan.cases.iter().zip(&self.cases).filter_map(warning).collect()
    }
}

impl Grader for SuiteGrader<'_> {
    fn grade(
        &self,
        trial: Trial,
        evidence: &Evidence,
        inputs: &dyn Inputs,
        _: &dyn Receipts,
    ) -> Result<Vec<CheckResult>, Error> {
        let body = match &self.cases[self.plan.cells[trial.cell].case].body {
            Ok(body) => body,
            Err(failure) => return Ok(vec![failure.to_check()]),
        };
        let Some(json) = evidence.get(evidence::TRANSCRIPT) else {
            let seen = "the case could not be read when the run was made";
            return Ok(vec![CheckResult::new(CASE_INVALID, Answer::Unknown, "a new run", seen)]);
        };
        let transcript: Transcript = serde_json::from_slice(json).map_err(io::Error::from)?;
        if let Some(halt) = &transcript.halt {
            return Ok(vec![halt.to_check()]);
        }
        let scene = Scene::new(&transcript, evidence, inputs);
        let checks = body.assertions.iter().map(|assertion| assertion.check(&scene));
        let mut checks = checks.collect::<Result<Vec<_>, _>>()?;
        if !body.assertions.iter().any(Assertion::is_about_exit) {
            checks.extend(crash(&transcript).map(|failure| failure.to_check()));
        }
        Ok(checks)
    }
}

/// A crash fails a case that says nothing of exit codes, too.
fn crash(transcript: &Transcript) -> Option<Failure> {
    let mut invoked = transcript.steps.iter().filter(|step| step.role == Role::Invocation);
    let step = invoked.find(|step| !matches!(step.ending, Ending::Exited { .. }))?;
    Some(Failure::new(RUNTIME_ERROR, &format!("`{}` {}", step.command_line(), step.ending)))
}
