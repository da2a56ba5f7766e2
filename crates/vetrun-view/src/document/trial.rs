//! A trial's page.

use serde::Serialize;
use serde_json::Value;
use vetrun_agent::evidence::{self as agent, Context};
use vetrun_conformance::evidence::{self as conformance, Transcript};
use vetrun_engine::{AttemptRecord, Error, Inputs, StoredAttempt, Trial};
use vetrun_process::{Changes, Tree};
use vetrun_report::{Report, TrialRecord};

use super::step::{Field, Step};
use super::workspace::{Contents, Workspace};
use super::{conversation, game, measurement, processes};

#[derive(Serialize)]
pub(crate) struct TrialPage {
    record: TrialRecord,
    #[serde(flatten)]
    story: Story,
    attempts: Vec<Attempt>,
    /// The names of the parts of its evidence.
    pub(crate) parts: Vec<String>,
}

/// What the kind of work makes of the evidence.
#[derive(Default, Serialize)]
struct Story {
    steps: Vec<Step>,
    /// Why there may have been more steps than these.
    blind_spots: Vec<String>,
    /// Absent for a kind that has none.
    workspace: Option<Workspace>,
    /// Every reply that a judge gave, under the judge's name.
    judgements: Vec<Field>,
}

#[derive(Serialize)]
struct Attempt {
    started: String,
    reused_from: Option<String>,
    record: Option<AttemptRecord>,
}

impl TrialPage {
    pub(crate) fn new(report: &Report, trial: Trial) -> Result<Self, Error> {
        let (run, decisive) = (&report.run, report.standing.of(trial).decisive);
        let attempt = |StoredAttempt { started, origin, record, .. }| Attempt {
            started: started.to_string(),
            reused_from: origin.map(|origin| origin.run),
            record,
        };
        Ok(Self {
            record: TrialRecord::new(report, trial)?,
            story: match run.plan.kind.as_str() {
                vetrun_agent::KIND => Story::of_agent(report, trial)?,
                vetrun_conformance::KIND => Story::of_conformance(report, trial)?,
                vetrun_bench::KIND => {
                    Story { steps: measurement::steps(report, trial)?, ..Story::default() }
                }
                vetrun_arena::KIND => {
                    let (steps, gap) = game::steps(report, trial)?;
                    Story { steps, blind_spots: Vec::from_iter(gap), ..Story::default() }
                }
                _ => Story::default(),
            },
            attempts: run.attempts_of(trial)?.into_iter().map(attempt).collect(),
            parts: decisive.map_or(Ok(Vec::new()), |attempt| run.part_names(attempt))?,
        })
    }
}

impl Story {
    fn of_agent(report: &Report, trial: Trial) -> Result<Self, Error> {
        let Some(context) = report.json_part::<Context>(trial, agent::CONTEXT)? else {
            return Ok(Self::default());
        };
        let trajectory = report.trajectory(trial)?.unwrap_or_default();
        let probes = report.json_part(trial, agent::PROBES)?.unwrap_or_default();
        let workspace = match report.json_part(trial, agent::CHANGES)? {
            None => Workspace::default(),
            Some(changes) => {
                let setup: Changes =
                    report.json_part(trial, agent::SETUP_CHANGES)?.unwrap_or_default();
                let start = setup.applied_to(tree(report, &agent::tree(&context.start))?);
                Workspace::new(&start, &changes, Contents { report, trial, name: agent::file })?
            }
        };
        Ok(Self {
            steps: conversation::steps(&context, &trajectory, probes),
            blind_spots: trajectory.blind_spots,
            workspace: Some(workspace),
            judgements: judgements(report, trial)?,
        })
    }

    fn of_conformance(report: &Report, trial: Trial) -> Result<Self, Error> {
        let transcript: Transcript =
            report.json_part(trial, conformance::TRANSCRIPT)?.unwrap_or_default();
        let changes = report.json_part(trial, conformance::CHANGES)?.unwrap_or_default();
        let start = transcript.fixture.map(|digest| tree(report, &conformance::tree(&digest)));
        let contents = Contents { report, trial, name: conformance::file };
        Ok(Self {
            steps: processes::steps(report, trial, &transcript)?,
            workspace: Some(Workspace::new(
                &start.transpose()?.unwrap_or_default(),
                &changes,
                contents,
            )?),
            ..Self::default()
        })
    }
}

fn tree(report: &Report, input: &str) -> Result<Tree, Error> {
    let json = report.run.input(input)?;
    serde_json::from_slice(&json).map_err(|_| report.run.damaged("a starting tree is unreadable"))
}

fn judgements(report: &Report, trial: Trial) -> Result<Vec<Field>, Error> {
    let Some(attempt) = report.standing.of(trial).decisive else { return Ok(Vec::new()) };
    let reply = |answer: Vec<u8>| {
        let minute: Value = serde_json::from_slice(&answer).ok()?;
        Some(Field::new(minute["judge"].as_str()?, minute["said"]["text"].as_str()?))
    };
    Ok(report.run.answers(attempt)?.into_iter().filter_map(reply).collect())
}
