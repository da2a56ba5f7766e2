//! The loop that hands out tasks, stores what comes back, and only then tells of it.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::agenda::{Agenda, Task};
use super::worker::{Crew, Message};
use super::{Event, Session};
use crate::{AttemptId, AttemptRecord, CheckResult, Ending, Error, Kind, Outcome, Trial};

/// A write waits at most this long for its commit. One commit for many saves the disk's syncs.
const COMMIT_INTERVAL: Duration = Duration::from_millis(80);

pub(super) fn dispatch(
    session: &mut Session<'_>,
    kind: Option<&dyn Kind>,
    agenda: Agenda<'_>,
) -> Result<(), Error> {
    if agenda.size == 0 || session.interrupt.is_raised() {
        return Ok(());
    }
    (session.observer)(Event::Begun { trials: agenda.size, grading_only: kind.is_none() });
    let run = session.writer.run();
    let jobs =
        session.jobs.min(run.plan.max_jobs.unwrap_or(usize::MAX)).clamp(1, agenda.size as usize);
    let Session { grader, secrets, interrupt, .. } = *session;
    let crew = &Crew { kind, grader, secrets, interrupt, run: Mutex::new(run.reopen()?) };
    thread::scope(|scope| {
        let (report, messages) = mpsc::channel();
        let mut lanes = Vec::new();
        for number in 0..jobs {
            let ((tasks, assigned), report) = (mpsc::channel(), report.clone());
            thread::Builder::new()
                .spawn_scoped(scope, move || crew.work(number, assigned, report))?;
            lanes.push(LaneSlot { tasks, state: LaneState::Idle });
        }
        let dispatcher = Dispatcher {
            session,
            agenda,
            lanes,
            unannounced: Vec::new(),
            commit_due: Instant::now(),
            stop: None,
        };
        dispatcher.run(&messages).inspect_err(|_| interrupt.raise())
    })
}

struct LaneSlot {
    tasks: Sender<Task>,
    state: LaneState,
}

enum LaneState {
    Idle,
    Busy {
        task: Task,
        attempt: AttemptId,
        record: Option<AttemptRecord>,
    },
    /// The lane stays with its trial, so that an outage slows the run instead of using it up.
    BackingOff {
        until: Instant,
        then: Task,
    },
}

/// Why no more tasks are handed out.
enum Stop {
    Fault,
    Failure(Error),
}

struct Dispatcher<'d, 's, 'a> {
    session: &'d mut Session<'s>,
    agenda: Agenda<'a>,
    lanes: Vec<LaneSlot>,
    /// Events that wait for the commit of what they tell.
    unannounced: Vec<Event>,
    commit_due: Instant,
    stop: Option<Stop>,
}

impl Dispatcher<'_, '_, '_> {
    fn run(mut self, messages: &Receiver<(usize, Message)>) -> Result<(), Error> {
        loop {
            (0..self.lanes.len()).try_for_each(|lane| self.assign(lane))?;
            if self.lanes.iter().all(|lane| matches!(lane.state, LaneState::Idle)) {
                self.commit()?;
                return match self.stop {
                    Some(Stop::Failure(error)) => Err(error),
                    _ => Ok(()),
                };
            }
            if Instant::now() >= self.commit_due {
                self.commit()?;
            }
            let patience = self.commit_due.saturating_duration_since(Instant::now());
            if let Ok((lane, message)) = messages.recv_timeout(patience) {
                self.receive(lane, message)?;
            }
        }
    }

    fn assign(&mut self, lane: usize) -> Result<(), Error> {
        let may_start =
            self.stop.is_none() && !self.session.interrupt.is_raised() && !self.agenda.is_decided();
        let lane = &mut self.lanes[lane];
        let task = match lane.state {
            LaneState::Busy { .. } => return Ok(()),
            _ if !may_start => None,
            LaneState::BackingOff { until, .. } if Instant::now() < until => return Ok(()),
            LaneState::BackingOff { then, .. } => Some(then),
            LaneState::Idle => self.agenda.next(),
        };
        lane.state = LaneState::Idle;
        let Some(task) = task else { return Ok(()) };
        let attempt = match task {
            Task::Attempt { trial, .. } => self.session.writer.start_attempt(trial)?,
            Task::Grade { attempt, .. } => attempt,
        };
        lane.tasks.send(task).map_err(|_| std::io::Error::other("a worker has died"))?;
        lane.state = LaneState::Busy { task, attempt, record: None };
        Ok(())
    }

    fn receive(&mut self, lane: usize, message: Message) -> Result<(), Error> {
        let state = std::mem::replace(&mut self.lanes[lane].state, LaneState::Idle);
        let LaneState::Busy { task, attempt, record } = state else { return Ok(()) };
        match message {
            Message::Attempted { record, evidence } => {
                self.session.writer.end_attempt(attempt, &record, &evidence)?;
                self.lanes[lane].state = LaneState::Busy { task, attempt, record: Some(record) };
            }
            Message::Done(Ok(Some(checks))) => {
                let (Task::Attempt { trial, .. } | Task::Grade { trial, .. }) = task;
                self.session.writer.record_grade(attempt, &checks)?;
                self.settle(trial, Outcome::of(&checks), record, checks);
            }
            Message::Done(Ok(None)) => {
                if let (Task::Attempt { trial, retry }, Some(record)) = (task, record) {
                    self.lanes[lane].state = self.after_unfinished(trial, retry, record);
                }
            }
            // The other lanes' attempts are paid for, and may finish.
            Message::Done(Err(error)) => self.stop = Some(Stop::Failure(error)),
        }
        Ok(())
    }

    fn after_unfinished(&mut self, trial: Trial, retry: u32, record: AttemptRecord) -> LaneState {
        match record.ending.clone() {
            Ending::Finished | Ending::Interrupted => {}
            Ending::OverLimit(limit) => {
                self.settle(trial, Outcome::Failed, Some(record), vec![limit])
            }
            Ending::Errored(fault) => {
                if let (Some(delay), None) =
                    (self.agenda.backoff(trial, retry, &fault, self.session.waits), &self.stop)
                {
                    self.unannounced.push(Event::Retrying { trial, fault, delay });
                    let then = Task::Attempt { trial, retry: retry + 1 };
                    return LaneState::BackingOff { until: Instant::now() + delay, then };
                }
                self.settle(trial, Outcome::Errored, Some(record), Vec::new());
                if fault.remedy.stops_run() && self.stop.is_none() {
                    self.stop = Some(Stop::Fault);
                    self.unannounced.push(Event::Stopping(fault));
                }
            }
        }
        LaneState::Idle
    }

    fn settle(
        &mut self,
        trial: Trial,
        outcome: Outcome,
        record: Option<AttemptRecord>,
        checks: Vec<CheckResult>,
    ) {
        let is_graded = !checks.is_empty() || outcome == Outcome::Passed;
        let comparable = if is_graded { Outcome::comparable(&checks) } else { Some(outcome) };
        self.agenda.settle(trial, outcome, comparable);
        let seconds = record.as_ref().map(|record| record.measurements.seconds);
        let fault = record.and_then(|record| match record.ending {
            Ending::Errored(fault) => Some(fault),
            _ => None,
        });
        self.unannounced.push(Event::Settled { trial, outcome, seconds, checks, fault });
    }

    fn commit(&mut self) -> Result<(), Error> {
        self.commit_due = Instant::now() + COMMIT_INTERVAL;
        self.session.writer.commit()?;
        let running =
            self.lanes.iter().filter(|lane| matches!(lane.state, LaneState::Busy { .. })).count();
        self.unannounced
            .drain(..)
            .chain([Event::Tick { running }])
            .for_each(&mut *self.session.observer);
        Ok(())
    }
}
