//! The graders on calls and budgets: `behavior`, `tool_calls` and `tool_constraint`.

use std::collections::HashSet;
use std::num::NonZeroU32;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use vetrun_engine::Answer;
use vetrun_input::{Count, Regex, Shorthand, ShorthandFor};

use super::go_regex::{GoRegex, mend};
use super::{Leaf, Setting, view};
use crate::AgentName;
use crate::check::budget::TokenLimits;
use crate::check::call_pattern::{CallPattern, Wanted};
use crate::check::calls::{Called, describe};
use crate::check::finding::{Finding, Truth};
use crate::check::pattern::{Fields, Pattern, Test, only};
use crate::check::times::Times;
use crate::check::tool_pattern::ToolPattern;
use crate::check::written::{Filled, Text, in_brief};
use crate::check::{Check, Schema};
use crate::grader::Scene;
use crate::trajectory::Call;

/// A tool as a Waza suite names it: by the agent's name for it, or by Copilot's.
#[derive(Clone, Debug)]
pub(crate) struct ToolName {
    pub(in crate::check) written: String,
    /// Absent if the name must be equal.
    regex: Option<Regex>,
    /// Whether a name that no tool has is taken for a slip. Waza does not ask.
    must_be_known: bool,
}

impl ToolName {
    pub(super) fn exactly(name: &str, setting: &Setting) -> Self {
        Self { written: name.to_owned(), regex: None, must_be_known: setting.is_strict }
    }

    pub(super) fn like(GoRegex { written, regex }: GoRegex, setting: &Setting) -> Self {
        Self { written, regex: Some(regex), must_be_known: setting.is_strict }
    }

    pub(super) fn any() -> Self {
        let regex = GoRegex::new("").ok().map(|go| go.regex);
        Self { written: "any tool".to_owned(), regex, must_be_known: false }
    }

    pub(in crate::check) fn matches(&self, call: &Call) -> bool {
        self.is(&call.name) || self.is(&view::tool_name(call))
    }

    pub(in crate::check) fn is_among<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> bool {
        !self.must_be_known
            || AgentName::Copilot.profile().tools.iter().any(|(name, _)| self.is(name))
            || names.any(|name| self.is(name) || self.is(&view::mcp_name(name)))
    }

    fn is(&self, name: &str) -> bool {
        self.regex.as_ref().map_or(self.written == name, |regex| regex.is_match(name))
    }

    /// Waza counts a call however it ended.
    pub(super) fn with(self, args: Fields) -> CallPattern {
        CallPattern::however_it_ended(ToolPattern::of_waza(self), args)
    }
}

pub(super) fn called(pattern: CallPattern, least: u32) -> Check {
    Check::Called(Box::new(Shorthand(Called { pattern, times: Times { least, most: None } })))
}

pub(super) fn not_called(pattern: CallPattern) -> Check {
    Check::NotCalled(Box::new(Shorthand(pattern)))
}

/// Our limits are exclusive, and Waza's are not.
fn above(most: u32) -> Count {
    NonZeroU32::MIN.saturating_add(most).into()
}

fn by_name(required: &[String], forbidden: &[String], setting: &Setting) -> [Vec<Check>; 2] {
    let pattern = |name: &String| ToolName::exactly(name, setting).with(Fields::new());
    [
        required.iter().map(|name| called(pattern(name), 1)).collect(),
        forbidden.iter().map(|name| not_called(pattern(name))).collect(),
    ]
}

/// 0 means no limit.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Behavior {
    max_tool_calls: u32,
    max_iterations: u32,
    max_tokens: u32,
    #[serde(alias = "max_response_time_ms")]
    max_duration_ms: u32,
    required_tools: Vec<String>,
    forbidden_tools: Vec<String>,
}

impl Behavior {
    pub(super) fn check(self, setting: &Setting) -> Option<Check> {
        let limit = |most: u32| (most > 0).then(|| above(most));
        let tokens = |limit| match setting.is_mock {
            true => Check::settled(Answer::Pass, "a limit on tokens", "the mock uses none"),
            false => Check::TokensUnder(Shorthand(TokenLimits::expand(limit))),
        };
        let time =
            limit(self.max_duration_ms).and_then(|it| format!("{}ms", it.get()).parse().ok());
        let limits = [
            limit(self.max_tool_calls).map(Check::CallsUnder),
            limit(self.max_iterations).map(Check::TurnsUnder),
            limit(self.max_tokens).map(tokens),
            time.map(Check::TimeUnder),
        ];
        // Each list is one rule.
        let lists = by_name(&self.required_tools, &self.forbidden_tools, setting)
            .map(|list| (!list.is_empty()).then_some(Check::All(Filled(list))));
        Check::fraction(limits.into_iter().chain(lists).flatten().collect())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ToolCalls {
    required_tools: Vec<String>,
    forbidden_tools: Vec<String>,
    min_calls: Option<u32>,
    max_calls: Option<u32>,
    expect: Vec<Expectation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    tool: GoRegex,
    #[serde(default)]
    args: IndexMap<String, Matcher>,
}

impl ToolCalls {
    pub(super) fn check(self, setting: &Setting) -> Option<Check> {
        let mut checks = by_name(&self.required_tools, &self.forbidden_tools, setting).concat();
        checks
            .extend(self.min_calls.map(|least| called(ToolName::any().with(Fields::new()), least)));
        checks.extend(self.max_calls.map(|most| Check::CallsUnder(above(most))));
        checks.extend(self.expect.into_iter().map(|Expectation { tool, args }| {
            called(ToolName::like(tool, setting).with(fields(args).collect()), 1)
        }));
        Check::fraction(checks)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Matcher {
    Equals(Value),
    Regex(GoRegex),
    Contains(Text),
    Range { gte: Option<f64>, lte: Option<f64>, gt: Option<f64>, lt: Option<f64> },
    JsonSchema(Schema),
}

fn fields(args: IndexMap<String, Matcher>) -> impl Iterator<Item = (String, Pattern)> {
    let pattern = |matcher| match matcher {
        Matcher::Equals(value) => only(Test::Equals(value)),
        Matcher::Regex(go) => only(Test::Matches(go.regex)),
        Matcher::Contains(text) => only(Test::Contains(text)),
        Matcher::Range { gte, lte, gt, lt } => {
            let bounds =
                [gte.map(Test::Gte), lte.map(Test::Lte), gt.map(Test::Gt), lt.map(Test::Lt)];
            Pattern::Tests(bounds.into_iter().flatten().collect())
        }
        Matcher::JsonSchema(schema) => only(Test::Schema(schema)),
    };
    args.into_iter().map(move |(name, matcher)| (name, pattern(matcher)))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ToolConstraint {
    expect_tools: Vec<ToolSpec<Caseless>>,
    reject_tools: Vec<ToolSpec<Caseless>>,
    allow_only: Option<Vec<ToolSpec<String>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolSpec<N> {
    tool: N,
    command_pattern: Option<Caseless>,
    path_pattern: Option<Caseless>,
    skill_pattern: Option<Caseless>,
    #[serde(default)]
    args: IndexMap<String, Matcher>,
}

struct Caseless(GoRegex);

impl<'de> Deserialize<'de> for Caseless {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        GoRegex::new(&format!("(?i){written}"))
            .map(|go| Self(GoRegex { written, ..go }))
            .map_err(mend)
    }
}

impl<N> ToolSpec<N> {
    fn pattern(self, name: impl FnOnce(N) -> ToolName) -> CallPattern {
        let named = [
            ("command", self.command_pattern),
            ("path", self.path_pattern),
            ("skill", self.skill_pattern),
        ];
        let named = named.into_iter().filter_map(|(argument, pattern)| {
            Some((argument.to_owned(), only(Test::Matches(pattern?.0.regex))))
        });
        name(self.tool).with(named.chain(fields(self.args)).collect())
    }
}

impl ToolConstraint {
    pub(super) fn check(self, setting: &Setting) -> Option<Check> {
        let pattern = |spec: ToolSpec<Caseless>| spec.pattern(|it| ToolName::like(it.0, setting));
        let in_any_case = |name: String| ToolName {
            regex: GoRegex::new(&format!(r"(?i)^\Q{name}\E$")).ok().map(|go| go.regex),
            ..ToolName::exactly(&name, setting)
        };
        let expected = self.expect_tools.into_iter().map(|spec| called(pattern(spec), 1));
        let rejected = self.reject_tools.into_iter().map(|spec| not_called(pattern(spec)));
        let others = Vec::from_iter(expected.chain(rejected));
        let Some(allowed) = self.allow_only else { return Check::fraction(others) };
        let allowed = allowed.into_iter().map(|spec| spec.pattern(in_any_case)).collect();
        let allowed = Check::from(Leaf::AllowOnly(AllowOnly(allowed)));
        if others.is_empty() {
            Some(allowed)
        } else {
            Check::fraction([others, vec![allowed]].concat())
        }
    }
}

/// Every call is like one of these.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct AllowOnly(Vec<CallPattern>);

impl AllowOnly {
    pub(super) fn put_to(&self, scene: &Scene<'_>) -> Finding {
        let (calls, expected) =
            (&scene.trajectory.calls, format!("only calls to {}", in_brief(self)));
        let allowed = self.0.iter().flat_map(|pattern| pattern.search(Wanted::Any, scene).calls);
        let allowed: HashSet<&str> = allowed.map(|call| &*call.id).collect();
        let strays = Vec::from_iter(calls.iter().filter(|call| !allowed.contains(&*call.id)));
        match (strays.first(), scene.trajectory.blind_spots.first()) {
            (Some(stray), _) => Finding::new(false, expected, describe(stray))
                .decided_by(Some(stray))
                .scored(1.0 - strays.len() as f64 / calls.len() as f64),
            (None, Some(reason)) => Finding::new(Truth::Unknown, expected, reason),
            (None, None) => Finding::new(true, expected, "no other"),
        }
    }
}
