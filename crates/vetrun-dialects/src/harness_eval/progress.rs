//! Progress on stderr, in harness-eval's four modes.

use std::env;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use vetrun_report::terminal::inert;
use vetrun_report::{Failure, console};

use super::flags::Flags;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Default,
    Quiet,
    Verbose,
    Json,
}

pub(super) struct Progress {
    pub(super) mode: Mode,
    pub(super) paint: Paint,
}

impl Progress {
    pub(super) fn new(flags: &Flags) -> Result<Self, Failure> {
        let modes = [
            ("default", Mode::Default),
            ("quiet", Mode::Quiet),
            ("verbose", Mode::Verbose),
            ("json", Mode::Json),
        ];
        let mode = match flags.choice("progress", &modes)? {
            Some(mode) => mode,
            None if flags.switch("quiet") => Mode::Quiet,
            None if flags.switch("verbose") => Mode::Verbose,
            None => Mode::Default,
        };
        Ok(Self { mode, paint: Paint::of(flags, &io::stderr()) })
    }

    pub(super) fn json(&self, event: &Value) {
        self.line(&event.to_string());
    }

    /// What comes from a user or an agent must have been made [`inert`].
    pub(super) fn line(&self, line: &str) {
        self.write(&format!("{line}\n"));
    }

    /// With stderr closed there is nobody left to tell.
    pub(super) fn write(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// One more step, in the quiet mode.
    pub(super) fn dot(&self, is_ok: bool) {
        self.write(&self.paint.by_result(is_ok, ".", "x"));
    }

    pub(super) fn warn(&self, message: &str) {
        match self.mode {
            Mode::Json => self.json(&json!({"kind": "warning", "message": message})),
            _ => console::warning(message),
        }
    }

    /// Ends a step's line with the time that is left, if any is.
    pub(super) fn remaining(&self, spent_ms: u64, done: u64, total: u64) -> String {
        match spent_ms.checked_div(done).filter(|_| done < total) {
            Some(each) => {
                let left = format!("(~{} remaining)", duration(each.saturating_mul(total - done)));
                format!("  {}", self.paint.with(Style::new().dimmed(), &left))
            }
            None => String::new(),
        }
    }

    /// Ends a step's line with what went wrong.
    pub(super) fn trouble(&self, message: &str) -> String {
        const LONGEST: usize = 80;
        let shown = match message.chars().nth(LONGEST) {
            Some(_) => message.chars().take(LONGEST - 1).chain(['…']).collect(),
            None => message.to_owned(),
        };
        format!("  {}", self.paint.yellow(&format!("— {}", inert(&shown))))
    }
}

/// Colour for one stream, or none.
#[derive(Clone, Copy)]
pub(super) struct Paint(bool);

impl Paint {
    pub(super) fn of(flags: &Flags, stream: &impl IsTerminal) -> Self {
        let choices = [
            (flags.switch("no-color"), false),
            (flags.switch("color"), true),
            (env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()), false),
            (env::var_os("FORCE_COLOR").is_some_and(|value| value != "0"), true),
        ];
        let made = choices.into_iter().find_map(|(is_made, colours)| is_made.then_some(colours));
        Self(made.unwrap_or_else(|| stream.is_terminal()))
    }

    fn with(self, style: Style, text: &str) -> String {
        if self.0 { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    pub(super) fn yellow(self, text: &str) -> String {
        self.with(AnsiColor::Yellow.on_default(), text)
    }

    /// The first in green, or the second in red.
    pub(super) fn by_result(self, is_good: bool, good: &str, bad: &str) -> String {
        let (colour, text) = if is_good { (AnsiColor::Green, good) } else { (AnsiColor::Red, bad) };
        self.with(colour.on_default(), text)
    }

    pub(super) fn mark(self, is_good: bool) -> String {
        self.by_result(is_good, "✓", "✗")
    }
}

pub(super) fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds.saturating_add(500) / 1000;
    match milliseconds {
        ..1000 => format!("{milliseconds}ms"),
        1000..60_000 => format!("{:.1}s", milliseconds as f64 / 1000.0),
        60_000..3_600_000 => format!("{}m {}s", seconds / 60, seconds % 60),
        _ => format!("{}h {}m", seconds / 3600, seconds / 60 % 60),
    }
}
