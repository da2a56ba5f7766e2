//! Finds out, for free, whether the checks of a suite say anything.
//!
//! Each [`Play`] is an ordinary run of the suite under the scripted model, in a throwaway store.

mod cast;

use std::collections::HashMap;

use vetrun_engine::{
    Answer, Bearing, CheckResult, Error, Event, Fault, Outcome, RunWriter, Session, Store, Trial,
};
use vetrun_process::Supervisor;

use crate::check::Check;
use crate::suite::Case;
use crate::{Runner, Suite, SuiteGrader, Unready};

/// Who does a case's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Play {
    /// Nobody, so a check must fail.
    Idle,
    /// The agent, as the case's `script` tells it. The checks must pass.
    Script,
    /// The case's `solution`. The checks on what is left behind must pass.
    Solution,
}

impl Play {
    pub const ALL: [Self; 3] = [Self::Idle, Self::Script, Self::Solution];
}

/// What one play showed of one case on one arm.
pub struct Showing {
    pub case: String,
    pub arm: String,
    pub play: Play,
    pub finding: Finding,
    /// The checks that the finding rests on.
    pub checks: Vec<CheckResult>,
    pub fault: Option<Fault>,
    pub warnings: Vec<String>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Sound,
    /// Only a check that was not put, such as a judge, could decide.
    Unasked,
    /// A check could not tell, or the attempt left no evidence.
    Unsure,
    /// The case passes with no work done, or fails with the right work done.
    Unsound,
}

/// Makes `play` of each case that has a part in it.
pub fn rehearse(
    suite: Suite,
    play: Play,
    supervisor: &Supervisor,
    jobs: usize,
) -> Result<Vec<Showing>, Unready> {
    let suite = suite.cast_for(play);
    if suite.cells().next().is_none() {
        return Ok(Vec::new());
    }
    let runner = Runner::prepare(&suite, supervisor)?;
    let plan = runner.plan(0);
    let grader = SuiteGrader::new(&suite, &plan, supervisor)?;
    let folders = supervisor.folders()?;
    let store = Store::at(folders.temp.clone());
    let unready = |error: Error| Unready::new(error.to_string(), error.next_step());
    store.create().map_err(unready)?;
    let mut writer =
        RunWriter::create(&store, &plan, &grader.rubric(), runner.inputs(), runner.secrets())
            .map_err(unready)?;

    let mut settled = HashMap::new();
    let mut observer = |event| {
        if let Event::Settled { trial, outcome, checks, fault, .. } = event {
            settled.insert(trial, (outcome, checks, fault));
        }
    };
    let mut session = Session {
        writer: &mut writer,
        grader: &grader,
        jobs,
        waits: false,
        secrets: runner.secrets(),
        interrupt: supervisor.interrupt(),
        observer: &mut observer,
    };
    session.run(&runner, &plan, grader.rubric()).map_err(unready)?;

    let showing = |trial: Trial| {
        let (outcome, checks, fault) =
            settled.remove(&trial).unwrap_or((Outcome::Skipped, Vec::new(), None));
        let attempts = writer.run().attempts_of(trial).map_err(unready)?;
        let records = attempts.into_iter().filter_map(|attempt| attempt.record);
        let finding = Finding::of(play, outcome, &checks, fault.as_ref());
        let mut warnings = Vec::from_iter(records.flat_map(|record| record.warnings));
        if (play, finding) == (Play::Idle, Finding::Sound) {
            warnings.extend(idle_passes(&suite.cases[plan.cells[trial.cell].case], &checks));
        }
        Ok(Showing {
            case: plan.case(trial).id.clone(),
            arm: plan.arm(trial).name.clone(),
            play,
            finding,
            checks: checks.into_iter().filter(CheckResult::is_trouble).collect(),
            fault,
            warnings,
        })
    };
    plan.trials().map(showing).collect()
}

/// Checks that look for work and pass without any, in a case that another check keeps from passing.
fn idle_passes(case: &Case, results: &[CheckResult]) -> impl Iterator<Item = String> {
    let labels = case.separate_checks().filter(|check| check.looks_for_work()).map(Check::label);
    let has_passed =
        |label: &String| results.iter().any(|it| it.check == *label && it.answer == Answer::Pass);
    labels
        .filter(has_passed)
        .map(|label| format!("in {}, `{label}` passes with no work done", case.id))
}

impl Finding {
    fn of(play: Play, outcome: Outcome, checks: &[CheckResult], fault: Option<&Fault>) -> Self {
        let has_unasked = checks.iter().any(|check| check.bearing == Bearing::NotRehearsed);
        let has_unknown = checks.iter().any(|it| it.is_trouble() && it.answer == Answer::Unknown);
        let has_failed = checks.iter().any(|it| it.is_trouble() && it.answer == Answer::Fail);
        match (play, outcome) {
            (Play::Solution, _) if fault.is_some_and(|it| it.cause == SOLUTION_FAILED) => {
                Self::Unsound
            }
            (_, Outcome::Errored | Outcome::Skipped) => Self::Unsure,
            (Play::Idle, _) if has_failed => Self::Sound,
            // With no failed check it overran a limit, which says nothing of the checks.
            (Play::Idle, Outcome::Failed) => Self::Unsure,
            (_, Outcome::Failed) => Self::Unsound,
            _ if has_unknown => Self::Unsure,
            (Play::Idle, _) if has_unasked => Self::Unasked,
            (Play::Idle, _) => Self::Unsound,
            (_, Outcome::Passed) if !checks.is_empty() => Self::Sound,
            _ => Self::Unasked,
        }
    }
}

/// The cause of the fault that a solution with a bad exit status leaves.
const SOLUTION_FAILED: &str = "solution failed";
