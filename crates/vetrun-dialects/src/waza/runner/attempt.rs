//! `runner run`, from stdin to its [`Terminal`].

use std::sync::Arc;
use std::time::{Duration, Instant};

use vetrun_engine::Store;

use super::admission::{Admitted, Mode};
use super::copilot::Copilot;
use super::diagnostic::{Code, Diagnostics};
use super::negotiation::{Negotiation, Objection};
use super::terminal::{Course, Preparation, Stop, Subject, Terminal, Verdicts};
use super::watch::Watch;
use super::{NO_WORK, receive};

/// Admission may take this long, even under a shorter timeout.
const ADMISSION_TIME: Duration = Duration::from_secs(2);

pub(super) fn run(store: &Store) -> Terminal {
    try_run(store).unwrap_or_else(|early| early)
}

fn try_run(store: &Store) -> Result<Terminal, Terminal> {
    let stopped = |stage| move |stop| Terminal::Stopped(stage, stop);
    let (mut watch, request) = receive().map_err(stopped(Preparation::Input))?;
    let arrived = Instant::now();

    let negotiated = watch.race(move || Negotiation::of(&request));
    let (Negotiation { offer, objection }, work) =
        negotiated.map_err(stopped(Preparation::Negotiation))?;
    let work = match (objection, work) {
        (None, Some(work)) => work,
        (None, None) => {
            return Err(Terminal::Malformed(Diagnostics::one(Code::InvalidRequest, NO_WORK)));
        }
        (Some((Objection::InvalidRequest, found)), _) => return Err(Terminal::Malformed(found)),
        (Some((_, found)), _) => return Err(Terminal::Unsupported(found)),
    };

    watch.limit(arrived, Duration::from_millis(work.timeout_ms).max(ADMISSION_TIME));
    let admitted = watch.race(move || Admitted::new(&offer, work));
    let admitted =
        admitted.map_err(stopped(Preparation::Validation))?.map_err(Terminal::Inadmissible)?;
    let admitted = Arc::new(admitted);
    let shared = Arc::clone(&admitted);
    let identity = watch.race(move || shared.identity()).map_err(stopped(Preparation::Identity))?;
    let subject =
        Subject { selection: admitted.work.selection.clone(), identity, mode: admitted.mode };

    // Set exactly only now, so that a short timeout still names the attempt that it ended.
    watch.limit(arrived, Duration::from_millis(admitted.work.timeout_ms));
    watch.limit(Instant::now(), admitted.timeout());
    let course = attempt(&admitted, &watch, store).unwrap_or_else(|early| early);
    Ok(Terminal::Identified(Box::new(subject), course))
}

fn attempt(admitted: &Arc<Admitted>, watch: &Watch, store: &Store) -> Result<Course, Course> {
    watch.check().map_err(Course::NotStarted)?;
    let (output, copilot) = match admitted.mode {
        Mode::Mock => (admitted.unit.mock_reply(), None),
        Mode::Copilot => {
            // Nobody should pay for verdicts that cannot be delivered.
            Verdicts::have_room_for(&admitted.unit.names())
                .map_err(|cause| Course::Unrepresentable { was_called: false, cause })?;
            let copilot = Copilot::prepare(admitted, store, watch).map_err(Course::NotStarted)?;
            (copilot.answer(watch)?, Some(copilot))
        }
    };
    let shared = Arc::clone(admitted);
    let graded = watch.race(move || shared.unit.grade(&output)).map_err(Course::Broken)?;
    let verdicts = Verdicts::new(graded)
        .map_err(|cause| Course::Unrepresentable { was_called: true, cause })?;
    let closed = copilot.map_or(Ok(()), Copilot::close);
    Ok(match watch.check().and(closed.map_err(Stop::from)) {
        Ok(()) => Course::Graded(verdicts),
        Err(stop) => Course::BadlyEnded(verdicts, stop),
    })
}
