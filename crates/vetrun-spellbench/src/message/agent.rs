//! The messages of the agent's role. Both sides read them leniently.

use std::io::Write;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Failure, Hello, PROTOCOL, Received, Stage, open_response};
use crate::json::{Canonical, Json, Mismatch, Object, require};
use crate::words::words;
use crate::*;

words! {
    AgentErrorCode {
        MalformedJson, MalformedRequest, ProtocolMismatch, UnknownGame, GameAlreadyActive,
        DecisionPending, InternalError,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "request_type", rename_all = "snake_case")]
pub enum AgentRequest {
    Hello(Hello),
    GameStart(Box<GameStart>),
    Choose(Box<Choose>),
    GameOver(GameOver),
}

impl<Request> Received<Request, AgentErrorCode> {
    /// Checks the envelope. `body` gets the request's type and its other fields.
    pub fn by_agent(line: &[u8], body: fn(&str, &Json<'_>) -> Result<Request, Mismatch>) -> Self {
        let code = |stage| match stage {
            Stage::Json => AgentErrorCode::MalformedJson,
            Stage::Request => AgentErrorCode::MalformedRequest,
            Stage::Protocol => AgentErrorCode::ProtocolMismatch,
        };
        Self::read(line, code, body)
    }
}

impl AgentRequest {
    /// Makes every check that needs no state.
    pub fn read(line: &[u8]) -> Received<Self, AgentErrorCode> {
        Received::by_agent(line, |request_type, body| match request_type {
            "hello" => body.read_leniently().map(Self::Hello),
            "game_start" => body.read_leniently().map(Self::GameStart),
            "choose" => body.read_leniently().map(Self::Choose),
            "game_over" => body.read_leniently().map(Self::GameOver),
            other => Err(Mismatch::new(format_args!("unknown request_type {other:?}"))),
        })
    }

    pub fn to_canonical(&self, request_id: &str) -> Result<Canonical, Mismatch> {
        super::to_canonical(self, request_id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameStart {
    pub game_id: String,
    pub seat: Seat,
    pub format: String,
    pub own_deck: Deck,
    /// Null when the rules hide it.
    pub opponent_deck: Option<Deck>,
    pub rules: Rules,
    pub engine: EngineIdentity,
    pub engine_profile: Profile,
    pub time_control: TimeControl,
    pub limits: Limits,
    pub resources: Resources,
    pub agent_seed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choose {
    pub game_id: String,
    pub decision: SeatDecision,
    pub clock: Clock,
}

impl Choose {
    /// Appends the canonical request around a decision that is in canonical form already.
    pub fn write(
        request_id: &str,
        game_id: &str,
        decision: &[u8],
        clock: Clock,
        output: &mut Vec<u8>,
    ) {
        let Clock { max_decision_ms, remaining_ms } = clock;
        let (request_id, game_id) = (Value::from(request_id), Value::from(game_id));
        // Writing to a `Vec` cannot fail.
        let _ = write!(
            output,
            r#"{{"clock":{{"max_decision_ms":{max_decision_ms},"remaining_ms":{remaining_ms}}},"decision":"#
        );
        output.extend_from_slice(decision);
        let _ = write!(
            output,
            r#","game_id":{game_id},"protocol":"{PROTOCOL}","request_id":{request_id},"request_type":"choose"}}"#
        );
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clock {
    /// The bank, before this decision is charged.
    pub remaining_ms: u64,
    pub max_decision_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameOver {
    pub game_id: String,
    pub terminal: SeatTerminal,
}

/// The end of a game, with none of the counts that would tell of the other seat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeatTerminal {
    pub outcome: GameOutcome,
    pub classification: Classification,
    pub winner: Option<Seat>,
    pub reason: String,
    pub seat_step_count: u64,
}

impl SeatTerminal {
    pub fn new(end: GameEnd, seat_step_count: u64) -> Self {
        let GameEnd { outcome, classification, winner, reason } = end;
        Self { outcome, classification, winner, reason, seat_step_count }
    }

    pub fn into_end(self) -> GameEnd {
        let Self { outcome, classification, winner, reason, .. } = self;
        GameEnd { outcome, classification, winner, reason }
    }
}

/// A bot can send any code, so a host reads it as a `String`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "response_type", rename_all = "snake_case")]
pub enum AgentResponse<Code = AgentErrorCode> {
    HelloOk(AgentHello),
    Ack,
    Choice { selection: Choice },
    Error { error: Failure<Code> },
}

impl AgentResponse {
    /// Appends the response, and a line end.
    pub fn write(&self, request_id: &str, output: &mut Vec<u8>) {
        super::write(self, request_id, output);
    }
}

impl AgentResponse<String> {
    /// Reads the answer to the request with this id. An error may carry an empty id in its place.
    pub fn read(mut message: Object<'_>, request_id: &str) -> Result<Self, Mismatch> {
        let is_anonymous = message.text("response_type") == Some("error")
            && message.text("request_id") == Some("");
        let response_type =
            open_response(&mut message, if is_anonymous { "" } else { request_id })?;
        match response_type.as_str() {
            "hello_ok" => {
                let hello: AgentHello = Json::Object(message).read_leniently()?;
                let BotIdentity { name, version } = &hello.bot;
                require!(
                    !name.is_empty() && !version.is_empty(),
                    "bot has an empty name or version"
                );
                Ok(Self::HelloOk(hello))
            }
            "ack" => Ok(Self::Ack),
            "choice" => Ok(Self::Choice { selection: message.take_leniently("selection")? }),
            "error" => Ok(Self::Error { error: message.take_leniently("error")? }),
            other => Err(Mismatch::new(format_args!("unknown response_type {other:?}"))),
        }
    }

    pub fn response_type(&self) -> &'static str {
        match self {
            Self::HelloOk(_) => "hello_ok",
            Self::Ack => "ack",
            Self::Choice { .. } => "choice",
            Self::Error { .. } => "error",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentHello {
    pub bot: BotIdentity,
    #[serde(default, deserialize_with = "null_as_default")]
    pub requires: Requirements,
    #[serde(default)]
    pub extensions_accepted: Vec<String>,
}

impl From<BotIdentity> for AgentHello {
    fn from(bot: BotIdentity) -> Self {
        Self { bot, requires: Requirements::default(), extensions_accepted: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BotIdentity {
    pub name: String,
    pub version: String,
}

/// What a bot cannot play without.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Requirements {
    /// Names of [`ObservationFlags`].
    pub observation: Vec<String>,
    pub extensions: Vec<String>,
}

/// Any integer and any echo is well formed. Whether they fit is a matter of [`Choice::among`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub candidate_id: i64,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub seat_step: Option<Value>,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub semantic_echo: Option<Value>,
}

impl Choice {
    pub fn of(candidate_id: u32) -> Self {
        Self { candidate_id: candidate_id.into(), seat_step: None, semantic_echo: None }
    }

    /// The candidate that it picks, or why it is an invalid selection.
    pub fn among<'a>(&self, decision: &'a SeatDecision) -> Result<&'a Candidate, Mismatch> {
        let (id, count) = (self.candidate_id, decision.candidates.len());
        let Some(candidate) = usize::try_from(id).ok().and_then(|id| decision.candidates.get(id))
        else {
            return Err(Mismatch::new(format_args!(
                "candidate_id {id} is not one of the {count} offered"
            )));
        };
        require!(
            self.seat_step.as_ref().is_none_or(|echo| *echo == decision.seat_step),
            "seat_step does not echo the decision's, which is {}",
            decision.seat_step
        );
        let is_echoed =
            |echo: &Value| serde_json::to_value(&candidate.semantic).is_ok_and(|own| own == *echo);
        require!(
            self.semantic_echo.as_ref().is_none_or(is_echoed),
            "semantic_echo is not the semantic of candidate {id}"
        );
        Ok(candidate)
    }
}

fn null_as_default<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Requirements, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
