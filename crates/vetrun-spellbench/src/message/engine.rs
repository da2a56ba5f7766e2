//! The messages of the engine's role.

use serde::{Deserialize, Serialize};

use super::{Failure, Hello, PROTOCOL_MINOR, Received, Stage, open_response};
use crate::json::{Canonical, Checked, Json, Mismatch, Object, each, require};
use crate::words::{repeated, words};
use crate::*;

words! {
    EngineErrorCode {
        MalformedJson, MalformedRequest, ProtocolMismatch, RequestIdReuseMismatch, StepBeforeReset,
        GameAlreadyActive, GameIdMismatch, ExpectedStepMismatch, CandidateIdOutOfRange,
        SemanticEchoMismatch, UnsupportedFormat, UnsupportedDeck, DeckIdMismatch, UnsupportedRule,
        UnsupportedRequest, ProbeRefused, GameAlreadyTerminal,
    }
    DeckSource { Catalog, Decklist }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "request_type", rename_all = "snake_case")]
pub enum EngineRequest {
    Hello(Hello),
    Reset(Box<Reset>),
    Step(Box<Step>),
    ValidateDeck(ValidateDeck),
    ProbeResample(ProbeResample),
}

impl EngineRequest {
    /// Makes every check that needs no state. An engine must not remember a line that fails here.
    pub fn read(line: &[u8]) -> Received<Self, EngineErrorCode> {
        let code = |stage| match stage {
            Stage::Json => EngineErrorCode::MalformedJson,
            Stage::Request => EngineErrorCode::MalformedRequest,
            Stage::Protocol => EngineErrorCode::ProtocolMismatch,
        };
        Received::read(line, code, |request_type, body| {
            let request = match request_type {
                "hello" => Self::Hello(body.read()?),
                "reset" => Self::Reset(body.read()?),
                "step" => Self::Step(body.read()?),
                "validate_deck" => Self::ValidateDeck(body.read()?),
                "probe_resample" => Self::ProbeResample(body.read()?),
                other => return Err(Mismatch::new(format_args!("unknown request_type {other:?}"))),
            };
            request.check().map(|()| request)
        })
    }

    fn check(&self) -> Checked {
        let filled = |key: &str, text: &str| {
            require!(!text.is_empty(), "{key} is empty");
            Ok(())
        };
        match self {
            Self::Hello(_) => Ok(()),
            Self::Reset(reset) => {
                filled("game_id", &reset.game_id)?;
                filled("format", &reset.format)?;
                let seats = reset.seats.each_ref().map(|entry| entry.seat);
                require!(seats == Seat::BOTH, "seats must list p0 and then p1");
                each("seats", &reset.seats, |entry| entry.deck.check())?;
                reset.rules.check().map_err(|flaw| flaw.under("rules"))
            }
            Self::Step(step) => {
                filled("game_id", &step.game_id)?;
                let echo = validator::check_semantic(&step.selection.semantic_echo);
                echo.map_err(|flaw| flaw.under("selection.semantic_echo"))
            }
            Self::ValidateDeck(request) => {
                filled("format", &request.format)?;
                request.deck.check()
            }
            Self::ProbeResample(request) => filled("game_id", &request.game_id),
        }
    }

    pub fn to_canonical(&self, request_id: &str) -> Result<Canonical, Mismatch> {
        super::to_canonical(self, request_id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    pub game_id: String,
    pub format: String,
    pub seats: [SeatDeck; 2],
    pub rules: Rules,
    pub game_secret: GameSecret,
    pub max_decisions: u64,
    pub max_steps: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeatDeck {
    pub seat: Seat,
    pub deck: ResetDeck,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub game_id: String,
    pub expected_step: u64,
    pub selection: Selection,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub candidate_id: u32,
    pub semantic_echo: Semantic,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValidateDeck {
    pub format: String,
    pub deck: DeckCards,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProbeResample {
    pub game_id: String,
    pub samples: u32,
}

/// A seat decision as a host has read it. A flaw in it breaks rule V1, whereas one in the rest of
/// the message is the engine's fault in that game alone.
pub type Posed = Result<SeatDecision, Mismatch>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "response_type", rename_all = "snake_case")]
pub enum EngineResponse<S = SeatDecision> {
    HelloOk(Box<EngineHello>),
    Decision(Box<Decision<S>>),
    Terminal(Box<Terminal>),
    DeckOk,
    ProbeResult(ProbeResult),
    Error { error: Failure<EngineErrorCode> },
}

impl EngineResponse {
    /// Appends the response, and a line end.
    pub fn write(&self, request_id: &str, output: &mut Vec<u8>) {
        super::write(self, request_id, output);
    }
}

impl EngineResponse<Posed> {
    /// Reads the answer to the request with this id.
    pub fn read(mut message: Object<'_>, request_id: &str) -> Result<Self, Mismatch> {
        let response = match open_response(&mut message, request_id)?.as_str() {
            "hello_ok" => Self::HelloOk(Box::new(EngineHello::from_fields(message)?)),
            "decision" => Self::Decision(Box::new(Decision::from_fields(message)?)),
            "terminal" => Self::Terminal(Box::new(Terminal::from_fields(message)?)),
            "deck_ok" => message.finish().map(|()| Self::DeckOk)?,
            "probe_result" => Self::ProbeResult(Json::Object(message).read()?),
            "error" => {
                let error = message.take("error")?;
                message.finish().map(|()| Self::Error { error })?
            }
            other => return Err(Mismatch::new(format_args!("unknown response_type {other:?}"))),
        };
        Ok(response)
    }

    pub fn response_type(&self) -> &'static str {
        match self {
            Self::HelloOk(_) => "hello_ok",
            Self::Decision(_) => "decision",
            Self::Terminal(_) => "terminal",
            Self::DeckOk => "deck_ok",
            Self::ProbeResult(_) => "probe_result",
            Self::Error { .. } => "error",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EngineHello {
    pub protocol_minor: u32,
    pub engine: EngineIdentity,
    pub formats: Vec<String>,
    pub deck_sources: Vec<DeckSource>,
    pub catalog: Vec<CatalogDeck>,
    #[serde(flatten)]
    pub profile: Profile,
}

impl EngineHello {
    fn from_fields(mut fields: Object<'_>) -> Result<Self, Mismatch> {
        let hello = Self {
            protocol_minor: fields.take("protocol_minor")?,
            engine: fields.take("engine")?,
            formats: fields.take("formats")?,
            deck_sources: fields.take("deck_sources")?,
            catalog: fields.take("catalog")?,
            profile: Json::Object(fields).read()?,
        };
        let Self { formats, deck_sources, catalog, .. } = &hello;
        require!(hello.protocol_minor == PROTOCOL_MINOR, "protocol_minor is above the request's");
        require!(!formats.is_empty() && !formats.contains(&String::new()), "formats names none");
        require!(!deck_sources.is_empty(), "deck_sources is empty");
        require!(repeated(deck_sources).is_none(), "deck_sources repeats a source");
        require!(
            catalog.is_empty() || deck_sources.contains(&DeckSource::Catalog),
            "there is a catalog, which deck_sources does not name"
        );
        each("catalog", catalog, |deck| {
            require!(!deck.catalog_id.is_empty() && !deck.name.is_empty(), "a name is empty");
            check_decklist(&deck.decklist)
        })?;
        let ids = catalog.iter().map(|deck| &deck.catalog_id);
        require!(repeated(ids).is_none(), "catalog repeats a catalog_id");
        hello.engine.check()?;
        hello.profile.check().map(|()| hello)
    }

    pub fn catalog_deck(&self, catalog_id: &str) -> Option<&CatalogDeck> {
        self.catalog.iter().find(|deck| deck.catalog_id == catalog_id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision<S = SeatDecision> {
    pub game_id: String,
    /// How many decisions both seats have answered. No bot is shown it.
    pub step: u64,
    pub seat_decision: S,
    pub provenance: Provenance,
}

impl Decision<Posed> {
    fn from_fields(mut fields: Object<'_>) -> Result<Self, Mismatch> {
        require!(fields.get("seat_decision").is_some(), "missing field `seat_decision`");
        let decision = Self {
            game_id: fields.take("game_id")?,
            step: fields.take("step")?,
            seat_decision: fields.take("seat_decision"),
            provenance: fields.take("provenance")?,
        };
        fields.finish().map(|()| decision)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terminal {
    pub game_id: String,
    #[serde(flatten)]
    pub end: GameEnd,
    /// Answers.
    pub step_count: u64,
    /// Completed groups.
    pub decision_count: u64,
    pub provenance: Provenance,
}

impl Terminal {
    fn from_fields(mut fields: Object<'_>) -> Result<Self, Mismatch> {
        // The gorge engine adds this, and its published schema allows it.
        if let Some(gorge) = fields.remove("x_gorge") {
            let mut gorge = gorge.into_object().map_err(|flaw| flaw.under("x_gorge"))?;
            gorge.take::<u64>("autopay_fallbacks")?;
            gorge.finish()?;
        }
        let terminal = Self {
            game_id: fields.take("game_id")?,
            step_count: fields.take("step_count")?,
            decision_count: fields.take("decision_count")?,
            provenance: fields.take("provenance")?,
            end: Json::Object(fields).read()?,
        };
        require!(terminal.end.classification != Classification::Forfeit, "only a host forfeits");
        require!(
            terminal.end.is_consistent(),
            "outcome, classification and winner must agree, and reason must not be empty"
        );
        Ok(terminal)
    }
}

/// Reserved for a later minor version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProbeResult {
    pub game_id: String,
    pub worlds: Vec<SeatDecision>,
}
