//! The assertions that have no children, and the checks that they stand for.

use std::ops::RangeInclusive;

use serde::Serialize;
use vetrun_input::{Glob, JsRegex, Shorthand};

use super::Predicate;
use crate::check::call_pattern::{CallPattern, Wanted};
use crate::check::calls::Called;
use crate::check::order::{Before, Others, Sequence};
use crate::check::pattern::{Pattern, Test};
use crate::check::times::Times;
use crate::check::written::{Filled, Text};
use crate::check::{Check, Fact};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Claim {
    Called(Tool, Cardinality),
    NotCalled(Tool),
    CalledAnyOf(Vec<Tool>),
    CalledAllOf(Vec<Tool>),
    CalledBefore(Tool, Tool),
    Sequence { tools: Vec<Tool>, is_strict: bool },
    CalledWith(Tool, Predicate),
    RespondedWithoutCalls,
    Within(Fact, f64),
    FinishedWith(Vec<String>),
    ResponseContains(String),
    ResponseLacks(String),
    ResponseMatches(JsRegex),
}

/// A tool's whole name, in which only `*` is special.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Tool {
    pub(crate) written: String,
    #[serde(skip)]
    name: Glob,
}

impl Tool {
    pub(crate) fn new(written: &str) -> Result<Self, String> {
        let mut glob = String::new();
        let mut was_star = false;
        for character in written.chars() {
            match character {
                '*' if was_star => {}
                '?' | '[' | ']' | '{' | '}' | '\\' => glob.extend(['\\', character]),
                _ => glob.push(character),
            }
            was_star = character == '*';
        }
        Ok(Self { written: written.to_owned(), name: glob.parse()? })
    }

    /// The MCP server that it names in full.
    pub(crate) fn server(&self) -> Option<&str> {
        let (server, _) = self.written.strip_prefix("mcp__")?.split_once("__")?;
        (!server.contains('*')).then_some(server)
    }

    /// Whether it is about MCP tools, and could match one of this server's.
    pub(crate) fn may_be_of(&self, server: &str) -> bool {
        let fold = |name: &str| name.replace(|sign: char| !sign.is_alphanumeric(), "_");
        let (start, _) = self.written.split_once('*').unwrap_or((&self.written, ""));
        let (start, prefix) = (fold(start), fold(&format!("mcp__{server}__")));
        start.starts_with(&prefix) || (prefix.starts_with(&start) && start.starts_with("mcp"))
    }

    pub(super) fn calls(&self, args: Option<&Predicate>, status: Wanted) -> CallPattern {
        CallPattern::verbatim(self.name.clone(), args.map(Predicate::pattern), status)
    }
}

/// How many calls there may be, such as `>= 2`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Cardinality {
    pub(super) written: String,
    #[serde(skip)]
    allowed: Vec<RangeInclusive<u32>>,
}

impl Cardinality {
    pub(crate) fn at_least_once() -> Self {
        Self { written: ">= 1".to_owned(), allowed: vec![1..=u32::MAX] }
    }

    pub(crate) fn parse(written: &str) -> Option<Self> {
        let text = written.trim();
        let (operator, digits) = text.split_at(text.find(|digit: char| digit.is_ascii_digit())?);
        let count = digits.bytes().all(|digit| digit.is_ascii_digit()).then(|| digits.parse());
        let count: u32 = count?.unwrap_or(u32::MAX);
        let fewer = count.checked_sub(1).map(|most| 0..=most);
        let more = count.checked_add(1).map(|least| least..=u32::MAX);
        let allowed = match operator.trim_end() {
            "==" => [Some(count..=count), None],
            "!=" => [fewer, more],
            ">=" => [Some(count..=u32::MAX), None],
            "<=" => [Some(0..=count), None],
            ">" => [more, None],
            "<" => [fewer, None],
            _ => return None,
        };
        Some(Self { written: written.to_owned(), allowed: allowed.into_iter().flatten().collect() })
    }
}

impl Claim {
    /// A call that did not succeed never helps an assertion to pass, and can always make it fail. So
    /// under a negation the two statuses change places.
    pub(super) fn translate(&self, is_negated: bool) -> Check {
        let (helps, harms) = match is_negated {
            false => (Wanted::Succeeded, Wanted::Any),
            true => (Wanted::Any, Wanted::Succeeded),
        };
        let called = |pattern, least, most| {
            Check::Called(Box::new(Shorthand(Called { pattern, times: Times { least, most } })))
        };
        let once = |tool: &Tool| called(tool.calls(None, helps), 1, None);
        let never = |tool: &Tool| Check::NotCalled(Box::new(Shorthand(tool.calls(None, harms))));
        let fact = |fact, test| Check::Fact(fact, Pattern::Tests(vec![test]));
        let contains = |text: &str| fact(Fact::Response, Test::Contains(Text(text.to_owned())));
        let not = |check| Check::Not(Box::new(check));
        match self {
            Self::Called(tool, times) => {
                let within = |range: &RangeInclusive<u32>| {
                    let most = Some(*range.end()).filter(|most| *most < u32::MAX);
                    let enough = called(tool.calls(None, helps), *range.start(), None);
                    let few = most.map(|_| called(tool.calls(None, harms), 0, most));
                    Check::All(Filled([enough].into_iter().chain(few).collect()))
                };
                Check::Any(Filled(times.allowed.iter().map(within).collect()))
            }
            Self::NotCalled(tool) => never(tool),
            Self::CalledAnyOf(tools) => Check::Any(Filled(tools.iter().map(once).collect())),
            Self::CalledAllOf(tools) | Self::Sequence { tools, .. } if tools.is_empty() => {
                not(Check::Any(Filled(Vec::new())))
            }
            Self::CalledAllOf(tools) => Check::All(Filled(tools.iter().map(once).collect())),
            Self::CalledBefore(first, then) => Check::CalledBefore(Box::new(Before {
                first: Shorthand(first.calls(None, helps)),
                then: Shorthand(then.calls(None, Wanted::Any)),
            })),
            Self::Sequence { tools, is_strict } => Check::Sequence(Shorthand(Sequence {
                calls: Filled(tools.iter().map(|it| Shorthand(it.calls(None, helps))).collect()),
                others: if *is_strict { Others::Around } else { Others::Anywhere },
                ignores_replies: true,
            })),
            Self::CalledWith(tool, args) => called(tool.calls(Some(args), helps), 1, None),
            Self::RespondedWithoutCalls => Check::All(Filled(vec![
                Check::CallsUnder(vetrun_input::Count::ONE),
                not(fact(Fact::Response, Test::Equals("".into()))),
            ])),
            Self::Within(measure, most) => fact(*measure, Test::Lte(*most)),
            Self::FinishedWith(reasons) => {
                let reasons = reasons.iter().map(|reason| reason.as_str().into());
                fact(Fact::StopReason, Test::OneOf(Filled(reasons.collect())))
            }
            Self::ResponseContains(text) => contains(text),
            Self::ResponseLacks(text) => not(contains(text)),
            Self::ResponseMatches(regex) => fact(Fact::Response, Test::JsMatches(regex.clone())),
        }
    }

    pub(super) fn tools(&self) -> Vec<&Tool> {
        match self {
            Self::Called(tool, _) | Self::NotCalled(tool) | Self::CalledWith(tool, _) => vec![tool],
            Self::CalledAnyOf(tools) | Self::CalledAllOf(tools) | Self::Sequence { tools, .. } => {
                tools.iter().collect()
            }
            Self::CalledBefore(first, then) => vec![first, then],
            _ => Vec::new(),
        }
    }
}
