//! The engine, as the host speaks to it.

use vetrun_engine::Secrets;
use vetrun_spellbench::json::Canonical;
use vetrun_spellbench::*;

use super::Stop;
use super::channel::{Channel, Silence};
use super::minutes::{Lapse, Minutes, Role};

pub(crate) struct Engine<'a> {
    channel: &'a mut dyn Channel,
    pub(crate) minutes: Minutes<'a>,
}

/// It halts one game, and says nothing of the engine's fairness.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) fault: EngineFault,
    pub(crate) detail: String,
    /// What the engine said of an error. It may differ between runs.
    pub(crate) message: Option<String>,
}

impl Fault {
    pub(crate) fn new(fault: EngineFault, detail: String) -> Self {
        Self { fault, detail, message: None }
    }

    fn of(request: &str, answer: Result<EngineResponse<Posed>, Lapse>) -> Self {
        let (fault, cause) = match answer {
            Ok(EngineResponse::Error { error: Failure { code, message } }) => {
                let detail = format!("{request} was refused with {code}");
                return Self { fault: EngineFault::Error, detail, message: Some(message) };
            }
            Ok(other) => (EngineFault::Malformed, format!("got {}", other.response_type())),
            Err(lapse @ Lapse::Silent(Silence::TimedOut)) => {
                (EngineFault::Timeout, lapse.to_string())
            }
            Err(lapse @ Lapse::Silent(Silence::Gone)) => {
                (EngineFault::Transport, lapse.to_string())
            }
            Err(lapse) => (EngineFault::Malformed, lapse.to_string()),
        };
        Self::new(fault, format!("{request} {cause}"))
    }
}

/// What follows a `reset` or a `step`.
pub(crate) enum Turn {
    Decision(Box<Decision<Posed>>),
    Terminal(Box<Terminal>),
}

impl<'a> Engine<'a> {
    pub(crate) fn new(channel: &'a mut dyn Channel, secrets: &'a Secrets) -> Self {
        Self { channel, minutes: Minutes::new(Role::Engine, secrets) }
    }

    pub(crate) fn hello(&mut self, within_ms: u64) -> Result<Result<EngineHello, Fault>, Stop> {
        let hello = EngineRequest::Hello(Hello { protocol_minor: PROTOCOL_MINOR });
        Ok(match self.ask(&hello, within_ms)?.1 {
            Ok(EngineResponse::HelloOk(hello)) => Ok(*hello),
            other => Err(Fault::of("hello", other)),
        })
    }

    /// `digest` holds the request already.
    pub(crate) fn reset(
        &mut self,
        reset: &Reset,
        digest: &mut GameDigest,
        within_ms: u64,
    ) -> Result<Result<Turn, Fault>, Stop> {
        let (_, answer) = self.ask(&EngineRequest::Reset(Box::new(reset.clone())), within_ms)?;
        self.fold_reply(&answer, digest);
        Ok(bound(answer, &reset.game_id, 0).map_err(|answer| Fault::of("reset", answer)))
    }

    pub(crate) fn step(
        &mut self,
        step: Step,
        digest: &mut GameDigest,
        within_ms: u64,
    ) -> Result<Result<Turn, Fault>, Stop> {
        let (game_id, number) = (step.game_id.clone(), step.expected_step);
        let (request, answer) = self.ask(&EngineRequest::Step(Box::new(step)), within_ms)?;
        // Whether a dying engine got a request is a matter of timing, which no digest may show.
        if !matches!(answer, Err(Lapse::Silent(_))) {
            digest.add(&request);
        }
        self.fold_reply(&answer, digest);
        let fault = |answer| Fault::of(&format!("step {number}"), answer);
        Ok(bound(answer, &game_id, number + 1).map_err(fault))
    }

    fn fold_reply(&self, answer: &Answer, digest: &mut GameDigest) {
        if matches!(answer, Ok(_) | Err(Lapse::Malformed(_))) {
            digest.add(&self.minutes.reply);
        }
    }

    fn ask(
        &mut self,
        request: &EngineRequest,
        within_ms: u64,
    ) -> Result<(Canonical, Answer), Stop> {
        let id = self.minutes.next_id();
        let request = request.to_canonical(&id)?;
        let reply = self.channel.exchange(request.as_bytes(), within_ms)?;
        let answer = self
            .minutes
            .note(request.as_bytes(), reply)
            .and_then(|(message, _)| EngineResponse::read(message, &id).map_err(Lapse::Malformed));
        Ok((request, answer))
    }
}

type Answer = Result<EngineResponse<Posed>, Lapse>;

/// Takes an answer that belongs to this game and this step, and gives any other back.
fn bound(answer: Answer, game_id: &str, step: u64) -> Result<Turn, Answer> {
    let (turn, is_this_game) = match answer {
        Ok(EngineResponse::Decision(decision)) if decision.step != step => {
            return Err(malformed(format!("step must be {step}, and is {}", decision.step)));
        }
        Ok(EngineResponse::Decision(decision)) => {
            let is_this_game = decision.game_id == game_id;
            (Turn::Decision(decision), is_this_game)
        }
        Ok(EngineResponse::Terminal(terminal)) => {
            let is_this_game = terminal.game_id == game_id;
            (Turn::Terminal(terminal), is_this_game)
        }
        other => return Err(other),
    };
    if is_this_game { Ok(turn) } else { Err(malformed("game_id names another game".to_owned())) }
}

fn malformed(cause: String) -> Answer {
    Err(Lapse::Malformed(json::Mismatch::new(cause)))
}
