//! A request to stop that wakes every wait.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
}

impl AsFd for Interrupt {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wakes.as_fd()
    }
}
