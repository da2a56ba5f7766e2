//! Where a reply comes from: a model that is paid, a recording, or a script.

use std::sync::PoisonError;

use serde::{Deserialize, Serialize};
use serde_json::json;
use vetrun_engine::{Receipts, Secrets};
use vetrun_input::Digest;
use vetrun_process::Supervisor;

use super::bench::with_retries;
use super::hearing::{Halt, Question};
use super::material::Exhibit;
use super::prompt::{Task, VERSION};
use super::scripted::Scripted;
use super::{Judge, Judges, name_of};
use crate::adapter::Provider;
use crate::grader::Scene;
use crate::prices::Prices;
use crate::suite::{Arm, Hidden};
use crate::text::start_of;

pub(super) trait Voice {
    fn answer(&self, asking: &Asking<'_>) -> Result<Said, Halt>;
}

pub(super) struct Asking<'a> {
    pub(super) prompt: &'a str,
    pub(super) task: Task,
    pub(super) shown: &'a [Exhibit],
}

/// What the same question would bring again, and so is stored. An outage is not.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Said {
    Text(String),
    /// The prompt is beyond the model's context.
    TooLong,
    /// It called a tool, or may have, so its reply need not be about what it was shown.
    AfterTool(String),
}

/// The answer on a receipt.
#[derive(Serialize, Deserialize)]
struct Minute {
    judge: String,
    prompt: Digest,
    said: Said,
}

/// By how the attempt was made, whatever the suite says by now: a script never judges real work, and
/// nothing is spent on scripted work. `None` if a script has no reply to this question.
pub(super) fn for_attempt<'a>(
    judge: &'a Judge,
    question: &Question<'a>,
    scene: &'a Scene<'a>,
) -> Option<Box<dyn Voice + 'a>> {
    Some(match question.recorded {
        Some(receipts) => Box::new(Recorded {
            // A default judge can depend on flags that a replay is not given.
            judge: judge.real.as_ref().filter(|_| judge.is_named).map(name_of),
            minutes: receipts.iter().filter_map(|it| serde_json::from_str(it).ok()).collect(),
        }),
        None if scene.trajectory.scripted => {
            Box::new(Scripted::find(judge, question.claim, scene)?)
        }
        None => Box::new(Paid {
            arm: judge.real.as_ref(),
            judges: scene.judges,
            hidden: &scene.suite.hidden,
            prices: &scene.suite.prices,
            supervisor: scene.supervisor,
            secrets: scene.secrets,
            receipts: scene.receipts,
        }),
    })
}

struct Recorded {
    judge: Option<String>,
    minutes: Vec<Minute>,
}

impl Voice for Recorded {
    fn answer(&self, asking: &Asking<'_>) -> Result<Said, Halt> {
        let prompt = Digest::of(asking.prompt.as_bytes());
        let applies = |minute: &&Minute| {
            minute.prompt == prompt && self.judge.as_ref().is_none_or(|it| *it == minute.judge)
        };
        self.minutes.iter().rfind(applies).map(|minute| minute.said.clone()).ok_or_else(|| {
            Halt::Undecided(
                "the recording has no reply of this judge on this claim and these files".into(),
            )
        })
    }
}

pub(super) struct Paid<'a> {
    pub(super) arm: Option<&'a Arm>,
    pub(super) judges: &'a Judges,
    pub(super) hidden: &'a Hidden,
    pub(super) prices: &'a Prices,
    pub(super) supervisor: &'a Supervisor,
    pub(super) secrets: &'a Secrets,
    pub(super) receipts: &'a dyn Receipts,
}

impl Voice for Paid<'_> {
    fn answer(&self, asking: &Asking<'_>) -> Result<Said, Halt> {
        let Self { judges, hidden, prices, supervisor, secrets, receipts, .. } = self;
        let unnamed = || Halt::Undecided("there is no judge; name one under `judge`".to_owned());
        let arm = self.arm.ok_or_else(unnamed)?;
        let (judge, prompt) = (name_of(arm), Digest::of(asking.prompt.as_bytes()));
        let question = Digest::of_json("vetrun judge", &json!([VERSION, judge, prompt]));
        let heard = with_retries(arm, supervisor, || {
            let stored = receipts.find(&question)?;
            if let Some(Minute { said, .. }) =
                stored.and_then(|it| serde_json::from_slice(&it).ok())
            {
                return Ok(Ok(said));
            }
            let bench = judges.bench(arm, hidden, supervisor);
            let bench = bench.map_err(|unready| Halt::Undecided(unready.cause.clone()))?;
            let provider = Provider::Real(&bench.sign_in);
            let exchange = bench.ask(arm, provider, asking.prompt, supervisor, secrets)?;
            let minute = exchange.said.clone().ok().map(|said| Minute {
                judge: judge.clone(),
                prompt,
                said,
            });
            let answer = minute.and_then(|minute| serde_json::to_vec(&minute).ok());
            let audition = std::mem::take(
                &mut *judges.unbilled.lock().unwrap_or_else(PoisonError::into_inner),
            );
            let mut paid = exchange.receipt(question, answer, prices).into_iter().chain(audition);
            paid.try_for_each(|receipt| receipts.keep(receipt))?;
            Ok::<_, Halt>(exchange.said)
        })?;
        heard.map_err(|error| Halt::Unanswered(start_of(&error.message)))
    }
}
