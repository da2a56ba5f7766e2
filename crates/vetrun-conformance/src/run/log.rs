//! Gathers an attempt's evidence as it comes.

use std::io;

use vetrun_engine::{Attempt, AttemptRecord, Ending, Evidence, Measurements};
use vetrun_process::{Changes, Enforced, Folders, Output, Tree};

use crate::evidence::{self, Exchange, HttpRequest, Role, Step, Transcript};

/// So much is kept of the stdout of a process that was cut short, which no assertion will read.
const SAMPLE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Log {
    pub(super) transcript: Transcript,
    evidence: Evidence,
    enforced: Option<Enforced>,
}

impl Log {
    /// `is_lone` for the one process that a case without `parallel` is about.
    pub(super) fn step(&mut self, role: Role, args: Vec<String>, output: Output, is_lone: bool) {
        let Output { ending, mut stdout, stderr, stderr_is_cut, enforced } = output;
        if matches!(ending, vetrun_process::Ending::TimedOut | vetrun_process::Ending::Flooded) {
            stdout.truncate(SAMPLE_BYTES);
            stdout.shrink_to_fit();
        }
        let number = self.transcript.steps.len() + 1;
        let prefix = if is_lone { String::new() } else { format!("steps/{number}/") };
        let step = Step { role, args, ending, prefix, stderr_is_cut };
        self.keep(step.stdout_part(), stdout);
        self.keep(step.stderr_part(), stderr);
        self.transcript.steps.push(step);
        self.enforced = self.enforced.into_iter().chain(enforced).reduce(Enforced::and);
    }

    /// The last step's stdout and stderr.
    pub(super) fn last_streams(&self) -> [&[u8]; 2] {
        [Step::stdout_part, Step::stderr_part].map(|name| {
            let part = self.transcript.steps.last().and_then(|step| self.evidence.get(&name(step)));
            part.map_or(&[][..], Vec::as_slice)
        })
    }

    pub(super) fn exchange(&mut self, request: HttpRequest, reply: Result<(u16, Vec<u8>), String>) {
        let name = evidence::reply(self.transcript.exchanges.len());
        let status = reply.map(|(status, body)| {
            self.keep(name, body);
            status
        });
        self.transcript.exchanges.push(Exchange { request, status });
    }

    /// All of it is kept, so that a later assertion can be about any file.
    pub(super) fn workspace(&mut self, start: &Tree, folders: &Folders) -> io::Result<()> {
        let (changes, contents) = Changes::find(start, &folders.workspace, &[]);
        if changes != Changes::default() {
            self.keep(evidence::CHANGES.to_owned(), serde_json::to_vec(&changes)?);
        }
        self.evidence.extend(contents.into_iter().map(|(id, bytes)| (evidence::file(&id), bytes)));
        Ok(())
    }

    pub(super) fn close(mut self, ending: Ending, seconds: f64) -> io::Result<Attempt> {
        self.keep(evidence::TRANSCRIPT.to_owned(), serde_json::to_vec(&self.transcript)?);
        let record =
            AttemptRecord::new(ending, Measurements { seconds, ..Measurements::default() });
        Ok(Attempt {
            record: AttemptRecord { enforced: self.enforced, ..record },
            evidence: self.evidence,
        })
    }

    fn keep(&mut self, name: String, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.evidence.insert(name, bytes);
        }
    }
}
