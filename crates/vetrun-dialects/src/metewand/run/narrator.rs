//! Tells of a run as it goes, and keeps what its report repeats.

use std::io;

use vetrun_bench::run::{Published, Runner};
use vetrun_engine::{Event, Trial};
use vetrun_metewand::Diagnostic;
use vetrun_metewand::record::{AttemptStatus, ComparisonRow, OfCommand, RunEvent, RunSummary};
use vetrun_report::console;

use super::super::output::{Exit, Output, Stop, tell};
use super::COMMAND;
use super::spool::Spool;

pub(super) struct Narrator<'a> {
    runner: &'a Runner<'a>,
    output: Output,
    /// Absent until `run_started` has been told.
    sequence: Option<u64>,
    pub(super) summary: RunSummary,
    pub(super) events: Spool,
    pub(super) attempts: Spool,
    pub(super) rows: Vec<ComparisonRow>,
}

impl<'a> Narrator<'a> {
    pub(super) fn new(runner: &'a Runner<'a>, output: Output) -> io::Result<Self> {
        let (events, attempts, rows) = (Spool::new()?, Spool::new()?, Vec::new());
        Ok(Self {
            runner,
            output,
            sequence: None,
            summary: RunSummary::default(),
            events,
            attempts,
            rows,
        })
    }

    pub(super) fn observe(&mut self, event: Event) -> Result<(), Stop> {
        match event {
            Event::Begun { trials, grading_only: false, .. } => self.begin(trials),
            Event::Started(turn) => self.start(turn.trial),
            // Evidence of an earlier sitting is graded first, and that is no news.
            Event::Settled { trial, .. } => {
                self.runner.take_published(trial).map_or(Ok(()), |it| self.finish(trial, it))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn end(&mut self) -> Result<(), Stop> {
        if self.sequence.is_none() {
            self.begin(0)?;
        }
        let RunSummary { accepted_attempts, failed_attempts, superseded_attempts, .. } =
            self.summary;
        self.emit(|sequence| RunEvent::RunFinished {
            sequence,
            accepted_attempts,
            failed_attempts,
            superseded_attempts,
        })
    }

    fn begin(&mut self, attempt_slots: u64) -> Result<(), Stop> {
        self.summary.attempt_slots = attempt_slots;
        self.emit(|sequence| RunEvent::RunStarted { sequence, attempt_slots })
    }

    fn start(&mut self, trial: Trial) -> Result<(), Stop> {
        let Some(slot) = self.runner.roster().slot(trial) else { return Ok(()) };
        let (logical_slot_id, resolved_slot_id) = (slot.logical_slot, slot.resolved_slot());
        self.emit(|sequence| RunEvent::AttemptStarted {
            sequence,
            logical_slot_id,
            resolved_slot_id,
        })
    }

    fn finish(
        &mut self,
        trial: Trial,
        Published { summary: attempt, row }: Published,
    ) -> Result<(), Stop> {
        let RunSummary { attempt_slots, accepted_attempts, failed_attempts, .. } =
            &mut self.summary;
        let is_accepted = attempt.status == AttemptStatus::Accepted;
        *if is_accepted { &mut *accepted_attempts } else { &mut *failed_attempts } += 1;
        if self.output == Output::Human {
            let (done, name) =
                (*accepted_attempts + *failed_attempts, self.runner.plan().name(trial));
            console::note(&format!("[{done}/{attempt_slots}] {} {name}", row.status));
        } else {
            self.attempts.push(&attempt).map_err(unwritten)?;
            self.rows.push(row);
        }
        if let Some(brief) = &attempt.diagnostic {
            let ids = [
                attempt.attempt_id.any(),
                attempt.logical_slot_id.any(),
                attempt.resolved_slot_id.any(),
            ];
            tell(&Diagnostic::new(&brief.code, &brief.message).affecting(ids));
        }
        self.emit(|sequence| RunEvent::AttemptFinished { sequence, attempt: Box::new(attempt) })
    }

    fn emit(&mut self, event: impl FnOnce(u64) -> RunEvent) -> Result<(), Stop> {
        let sequence = *self.sequence.insert(self.sequence.map_or(0, |last| last + 1));
        let event = OfCommand { command: COMMAND, report: event(sequence) };
        if self.output != Output::Human {
            self.events.push(&event).map_err(unwritten)?;
        }
        self.output.event(&event)
    }
}

pub(super) fn unwritten(error: io::Error) -> Stop {
    Exit::Io.because("output_write_failed", format!("cannot use a temporary file: {error}"))
}
