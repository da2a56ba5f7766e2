//! A task's `expected`. Waza grades the three `output_` keys, and only parses the others.

use serde::Deserialize;
use serde::de::IgnoredAny;
use vetrun_engine::Answer;
use vetrun_input::{Located, Reader, Shorthand, ShorthandFor, Unread};

use super::text::{TextConfig, output};
use super::tools::{Behavior, ToolName, called, not_called};
use super::{GoRegex, Grader, Setting};
use crate::check::Check;
use crate::check::pattern::{Fields, Test, only};
use crate::check::written::{Filled, Text};

const UNGRADED: [&str; 4] = ["outcomes", "tool_calls", "behavior", "should_trigger"];

#[derive(Default)]
pub(crate) struct Expected {
    pub(crate) graders: Vec<Grader>,
    /// Only where it is enforced.
    pub(crate) should_trigger: Option<Located<bool>>,
    /// The keys that are there and are not enforced.
    pub(crate) unchecked: Vec<Located<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExpectedFile {
    output_contains: Vec<Text>,
    output_not_contains: Vec<Text>,
    output_contains_any: Vec<Text>,
    outcomes: IgnoredAny,
    tool_calls: IgnoredAny,
    behavior: IgnoredAny,
    should_trigger: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Outcome {
    #[serde(rename = "type")]
    kind: OutcomeKind,
}

/// Waza gives no other a meaning.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutcomeKind {
    TaskCompleted,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Calls {
    required: Vec<Shorthand<CallLike>>,
    forbidden: Vec<Shorthand<CallLike>>,
}

/// Found in the tool's name, or in its command.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CallLike {
    pattern: GoRegex,
}

impl ShorthandFor for CallLike {
    type Short = GoRegex;

    fn expand(pattern: GoRegex) -> Self {
        Self { pattern }
    }
}

impl Expected {
    pub(crate) fn read(task: &Unread, setting: &Setting, reader: &mut Reader) -> Self {
        let Some(written) = task.get("expected") else { return Self::default() };
        let file: ExpectedFile = reader.decode(&written, None).unwrap_or_default();
        let any =
            Vec::from_iter(file.output_contains_any.into_iter().map(Test::Mentions).map(only));
        let mut checks = vec![
            ("output_contains", TextConfig::caseless(file.output_contains, Vec::new()).check()),
            (
                "output_not_contains",
                TextConfig::caseless(Vec::new(), file.output_not_contains).check(),
            ),
            ("output_contains_any", (!any.is_empty()).then(|| output(Test::Any(Filled(any))))),
        ];
        warn_of_regexes(&written, reader);
        let mut expected = Self::default();
        if setting.is_strict {
            let outcomes = written.get("outcomes").and_then(|it| reader.decode(&it, None));
            let calls = written.get("tool_calls").and_then(|it| reader.decode::<Calls>(&it, None));
            let behavior =
                written.get("behavior").and_then(|it| reader.decode::<Behavior>(&it, None));
            checks.extend([
                ("outcomes", outcomes.and_then(completed)),
                ("tool_calls", calls.and_then(Calls::check)),
                ("behavior", behavior.and_then(|behavior| behavior.check(setting))),
            ]);
            expected.should_trigger =
                written.get("should_trigger").and_then(|it| reader.decode(&it, None)?);
        } else {
            expected.unchecked =
                written.keys().filter(|key| UNGRADED.contains(&key.as_str())).collect();
        }
        let grader = |(key, check): (&str, Option<Check>)| {
            Some(Grader::new(&format!("_{key}"), "text", written.get(key)?.span(), check?))
        };
        Self { graders: checks.into_iter().filter_map(grader).collect(), ..expected }
    }
}

fn warn_of_regexes(expected: &Unread, reader: &mut Reader) {
    let keys = expected.keys().filter(|key| key.starts_with("output_"));
    let texts = keys.filter_map(|key| expected.get(&key)).flat_map(|list| list.items());
    for text in texts.filter_map(|item| item.text()).filter(|text| text.starts_with("(?i)")) {
        let help = "letter case is ignored already; for a regex, use a `text` grader";
        reader.warn(text.span, "this is looked for as it is, and not as a regex", help);
    }
}

/// No check is put to an attempt that did not finish.
fn completed(outcomes: Vec<Outcome>) -> Option<Check> {
    let Outcome { kind: OutcomeKind::TaskCompleted } = outcomes.first()?;
    Some(Check::settled(Answer::Pass, "the agent finishes", "it did"))
}

impl Calls {
    fn check(self) -> Option<Check> {
        let ways = |Shorthand(CallLike { pattern }): Shorthand<CallLike>| {
            let command = ("command".to_owned(), only(Test::Matches(pattern.regex.clone())));
            // It may be about a command, so it need not fit a tool that is known.
            let by_name = ToolName::like(pattern, &Setting::default());
            [by_name.with(Fields::new()), ToolName::any().with(Fields::from([command]))]
        };
        let required = self.required.into_iter().map(ways);
        let required = required.map(|ways| Check::Any(Filled(ways.map(|it| called(it, 1)).into())));
        let forbidden = self.forbidden.into_iter().map(ways);
        let forbidden = forbidden.map(|ways| Check::All(Filled(ways.map(not_called).into())));
        Check::fraction(required.chain(forbidden).collect())
    }
}
