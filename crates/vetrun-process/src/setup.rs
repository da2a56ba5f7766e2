//! What a child that is talked to at length may ask for, beyond its command.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::MAX_OUTPUT_BYTES;

/// The default asks for nothing, and so costs nothing.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub channel: Channel,
    /// The most that a line may hold, with its end. A longer one is heard as a flood.
    pub line_limit: usize,
    /// Whether a child that closes its side of the channel is heard to end, though it lives on.
    pub ends_at_hangup: bool,
    /// Makes logs of the standard streams that are not the channel. A thread drains them, and
    /// keeps this many bytes of the start of each.
    pub log_head: Option<usize>,
    /// Whether its CPU time, its peak memory and its restraints will be asked for.
    pub is_measured: bool,
    pub umask: Option<u32>,
    pub restraints: Restraints,
    pub stopping: Stopping,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            channel: Channel::Standard,
            line_limit: MAX_OUTPUT_BYTES,
            ends_at_hangup: false,
            log_head: None,
            is_measured: false,
            umask: None,
            restraints: Restraints::default(),
            stopping: Stopping { with_sigint: false, grace: Duration::from_secs(1) },
        }
    }
}

/// Where a child reads what is sent, and writes the lines that are heard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channel {
    /// Stdin and stdout.
    Standard,
    /// Two more pipes. Stdin is empty, and stdout and stderr are logs.
    Aside,
}

impl Channel {
    /// The descriptors that a child reads and writes, when its channel is [`Channel::Aside`].
    pub const ASIDE: [i32; 2] = [3, 4];
}

/// Limits on a child. Each of its descendants inherits them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restraints {
    pub cpus: Option<Cpus>,
    /// The private memory that each process may map. Unlike a limit on its address space, this
    /// lets a runtime reserve more than it will use.
    pub memory_bytes: Option<u64>,
}

/// Some of the processors that vetrun itself may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cpus {
    pub count: usize,
    /// Children in different seats get different processors, for as long as there are enough.
    pub seat: usize,
}

/// Which restraints the system holds a child to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Restrained {
    pub cpus: bool,
    pub memory: bool,
}

/// How a child's group is asked to stop, before SIGKILL.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stopping {
    /// In place of SIGTERM.
    pub with_sigint: bool,
    pub grace: Duration,
}
