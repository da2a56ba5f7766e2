//! The part of Waza's format that one attempt can honour, with nothing but its request at hand.

use vetrun_input::Exact;

use self::Shape::{Absent, Count, Fields, Flag, ListOf, Needle, Off, Text};

/// Waza keeps seconds as 64 bits of nanoseconds.
const MAX_SECONDS: i64 = i64::MAX / 1_000_000_000;

/// Null fits every shape, as a key that is left out does.
pub(super) enum Shape {
    /// Any scalar but a float.
    Text,
    /// Text that is not blank, which every output would hold.
    Needle,
    Flag,
    /// An integer from the one to the other.
    Count(i64, i64),
    ListOf(&'static Shape),
    Fields(&'static [(&'static str, Shape)]),
    /// A feature of whole suites. It may be written, if it is empty or false.
    Off,
    /// The same, where `false` would ask for something too.
    Absent,
}

const TEXTS: Shape = ListOf(&Text);
const NEEDLES: Shape = ListOf(&Needle);
const SECONDS: Shape = Count(1, MAX_SECONDS);
const INTEGER: Shape = Count(i64::MIN, i64::MAX);

const GRADERS: Shape = ListOf(&Fields(&[
    ("type", Text),
    ("name", Needle),
    ("weight", INTEGER),
    (
        "config",
        Fields(&[
            ("contains", NEEDLES),
            ("not_contains", NEEDLES),
            ("contains_cs", NEEDLES),
            ("not_contains_cs", NEEDLES),
            ("regex_match", NEEDLES),
            ("regex_not_match", NEEDLES),
        ]),
    ),
]));

const CONFIG: Shape = Fields(&[
    ("executor", Text),
    ("model", Text),
    ("judge_model", Text),
    ("reasoning_effort", Text),
    ("judge_reasoning_effort", Text),
    ("trials_per_task", Count(1, i64::MAX)),
    ("max_attempts", Count(0, i64::MAX)),
    ("timeout_seconds", SECONDS),
    ("first_event_timeout_seconds", Count(0, MAX_SECONDS)),
    ("workers", Count(0, i64::MAX)),
    ("fail_fast", Flag),
    ("group_by", Text),
    ("inject_skill_body", Flag),
    ("disabled_skills", TEXTS),
    ("skill_directories", TEXTS),
    ("required_skills", Off),
    ("trigger_skill_routing", Off),
    ("parallel", Off),
    ("instruction_files", Off),
    ("mcp_servers", Off),
    ("sandbox", Off),
]);

const METRIC: Shape = Fields(&[
    ("name", Text),
    ("description", Text),
    ("weight", INTEGER),
    ("threshold", INTEGER),
    ("enabled", Flag),
]);

pub(super) const EVAL: Shape = Fields(&[
    ("schemaVersion", Text),
    ("scenario", Text),
    ("name", Text),
    ("description", Text),
    ("version", Text),
    ("config", CONFIG),
    ("tasks", TEXTS),
    ("graders", GRADERS),
    ("metrics", ListOf(&METRIC)),
    ("skill", Off),
    ("baseline", Off),
    ("hooks", Off),
    ("inputs", Off),
    ("tasks_from", Off),
    ("range", Off),
    ("mcp_mocks", Off),
    ("command_mocks", Off),
]);

const INPUTS: Shape = Fields(&[
    ("prompt", Text),
    ("prompt_file", Off),
    ("files", Off),
    ("context", Off),
    ("environment", Off),
    ("follow_up_prompts", Off),
    ("responder", Absent),
    ("repos", Off),
    ("workdir", Off),
]);

const EXPECTED: Shape = Fields(&[
    ("output_contains", NEEDLES),
    ("output_not_contains", NEEDLES),
    ("output_contains_any", NEEDLES),
    ("outcomes", Off),
    ("tool_calls", Off),
    ("behavior", Off),
    ("should_trigger", Absent),
]);

pub(super) const TASK: Shape = Fields(&[
    ("id", Text),
    ("name", Text),
    ("description", Text),
    ("tags", TEXTS),
    ("enabled", Flag),
    ("golden", Flag),
    ("timeout_seconds", SECONDS),
    ("inputs", INPUTS),
    ("expected", EXPECTED),
    ("graders", GRADERS),
    ("context_dir", Off),
    ("skill_directories", Off),
    ("instruction_files", Off),
    ("checkpoints", Off),
    ("requirements", Off),
    ("command_mocks", Off),
]);

impl Shape {
    /// The first way in which the node at `place` does not fit.
    pub(super) fn admit(&self, node: &Exact, place: &str) -> Result<(), String> {
        let misfit = match (self, node) {
            (_, Exact::Null) | (Flag, Exact::Bool(_)) => return Ok(()),
            (_, Exact::Float(_)) => "is a float; write an integer, or put it in quotes",
            (Off, _) if is_off(node) => return Ok(()),
            (Off | Absent, _) => "cannot be honoured in one attempt; use `vetrun as waza run`",
            (Needle, Exact::Text(text)) if text.trim().is_empty() => "is blank",
            (Text | Needle, Exact::Text(_) | Exact::Integer(_) | Exact::Bool(_)) => return Ok(()),
            (Text | Needle, _) => "must be text",
            (Flag, _) => "must be true or false",
            (Count(least, most), _) => match integer(node) {
                Some(count) if (*least..=*most).contains(&count) => return Ok(()),
                _ => &format!("must be an integer from {least} to {most}"),
            },
            (ListOf(_), Exact::List(items)) if items.contains(&Exact::Null) => "has an empty item",
            (ListOf(shape), Exact::List(items)) => {
                let mut items = items.iter().enumerate();
                return items
                    .try_for_each(|(at, item)| shape.admit(item, &format!("{place}[{at}]")));
            }
            (ListOf(_), _) => "must be a list",
            (Fields(known), Exact::Mapping(entries)) => {
                return entries.iter().try_for_each(|(key, value)| {
                    let Some((_, shape)) = known.iter().find(|(name, _)| name == key) else {
                        let help = vetrun_input::suggest(key, known.iter().map(|(name, _)| *name));
                        return Err(format!("`{place}` has the unknown field `{key}`; {help}"));
                    };
                    shape.admit(value, &format!("{place}.{key}"))
                });
            }
            (Fields(_), _) => "must be a mapping",
        };
        Err(format!("`{place}` {misfit}"))
    }
}

/// Whether it is null, false or empty.
pub(super) fn is_off(node: &Exact) -> bool {
    match node {
        Exact::Null | Exact::Bool(false) => true,
        Exact::Text(text) => text.is_empty(),
        Exact::List(items) => items.is_empty(),
        Exact::Mapping(entries) => entries.is_empty(),
        _ => false,
    }
}

pub(super) fn integer(node: &Exact) -> Option<i64> {
    match node {
        Exact::Integer(decimal) => decimal.parse().ok(),
        _ => None,
    }
}
