//! The graders that read the output: `text`, `json_schema`, and the retired `regex` and `keyword`.

use serde::Deserialize;
use vetrun_input::Located;

use super::{GoRegex, Leaf};
use crate::check::finding::Finding;
use crate::check::pattern::{Test, TextPattern, only};
use crate::check::written::{Text, in_brief};
use crate::check::{Check, Schema};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TextConfig {
    pub(super) contains: Vec<Text>,
    pub(super) not_contains: Vec<Text>,
    contains_cs: Vec<Text>,
    not_contains_cs: Vec<Text>,
    regex_match: Vec<GoRegex>,
    regex_not_match: Vec<GoRegex>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RegexConfig {
    must_match: Vec<GoRegex>,
    must_not_match: Vec<GoRegex>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct KeywordConfig {
    #[serde(alias = "must_include", alias = "keywords")]
    must_contain: Vec<Text>,
    #[serde(alias = "must_exclude")]
    must_not_contain: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SchemaConfig {
    pub(super) schema: Option<Schema>,
    pub(super) schema_file: Option<Located<String>>,
}

impl TextConfig {
    pub(super) fn check(self) -> Option<Check> {
        let texts = |texts: Vec<Text>, test: fn(Text) -> Test| texts.into_iter().map(test);
        let wanted = texts(self.contains, Test::Mentions)
            .chain(texts(self.contains_cs, Test::Contains))
            .chain(matching(self.regex_match));
        let unwanted = texts(self.not_contains, Test::Mentions)
            .chain(texts(self.not_contains_cs, Test::Contains))
            .chain(matching(self.regex_not_match));
        Check::fraction(wanted.chain(unwanted.map(negated)).map(output).collect())
    }
}

impl RegexConfig {
    pub(super) fn check(self) -> Option<Check> {
        let (regex_match, regex_not_match) = (self.must_match, self.must_not_match);
        TextConfig { regex_match, regex_not_match, ..TextConfig::default() }.check()
    }
}

impl KeywordConfig {
    pub(super) fn check(self) -> Option<Check> {
        TextConfig::caseless(self.must_contain, self.must_not_contain).check()
    }
}

impl TextConfig {
    pub(super) fn caseless(contains: Vec<Text>, not_contains: Vec<Text>) -> Self {
        Self { contains, not_contains, ..Self::default() }
    }
}

pub(super) fn matching(regexes: Vec<GoRegex>) -> impl Iterator<Item = Test> {
    regexes.into_iter().map(|go| Test::Matches(go.regex))
}

pub(super) fn negated(test: Test) -> Test {
    Test::Not(Box::new(only(test)))
}

pub(super) fn output(test: Test) -> Check {
    Leaf::Output(TextPattern(only(test))).into()
}

pub(super) fn fit(TextPattern(pattern): &TextPattern, output: &str) -> Finding {
    crate::check::text::fit(pattern, output, format!("output like {}", in_brief(pattern)))
}
