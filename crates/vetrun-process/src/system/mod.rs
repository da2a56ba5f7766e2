//! The operating system's side. Linux has all of it; other Unix systems get process groups.

#![allow(unsafe_code, reason = "these calls have no safe wrapper")]

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod platform;

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use std::time::Instant;

pub(crate) use platform::{
    adopt_orphans, children, close_inherited_descriptors, cpu_time, drop_privileges, enforceable,
    peak_memory, restrained, running_program, sandbox_rules, spawn,
};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// Waits until one of the descriptors that are present is ready, a signal comes or the deadline
/// passes, and says which are ready.
pub(crate) fn wait_for<const N: usize>(
    wanted: [(Option<BorrowedFd<'_>>, PollFlags); N],
    deadline: Option<Instant>,
) -> io::Result<[bool; N]> {
    let mut watched: Vec<PollFd<'_>> = wanted
        .iter()
        .filter_map(|(fd, event)| Some(PollFd::from_borrowed_fd((*fd)?, *event)))
        .collect();
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    match poll(&mut watched, left.and_then(|left| Timespec::try_from(left).ok()).as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut ready = watched.iter().map(|watched| !watched.revents().is_empty());
    Ok(wanted.map(|(fd, _)| fd.is_some() && ready.next() == Some(true)))
}

pub(crate) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    }
}

pub(crate) fn lock_first_byte(file: &File) -> io::Result<()> {
    first_byte_lock(file, libc::F_OFD_SETLK).map(drop)
}

pub(crate) fn first_byte_is_locked(file: &File) -> io::Result<bool> {
    Ok(first_byte_lock(file, libc::F_OFD_GETLK)?.l_type != libc::F_UNLCK as libc::c_short)
}

fn first_byte_lock(file: &File, operation: i32) -> io::Result<libc::flock> {
    // SAFETY: all zeroes is a valid `flock`.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_WRLCK as libc::c_short;
    lock.l_len = 1;
    // SAFETY: the descriptor is open, and both operations take a pointer to a `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), operation, &mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}
