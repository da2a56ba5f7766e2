//! A built-in bot in the agent's role. It asks of a request only what it needs.

use serde::Deserialize;
use serde_json::Value;
use vetrun_spellbench::AgentErrorCode as Code;
use vetrun_spellbench::json::{Json, Mismatch};
use vetrun_spellbench::{AgentResponse, Bot, Choice, Failure, Received, Seat};

use crate::bots::{Builtin, Player};
use crate::server::{Server, Stop};

pub struct Agent {
    player: Player,
    game_id: Option<String>,
    /// The game and step of the request before, if that was a `choose`.
    last_asked: Option<(String, Option<u64>)>,
}

enum Request {
    Hello,
    GameStart(GameStart),
    Choose(Choose),
    GameOver(GameOver),
}

#[derive(Deserialize)]
struct GameStart {
    game_id: String,
    #[serde(default)]
    agent_seed: u64,
}

#[derive(Deserialize)]
struct Choose {
    game_id: String,
    decision: Decision,
}

#[derive(Deserialize)]
struct Decision {
    #[serde(default)]
    acting_seat: Option<Seat>,
    #[serde(default)]
    seat_step: Option<u64>,
    candidates: Vec<Candidate>,
}

#[derive(Deserialize)]
struct Candidate {
    candidate_id: u32,
    #[serde(default)]
    semantic: Value,
}

#[derive(Deserialize)]
struct GameOver {
    game_id: String,
}

impl Request {
    fn read(request_type: &str, body: &Json<'_>) -> Result<Self, Mismatch> {
        match request_type {
            "hello" => Ok(Self::Hello),
            "game_start" => body.read_leniently().map(Self::GameStart),
            "choose" => body.read_leniently().map(Self::Choose),
            "game_over" => body.read_leniently().map(Self::GameOver),
            other => Err(Mismatch::new(format_args!("unknown request_type {other:?}"))),
        }
    }
}

impl Agent {
    pub fn new(bot: Builtin, seed: u64) -> Self {
        Self { player: Player::new(bot, seed), game_id: None, last_asked: None }
    }

    fn respond(
        &mut self,
        request: Request,
        was_early: bool,
    ) -> Result<AgentResponse, Failure<Code>> {
        let pending = self.last_asked.take().filter(|_| was_early);
        match request {
            Request::Hello => Ok(AgentResponse::HelloOk(self.player.identity().into())),
            Request::GameStart(_) if self.game_id.is_some() => {
                Err(Failure::new(Code::GameAlreadyActive, "the game before has had no game_over"))
            }
            Request::GameStart(GameStart { game_id, agent_seed }) => {
                self.player.begin_game(agent_seed);
                self.game_id = Some(game_id);
                Ok(AgentResponse::Ack)
            }
            Request::Choose(Choose { game_id, decision }) => {
                self.last_asked = Some((game_id.clone(), decision.seat_step));
                // A recorded game that is piped in whole comes early too, but it moves on.
                if decision.seat_step.is_some() && self.last_asked == pending {
                    let message = "this decision was sent again before it was answered";
                    return Err(Failure::new(Code::DecisionPending, message));
                }
                self.require_game(&game_id)?;
                let semantics = decision.candidates.iter().map(|candidate| &candidate.semantic);
                let position = self.player.pick(decision.acting_seat, semantics);
                let none =
                    || Failure::new(Code::InternalError, "the bot found no candidate to pick");
                let picked = &decision.candidates[position.ok_or_else(none)?];
                Ok(AgentResponse::Choice { selection: Choice::of(picked.candidate_id) })
            }
            Request::GameOver(GameOver { game_id }) => {
                self.require_game(&game_id)?;
                self.game_id = None;
                Ok(AgentResponse::Ack)
            }
        }
    }

    fn require_game(&self, game_id: &str) -> Result<(), Failure<Code>> {
        match self.game_id.as_deref() == Some(game_id) {
            true => Ok(()),
            false => Err(Failure::new(Code::UnknownGame, "no game of this game_id has started")),
        }
    }
}

impl Server for Agent {
    fn answer(&mut self, line: &[u8], was_early: bool, reply: &mut Vec<u8>) -> Result<(), Stop> {
        let Received { request_id, request } = Received::by_agent(line, Request::read);
        let response = request.and_then(|request| self.respond(request, was_early));
        response.unwrap_or_else(|error| AgentResponse::Error { error }).write(&request_id, reply);
        Ok(())
    }
}
