//! What each assertion makes of the evidence.

use std::collections::BTreeMap;

use memchr::memmem;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use vetrun_input::{JsRegex, are_equal};
use vetrun_process::Ending;

use super::scene::{Process, parse_json};
use super::{Comparison, Finding, Miss, Question, Scene};
use crate::suite::Passage;

/// Enough of the end of stderr to say why a program stopped.
const QUOTED_BYTES: usize = 300;

impl Question {
    /// What it is about, and what it expects of that.
    pub(super) fn describe(&self) -> (String, String) {
        let bytes_of = |passage: &Passage| format!("the bytes of the fixture {}", passage.name);
        match self {
            Self::ExitCode(code) => (code.to_string(), format!("exit code {code}")),
            Self::JsonPath(comparison) => (comparison.path.to_string(), comparison.to_string()),
            Self::NdjsonLine(wanted, comparison) => {
                let further = match comparison.is_empty() {
                    true => String::new(),
                    false => format!(
                        ", and in the first such line {} to be {comparison}",
                        comparison.path
                    ),
                };
                (json!(wanted).to_string(), format!("a line with {}{further}", json!(wanted)))
            }
            Self::StderrMatches(regex) => (regex.to_string(), format!("a match of {regex}")),
            Self::StdoutContains(passage) => (passage.name.clone(), bytes_of(passage)),
            Self::FileExists(path) => (path.display().to_string(), "a file or a folder".into()),
            Self::FileContains(path, passage) => (path.display().to_string(), bytes_of(passage)),
            Self::StdoutFits(fit) => (fit.name.clone(), fit.to_string()),
            Self::FileFits(path, fit) => (path.display().to_string(), fit.to_string()),
            Self::ReplyFits { request, status, fit } => (
                format!("{} {}", request.method, request.path),
                format!("status {status} and {fit}"),
            ),
            Self::ExitCodes(codes) => (format!("{codes:?}"), format!("exit codes {codes:?}")),
            Self::PathCount(comparison, count) => {
                (comparison.path.to_string(), format!("{count} with {comparison}"))
            }
        }
    }

    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Finding {
        match self {
            Self::ExitCode(code) => exit_code(scene.process()?, *code),
            Self::JsonPath(comparison) => comparison.put_to(scene.process()?.json()?),
            Self::NdjsonLine(wanted, comparison) => line(scene.process()?, wanted, comparison),
            Self::StderrMatches(regex) => stderr_matches(scene.process()?, regex),
            Self::StdoutContains(passage) => contains("stdout", scene.process()?.stdout, passage),
            Self::FileExists(path) => scene.entry(path).map(|_| "it exists".to_owned()),
            Self::FileContains(path, passage) => {
                contains(&path.to_string_lossy(), &scene.file(path)?, passage)
            }
            Self::StdoutFits(fit) => fit.put_to(scene.process()?.json()?),
            Self::FileFits(path, fit) => {
                fit.put_to(&parse_json(path.display(), &scene.file(path)?)?)
            }
            Self::ReplyFits { request, status, fit } => match scene.next_reply(request)? {
                (given, body) if given == *status => fit.put_to(&parse_json("the reply", body)?),
                (given, _) => Err(format!("the status is {given}").into()),
            },
            Self::ExitCodes(codes) => exit_codes(scene.processes()?, codes),
            Self::PathCount(comparison, count) => {
                path_count(scene.processes()?, comparison, *count)
            }
        }
    }
}

fn holds(holds: bool, seen: String) -> Finding {
    if holds { Ok(seen) } else { Err(Miss::Fail(seen)) }
}

fn exit_code(process: &Process<'_>, code: i32) -> Finding {
    let seen = format!("it {}", process.step.ending);
    match (process.step.ending == Ending::Exited { code }, process.stderr.is_empty()) {
        (false, false) => Err(format!("{seen}, and {}", stderr_of(process)).into()),
        (is_right, _) => holds(is_right, seen),
    }
}

/// From the start of a line where it can be, so that no escape sequence is cut in two.
fn stderr_of(process: &Process<'_>) -> String {
    let text = process.stderr.trim_ascii();
    let start = text.len().saturating_sub(QUOTED_BYTES);
    let line_start =
        memchr::memchr(b'\n', &text[start..]).filter(|_| start > 0).map_or(0, |at| at + 1);
    let end = String::from_utf8_lossy(&text[start + line_start..]);
    match (text.is_empty(), start) {
        (true, _) => "stderr is empty".to_owned(),
        (false, 0) => format!("stderr is `{end}`"),
        (false, _) => format!("stderr ends in `{end}`"),
    }
}

fn stderr_matches(process: &Process<'_>, regex: &JsRegex) -> Finding {
    let matches =
        regex.is_match(&String::from_utf8_lossy(process.stderr)).map_err(Miss::Unknown)?;
    let looks_back = || ["^", "(?<"].iter().any(|sign| regex.to_string().contains(sign));
    match (matches, process.step.stderr_is_cut && (!matches || looks_back())) {
        (_, true) => Err(Miss::Unknown("stderr was so long that only its end is kept".into())),
        (true, false) => Ok("stderr has a match".to_owned()),
        (false, false) => Err(stderr_of(process).into()),
    }
}

fn contains(name: &str, bytes: &[u8], passage: &Passage) -> Finding {
    if memmem::find(bytes, &passage.bytes).is_some() {
        return Ok(format!("{name} holds them"));
    }
    let without_returns =
        |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().filter(|it| *it != b'\r'));
    let unmarked = passage.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&passage.bytes);
    Err(Miss::Fail(match memmem::find(&without_returns(bytes), &without_returns(unmarked)) {
        Some(_) => format!("{name} holds them, but for line ends or a byte order mark"),
        None => format!("{name} lacks them"),
    }))
}

fn line(process: &Process<'_>, wanted: &Map<String, Value>, comparison: &Comparison) -> Finding {
    let mut first = None;
    for (text, number) in process.stdout.split(|byte| *byte == b'\n').zip(1..) {
        let whole = || parse_json(format_args!("line {number} of stdout"), text);
        // Most lines are only passed over, so their values are checked and not built.
        match serde_json::from_slice(text) {
            Ok(fields) if first.is_none() && has_all(&fields, wanted) => {
                first = Some((number, whole()?))
            }
            Err(_) if !text.trim_ascii().is_empty() => drop(whole()?),
            _ => {}
        }
    }
    match first.ok_or_else(|| "no line has that".to_owned())? {
        (number, _) if comparison.is_empty() => Ok(format!("line {number} has that")),
        (_, line) => comparison.put_to(&line),
    }
}

fn has_all(fields: &BTreeMap<String, &RawValue>, wanted: &Map<String, Value>) -> bool {
    wanted.iter().all(|(key, wanted)| {
        let value = fields.get(key).and_then(|raw| serde_json::from_str(raw.get()).ok());
        value.is_some_and(|value| are_equal(&value, wanted))
    })
}

fn exit_codes(processes: &[Process<'_>], wanted: &[i32]) -> Finding {
    let code = |process: &Process<'_>| match &process.step.ending {
        Ending::Exited { code } => Ok(*code),
        other => Err(format!("a process {other}")),
    };
    let mut codes = processes.iter().map(code).collect::<Result<Vec<_>, _>>()?;
    codes.sort_unstable();
    holds(codes == wanted, format!("they exited with {codes:?}"))
}

fn path_count(processes: &[Process<'_>], comparison: &Comparison, wanted: usize) -> Finding {
    let mut count = 0;
    for process in processes {
        match process.json().and_then(|document| comparison.put_to(document)) {
            Ok(_) => count += 1,
            Err(Miss::Fail(_)) => {}
            cannot_tell => return cannot_tell,
        }
    }
    holds(count == wanted, format!("{count} of the {} outputs have it", processes.len()))
}
