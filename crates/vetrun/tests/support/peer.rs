//! A program of ours that answers each line with a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use super::Project;

pub(crate) struct Peer {
    child: Child,
    replies: BufReader<ChildStdout>,
    _project: Project,
}

impl Peer {
    pub(crate) fn start(args: &str) -> Self {
        let project = Project::new();
        let mut child = project.command(args).stdin(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        Self { child, replies, _project: project }
    }

    /// A string goes as it is.
    pub(crate) fn ask(&mut self, message: &Value) -> Value {
        let line = message.as_str().map_or_else(|| message.to_string(), str::to_owned) + "\n";
        self.child.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
        self.reply()
    }

    /// Null once it has ended.
    pub(crate) fn reply(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        if line.is_empty() { Value::Null } else { serde_json::from_str(&line).unwrap() }
    }

    pub(crate) fn close(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}
