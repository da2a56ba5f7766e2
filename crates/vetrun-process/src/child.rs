//! A running child: a channel of lines, with a deadline on every wait.

use std::collections::VecDeque;
use std::io;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::PollFlags;
use rustix::io::{Errno, ioctl_fionbio};

use crate::supervisor::Keeper;
use crate::wire::{self, Launch, Order, Report};
use crate::{Command, Ending, Enforced, Supervisor, system};

/// The most that one line may hold, and the most that [`Child::run_to_end`] collects.
pub const MAX_OUTPUT_BYTES: usize = 256 << 20;
/// About this much of the end of stderr is kept, since that is where a program says why it died.
const STDERR_TAIL_BYTES: usize = 1 << 20;
const READ_BYTES: usize = 64 << 10;
/// A keeper that has not stopped its child by then is given up.
const KEEPER_PATIENCE: Duration = Duration::from_secs(10);

/// A supervised child. Dropping it ends it and all its descendants.
#[derive(Debug)]
pub struct Child<'a> {
    supervisor: &'a Supervisor,
    /// `None` once the child has ended.
    keeper: Option<Keeper>,
    stdin: Option<OwnedFd>,
    unsent: VecDeque<u8>,
    input_is_complete: bool,
    stdout: Stream,
    /// Stdout before this offset has been handed out as lines.
    heard: usize,
    /// Stdout before this offset holds no further line end, so a long line is scanned once.
    scanned: usize,
    stderr: Stream,
    stderr_is_cut: bool,
    heeds_interrupt: bool,
    sandbox: Enforced,
    ended: (Ending, Option<Enforced>),
}

/// What a wait for a line brought.
#[derive(Debug, PartialEq, Eq)]
pub enum Heard<'a> {
    /// With its line end, which only the last line may lack.
    Line(&'a [u8]),
    /// The child has ended, and every line has been heard.
    End,
    /// The child is still there. To give up on it, pass this to [`Child::finish`].
    Nothing(Ending),
}

/// What is left of a child.
#[derive(Debug)]
pub struct Output {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Whether stderr was so long that its start was dropped.
    pub stderr_is_cut: bool,
    /// Only a keeper that lived to report can say.
    pub enforced: Option<Enforced>,
}

#[derive(Debug)]
struct Stream {
    source: Option<OwnedFd>,
    bytes: Vec<u8>,
}

impl Stream {
    fn new(source: OwnedFd) -> io::Result<Self> {
        ioctl_fionbio(&source, true)?;
        Ok(Self { source: Some(source), bytes: Vec::new() })
    }

    /// Reads once, and says whether that brought anything.
    fn fill(&mut self) -> bool {
        let Some(source) = &self.source else { return false };
        self.bytes.reserve(READ_BYTES);
        match rustix::io::read(source, spare_capacity(&mut self.bytes)) {
            Ok(1..) | Err(Errno::INTR) => return true,
            Err(Errno::AGAIN) => {}
            Ok(0) | Err(_) => self.source = None,
        }
        false
    }

    fn drain_and_close(&mut self) {
        while self.bytes.len() <= MAX_OUTPUT_BYTES && self.fill() {}
        self.source = None;
    }
}

impl<'a> Child<'a> {
    pub(crate) fn start(supervisor: &'a Supervisor, command: Command<'_>) -> io::Result<Self> {
        let pipe = || io::pipe().map(|(from, to)| (OwnedFd::from(from), OwnedFd::from(to)));
        let (childs_stdin, stdin) = pipe()?;
        let (stderr, childs_stderr) = pipe()?;
        let (stdout, childs_stdout) = match command.sealed_stdout {
            true => UnixStream::pair().map(|(from, to)| (from.into(), to.into()))?,
            false => pipe()?,
        };
        ioctl_fionbio(&stdin, true)?;
        let (stdout, stderr) = (Stream::new(stdout)?, Stream::new(stderr)?);
        let rules = match &command.confinement {
            Some((sandbox, own_folders)) => system::sandbox_rules(sandbox, own_folders)?,
            None => None,
        };
        let mut descriptors =
            vec![childs_stdin.as_fd(), childs_stdout.as_fd(), childs_stderr.as_fd()];
        descriptors.extend(rules.as_ref().map(AsFd::as_fd));
        let order = Order::Start(Launch {
            program: command.program.into(),
            args: command.args,
            environment: command.environment,
            directory: command.directory.into(),
            has_rules: rules.is_some(),
        });
        let keeper = supervisor.instruct(command.confinement.is_some(), &order, &descriptors)?;
        let sandbox = rules.as_ref().map(|_| system::enforceable()).unwrap_or_default();
        Ok(Self {
            supervisor,
            keeper: Some(keeper),
            stdin: Some(stdin),
            unsent: VecDeque::new(),
            input_is_complete: false,
            stdout,
            heeds_interrupt: true,
            heard: 0,
            scanned: 0,
            stderr,
            stderr_is_cut: false,
            sandbox,
            ended: (Ending::KeeperLost, None),
        })
    }

    /// Queues input. It is written during waits, so a child that does not read blocks nothing.
    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend(bytes);
    }

    /// Closes stdin once all that was sent is written.
    pub fn close_input(&mut self) {
        self.input_is_complete = true;
    }

    /// Stdin as a plain file, for another thread to write while this one waits for lines.
    pub fn take_input(&mut self) -> io::Result<std::fs::File> {
        let stdin = self.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        ioctl_fionbio(&stdin, false)?;
        Ok(stdin.into())
    }

    /// Waits for the next line of stdout.
    pub fn next_line(&mut self, deadline: Instant) -> io::Result<Heard<'_>> {
        loop {
            let bytes = &self.stdout.bytes;
            let line_end =
                memchr::memchr(b'\n', &bytes[self.scanned..]).map(|at| self.scanned + at + 1);
            self.scanned = line_end.unwrap_or(bytes.len());
            if line_end.is_some() || (self.keeper.is_none() && self.heard < self.scanned) {
                let start = std::mem::replace(&mut self.heard, self.scanned);
                return Ok(Heard::Line(&self.stdout.bytes[start..self.heard]));
            }
            if self.keeper.is_none() {
                return Ok(Heard::End);
            }
            self.stdout.bytes.drain(..self.heard);
            self.scanned -= std::mem::take(&mut self.heard);
            if self.scanned > MAX_OUTPUT_BYTES {
                return Ok(Heard::Nothing(Ending::Flooded));
            }
            // The clock is read before the wait: a child that ended in time, while we were busy or
            // suspended, must get to say so.
            let is_late = Instant::now() >= deadline;
            self.exchange(deadline, self.heeds_interrupt)?;
            let is_interrupted = self.heeds_interrupt && self.supervisor.interrupt().is_raised();
            if self.keeper.is_some() && is_interrupted {
                return Ok(Heard::Nothing(Ending::Interrupted));
            }
            if self.keeper.is_some() && is_late {
                return Ok(Heard::Nothing(Ending::TimedOut));
            }
        }
    }

    /// Closes stdin and collects stdout until the child ends, the deadline passes or `on_line`
    /// has heard enough.
    pub fn run_to_end(
        mut self,
        deadline: Instant,
        mut on_line: impl FnMut(&[u8]) -> ControlFlow<()>,
    ) -> io::Result<Output> {
        self.close_input();
        let mut stdout = Vec::new();
        let cut_short = loop {
            match self.next_line(deadline)? {
                Heard::Line(line) if stdout.len() + line.len() > MAX_OUTPUT_BYTES => {
                    break Some(Ending::Flooded);
                }
                Heard::Line(line) => {
                    stdout.extend_from_slice(line);
                    if on_line(line).is_break() {
                        break Some(Ending::Dismissed);
                    }
                }
                Heard::End => break None,
                Heard::Nothing(reason) => break Some(reason),
            }
        };
        let mut output = self.finish(cut_short);
        if output.ending != Ending::Flooded {
            stdout.append(&mut output.stdout);
        }
        Ok(Output { stdout, ..output })
    }

    /// Ends the child if it still runs. `cut_short` replaces the ending that it would report.
    /// The output holds the stdout that was not heard yet.
    pub fn finish(mut self, cut_short: Option<Ending>) -> Output {
        self.stop();
        let (ending, enforced) = self.ended.clone();
        Output {
            ending: cut_short.unwrap_or(ending),
            stdout: self.stdout.bytes.split_off(self.heard),
            stderr: std::mem::take(&mut self.stderr.bytes),
            stderr_is_cut: self.stderr_is_cut,
            enforced,
        }
    }

    fn stop(&mut self) {
        let Some(keeper) = &self.keeper else { return };
        let deadline = Instant::now() + KEEPER_PATIENCE;
        let mut is_listening = wire::send(&keeper.socket, &Order::Stop, &[]).is_ok();
        while is_listening && self.keeper.is_some() {
            is_listening = Instant::now() < deadline && self.exchange(deadline, false).is_ok();
        }
        if let Some(keeper) = self.keeper.take() {
            self.supervisor.bury(keeper);
        }
    }

    /// Lets it run on after the run is interrupted, as cleaning up must.
    pub fn ignore_interrupt(&mut self) {
        self.heeds_interrupt = false;
    }

    /// Waits until something can be read or written, and does so.
    fn exchange(&mut self, deadline: Instant, interruptible: bool) -> io::Result<()> {
        self.write_input();
        let Some(keeper) = &self.keeper else { return Ok(()) };
        let watchable = [
            (Some(keeper.socket.as_fd()), PollFlags::IN),
            (self.stdout.source.as_ref().map(AsFd::as_fd), PollFlags::IN),
            (self.stderr.source.as_ref().map(AsFd::as_fd), PollFlags::IN),
            (
                self.stdin.as_ref().filter(|_| !self.unsent.is_empty()).map(AsFd::as_fd),
                PollFlags::OUT,
            ),
            (interruptible.then(|| self.supervisor.interrupt().as_fd()), PollFlags::IN),
        ];
        let [reported, printed, complained, ..] = system::wait_for(watchable, Some(deadline))?;
        if printed && self.stdout.bytes.len() <= MAX_OUTPUT_BYTES + READ_BYTES {
            self.stdout.fill();
        }
        if complained && self.stderr.fill() && self.stderr.bytes.len() > 2 * STDERR_TAIL_BYTES {
            // Cut at a line's end, since half a secret would not be recognised and masked.
            let excess = self.stderr.bytes.len() - STDERR_TAIL_BYTES;
            let rest_of_line = memchr::memchr(b'\n', &self.stderr.bytes[excess..]).unwrap_or(0);
            self.stderr.bytes.drain(..excess + rest_of_line);
            self.stderr_is_cut = true;
        }
        if reported {
            self.take_report();
        }
        Ok(())
    }

    fn write_input(&mut self) {
        while let (Some(stdin), false) = (&self.stdin, self.unsent.is_empty()) {
            match rustix::io::write(stdin, self.unsent.as_slices().0) {
                Ok(written) => drop(self.unsent.drain(..written)),
                Err(Errno::AGAIN | Errno::INTR) => return,
                // The child closed its stdin. How it ends will say whether that matters.
                Err(_) => self.unsent.clear(),
            }
        }
        if self.input_is_complete {
            self.stdin = None;
        }
    }

    fn take_report(&mut self) {
        let Some(keeper) = self.keeper.take() else { return };
        match wire::receive::<Report>(&keeper.socket) {
            Ok((report, _)) => {
                let enforced = Enforced {
                    descendants: report.adopts_descendants,
                    privileges: report.dropped_privileges,
                    ..self.sandbox
                };
                self.ended = (report.ending, Some(enforced));
                self.supervisor.release(keeper);
            }
            Err(_) => self.supervisor.bury(keeper),
        }
        // No writer is left, so nobody can hold these open against us.
        self.stdout.drain_and_close();
        self.stderr.drain_and_close();
    }
}

impl Drop for Child<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}
