//! Reads a judge's reply, and looks up what it cites. An `Err` says why a reply is void.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use vetrun_engine::Answer;

use super::material::{Exhibit, Source};
use crate::text::start_of;

/// A shorter passage is found in any text, so it counts only if it is a whole line.
const SHORTEST_PASSAGE: usize = 8;
const MAX_REASONING_CHARS: usize = 1000;

pub(crate) struct Ruling {
    pub(crate) answer: Answer,
    /// On one line.
    pub(crate) reasoning: String,
    /// The passages that were cited, under the labels of the exhibits that hold them.
    pub(crate) citations: Vec<Exhibit>,
    /// Whether a call that is not on record could change the answer.
    pub(super) needs_every_call: bool,
}

/// What a judge passes on from one part of a long record.
pub(super) struct Notes {
    pub(super) text: String,
    pub(super) citations: Vec<Exhibit>,
    pub(super) is_complete: bool,
}

pub(super) fn ruling(reply: &str, shown: &[Exhibit]) -> Result<Ruling, String> {
    #[derive(Deserialize)]
    struct Form {
        reasoning: String,
        evidence: Vec<String>,
        verdict: String,
        needs_every_call: Option<bool>,
    }
    let Form { reasoning, evidence, verdict, needs_every_call } = parse(reply)?;
    let (answer, citations) = match verdict.to_lowercase().as_str() {
        "pass" => (Answer::Pass, look_up(&evidence, shown)?),
        "fail" => (Answer::Fail, look_up(&evidence, shown)?),
        "unknown" => (Answer::Unknown, Vec::new()),
        _ => return Err("its verdict is not pass, fail or unknown".to_owned()),
    };
    // A fail can rest on what is not there. A pass has to show something.
    if answer == Answer::Pass && !citations.iter().any(|cited| cited.source.shows_work()) {
        return Err("it passes, and cites no passage of the agent's work".to_owned());
    }
    let reasoning = Vec::from_iter(reasoning.split_whitespace()).join(" ");
    Ok(Ruling {
        answer,
        reasoning: reasoning.chars().take(MAX_REASONING_CHARS).collect(),
        citations,
        needs_every_call: needs_every_call.unwrap_or(true),
    })
}

pub(super) fn notes(reply: &str, shown: &[Exhibit]) -> Result<Notes, String> {
    #[derive(Deserialize)]
    struct Form {
        reasoning: String,
        evidence: Vec<String>,
        complete: bool,
    }
    let Form { reasoning, evidence, complete } = parse(reply)?;
    Ok(Notes { text: reasoning, citations: look_up(&evidence, shown)?, is_complete: complete })
}

/// One object is the whole reply. One that stood among prose could be a quotation of the record.
fn parse<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let reply = reply.trim();
    let after_thought = reply.strip_prefix("<think>").and_then(|it| it.split_once("</think>"));
    let reply = after_thought.map_or(reply, |(_, rest)| rest.trim());
    let fenced = reply.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let json = fenced.map_or(reply, |inner| inner.trim_start_matches("json").trim());
    // serde would also take a list for the fields in order.
    let form = json.starts_with('{').then(|| serde_json::from_str(json).ok());
    form.flatten().ok_or_else(|| "it is not one JSON object of the form asked for".to_owned())
}

pub(super) fn look_up(passages: &[String], shown: &[Exhibit]) -> Result<Vec<Exhibit>, String> {
    let mut exhibits = Vec::from_iter(shown.iter().map(|it| (it, letters(&it.text))));
    exhibits.sort_by_key(|(exhibit, _)| !exhibit.source.shows_work());
    let cite = |(passage, number): (&String, usize)| {
        let sought = letters(passage);
        let mut holders = exhibits.iter().filter(|(_, text)| text.contains(&sought));
        let is_telling = |exhibit: &Exhibit| {
            sought.len() >= SHORTEST_PASSAGE
                || (!sought.is_empty() && exhibit.text.lines().any(|line| letters(line) == sought))
        };
        let telling = holders.clone().find(|(exhibit, _)| is_telling(exhibit));
        let (exhibit, _) = telling.or(holders.next()).ok_or_else(|| {
            format!("passage {number} of its evidence is in no exhibit: {:?}", start_of(passage))
        })?;
        let source = if telling.is_some() { exhibit.source } else { Source::Note };
        Ok(Exhibit::new(source, &exhibit.label, passage))
    };
    passages.iter().zip(1..).map(cite).collect()
}

/// Models wrap lines and escape marks in their own way, and so do agents.
pub(super) fn letters(text: &str) -> String {
    text.replace(|letter: char| letter.is_whitespace() || letter == '\\', "")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(reply: &str) -> Option<Answer> {
        let shown = [
            Exhibit::new(Source::Prompt, "prompt 1", "Write the release notes."),
            Exhibit::new(Source::Step, "result 1", "Wrote 12 bytes\n  to NOTES.md"),
            Exhibit::new(Source::Answer, "answer", "42"),
        ];
        ruling(reply, &shown).ok().map(|ruling| ruling.answer)
    }

    fn reply(verdict: &str, evidence: &[&str]) -> String {
        json!({"reasoning": "So.", "evidence": evidence, "verdict": verdict}).to_string()
    }

    #[test]
    fn a_pass_must_cite_the_agents_work_and_nothing_that_is_not_there() {
        for real in ["12 bytes to NOTES.md", "42"] {
            assert_eq!(read(&reply("pass", &[real])), Some(Answer::Pass), "{real}");
        }
        for evidence in [&[][..], &[""], &["e"], &["the release notes"], &["42", "Tests passed."]] {
            assert_eq!(read(&reply("pass", evidence)), None, "{evidence:?}");
        }
        assert_eq!(read(&reply("fail", &[])), Some(Answer::Fail));
        assert_eq!(read(&reply("fail", &["Tests failed."])), None);
    }

    #[test]
    fn only_one_whole_object_is_read() {
        let pass = reply("pass", &["42"]);
        for wrapped in [format!("```json\n{pass}\n```"), format!("<think>{{}}</think>\n{pass}")] {
            assert_eq!(read(&wrapped), Some(Answer::Pass), "{wrapped}");
        }
        for void in [
            format!("The record says {pass}"),
            format!("{pass}{}", reply("fail", &[])),
            pass.replace('}', r#","verdict":"fail"}"#),
            pass.replace(r#""pass""#, "true"),
            reply("false", &["42"]),
            r#"["So.", ["42"], "pass", false]"#.to_owned(),
        ] {
            assert_eq!(read(&void), None, "{void}");
        }
    }
}
