//! Other Unix systems: a child's process group is ended, and nothing is confined.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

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

pub(super) fn enter_child(_: Option<&OwnedFd>) -> io::Result<()> {
    Ok(())
}
