//! The engine's role: requests, their errors in the protocol's order, and retransmission.

mod game;
mod hello;

use std::collections::HashSet;

use vetrun_spellbench::EngineErrorCode as Code;
use vetrun_spellbench::{
    Decision, DeckCards, EngineHello, EngineRequest, EngineResponse, Failure, ProbeResample,
    ProbeResult, Received, Reset, Seat, Step, Terminal, deck_id,
};

use crate::catalog::{Deck, Format};
use crate::question::{Next, Question};
use crate::server::{Server, Stop};
use game::Game;
pub use hello::Mode;

/// More worlds might not fit into a line.
const MAX_SAMPLES: u32 = 32;

type Answered<T = EngineResponse> = Result<T, Failure<Code>>;

pub struct Engine {
    mode: Mode,
    hello: EngineHello,
    /// The latest, which may be over.
    game: Option<Game>,
    game_ids: HashSet<String>,
    /// A host has one request in flight, so only the last can be sent again.
    last: Option<Exchange>,
}

struct Exchange {
    request_id: String,
    request: EngineRequest,
    reply: Vec<u8>,
}

impl Server for Engine {
    fn answer(&mut self, line: &[u8], _: bool, reply: &mut Vec<u8>) -> Result<(), Stop> {
        let Received { request_id, request } = EngineRequest::read(line);
        let mut write = |answered: Answered| {
            answered
                .unwrap_or_else(|error| EngineResponse::Error { error })
                .write(&request_id, reply);
        };
        match (request, self.last.as_ref().filter(|last| last.request_id == request_id)) {
            (Err(error), _) => write(Err(error)),
            (Ok(request), Some(last)) if request == last.request => reply.extend(&last.reply),
            (Ok(_), Some(_)) => {
                let message = "the request before had this request_id, and another payload";
                write(Err(Failure::new(Code::RequestIdReuseMismatch, message)));
            }
            (Ok(EngineRequest::Step(_)), None) if self.game.as_ref().is_some_and(Game::crashes) => {
                return Err(Stop::Crashed);
            }
            (Ok(request), None) => {
                write(self.respond(&request));
                self.last = Some(Exchange { request_id, request, reply: reply.clone() });
            }
        }
        Ok(())
    }
}

impl Engine {
    pub fn new(mode: Mode) -> Self {
        Self { mode, hello: mode.hello(), game: None, game_ids: HashSet::new(), last: None }
    }

    fn respond(&mut self, request: &EngineRequest) -> Answered {
        let game = match request {
            EngineRequest::Hello(_) => {
                return Ok(EngineResponse::HelloOk(Box::new(self.hello.clone())));
            }
            EngineRequest::ValidateDeck(asked) => {
                return deck(self.format(&asked.format)?, &asked.deck)
                    .map(|_| EngineResponse::DeckOk);
            }
            EngineRequest::ProbeResample(probe) => return self.probe(probe),
            EngineRequest::Reset(reset) => self.reset(reset)?,
            EngineRequest::Step(step) => self.step(step)?,
        };
        let (game_id, provenance) = (game.id.clone(), self.hello.engine.provenance());
        let response = match game.next() {
            Next::Ask(question) => {
                let (step, seat_decision) = (game.step_count(), game.pose(question));
                EngineResponse::Decision(Box::new(Decision {
                    game_id,
                    step,
                    seat_decision,
                    provenance,
                }))
            }
            Next::Over(end) => EngineResponse::Terminal(Box::new(Terminal {
                game_id,
                end,
                step_count: game.step_count(),
                decision_count: game.decision_count(),
                provenance,
            })),
        };
        self.game = Some(game);
        Ok(response)
    }

    fn reset(&mut self, reset: &Reset) -> Answered<Game> {
        let is_new = !self.game_ids.contains(&reset.game_id);
        require(is_new, Code::MalformedRequest, "an earlier game had this game_id")?;
        let is_idle = self.game.as_ref().is_none_or(|game| matches!(game.next(), Next::Over(_)));
        require(is_idle, Code::GameAlreadyActive, "the game before has not ended")?;
        let format = self.format(&reset.format)?;
        let [of_p0, of_p1] = reset.seats.each_ref().map(|seat| deck(format, &seat.deck.cards));
        let decks = [of_p0?, of_p1?];
        let is_true = |seat: Seat| reset.seats[seat].deck.deck_id == deck_id(&decks[seat].rows);
        require(
            Seat::BOTH.into_iter().all(is_true),
            Code::DeckIdMismatch,
            "a deck_id is another list's",
        )?;
        let supported = self.hello.profile.supports(&reset.rules);
        supported.map_err(|flaw| Failure::new(Code::UnsupportedRule, flaw))?;
        self.game_ids.insert(reset.game_id.clone());
        Ok(Game::new(reset.clone(), format, &decks))
    }

    fn step(&mut self, Step { game_id, expected_step, selection }: &Step) -> Answered<Game> {
        let (game, question) = self.pending(game_id)?;
        let is_pending = *expected_step == game.step_count();
        require(is_pending, Code::ExpectedStepMismatch, "the pending decision has another step")?;
        let beyond = || Failure::new(Code::CandidateIdOutOfRange, "no candidate has this id");
        let picked = question.options.get(selection.candidate_id as usize).ok_or_else(beyond)?;
        let is_echoed = *picked == selection.semantic_echo;
        require(is_echoed, Code::SemanticEchoMismatch, "this candidate has another semantic")?;
        let mut game = game.clone();
        game.answer(&question, picked);
        Ok(game)
    }

    fn probe(&self, ProbeResample { game_id, samples }: &ProbeResample) -> Answered {
        require(self.mode.probe, Code::UnsupportedRequest, "start the engine with --probe")?;
        let (game, Question { seat, .. }) = self.pending(game_id)?;
        require(game.allows_probe, Code::ProbeRefused, "the game was not reset with rules.probe")?;
        require(*samples <= MAX_SAMPLES, Code::ProbeRefused, "that is over 32 samples")?;
        let mut fork = game.clone();
        let worlds = (0..*samples).filter_map(|_| {
            fork.resample(seat);
            let Next::Ask(question) = fork.next() else { return None };
            Some(fork.pose(question))
        });
        Ok(EngineResponse::ProbeResult(ProbeResult {
            game_id: game_id.clone(),
            worlds: worlds.collect(),
        }))
    }

    fn pending(&self, game_id: &str) -> Answered<(&Game, Question)> {
        let none = || Failure::new(Code::StepBeforeReset, "no game has been reset");
        let game = self.game.as_ref().ok_or_else(none)?;
        require(game.id == game_id, Code::GameIdMismatch, "the game has another game_id")?;
        match game.next() {
            Next::Ask(question) => Ok((game, question)),
            Next::Over(_) => Err(Failure::new(Code::GameAlreadyTerminal, "the game has ended")),
        }
    }

    fn format(&self, name: &str) -> Answered<Format> {
        let known = self.mode.formats().iter().copied().find(|format| format.name() == name);
        known.ok_or_else(|| {
            let message = format!("the formats are {}", self.hello.formats.join(", "));
            Failure::new(Code::UnsupportedFormat, message)
        })
    }
}

fn deck(format: Format, named: &DeckCards) -> Answered<Deck> {
    format.deck(named).map_err(|why| Failure::new(Code::UnsupportedDeck, why))
}

fn require(holds: bool, code: Code, otherwise: &str) -> Answered<()> {
    if holds { Ok(()) } else { Err(Failure::new(code, otherwise)) }
}
