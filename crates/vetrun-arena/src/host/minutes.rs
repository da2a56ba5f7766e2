//! The host's side of the talk with one peer: it numbers the requests, reads the replies, and
//! writes both down.

use std::fmt;

use vetrun_engine::Secrets;
use vetrun_spellbench::json::{Canonical, Mismatch, Object};

use super::channel::{Reply, Silence};
use super::transcript::{Direction, write_row};

/// Of a line that is no message, the transcript keeps this much.
const RAW_LINE_BYTES: usize = 4 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Engine,
    Agent,
}

impl Role {
    /// Those of its requests and of its replies.
    pub(crate) fn directions(self) -> (Direction, Direction) {
        match self {
            Self::Engine => (Direction::HostToEngine, Direction::EngineToHost),
            Self::Agent => (Direction::HostToAgent, Direction::AgentToHost),
        }
    }
}

pub(crate) struct Minutes<'a> {
    role: Role,
    secrets: &'a Secrets,
    requests: u64,
    /// The rows that the transcript has not taken yet.
    pub(crate) rows: Vec<u8>,
    /// The last reply that was a strict JSON object.
    pub(crate) reply: Canonical,
}

/// Why a request has no answer.
#[derive(Debug)]
pub(crate) enum Lapse {
    Silent(Silence),
    /// The line is not a strict JSON object.
    Unreadable(Mismatch),
    Malformed(Mismatch),
}

/// Completes a sentence that starts with the request. It names no time and no process, so that
/// the ledger is the same in each run.
impl fmt::Display for Lapse {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silent(Silence::TimedOut) => write!(formatter, "was not answered in time"),
            Self::Silent(Silence::Gone) => {
                write!(formatter, "was not answered: the process is gone")
            }
            Self::Silent(Silence::Overlong) => write!(formatter, "got a line of over 8 MiB"),
            Self::Unreadable(flaw) => write!(formatter, "got no strict JSON object: {flaw}"),
            Self::Malformed(flaw) => write!(formatter, "got a malformed answer: {flaw}"),
        }
    }
}

impl<'a> Minutes<'a> {
    pub(crate) fn new(role: Role, secrets: &'a Secrets) -> Self {
        Self { role, secrets, requests: 0, rows: Vec::new(), reply: Canonical::default() }
    }

    /// A bot's ids count its own requests alone, and so tell it nothing of the other seat.
    pub(crate) fn next_id(&mut self) -> String {
        self.requests += 1;
        match self.role {
            Role::Engine => format!("h-{}", self.requests),
            Role::Agent => format!("r-{}", self.requests - 1),
        }
    }

    /// Gives the reply and how many milliseconds it took.
    pub(crate) fn note<'r>(
        &mut self,
        request: &[u8],
        reply: Reply<'r>,
    ) -> Result<(Object<'r>, u64), Lapse> {
        let (outward, inward) = self.role.directions();
        write_row(outward, request, &mut self.rows);
        let (line, elapsed_ms) = match reply {
            Reply::Line { line, elapsed_ms } => (line, elapsed_ms),
            Reply::None(silence) => return Err(Lapse::Silent(silence)),
        };
        let message = Object::from_line(line).map_err(|flaw| {
            let line = self.secrets.masked(line.trim_ascii_end());
            let text = String::from_utf8_lossy(&line[..line.len().min(RAW_LINE_BYTES)]);
            write_row(inward, serde_json::Value::from(text).to_string().as_bytes(), &mut self.rows);
            Lapse::Unreadable(flaw)
        })?;
        self.reply.set(&message);
        let text = match self.role {
            // The digest is over these very bytes.
            Role::Engine => self.reply.as_bytes().into(),
            Role::Agent => self.secrets.masked(self.reply.as_bytes()),
        };
        write_row(inward, &text, &mut self.rows);
        Ok((message, elapsed_ms))
    }
}
