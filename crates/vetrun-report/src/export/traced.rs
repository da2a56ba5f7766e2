//! What the formats with one document for each trial share.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use vetrun_agent::evidence::{self, Context};
use vetrun_agent::trajectory::Trajectory;
use vetrun_engine::{Ending, TrialStanding};

use crate::report::Grounds;
use crate::{Error, Report};

/// Two of these and the rest stay within the 255 bytes of a file's name.
const LONGEST_PART: usize = 100;

/// A trial whose agent was started, with the evidence of the attempt that gave its outcome.
pub struct Traced<'a> {
    pub(super) report: &'a Report,
    pub(super) standing: &'a TrialStanding,
    pub(super) grounds: Grounds,
    pub(super) context: Context,
    pub(super) trajectory: Trajectory,
    started: Timestamp,
}

impl<'a> Traced<'a> {
    pub fn read(report: &'a Report, standing: &'a TrialStanding) -> Result<Option<Self>, Error> {
        let attempts = report.run.attempts_of(standing.trial)?;
        let attempt = attempts.iter().find(|attempt| Some(attempt.id) == standing.decisive);
        let context = report.json_part(standing.trial, evidence::CONTEXT)?;
        let (Some(attempt), Some(context), Some(trajectory)) =
            (attempt, context, report.trajectory(standing.trial)?)
        else {
            return Ok(None);
        };
        let (grounds, started) = (report.grounds(standing)?, attempt.started);
        Ok(Some(Self { report, standing, grounds, context, trajectory, started }))
    }

    pub fn agent(&self) -> vetrun_agent::AgentName {
        self.context.agent
    }

    pub(super) fn name(&self) -> String {
        self.report.run.plan.name(self.standing.trial)
    }

    /// No other trial has it, in any run.
    pub(super) fn id(&self) -> String {
        format!("{}/{}", self.report.run.id, self.name())
    }

    /// The one that the agent says it used, or else the one that it was asked for.
    pub(super) fn model(&self) -> Option<&str> {
        self.trajectory.session.model.as_deref().or(self.trajectory.subject.model.as_deref())
    }

    pub(super) fn time(&self, ms: u64) -> Timestamp {
        let offset = SignedDuration::from_millis(ms.try_into().unwrap_or(i64::MAX));
        self.started.checked_add(offset).unwrap_or(self.started)
    }

    pub(super) fn has_estimated_cost(&self) -> bool {
        self.grounds.record.as_ref().is_some_and(|record| record.measurements.cost_is_estimate)
    }

    /// Why the agent did not finish: a short name, and the detail.
    pub(super) fn mishap(&self) -> Option<(&str, &str)> {
        match &self.grounds.record.as_ref()?.ending {
            Ending::Errored(fault) => Some((&fault.cause, &fault.detail)),
            Ending::OverLimit(limit) => Some((&limit.check, &limit.seen)),
            Ending::Finished | Ending::Interrupted => None,
        }
    }
}

/// Names for the files of one folder, safe on any system and never the same twice.
#[derive(Default)]
pub struct FileNames(HashSet<String>);

impl FileNames {
    /// `CASE__ARM__REPETITION.EXTENSION`.
    pub fn next(&mut self, case: &str, arm: &str, repetition: &str, extension: &str) -> String {
        let stem = format!("{}__{}__{repetition}", safe(case), safe(arm));
        let mut name = format!("{stem}.{extension}");
        for number in 2.. {
            if self.0.insert(name.to_lowercase()) {
                break;
            }
            name = format!("{stem}-{number}.{extension}");
        }
        name
    }
}

/// Each run of other characters becomes one `_`.
fn safe(name: &str) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let runs = name.as_bytes().chunk_by(|a, b| !is_plain(a) && !is_plain(b));
    let letters = runs.map(|run| if is_plain(&run[0]) { char::from(run[0]) } else { '_' });
    letters.take(LONGEST_PART).collect()
}
