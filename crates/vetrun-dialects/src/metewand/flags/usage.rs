//! Metewand's code for each way in which a command line can be wrong.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use vetrun_metewand::Diagnostic;

use Slip::{Absent, Empty, Invalid, NoValue, Repeated, Unknown};

/// What is wrong with one flag or operand.
#[derive(Clone, Copy)]
enum Slip {
    /// It is required.
    Absent,
    NoValue,
    Empty,
    Invalid,
    Repeated,
    Unknown,
}

pub(super) fn diagnose(error: &clap::Error, command: &str, args: &[&OsString]) -> Diagnostic {
    let context = |kind| match error.get(kind) {
        Some(ContextValue::String(text)) => Some(text.as_str()),
        Some(ContextValue::Strings(texts)) => texts.first().map(String::as_str),
        _ => None,
    };
    let culprit = context(ContextKind::InvalidArg).unwrap_or_default();
    // `--manifest <PATH>` is known as `--manifest`, and the operand `<ID>` as `ID`.
    let name = culprit.split(' ').next().unwrap_or_default().trim_matches(['<', '>', '[', ']']);
    // A negative number is taken for a flag.
    let is_negative = |pair: &[&OsString]| pair[0] == "--max-attempts" && pair[1] == name;
    let name = if args.windows(2).any(is_negative) { "--max-attempts" } else { name };
    let slip = match error.kind() {
        ErrorKind::UnknownArgument if name == "--max-attempts" => Some(Invalid),
        ErrorKind::UnknownArgument => Some(Unknown),
        ErrorKind::MissingRequiredArgument => Some(Absent),
        ErrorKind::InvalidValue if context(ContextKind::InvalidValue) == Some("") => {
            Some(if args.iter().any(|arg| arg.is_empty()) { Empty } else { NoValue })
        }
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => Some(Invalid),
        ErrorKind::ArgumentConflict if context(ContextKind::PriorArg) == Some(culprit) => {
            Some(Repeated)
        }
        _ => None,
    };
    let code = match error.kind() {
        ErrorKind::InvalidSubcommand
            if context(ContextKind::InvalidSubcommand) == Some(command) =>
        {
            Some("unknown_command")
        }
        _ if command.starts_with('-') => Some("unknown_command"),
        ErrorKind::InvalidSubcommand
        | ErrorKind::MissingSubcommand
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            let cause = "`cache` takes `verify`, `gc`, `roots`, `root add` or `root remove`";
            return Diagnostic::new("invalid_cache_operation", cause);
        }
        _ if command == "cache" => {
            let changes_root = args.get(1).is_some_and(|operation| *operation == "root");
            slip.and_then(|slip| cache_code(changes_root, name, slip))
        }
        _ => slip.and_then(|slip| code(command, name, slip)),
    };

    let text = error.to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let cause = Vec::from_iter(paragraphs.next().unwrap_or_default().split_whitespace()).join(" ");
    let tip = paragraphs.find_map(|it| it.trim().strip_prefix("tip: ")?.lines().next());
    Diagnostic::new(code.unwrap_or("unexpected_argument"), cause)
        .with_remediation(tip.unwrap_or("see --help"))
}

fn code(command: &str, name: &str, slip: Slip) -> Option<&'static str> {
    Some(match (command, name, slip) {
        (_, _, Unknown) => return None,
        ("check", "--workers", Repeated) => "duplicate_workers_flag",
        ("init", _, Repeated) => "duplicate_init_flag",
        ("init", "PATH", _) => "invalid_init_path",
        ("scaffold", "COMPONENT", _) => "invalid_scaffold_component",
        ("scaffold", "--language", Invalid) => "invalid_scaffold_language",
        ("scaffold", _, Absent | NoValue) => "missing_scaffold_argument",
        ("scaffold", _, Empty | Invalid) => "invalid_scaffold_argument",
        ("scaffold", _, Repeated) => "duplicate_scaffold_flag",
        ("export", _, NoValue | Empty) => "missing_export_value",
        ("export", _, Repeated) => "duplicate_export_option",
        ("export", "--id", _) => "invalid_export_id",
        ("export", "--format", _) => "invalid_export_format",
        ("export", "--destination", _) => "missing_export_destination",
        ("explain", "ID", Absent) => "missing_inspection_id",
        ("explain", "ID", _) => "invalid_inspection_id",
        ("run", "--select" | "--max-attempts", NoValue | Empty) => "missing_run_selection",
        ("run", "--max-attempts", Repeated) => "duplicate_max_attempts",
        ("run", "--max-attempts", _) => "invalid_max_attempts",
        ("run", "--resume" | "--retry", Repeated) => "duplicate_run_flag",
        (_, "--manifest", Repeated) => "duplicate_manifest_path",
        (_, "--manifest", Empty) => "empty_manifest_path",
        (_, "--manifest", _) => "missing_manifest_path",
        (_, "--output-dir", Repeated) => "duplicate_output_directory",
        (_, "--output-dir", Empty) => "empty_output_directory",
        (_, "--output-dir", _) => "missing_output_directory",
        (_, "--cache-dir", Repeated) => "duplicate_cache_directory",
        (_, "--cache-dir", Empty) => "empty_cache_directory",
        (_, "--cache-dir", _) => "missing_cache_directory",
        _ => return None,
    })
}

fn cache_code(changes_root: bool, name: &str, slip: Slip) -> Option<&'static str> {
    Some(match (name, slip) {
        ("--id" | "--root" | "--dry-run", Unknown) => "invalid_cache_options",
        (_, Unknown) | ("--dry-run", _) => return None,
        (_, NoValue | Empty) => "missing_cache_value",
        ("--id", Invalid) => "invalid_cache_target",
        ("--id", _) | ("--root", Absent) if changes_root => "missing_cache_root_target",
        ("--id", _) => "missing_cache_id",
        (_, Repeated) => "duplicate_cache_option",
        (_, Absent | Invalid) => "missing_cache_directory",
    })
}
