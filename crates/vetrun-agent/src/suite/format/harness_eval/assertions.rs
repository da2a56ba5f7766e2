//! Reads assertions, in all the forms that each can be written in.

use serde_json::{Value, json};
use vetrun_input::{JsRegex, Reader, RegexFlaw, Unread, suggest};

use super::typed::{Typed, each};
use crate::check::{Assertion, Cardinality, Claim, Fact, Predicate, Tool};

const TYPES: [&str; 18] = [
    "called",
    "not_called",
    "called_any_of",
    "called_all_of",
    "called_before",
    "sequence",
    "called_with",
    "responded_without_tool_calls",
    "iterations_within",
    "cost_within_usd",
    "duration_within_ms",
    "finished_with",
    "response_contains",
    "response_not_contains",
    "response_matches",
    "all_of",
    "any_of",
    "not",
];
const OPERATORS: [&str; 12] = [
    "equals",
    "one_of",
    "contains",
    "not_contains",
    "regex",
    "gt",
    "gte",
    "lt",
    "lte",
    "all_of",
    "any_of",
    "not",
];

/// An item of a case's `assertions`, with its threshold.
pub(super) fn read(reader: &mut Reader, written: &Unread) -> Option<(Assertion, f64)> {
    let share = |value: &Value| value.as_f64().filter(|share| (0.0..=1.0).contains(share));
    let threshold =
        written.get("threshold").map(|it| reader.such(&it, "a number from 0 to 1", share));
    let assertion = Assertions { reader, is_negated: false }.assertion(written);
    assertion.zip(threshold.unwrap_or(Some(1.0)))
}

struct Assertions<'a> {
    reader: &'a mut Reader,
    is_negated: bool,
}

impl Assertions<'_> {
    fn assertion(&mut self, written: &Unread) -> Option<Assertion> {
        let mut entries = self.reader.entries(written)?;
        entries.retain(|(key, _)| key.value != "threshold");
        let (key, value) = match &entries[..] {
            [only] => only,
            [] => {
                self.reader.error(written.span(), "this asserts nothing", suggest("", TYPES));
                return None;
            }
            [_, (extra, _), ..] => {
                let help = "start a new item with `- `, or indent this under the key above";
                self.reader.error(extra.span, "an assertion has one key, beside `threshold`", help);
                return None;
            }
        };
        let claim = match key.as_str() {
            "all_of" => {
                let children = self.items(value, "assertions")?;
                return each(children, |child| self.child(child)).map(Assertion::AllOf);
            }
            "any_of" => {
                let children = self.items(value, "assertions")?;
                return each(children, |child| self.child(child)).map(Assertion::AnyOf);
            }
            "not" => {
                let mut negated = Assertions { reader: self.reader, is_negated: !self.is_negated };
                return negated.child(value).map(Box::new).map(Assertion::Not);
            }
            known if TYPES.contains(&known) => self.claim(known, value)?,
            unknown => {
                let cause = format!("unknown assertion type `{unknown}`");
                self.reader.error(key.span, cause, suggest(unknown, TYPES));
                return None;
            }
        };
        Some(Assertion::of(claim, self.is_negated))
    }

    fn child(&mut self, written: &Unread) -> Option<Assertion> {
        if let Some(key) = written.keys().find(|key| key.value == "threshold") {
            let help = "put it beside the outermost assertion";
            self.reader.ignored(key.span, "a nested `threshold` has no effect", help);
        }
        self.assertion(written)
    }

    fn claim(&mut self, kind: &str, value: &Unread) -> Option<Claim> {
        Some(match kind {
            "called" => {
                let tool = self.short(value, &["tool", "times"]).and_then(|it| self.tool(&it));
                let times = value.get("times").map(|times| self.cardinality(&times));
                Claim::Called(tool?, times.unwrap_or(Some(Cardinality::at_least_once()))?)
            }
            "not_called" => {
                Claim::NotCalled(self.short(value, &["tool"]).and_then(|it| self.tool(&it))?)
            }
            "called_any_of" => Claim::CalledAnyOf(self.tools(value)?),
            "called_all_of" => Claim::CalledAllOf(self.tools(value)?),
            "called_before" => {
                self.reader.mapping(value, &["first", "then"])?;
                let [first, then] = ["first", "then"].map(|key| self.tool_at(value, key));
                Claim::CalledBefore(first?, then?)
            }
            "sequence" => {
                let tools = self.short(value, &["tools", "strict"]).and_then(|it| self.tools(&it));
                let is_strict = value.get("strict").map(|strict| self.reader.boolean(&strict));
                Claim::Sequence { tools: tools?, is_strict: is_strict.unwrap_or(Some(false))? }
            }
            "called_with" => {
                self.reader.mapping(value, &["tool", "args"])?;
                let (tool, args) =
                    (self.tool_at(value, "tool"), self.reader.required(value, "args"));
                let args = self.predicate(&args?);
                Claim::CalledWith(tool?, args?)
            }
            "responded_without_tool_calls" => {
                let is_yes = |it: &Value| [json!(true), json!(null), json!({})].contains(it);
                let wanted = "`true`; for the opposite, put it under `not`";
                self.reader.such(value, wanted, |it| is_yes(it).then_some(()))?;
                Claim::RespondedWithoutCalls
            }
            "iterations_within" => self.within(Fact::Turns, value)?,
            "cost_within_usd" => self.within(Fact::CostUsd, value)?,
            "duration_within_ms" => self.within(Fact::DurationMs, value)?,
            "finished_with" => {
                let reasons = self.short(value, &["reasons"])?;
                let reasons = if reasons.is_list() { reasons.items() } else { vec![reasons] };
                Claim::FinishedWith(each(reasons, |reason| self.text(reason))?)
            }
            "response_contains" => {
                Claim::ResponseContains(self.short(value, &["text"]).and_then(|it| self.text(&it))?)
            }
            "response_not_contains" => {
                Claim::ResponseLacks(self.short(value, &["text"]).and_then(|it| self.text(&it))?)
            }
            _ => Claim::ResponseMatches(self.response_regex(value)?),
        })
    }

    /// The value itself, or in its long form that of the first of `keys`.
    fn short(&mut self, value: &Unread, keys: &[&str]) -> Option<Unread> {
        if !value.is_mapping() {
            return Some(value.clone());
        }
        self.reader.mapping(value, keys)?;
        self.reader.required(value, keys.first()?)
    }

    fn text(&mut self, written: &Unread) -> Option<String> {
        self.reader.string(written).map(|text| text.value)
    }

    fn items(&mut self, value: &Unread, key: &str) -> Option<Vec<Unread>> {
        let list = self.short(value, &[key])?;
        let items = self.reader.list(&list)?;
        if items.is_empty() {
            let cause = "this list is empty, so the assertion always has the same result";
            self.reader.ignored(list.span(), cause, "fill it in, or remove the assertion");
        }
        Some(items)
    }

    fn tools(&mut self, value: &Unread) -> Option<Vec<Tool>> {
        each(self.items(value, "tools")?, |tool| self.tool(tool))
    }

    fn tool_at(&mut self, mapping: &Unread, key: &str) -> Option<Tool> {
        self.reader.required(mapping, key).and_then(|tool| self.tool(&tool))
    }

    fn tool(&mut self, written: &Unread) -> Option<Tool> {
        let name = self.short(written, &["pattern"]).and_then(|name| self.reader.string(&name))?;
        if let Some(sign) = name.chars().find(|sign| "|?[]{}()^$\\, ".contains(*sign)) {
            let cause = format!("`{sign}` stands for itself here, so this matches no tool");
            let help = "only `*` is special; for one of several tools, use `called_any_of`";
            self.reader.ignored(name.span, cause, help);
        }
        let report = |cause| self.reader.error(name.span, cause, "shorten the pattern");
        Tool::new(&name).map_err(report).ok()
    }

    fn cardinality(&mut self, written: &Unread) -> Option<Cardinality> {
        let wanted = "a comparison in quotes, such as \"== 2\" or \">= 1\"";
        self.reader.such(written, wanted, |times| Cardinality::parse(times.as_str()?))
    }

    fn within(&mut self, fact: Fact, value: &Unread) -> Option<Claim> {
        let most = self.short(value, &["max"])?;
        Some(Claim::Within(fact, self.reader.positive(&most)?))
    }

    fn response_regex(&mut self, value: &Unread) -> Option<JsRegex> {
        self.reader.mapping(value, &["pattern", "flags"])?;
        let flags = value.get("flags").map_or(Some(String::new()), |flags| self.text(&flags));
        let pattern = self.reader.required(value, "pattern")?;
        let regex = JsRegex::new(&self.text(&pattern)?, &flags?);
        self.report_flaw(&regex, &pattern);
        Some(regex)
    }

    fn report_flaw(&mut self, regex: &JsRegex, written: &Unread) {
        if let Some(flaw) = regex.flaw() {
            let help = "mend it; until then the assertion never passes, nor does its negation";
            self.reader.ignored(written.span(), flaw.to_string(), help);
        }
    }

    fn predicate(&mut self, written: &Unread) -> Option<Predicate> {
        if !written.is_mapping() {
            return self.reader.value(written).map(Predicate::Equals);
        }
        let entries = self.reader.entries(written)?;
        match &entries[..] {
            [(key, operand)] if OPERATORS.contains(&key.as_str()) => {
                return self.operator(key, operand);
            }
            [(first, _), _, ..]
                if entries.iter().all(|(key, _)| OPERATORS.contains(&key.as_str())) =>
            {
                let cause = "side by side, these are taken for the names of fields";
                self.reader.ignored(first.span, cause, "put each in an item of `all_of`");
            }
            _ => {}
        }
        let fields =
            each(entries, |(key, field)| Some((key.value.clone(), self.predicate(field)?)));
        Some(Predicate::Fields(fields?.into_iter().collect()))
    }

    fn operator(&mut self, name: &str, operand: &Unread) -> Option<Predicate> {
        Some(match name {
            "equals" => Predicate::Equals(self.reader.value(operand)?),
            "one_of" => Predicate::AnyOf(each(self.reader.list(operand)?, |choice| {
                self.reader.value(choice).map(Predicate::Equals)
            })?),
            "contains" => Predicate::Contains(self.text(operand)?),
            "not_contains" => Predicate::Lacks(self.text(operand)?),
            "regex" => {
                let regex = JsRegex::new(&self.text(operand)?, "");
                if let Some(flaw @ RegexFlaw::Invalid(_)) = regex.flaw() {
                    let help = "put `\\` before a literal `(`, `[`, `*` or `+`";
                    self.reader.error(operand.span(), flaw.to_string(), help);
                    return None;
                }
                self.report_flaw(&regex, operand);
                Predicate::Regex(regex)
            }
            "gt" => Predicate::Gt(self.reader.number(operand)?),
            "gte" => Predicate::Gte(self.reader.number(operand)?),
            "lt" => Predicate::Lt(self.reader.number(operand)?),
            "lte" => Predicate::Lte(self.reader.number(operand)?),
            "all_of" => {
                Predicate::AllOf(each(self.reader.list(operand)?, |it| self.predicate(it))?)
            }
            "any_of" => {
                Predicate::AnyOf(each(self.reader.list(operand)?, |it| self.predicate(it))?)
            }
            _ => Predicate::Not(Box::new(self.predicate(operand)?)),
        })
    }
}
