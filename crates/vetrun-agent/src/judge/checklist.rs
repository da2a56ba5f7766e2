//! Several claims in one question, and the reply to it. Its form is harness-eval's, plus `passages`.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_engine::Answer;

use super::hearing::Question;
use super::material::Exhibit;
use super::reply::{letters, look_up};
use crate::text::start_of;

#[derive(Clone, Copy)]
pub(crate) struct Checklist<'a> {
    pub(crate) claims: &'a [String],
    /// The suite's own words to the judge.
    pub(crate) instruction: Option<&'a str>,
}

impl Checklist<'_> {
    pub(super) fn numbered(self) -> String {
        self.claims.iter().zip(1..).map(|(claim, number)| format!("\n{number}. {claim}")).collect()
    }
}

pub struct Findings {
    /// One for each claim, in their order.
    pub items: Vec<Item>,
    pub feedback: Option<Feedback>,
}

pub struct Item {
    pub answer: Answer,
    /// The judge's reason, or why its entry is void.
    pub evidence: String,
}

/// What the judge thinks of the claims themselves.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Feedback {
    suggestions: Vec<Suggestion>,
    overall: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Suggestion {
    #[serde(skip_serializing_if = "Option::is_none")]
    assertion: Option<String>,
    reason: String,
}

#[derive(Deserialize)]
struct Form {
    expectations: Vec<Entry>,
    #[serde(default)]
    eval_feedback: Value,
    #[serde(default)]
    needs_every_call: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    text: Value,
    passed: Value,
    evidence: Option<String>,
    /// A judge that was written for harness-eval gives none, and is taken at its word.
    passages: Option<Vec<String>>,
    needs_every_call: bool,
}

/// An `Err` says why the whole reply is void.
pub(super) fn findings(
    reply: &str,
    shown: &[Exhibit],
    question: &Question<'_>,
) -> Result<Findings, String> {
    let claims = question.checklist.map_or(&[][..], |checklist| checklist.claims);
    let form = parse(reply, shown)?;
    let item = |(index, claim): (usize, &String)| {
        let entry = form.expectations.get(index).ok_or("it has no entry for this")?;
        // After an entry that was left out, each would otherwise take the verdict of the next.
        let is_named = |claim: &String| entry.text.as_str().map(str::trim) == Some(claim.trim());
        if !is_named(claim) && claims.iter().any(is_named) {
            return Err("its entry is about another expectation".to_owned());
        }
        let blind_spot = question.blind_spot;
        match blind_spot.filter(|_| form.needs_every_call || entry.needs_every_call) {
            Some(reason) => Err(format!("it rests on seeing every call, and {reason}")),
            None => entry.item(shown),
        }
    };
    let void = |flaw| Item {
        answer: Answer::Unknown,
        evidence: format!("the judge's reply is void, because {flaw}"),
    };
    Ok(Findings {
        items: claims.iter().enumerate().map(|claim| item(claim).unwrap_or_else(void)).collect(),
        feedback: Feedback::deserialize(&form.eval_feedback).ok(),
    })
}

impl Entry {
    fn item(&self, shown: &[Exhibit]) -> Result<Item, String> {
        let passed = self.passed.as_bool().ok_or_else(|| {
            format!("`passed` is {}, and not true or false", start_of(&self.passed.to_string()))
        })?;
        if let Some(passages) = self.passages.as_ref().filter(|_| passed)
            && !look_up(passages, shown)?.iter().any(|cited| cited.source.shows_work())
        {
            return Err("it passes, and cites no passage of the agent's work".to_owned());
        }
        Ok(Item { answer: passed.into(), evidence: self.evidence.clone().unwrap_or_default() })
    }
}

/// One object, which may stand among prose unless it is a quotation of the record.
fn parse(reply: &str, shown: &[Exhibit]) -> Result<Form, String> {
    let outermost = || reply.get(reply.find('{')?..=reply.rfind('}')?);
    let fenced = match Vec::from_iter(reply.split("```"))[..] {
        [_, block, _] => Some(block.trim_start_matches("json").trim()),
        _ => None,
    };
    let read = |json: &'_ str| {
        let form = serde_json::from_str::<Form>(json).ok().filter(|_| json.starts_with('{'))?;
        (!form.expectations.is_empty()).then(|| (form, letters(json)))
    };
    let (form, json) = [outermost(), fenced]
        .into_iter()
        .flatten()
        .find_map(read)
        .ok_or("it is not one JSON object of the form asked for")?;
    match shown.iter().any(|exhibit| letters(&exhibit.text).contains(&json)) {
        true => Err("it is copied from the record".to_owned()),
        false => Ok(form),
    }
}
