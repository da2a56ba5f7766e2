//! The three modes of output, diagnostics and exit codes.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use vetrun_metewand::authoring::Refusal;
use vetrun_metewand::record::{Envelope, EnvelopeKind};
use vetrun_metewand::{Diagnostic, Rejection};
use vetrun_report::{console, write_json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Success = 0,
    /// Bad usage, or an operation that is not supported.
    Usage = 2,
    /// An invalid repository, plan or stored evidence; a failed worker check.
    Invalid = 3,
    /// A missing input, or an unknown identity.
    Unavailable = 4,
    /// A failed attempt or materialization; a missing or corrupt object.
    Failed = 5,
    Internal = 70,
    Io = 74,
    Interrupted = 130,
}

/// Why a command stops without its result.
#[derive(Debug)]
pub(super) enum Stop {
    Refused(Exit, Box<Diagnostic>),
    /// Help was printed, or nobody reads on, which Metewand takes for success.
    Done,
}

impl Exit {
    pub(super) fn with(self, diagnostic: Diagnostic) -> Stop {
        Stop::Refused(self, Box::new(diagnostic))
    }

    pub(super) fn because(self, code: &str, message: impl std::fmt::Display) -> Stop {
        self.with(Diagnostic::new(code, message))
    }
}

impl From<Box<Rejection>> for Stop {
    fn from(rejection: Box<Rejection>) -> Self {
        let exit = if rejection.is_unavailable { Exit::Unavailable } else { Exit::Invalid };
        exit.with(rejection.diagnostic)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Request(diagnostic) => Exit::Usage.with(diagnostic),
            Refusal::Manifest(diagnostic) => Exit::Invalid.with(diagnostic),
            Refusal::Io(diagnostic) => Exit::Io.with(diagnostic),
        }
    }
}

/// Refuses what Metewand can do and vetrun cannot, such as "the `uv` environment `python`".
pub(super) fn unsupported(what: impl std::fmt::Display) -> Stop {
    let diagnostic =
        Diagnostic::new("unsupported_operation", format!("vetrun does not support {what}"));
    Exit::Usage
        .with(diagnostic.with_remediation("docs/metewand.md lists what differs from Metewand"))
}

/// What `--output` chose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Output {
    #[default]
    Human,
    Json,
    Jsonl,
}

impl Output {
    /// Prints a command's last word: `data`, which names its `command`, or what `human` writes.
    /// Text from users and workers must go through `inert` there.
    pub(super) fn result(
        self,
        data: &impl Serialize,
        human: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Stop> {
        match self {
            Self::Human => deliver(|out| human(out)),
            _ => self.envelope(EnvelopeKind::Result, data),
        }
    }

    /// Prints an event at once in `jsonl` mode, and nothing in the others.
    pub(super) fn event(self, data: &impl Serialize) -> Result<(), Stop> {
        if self == Self::Jsonl { self.envelope(EnvelopeKind::Event, data) } else { Ok(()) }
    }

    /// Tells why a command stopped, and gives its exit code.
    pub(super) fn conclude(self, command: &str, stop: Stop) -> Exit {
        let Stop::Refused(exit, mut diagnostic) = stop else { return Exit::Success };
        if matches!(&*diagnostic.code, "repository_check_failed" | "logical_planning_failed") {
            *diagnostic = diagnostic.with_detail("command", command);
        }
        if self != Self::Human {
            // The exit code and stderr still say it.
            let _ = self.envelope(EnvelopeKind::Diagnostic, &diagnostic);
        }
        tell(&diagnostic);
        exit
    }

    fn envelope(self, kind: EnvelopeKind, data: &impl Serialize) -> Result<(), Stop> {
        let envelope = Envelope::new(kind, data);
        deliver(|out| match self {
            Self::Jsonl => {
                serde_json::to_writer(&mut *out, &envelope)?;
                writeln!(out)
            }
            _ => write_json(out, &envelope),
        })
    }
}

fn deliver(
    write: impl FnOnce(&mut BufWriter<io::StdoutLock<'_>>) -> io::Result<()>,
) -> Result<(), Stop> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::Done,
        _ => Exit::Io.because("output_write_failed", format!("cannot write the output: {error}")),
    })
}

/// Writes a diagnostic as prose on stderr.
pub(super) fn tell(diagnostic: &Diagnostic) {
    tell_as("error", 0, diagnostic);
}

fn tell_as(label: &str, depth: usize, diagnostic: &Diagnostic) {
    let Diagnostic { code, message, source_span, affected_ids, causes, remediation, .. } =
        diagnostic;
    let indent = "  ".repeat(depth);
    console::note(&format!("{indent}{label}[{code}]: {message}"));
    if let Some(span) = source_span {
        console::note(&format!("{indent}  --> {}:{}:{}", span.path, span.line, span.column));
    }
    affected_ids.iter().for_each(|id| console::note(&format!("{indent}  affects: {id}")));
    causes.iter().for_each(|cause| tell_as("caused by", depth + 1, cause));
    if let Some(next_step) = remediation {
        console::note(&format!("{indent}  help: {next_step}"));
    }
}
