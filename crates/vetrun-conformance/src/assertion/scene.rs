//! An attempt's evidence, as assertions look at it. Each thing is parsed when it is first needed.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::{fmt, io};

use serde::de::DeserializeOwned;
use serde_json::Value;
use vetrun_engine::{Error, Evidence, Inputs};
use vetrun_process::{Changes, Entry, Found, Tree};

use super::Miss;
use crate::evidence::{self, Exchange, HttpRequest, Role, Step, Transcript};

pub(crate) struct Scene<'a> {
    transcript: &'a Transcript,
    evidence: &'a Evidence,
    inputs: &'a dyn Inputs,
    invoked: Vec<Process<'a>>,
    workspace: OnceCell<Tree>,
    /// The exchanges that no assertion has had yet.
    unclaimed: RefCell<Vec<(usize, &'a Exchange)>>,
}

pub(super) struct Process<'a> {
    pub(super) step: &'a Step,
    pub(super) stdout: &'a [u8],
    pub(super) stderr: &'a [u8],
    json: OnceCell<Result<Value, String>>,
}

impl Process<'_> {
    pub(super) fn json(&self) -> Result<&Value, Miss> {
        let parsed = self.json.get_or_init(|| parse_json("stdout", self.stdout));
        parsed.as_ref().map_err(|why| Miss::Fail(why.clone()))
    }
}

/// `Err` says why the bytes called `name` are not one JSON document.
pub(crate) fn parse_json(name: impl fmt::Display, bytes: &[u8]) -> Result<Value, String> {
    serde_json::from_slice(bytes).map_err(|error| match bytes.is_empty() {
        true => format!("{name} is empty"),
        false => format!("{name} is not JSON: {error}"),
    })
}

fn part<'a>(evidence: &'a Evidence, name: &str) -> &'a [u8] {
    evidence.get(name).map_or(&[], Vec::as_slice)
}

fn stored<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Miss> {
    serde_json::from_slice(bytes).map_err(|error| Miss::Broken(Error::from(io::Error::from(error))))
}

fn changed(what: &str) -> Miss {
    Miss::Unknown(format!("the case has changed: when it ran, {what}"))
}

impl<'a> Scene<'a> {
    pub(crate) fn new(
        transcript: &'a Transcript,
        evidence: &'a Evidence,
        inputs: &'a dyn Inputs,
    ) -> Self {
        let process = |step: &'a Step| Process {
            step,
            stdout: part(evidence, &step.stdout_part()),
            stderr: part(evidence, &step.stderr_part()),
            json: OnceCell::new(),
        };
        let invoked = transcript.steps.iter().filter(|step| step.role == Role::Invocation);
        Self {
            transcript,
            evidence,
            inputs,
            invoked: invoked.map(process).collect(),
            workspace: OnceCell::new(),
            unclaimed: RefCell::new(transcript.exchanges.iter().enumerate().collect()),
        }
    }

    pub(super) fn process(&self) -> Result<&Process<'a>, Miss> {
        match &self.invoked[..] {
            [process] => Ok(process),
            _ => Err(changed("it had `parallel`")),
        }
    }

    pub(super) fn processes(&self) -> Result<&[Process<'a>], Miss> {
        if self.invoked.len() > 1 {
            Ok(&self.invoked)
        } else {
            Err(changed("it had no `parallel`"))
        }
    }

    /// The status and body for the next time that this request was made.
    pub(super) fn next_reply(&self, request: &HttpRequest) -> Result<(u16, &'a [u8]), Miss> {
        let mut unclaimed = self.unclaimed.borrow_mut();
        let next = unclaimed.extract_if(.., |(_, exchange)| exchange.request == *request).next();
        let (index, exchange) = next.ok_or_else(|| changed("it did not make this request"))?;
        let status =
            exchange.status.as_ref().map_err(|why| format!("there was no reply: {why}"))?;
        Ok((*status, part(self.evidence, &evidence::reply(index))))
    }

    /// What is at a path of the workspace. A link is followed only as long as it stays inside.
    pub(super) fn entry(&self, path: &Path) -> Result<&Entry, Miss> {
        let name = path.display();
        match self.workspace()?.find(path) {
            Found::Entry(entry) => entry.why_not_kept().map_or(Ok(entry), |reason| {
                Err(Miss::Unknown(format!("{name} was not kept: {reason}")))
            }),
            Found::Nothing => Err(format!("there is no {name}").into()),
            Found::Outside(_) => Err(format!("a link leads {name} out of the workspace").into()),
        }
    }

    pub(super) fn file(&self, path: &Path) -> Result<Cow<'a, [u8]>, Miss> {
        let Entry::File { digest, .. } = self.entry(path)? else {
            return Err(format!("{} is a folder", path.display()).into());
        };
        let name = evidence::file(digest);
        match self.evidence.get(&name) {
            Some(bytes) => Ok(bytes.into()),
            None => self.inputs.input(&name).map(Cow::Owned).map_err(Miss::Broken),
        }
    }

    fn workspace(&self) -> Result<&Tree, Miss> {
        if let Some(tree) = self.workspace.get() {
            return Ok(tree);
        }
        let start = match &self.transcript.fixture {
            Some(digest) => {
                stored(&self.inputs.input(&evidence::tree(digest)).map_err(Miss::Broken)?)?
            }
            None => Tree::default(),
        };
        let changes = self.evidence.get(evidence::CHANGES).map(|json| stored::<Changes>(json));
        let tree = changes.transpose()?.unwrap_or_default().applied_to(start);
        Ok(self.workspace.get_or_init(|| tree))
    }
}
