//! One process of an engine that is examined, and the sound requests that the checks spoil.

use serde_json::{Value, json};
use vetrun_spellbench::EngineErrorCode as Code;
use vetrun_spellbench::*;

use super::probe::{Probe, Request, lapsed};
use super::{Checked, Examination, Miss, broken};
use crate::host::minutes::Lapse;

/// A name that no engine has for anything.
pub(super) const UNKNOWN: &str = "x_vetrun_conformance";
/// Low, so that a game of first picks is soon over.
const MAX_STEPS: u64 = 2000;
/// Fixed, so that a failure can be had again.
const SECRET: RunSecret = RunSecret([7; 32]);

pub(super) struct Session<'e, 'a> {
    examination: &'e Examination<'a>,
    pub(super) probe: Probe<'a>,
    hello: Option<EngineHello>,
    resets: u64,
}

/// What can be wrong with a well-formed `step`, in the order in which an engine must check.
#[derive(Clone, Copy)]
pub(super) enum Flaw {
    Game,
    Step,
    Candidate,
    Echo,
}

impl Flaw {
    fn field_and_code(self) -> (&'static str, Code) {
        match self {
            Self::Game => ("game_id", Code::GameIdMismatch),
            Self::Step => ("expected_step", Code::ExpectedStepMismatch),
            Self::Candidate => ("candidate_id", Code::CandidateIdOutOfRange),
            Self::Echo => ("semantic_echo", Code::SemanticEchoMismatch),
        }
    }
}

impl<'e, 'a> Session<'e, 'a> {
    pub(super) fn new(examination: &'e Examination<'a>) -> Self {
        let probe = Probe::new(examination, &examination.engine);
        Self { examination, probe, hello: None, resets: 0 }
    }

    /// `what` names the request in a finding.
    fn ask(&mut self, what: &str, request: impl Into<Request>) -> Checked<EngineResponse<Posed>> {
        let Request { id, line } = request.into();
        let message = self.probe.hear(&line)?;
        let response =
            message.and_then(|it| EngineResponse::read(it, &id).map_err(Lapse::Malformed));
        response.map_err(|lapse| lapsed(what, &lapse))
    }

    pub(super) fn refuses(
        &mut self,
        what: &str,
        request: impl Into<Request>,
        code: Code,
    ) -> Checked {
        match self.ask(what, request)? {
            EngineResponse::Error { error } if error.code == code => Ok(()),
            other => Err(unexpected(what, &code.to_string(), &other)),
        }
    }

    pub(super) fn hello_request(&mut self) -> Value {
        self.probe.message(EngineRequest::Hello(Hello { protocol_minor: PROTOCOL_MINOR }))
    }

    /// It greets the engine the first time.
    pub(super) fn hello(&mut self) -> Checked<EngineHello> {
        if let Some(hello) = &self.hello {
            return Ok(hello.clone());
        }
        let request = self.hello_request();
        match self.ask("hello", &request)? {
            EngineResponse::HelloOk(hello) => Ok(self.hello.insert(*hello).clone()),
            other => Err(unexpected("hello", "hello_ok", &other)),
        }
    }

    /// For a game that this process has not heard of.
    pub(super) fn reset_request(&mut self) -> Checked<Value> {
        let hello = self.hello()?;
        if !hello.formats.contains(&self.examination.format) {
            let formats = hello.formats.join(", ");
            return broken(format!(
                "the format {:?} is not among {formats:.200}",
                self.examination.format
            ));
        }
        self.resets += 1;
        let reset = Reset {
            game_id: SECRET.game(self.resets).game_id,
            max_decisions: MAX_STEPS,
            max_steps: MAX_STEPS,
            ..self.examination.game(&hello, &SECRET, 0)?.reset()
        };
        Ok(self.probe.message(EngineRequest::Reset(Box::new(reset))))
    }

    /// Gives the next decision, or none at the game's end.
    pub(super) fn goes_on(&mut self, what: &str, request: &Value) -> Checked<Option<Decision>> {
        match self.ask(what, request)? {
            EngineResponse::Decision(decision) => {
                let Decision { game_id, step, seat_decision, provenance } = *decision;
                let seat_decision = seat_decision?;
                if seat_decision.candidates.is_empty() {
                    return broken(format!("{what} got a decision with no candidate"));
                }
                Ok(Some(Decision { game_id, step, seat_decision, provenance }))
            }
            EngineResponse::Terminal(_) => Ok(None),
            other => Err(unexpected(what, "a decision or a terminal", &other)),
        }
    }

    pub(super) fn decision(&mut self, what: &str, request: &Value) -> Checked<Decision> {
        let ended =
            || Miss::Broken(format!("{what} ended the game, and the check needs a decision"));
        self.goes_on(what, request)?.ok_or_else(ended)
    }

    pub(super) fn start(&mut self) -> Checked<Decision> {
        let reset = self.reset_request()?;
        self.decision("reset", &reset)
    }

    /// Plays a game of first picks, and gives its last decision.
    pub(super) fn play_out(&mut self) -> Checked<Decision> {
        let mut decision = self.start()?;
        for _ in 0..MAX_STEPS {
            let step = self.step_request(&decision, &[]);
            match self.goes_on("step", &step)? {
                Some(next) => decision = next,
                None => return Ok(decision),
            }
        }
        broken(format!("the game went on after its max_steps of {MAX_STEPS}"))
    }

    /// Picks the first candidate, but for the flaws.
    pub(super) fn step_request(&mut self, decision: &Decision, flaws: &[Flaw]) -> Value {
        let candidates = &decision.seat_decision.candidates;
        let mut step = self.pass_request(&decision.game_id, decision.step);
        step["selection"]["semantic_echo"] = json!(candidates[0].semantic);
        for flaw in flaws {
            match flaw {
                Flaw::Game => step["game_id"] = json!(UNKNOWN),
                Flaw::Step => step["expected_step"] = json!(decision.step + 7),
                Flaw::Candidate => step["selection"]["candidate_id"] = json!(candidates.len()),
                Flaw::Echo => {
                    step["selection"]["semantic_echo"] = json!(another_semantic(candidates))
                }
            }
        }
        step
    }

    pub(super) fn pass_request(&mut self, game_id: &str, expected_step: u64) -> Value {
        let selection = Selection { candidate_id: 0, semantic_echo: Semantic::Pass };
        let step = Step { game_id: game_id.to_owned(), expected_step, selection };
        self.probe.message(EngineRequest::Step(Box::new(step)))
    }

    /// Each set of flaws must be refused for its first, and leave the game as it was.
    pub(super) fn refuses_steps(&mut self, sets: &[&[Flaw]]) -> Checked {
        let first = self.start()?;
        for flaws in sets {
            let (fields, codes): (Vec<_>, Vec<_>) =
                flaws.iter().map(|it| it.field_and_code()).unzip();
            let step = self.step_request(&first, flaws);
            self.refuses(
                &format!("a step with a wrong {}", fields.join(" and ")),
                &step,
                codes[0],
            )?;
        }
        let step = self.step_request(&first, &[]);
        self.goes_on("a sound step after a refused one", &step).map(drop)
    }
}

/// A well-formed one that is not the first candidate's.
fn another_semantic(candidates: &[Candidate]) -> Semantic {
    match candidates {
        [_, second, ..] => second.semantic.clone(),
        [only] if only.semantic != Semantic::Pass => Semantic::Pass,
        _ => Semantic::PlayLand {
            source: ObjectRef {
                object_id: UNKNOWN.to_owned(),
                card_name: None,
                owner_seat: Seat::P0,
                controller_seat: Seat::P0,
                zone: Zone::Hand,
            },
            face: 0,
        },
    }
}

fn unexpected(what: &str, expected: &str, response: &EngineResponse<Posed>) -> Miss {
    let got = match response {
        EngineResponse::Error { error } => format!("{} ({:.200})", error.code, error.message),
        other => other.response_type().to_owned(),
    };
    Miss::Broken(format!("{what} must get {expected}, and got {got}"))
}
