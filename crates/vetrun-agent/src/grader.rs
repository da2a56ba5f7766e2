//! Puts a suite's checks to stored evidence.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::json;
use vetrun_engine::{
    Answer, CheckResult, Error, Evidence, Grader, Inputs, Plan, Receipts, Rubric, Secrets, Trial,
};
use vetrun_input::Digest;
use vetrun_process::{Changes, Entry, Found, Supervisor, Tree};

use crate::adapter::Profile;
use crate::confine::Confinement;
use crate::evidence::{self, Context};
use crate::judge::Judges;
use crate::suite::{Arm, Case};
use crate::trajectory::Trajectory;
use crate::{Suite, Unready};

pub struct SuiteGrader<'a> {
    suite: &'a Suite,
    plan: &'a Plan,
    supervisor: &'a Supervisor,
    secrets: Secrets,
    judges: Judges,
    /// The suite's, in the plan's order.
    cases: Vec<&'a Case>,
    arms: Vec<(&'a Arm, Confinement)>,
}

impl<'a> SuiteGrader<'a> {
    /// Pairs the plan's cases and arms with the suite's by name, since the suite may have changed.
    pub fn new(
        suite: &'a Suite,
        plan: &'a Plan,
        supervisor: &'a Supervisor,
    ) -> Result<Self, Unready> {
        let gone = |noun: &str, name: &str| {
            let cause =
                format!("the run has the {noun} `{name}`, and {} does not", suite.path.display());
            Unready::new(cause, "put it back, or name the right suite with --suite")
        };
        let by_id: HashMap<&str, &Case> =
            suite.cases.iter().map(|case| (&*case.id, case)).collect();
        let cases = plan
            .cases
            .iter()
            .map(|case| by_id.get(&*case.id).copied().ok_or_else(|| gone("case", &case.id)));
        let arms = plan.arms.iter().map(|planned| {
            let arm = suite
                .arms
                .iter()
                .find(|arm| arm.name == planned.name)
                .ok_or_else(|| gone("arm", &planned.name))?;
            Ok((arm, Confinement::of_arm(arm, &suite.hidden, &[], supervisor)))
        });
        let (cases, arms) =
            (cases.collect::<Result<_, _>>()?, arms.collect::<Result<_, Unready>>()?);
        let judges = Judges::prepare(suite, supervisor)?;
        Ok(Self { suite, plan, supervisor, secrets: suite.secrets()?, judges, cases, arms })
    }

    pub fn rubric(&self) -> Rubric {
        let identity = |case: &&Case| {
            let is_judged = case.checks.iter().any(|check| !check.judge_checks().is_empty());
            let judges = is_judged.then(|| self.judges.identity());
            Digest::of_json("vetrun checks 1", &json!([case.checks, judges]))
        };
        Rubric {
            checks: self.cases.iter().map(identity).collect(),
            gate: self.suite.gate.clone(),
            stop_early: false,
        }
    }

    /// Where the suite has moved on in ways that grading cannot follow.
    pub fn warnings(&self) -> Vec<String> {
        let reworded = self.cases.iter().zip(&self.plan.cases).filter(|(case, planned)| {
            planned.shape != planned.shape.clone().with("prompt", json!(case.prompt))
        });
        let reworded = reworded.map(|(case, _)| {
            format!("the prompt of `{}` has changed, and its evidence answers the old one", case.id)
        });
        let planned: HashSet<&str> = self.plan.cases.iter().map(|case| &*case.id).collect();
        let added = self.suite.cases.iter().filter(|case| !planned.contains(&*case.id));
        reworded
            .chain(added.map(|case| {
                format!("`{}` is not in this run, so the verdict does not cover it", case.id)
            }))
            .collect()
    }
}

impl Grader for SuiteGrader<'_> {
    fn grade(
        &self,
        trial: Trial,
        evidence: &Evidence,
        inputs: &dyn Inputs,
        receipts: &dyn Receipts,
    ) -> Result<Vec<CheckResult>, Error> {
        let cell = self.plan.cells[trial.cell];
        let (case, (arm, confinement)) = (self.cases[cell.case], &self.arms[cell.arm]);
        let parts = evidence::read::<Context>(evidence, evidence::CONTEXT)
            .zip(evidence::read(evidence, evidence::TRAJECTORY));
        let Some((context, trajectory)) = parts else {
            return Ok(vec![cannot_tell("evidence that can be read", "a trajectory that cannot")]);
        };
        let scene = Scene {
            profile: context.agent.profile(),
            context,
            trajectory,
            suite: self.suite,
            case,
            judges: &self.judges,
            receipts,
            arm,
            confinement,
            supervisor: self.supervisor,
            secrets: &self.secrets,
            evidence,
            inputs,
            workspace: OnceCell::new(),
        };
        let applicable = case.checks.iter().filter(|check| check.applies_with(&scene.context.kit));
        let results =
            applicable.map(|check| check.put_to(&scene)).collect::<Result<Vec<_>, _>>()?;
        // Loading refuses this, but a regraded run may have had other skills than the suite has now.
        if results.is_empty() && !case.checks.is_empty() && !self.plan.arm(trial).baseline {
            return Ok(vec![cannot_tell(
                "a check that applies",
                "only checks on skills and servers that this attempt did not have",
            )]);
        }
        Ok(results)
    }
}

fn cannot_tell(expected: &str, seen: &str) -> CheckResult {
    CheckResult::new("checks", Answer::Unknown, expected, seen)
}

/// One attempt, as its checks see it.
pub(crate) struct Scene<'a> {
    pub(crate) trajectory: Trajectory,
    pub(crate) profile: &'static Profile,
    pub(crate) arm: &'a Arm,
    pub(crate) confinement: &'a Confinement,
    pub(crate) supervisor: &'a Supervisor,
    pub(crate) secrets: &'a Secrets,
    pub(crate) suite: &'a Suite,
    pub(crate) case: &'a Case,
    pub(crate) judges: &'a Judges,
    pub(crate) receipts: &'a dyn Receipts,
    pub(crate) context: Context,
    pub(crate) evidence: &'a Evidence,
    inputs: &'a dyn Inputs,
    workspace: OnceCell<Tree>,
}

impl Scene<'_> {
    /// Every tool that the adapter or the stream knows.
    pub(crate) fn tool_names(&self) -> impl Iterator<Item = &str> {
        let offered = self.trajectory.session.tools.iter().map(String::as_str);
        let called = self.trajectory.calls.iter().map(|call| call.name.as_str());
        self.profile.tools.iter().map(|(name, _)| *name).chain(offered).chain(called)
    }

    /// Where the workspace was.
    pub(crate) fn directory(&self) -> &Path {
        Path::new(&self.context.directory)
    }

    /// The workspace as the agent left it.
    pub(crate) fn workspace(&self) -> Result<&Tree, Error> {
        if let Some(tree) = self.workspace.get() {
            return Ok(tree);
        }
        let start = self.inputs.input(&evidence::tree(&self.context.start))?;
        let start = serde_json::from_slice(&start).map_err(std::io::Error::from)?;
        let changes: Option<Changes> = self
            .evidence
            .get(evidence::CHANGES)
            .map(|json| serde_json::from_slice(json))
            .transpose()
            .map_err(std::io::Error::from)?;
        Ok(self.workspace.get_or_init(|| changes.unwrap_or_default().applied_to(start)))
    }

    /// A file of the final workspace. No link is followed out of it.
    pub(crate) fn file(&self, path: &Path) -> Result<Result<Vec<u8>, NoFile>, Error> {
        Ok(match self.workspace()?.find(path) {
            Found::Entry(Entry::File { digest, .. }) => Ok(self.contents(digest)?),
            Found::Entry(Entry::Omitted { reason }) => Err(NoFile::NotKept(reason.clone())),
            Found::Entry(_) => Err(NoFile::Folder),
            Found::Outside(_) => Err(NoFile::LinkOut),
            Found::Nothing => Err(NoFile::Absent),
        })
    }

    pub(crate) fn contents(&self, digest: &Digest) -> Result<Vec<u8>, Error> {
        let name = evidence::file(digest);
        self.evidence.get(&name).cloned().map_or_else(|| self.inputs.input(&name), Ok)
    }
}

/// Why a path has no contents to show.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoFile {
    #[error("no such file")]
    Absent,
    #[error("a folder")]
    Folder,
    #[error("a link that leads out of the workspace")]
    LinkOut,
    #[error("it was not kept: {0}")]
    NotKept(String),
}
