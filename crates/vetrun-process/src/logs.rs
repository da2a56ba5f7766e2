//! A child's logs: always drained, so that it never blocks on them, and kept only in part.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::event::PollFlags;
use rustix::io::{Errno, ioctl_fionbio};

use crate::system;

/// What a pipe holds by default.
const READ_BYTES: usize = 64 << 10;
/// Enough to empty the largest pipe, and a bound when a child writes as fast as we read.
const READS_TO_CATCH_UP: usize = 17;

/// One stream, so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Log {
    pub head: Vec<u8>,
    pub total_bytes: u64,
    /// Whether every writer has closed it.
    pub is_complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Logs {
    pub stdout: Log,
    pub stderr: Log,
}

/// A thread that reads the streams until they end or this is dropped.
#[derive(Debug)]
pub(crate) struct Drain {
    streams: Arc<[Stream; 2]>,
    _keeps_thread: PipeWriter,
}

#[derive(Debug)]
struct Stream {
    source: Option<OwnedFd>,
    head_bytes: usize,
    /// Held across a read, so that two readers keep the bytes in order.
    log: Mutex<Log>,
}

impl Drain {
    pub(crate) fn start(
        stdout: Option<OwnedFd>,
        stderr: OwnedFd,
        head_bytes: usize,
    ) -> io::Result<Self> {
        let streams = Arc::new([stdout, Some(stderr)].map(|source| {
            let log = Log { is_complete: source.is_none(), ..Log::default() };
            Stream { source, head_bytes, log: Mutex::new(log) }
        }));
        for source in streams.iter().filter_map(|stream| stream.source.as_ref()) {
            ioctl_fionbio(source, true)?;
        }
        let (dropped, _keeps_thread) = io::pipe()?;
        let shared = Arc::clone(&streams);
        std::thread::Builder::new().name("logs".into()).spawn(move || drain(&shared, &dropped))?;
        Ok(Self { streams, _keeps_thread })
    }

    /// With all that the child wrote before this call.
    pub(crate) fn so_far(&self) -> Logs {
        let [stdout, stderr] = self.streams.each_ref().map(|stream| {
            let _ = (0..READS_TO_CATCH_UP).all(|_| stream.read());
            stream.log().clone()
        });
        Logs { stdout, stderr }
    }
}

fn drain([stdout, stderr]: &[Stream; 2], dropped: &PipeReader) {
    loop {
        let [out, err] = [stdout, stderr].map(|stream| {
            stream.source.as_ref().filter(|_| !stream.log().is_complete).map(AsFd::as_fd)
        });
        if out.is_none() && err.is_none() {
            return;
        }
        let watched = [out, err, Some(dropped.as_fd())].map(|fd| (fd, PollFlags::IN));
        let Ok([printed, complained, false]) = system::wait_for(watched, None) else { return };
        if printed {
            stdout.read();
        }
        if complained {
            stderr.read();
        }
    }
}

impl Stream {
    /// Reads once, and says whether there may be more.
    fn read(&self) -> bool {
        let Some(source) = &self.source else { return false };
        let mut buffer = [std::mem::MaybeUninit::uninit(); READ_BYTES];
        let mut log = self.log();
        match rustix::io::read(source, &mut buffer) {
            Err(Errno::INTR) => return true,
            Err(Errno::AGAIN) => {}
            Ok(([], _)) | Err(_) => log.is_complete = true,
            Ok((bytes, _)) => {
                let room = self.head_bytes - log.head.len();
                log.head.extend_from_slice(&bytes[..room.min(bytes.len())]);
                log.total_bytes += bytes.len() as u64;
                return true;
            }
        }
        false
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
