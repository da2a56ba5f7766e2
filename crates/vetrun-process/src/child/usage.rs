//! What the system knows of a live child whose setup says that it is measured.

use std::time::Duration;

use rustix::process::Pid;

use crate::{Child, Restrained, system};

impl Child<'_> {
    /// The CPU time of a measured child's own threads, while it lives.
    pub fn cpu_time(&mut self) -> Option<Duration> {
        system::cpu_time(self.pid()?)
    }

    /// The most memory that a measured child has had resident, while it lives.
    pub fn peak_memory(&mut self) -> Option<u64> {
        system::peak_memory(self.pid()?)
    }

    /// The restraints that a measured child is under at this moment, as the system tells it.
    pub fn restrained(&mut self) -> Option<Restrained> {
        system::restrained(self.pid()?, self.setup.restraints)
    }

    fn pid(&mut self) -> Option<Pid> {
        // A keeper's first word comes as soon as the child runs.
        if self.setup.is_measured && self.pid.is_none() {
            self.take_report();
        }
        self.pid.filter(|_| self.keeper.is_some())
    }
}
