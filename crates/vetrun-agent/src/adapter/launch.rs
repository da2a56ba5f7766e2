//! What an adapter is given to start its agent, and what it gives back.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use vetrun_process::Folders;

use crate::suite::Arm;

/// Stands in for a key before the scripted model, which asks for none.
pub(crate) const NO_KEY: &str = "unused";

pub(crate) struct Launch<'a> {
    /// An adapter passes on its `deny` and `args`. vetrun enforces `max_turns` too, but an
    /// agent that can stop itself does so more cleanly.
    pub(crate) arm: &'a Arm,
    pub(crate) model: Option<&'a str>,
    /// A judge gets no tool that can be taken away, and its prompt must reach the model as text.
    pub(crate) is_judge: bool,
    pub(crate) prompt: &'a str,
    /// For a follow-up, the id of the session to continue.
    pub(crate) resume: Option<&'a str>,
    pub(crate) folders: &'a Folders,
    pub(crate) provider: Provider<'a>,
    pub(crate) servers: &'a [ServerLink],
    /// This attempt's copies of the arm's plugins.
    pub(crate) plugins: &'a [PathBuf],
}

impl Launch<'_> {
    /// Writes a file below the agent's home, following no link that the agent may have left.
    pub(super) fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> io::Result<()> {
        self.folders.write_in_home(path.as_ref(), contents.as_ref())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Provider<'a> {
    /// The scripted model, at this base URL. It serves every API below any path.
    Scripted(&'a str),
    /// The user's own, with those of the profile's sign-in variables that are set.
    Real(&'a BTreeMap<String, String>),
}

/// An MCP server as the agent sees it: always a command that speaks over stdio.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ServerLink {
    pub(crate) name: String,
    pub(crate) command: String,
    pub(crate) args: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Invocation {
    pub(crate) args: Vec<OsString>,
    /// Set after the suite's own, so that they hold.
    pub(crate) variables: Vec<(OsString, OsString)>,
    pub(crate) stdin: Vec<u8>,
}

impl Invocation {
    /// The prompt goes through stdin, where it stays as it is and no other trial can read it.
    pub(super) fn with_prompt(prompt: &str) -> Self {
        Self { stdin: prompt.into(), ..Self::default() }
    }

    pub(super) fn args<T: Into<OsString>>(&mut self, args: impl IntoIterator<Item = T>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }

    pub(super) fn set_all(&mut self, variables: &BTreeMap<String, String>) {
        variables.iter().for_each(|(name, value)| self.set(name, value));
    }
}
