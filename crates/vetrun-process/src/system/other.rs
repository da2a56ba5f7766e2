//! Other Unix systems: a child's process group is ended, and nothing is confined.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::Pid;

use crate::wire::Launch;
use crate::{Channel, Enforced, Restrained, Restraints, Sandbox};

pub(crate) fn running_program() -> io::Result<PathBuf> {
    crate::own_program()
}

pub(crate) fn close_inherited_descriptors() {}

pub(crate) fn adopt_orphans() -> bool {
    false
}

pub(crate) fn children() -> Vec<Pid> {
    Vec::new()
}

pub(crate) fn drop_privileges() -> bool {
    false
}

pub(crate) fn enforceable() -> Enforced {
    Enforced::default()
}

pub(crate) fn sandbox_rules(_: &Sandbox, _: &[&Path]) -> io::Result<Option<OwnedFd>> {
    Ok(None)
}

pub(crate) fn cpu_time(_: Pid) -> Option<Duration> {
    None
}

pub(crate) fn peak_memory(_: Pid) -> Option<u64> {
    None
}

pub(crate) fn restrained(_: Pid, _: Restraints) -> Option<Restrained> {
    Some(Restrained::default())
}

#[expect(clippy::disallowed_methods, reason = "this is where children are spawned")]
pub(crate) fn spawn(
    launch: Launch,
    [stdin, stdout, stderr]: [OwnedFd; 3],
    aside: Option<[OwnedFd; 2]>,
    _: Option<OwnedFd>,
) -> io::Result<Pid> {
    let mut command = std::process::Command::new(launch.program);
    command.args(launch.args).env_clear().envs(launch.environment).current_dir(launch.directory);
    let umask = launch.umask;
    if umask.is_some() || aside.is_some() {
        let settle = move || {
            if let Some(umask) = umask {
                rustix::process::umask(rustix::fs::Mode::from_bits_truncate(umask as _));
            }
            for (number, pipe) in Channel::ASIDE.into_iter().zip(aside.iter().flatten()) {
                // SAFETY: the pipe is open, and above both numbers, which a keeper holds itself.
                if unsafe { libc::dup2(pipe.as_raw_fd(), number) } == -1 {
                    return Err(io::Error::last_os_error());
                }
            }
            Ok(())
        };
        // SAFETY: `settle` makes only calls that are safe between fork and exec.
        unsafe { command.pre_exec(settle) };
    }
    Ok(Pid::from_child(
        &command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0).spawn()?,
    ))
}
