//! Both ends of a child's streams.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::buffer::spare_capacity;
use rustix::io::{Errno, ioctl_fionbio};

use crate::logs::Drain;
use crate::{Channel, MAX_OUTPUT_BYTES, Setup};

const READ_BYTES: usize = 64 << 10;

/// Our ends, none of which blocks.
pub(crate) struct Ends {
    pub(crate) input: OwnedFd,
    pub(crate) output: Stream,
    /// Closed from the start when stderr is a log.
    pub(crate) stderr: Stream,
    pub(crate) logs: Option<Drain>,
}

/// Gives our ends, and the child's in the order of their numbers.
pub(crate) fn connect(setup: &Setup, is_sealed: bool) -> io::Result<(Ends, Vec<OwnedFd>)> {
    let pipe = || io::pipe().map(|(from, to)| (OwnedFd::from(from), OwnedFd::from(to)));
    let (childs_input, input) = pipe()?;
    let (stderr, childs_stderr) = pipe()?;
    let (output, childs_output) = match is_sealed {
        true => UnixStream::pair().map(|(from, to)| (from.into(), to.into()))?,
        false => pipe()?,
    };
    ioctl_fionbio(&input, true)?;
    let (stdout, childs) = match setup.channel {
        Channel::Standard => (None, vec![childs_input, childs_output, childs_stderr]),
        Channel::Aside => {
            let (nothing, (stdout, childs_stdout)) = (File::open("/dev/null")?.into(), pipe()?);
            (Some(stdout), vec![nothing, childs_stdout, childs_stderr, childs_input, childs_output])
        }
    };
    let (stderr, logs) = match (stdout, setup.log_head) {
        (None, None) => (Stream::new(stderr)?, None),
        (stdout, head) => {
            (Stream::default(), Some(Drain::start(stdout, stderr, head.unwrap_or(0))?))
        }
    };
    Ok((Ends { input, output: Stream::new(output)?, stderr, logs }, childs))
}

#[derive(Debug, Default)]
pub(crate) struct Stream {
    source: Option<OwnedFd>,
    pub(crate) bytes: Vec<u8>,
}

impl Stream {
    fn new(source: OwnedFd) -> io::Result<Self> {
        ioctl_fionbio(&source, true)?;
        Ok(Self { source: Some(source), bytes: Vec::new() })
    }

    /// `None` once it has ended.
    pub(crate) fn source(&self) -> Option<BorrowedFd<'_>> {
        self.source.as_ref().map(AsFd::as_fd)
    }

    /// Reads once, and says whether that brought anything.
    pub(crate) fn fill(&mut self) -> bool {
        let Some(source) = &self.source else { return false };
        self.bytes.reserve(READ_BYTES);
        match rustix::io::read(source, spare_capacity(&mut self.bytes)) {
            Ok(1..) | Err(Errno::INTR) => return true,
            Err(Errno::AGAIN) => {}
            Ok(0) | Err(_) => self.source = None,
        }
        false
    }

    pub(crate) fn drain_and_close(&mut self) {
        while self.bytes.len() <= MAX_OUTPUT_BYTES && self.fill() {}
        self.source = None;
    }
}
