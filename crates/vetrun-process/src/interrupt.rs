//! A request to stop that wakes every wait.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Once raised it stays raised.
#[derive(Debug)]
pub struct Interrupt {
    raised: Arc<AtomicBool>,
    /// Never read, so that it stays ready for every `poll`.
    wakes: UnixStream,
    bell: UnixStream,
}

impl Interrupt {
    /// One that only [`Interrupt::raise`] raises.
    pub fn new() -> io::Result<Self> {
        let (wakes, bell) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        Ok(Self { raised: Arc::default(), wakes, bell })
    }

    /// One that Ctrl-C, `kill` and a closed terminal raise too.
    pub fn on_signals() -> io::Result<Self> {
        let interrupt = Self::new()?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // Under `nohup` a closed terminal is meant to change nothing.
            if signal == SIGHUP && crate::system::is_ignored(signal) {
                continue;
            }
            signal_hook::flag::register(signal, Arc::clone(&interrupt.raised))?;
            signal_hook::low_level::pipe::register(signal, interrupt.bell.try_clone()?)?;
        }
        Ok(interrupt)
    }

    pub fn raise(&self) {
        self.raised.store(true, Ordering::SeqCst);
        // This fails only when the socket is full, and then it has been rung already.
        let _ = (&self.bell).write(&[0]);
    }

    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::SeqCst)
    }

    /// Sleeps until one of them is raised or the deadline passes. A signal can wake it sooner.
    pub fn wait_for_any(interrupts: &[&Self], deadline: Option<Instant>) -> io::Result<()> {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let left = left.map(Timespec::try_from).transpose().map_err(io::Error::other)?;
        let watch = |interrupt| PollFd::new(interrupt, PollFlags::IN);
        match poll(&mut Vec::from_iter(interrupts.iter().copied().map(watch)), left.as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

impl AsFd for Interrupt {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wakes.as_fd()
    }
}
