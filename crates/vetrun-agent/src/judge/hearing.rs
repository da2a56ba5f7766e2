//! Gets a ruling on a record of any length.
//!
//! A record that does not fit is read in parts, every byte of it, and each part is replaced by the
//! judge's notes and the passages that it copied out. That is repeated until what is left fits.

use vetrun_engine::{Answer, Error};

use super::checklist::{self, Checklist, Findings};
use super::material::{self, Exhibit, Source, size};
use super::prompt::{self, Task};
use super::reply::{self, Ruling};
use super::voice::{Asking, Said, Voice};
use crate::text::start_of;

/// Prose has about four. This leaves room for denser text, an agent's own prompt and the reply.
const BYTES_PER_TOKEN: usize = 2;
const SMALLEST_ROOM: usize = 4000;

pub(crate) struct Question<'a> {
    pub(crate) claim: &'a str,
    /// Set if `claim` is the list of these, each of which needs an answer.
    pub(crate) checklist: Option<Checklist<'a>>,
    pub(crate) exhibits: Vec<Exhibit>,
    /// Why there may have been calls that the exhibits lack.
    pub(crate) blind_spot: Option<&'a str>,
    /// Something that the judge has to see, and why it cannot.
    pub(crate) unseen: Option<String>,
    /// In a replay of a real run, what the judge said then.
    pub(crate) recorded: Option<&'a [String]>,
}

/// Why there is no ruling.
pub(super) enum Halt {
    /// The model holds less than it was thought to.
    TooLong,
    Undecided(String),
    /// No reply came, for this reason, and asking again may bring one.
    Unanswered(String),
    /// vetrun itself cannot go on.
    Broken(Error),
}

impl Halt {
    /// Why the claim is left open, for a check's result.
    pub(super) fn reason(self) -> Result<String, Error> {
        match self {
            Self::TooLong => Ok("the judge finds even a short part too long".to_owned()),
            Self::Undecided(reason) => Ok(reason),
            Self::Unanswered(said) => {
                Ok(format!("the judge did not answer, and `vetrun grade` asks again: {said}"))
            }
            Self::Broken(error) => Err(error),
        }
    }
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Broken(error.into())
    }
}

pub(super) fn hold(
    question: &Question<'_>,
    context_tokens: u32,
    voice: &dyn Voice,
) -> Result<Ruling, Halt> {
    let ruling = Hearing { question, voice }.conclude(context_tokens, &reply::ruling)?;
    match question.blind_spot {
        Some(reason) if ruling.needs_every_call && ruling.answer != Answer::Unknown => {
            Err(Halt::Undecided(format!(
                "the judge's verdict rests on seeing every call, and {reason}"
            )))
        }
        _ => Ok(ruling),
    }
}

/// As [`hold`], for a question with a checklist.
pub(super) fn hold_on_each(
    question: &Question<'_>,
    context_tokens: u32,
    voice: &dyn Voice,
) -> Result<Findings, Halt> {
    let read = |reply: &str, shown: &[Exhibit]| checklist::findings(reply, shown, question);
    Hearing { question, voice }.conclude(context_tokens, &read)
}

/// Understands a reply to what was shown, or says why it is void.
type Read<'a, T> = &'a dyn Fn(&str, &[Exhibit]) -> Result<T, String>;

struct Hearing<'a> {
    question: &'a Question<'a>,
    voice: &'a dyn Voice,
}

impl Hearing<'_> {
    fn conclude<T>(&self, context_tokens: u32, read: Read<'_, T>) -> Result<T, Halt> {
        let Question { unseen, exhibits, .. } = self.question;
        if let Some(unseen) = unseen {
            return Err(Halt::Undecided(format!("the judge cannot be shown {unseen}")));
        }
        let mut room = (context_tokens as usize * BYTES_PER_TOKEN).min(size(exhibits));
        loop {
            match self.rule(room, read) {
                Err(Halt::TooLong) if room / 2 >= SMALLEST_ROOM => room /= 2,
                settled => return settled,
            }
        }
    }

    fn rule<T>(&self, room: usize, read: Read<'_, T>) -> Result<T, Halt> {
        let (mut exhibits, mut task) = (self.question.exhibits.clone(), Task::Rule);
        while size(&exhibits) > room {
            (exhibits, task) = (self.condense(exhibits, room)?, Task::RuleOnNotes);
        }
        self.ask(task, &exhibits, read)
    }

    fn condense(&self, exhibits: Vec<Exhibit>, room: usize) -> Result<Vec<Exhibit>, Halt> {
        let too_much = || Halt::Undecided("more bears on the claim than the judge can hold".into());
        let [kept, rest] = material::set_aside(exhibits, room / 4);
        let parts = material::in_parts(&rest, room - size(&kept));
        let mut notes = Vec::new();
        for (part, number) in parts.iter().zip(1..) {
            let read = self.ask(Task::Read, &[&kept[..], part].concat(), &reply::notes)?;
            if !read.is_complete {
                return Err(too_much());
            }
            let label = format!("note on part {number} of {}", parts.len());
            notes.push(Exhibit::new(Source::Note, label, read.text));
            notes.extend(read.citations);
        }
        // Otherwise there would be no end to the reading, or to its cost.
        if size(&notes) > size(&rest) / 4 * 3 {
            return Err(too_much());
        }
        Ok([kept, notes].concat())
    }

    /// A reply that is void is asked for once more, with the reason.
    fn ask<T>(&self, task: Task, shown: &[Exhibit], read: Read<'_, T>) -> Result<T, Halt> {
        let mut complaint = None;
        loop {
            let prompt = prompt::compose(self.question, task, shown, complaint.as_deref());
            let (flaw, reply) = match self.voice.answer(&Asking { prompt: &prompt, task, shown })? {
                Said::TooLong => return Err(Halt::TooLong),
                Said::AfterTool(tool) => {
                    return Err(Halt::Undecided(format!("the judge did more than read: {tool}")));
                }
                Said::Text(reply) => match read(&reply, shown) {
                    Ok(understood) => return Ok(understood),
                    Err(flaw) => (flaw, start_of(&reply)),
                },
            };
            if complaint.is_some() {
                let reason = format!("the judge's reply is void, because {flaw}. It said: {reply}");
                return Err(Halt::Undecided(reason));
            }
            // What the judge made up may come from the record, and stays out of the instructions.
            complaint = flaw.split(": ").next().map(str::to_owned);
        }
    }
}
