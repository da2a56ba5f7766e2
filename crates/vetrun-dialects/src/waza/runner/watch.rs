//! Keeps the main thread free to answer a signal or a deadline, whatever the work is blocked on.

use std::io;
use std::sync::Arc;
use std::thread::{self, Builder};
use std::time::{Duration, Instant};

use vetrun_process::Interrupt;

use super::terminal::Stop;

pub(super) struct Watch {
    signals: Interrupt,
    deadline: Option<Instant>,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Fault(error.to_string())
    }
}

impl Watch {
    pub(super) fn for_signals() -> io::Result<Self> {
        Ok(Self { signals: Interrupt::on_signals()?, deadline: None })
    }

    /// One that no signal stops.
    pub(super) fn for_only(time: Duration) -> io::Result<Self> {
        Ok(Self { signals: Interrupt::new()?, deadline: Instant::now().checked_add(time) })
    }

    /// Of several deadlines the first holds.
    pub(super) fn limit(&mut self, since: Instant, time: Duration) {
        self.deadline = self.deadline.into_iter().chain(since.checked_add(time)).min();
    }

    /// A deadline outranks a signal.
    pub(super) fn check(&self) -> Result<(), Stop> {
        if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            Err(Stop::Timeout)
        } else if self.signals.is_raised() {
            Err(Stop::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Does work that holds nothing outside this process. If it is stopped it is left behind.
    pub(super) fn race<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Stop> {
        let done = Arc::new(Interrupt::new()?);
        let worker = Builder::new().spawn(ringing(&done, work))?;
        self.wait_for(&done)?;
        worker.join().map_err(|_| self.crashed())
    }

    /// Does work that has to clean up. If it is stopped, it is told through `interrupt` and awaited.
    pub(super) fn see_out<T: Send>(
        &self,
        interrupt: &Interrupt,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T, Stop> {
        let done = Arc::new(Interrupt::new()?);
        thread::scope(|scope| {
            let worker = Builder::new().spawn_scoped(scope, ringing(&done, work))?;
            if self.wait_for(&done).is_err() {
                interrupt.raise();
            }
            worker.join().map_err(|_| self.crashed())
        })
    }

    /// Why the run stops, given that this went wrong. A signal or a deadline outranks it.
    pub(super) fn fault(&self, cause: String) -> Stop {
        self.check().err().unwrap_or(Stop::Fault(cause))
    }

    fn wait_for(&self, done: &Interrupt) -> Result<(), Stop> {
        loop {
            self.check()?;
            if done.is_raised() {
                return Ok(());
            }
            Interrupt::wait_for_any(&[done, &self.signals], self.deadline)?;
        }
    }

    fn crashed(&self) -> Stop {
        self.fault("vetrun crashed; please report what it wrote to stderr".to_owned())
    }
}

/// The same work, which raises `done` however it ends.
fn ringing<T, Work: FnOnce() -> T>(
    done: &Arc<Interrupt>,
    work: Work,
) -> impl FnOnce() -> T + use<T, Work> {
    struct Bell(Arc<Interrupt>);

    impl Drop for Bell {
        fn drop(&mut self) {
            self.0.raise();
        }
    }

    let bell = Bell(Arc::clone(done));
    move || {
        let _rings_at_the_end = bell;
        work()
    }
}
