//! Other Unix systems: a child's process group is ended, and nothing is confined.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use crate::wire::Launch;
use crate::{Enforced, Sandbox};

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

#[expect(clippy::disallowed_methods, reason = "this is where children are spawned")]
pub(crate) fn spawn(
    launch: Launch,
    [stdin, stdout, stderr]: [OwnedFd; 3],
    _: Option<OwnedFd>,
) -> io::Result<Pid> {
    let mut command = std::process::Command::new(launch.program);
    command.args(launch.args).env_clear().envs(launch.environment).current_dir(launch.directory);
    Ok(Pid::from_child(
        &command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0).spawn()?,
    ))
}
