//! Results go to stdout, and all else to stderr.

use std::io::{self, BufWriter, Write};

use anstyle::{AnsiColor, Style};
use vetrun_input::Problems;

use crate::terminal::inert;
use crate::{Error, Failure};

/// Writes a result for people, with colour if stdout shows it.
pub fn text(write: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Failure> {
    deliver(anstream::stdout().lock(), write)
}

/// Writes a result for programs, byte for byte.
pub fn data(write: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Failure> {
    deliver(io::stdout().lock(), write)
}

pub fn deliver(
    sink: impl Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Failure> {
    let mut out = BufWriter::new(sink);
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        // A reader such as `head` has what it wanted, and the exit code still gives the verdict.
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

pub fn note(message: &str) {
    tell(format_args!("{}\n", inert(message)));
}

pub fn warning(message: &str) {
    labelled(AnsiColor::Yellow, "warning", message);
}

pub fn error(cause: &str, next_step: &str) {
    labelled(AnsiColor::Red, "error", cause);
    labelled(AnsiColor::Cyan, " help", next_step);
}

pub fn problems(problems: &Problems) {
    tell(format_args!("{problems:#}"));
}

fn labelled(colour: AnsiColor, label: &str, message: &str) {
    let style = Style::new().fg_color(Some(colour.into())).bold();
    tell(format_args!("{style}{label}{style:#}: {}\n", inert(message)));
}

/// With stderr closed there is nobody left to tell.
fn tell(message: std::fmt::Arguments<'_>) {
    let _ = anstream::stderr().write_all(message.to_string().as_bytes());
}
