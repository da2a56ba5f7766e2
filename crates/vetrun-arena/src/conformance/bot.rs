//! The checks of a bot. SpellBench has none, so these are ours.
//!
//! A bot need not answer a bad request with an error, since no sound host sends one. If it does,
//! the code must be the right one.

use serde_json::{Value, json};
use vetrun_process::{Command, Ending};
use vetrun_spellbench::AgentErrorCode as Code;
use vetrun_spellbench::*;

use super::engine_session::{Session as EngineSession, UNKNOWN};
use super::probe::{Probe, Request, lapsed, with, without};
use super::{Checked, Examination, Listener, Miss, broken};
use crate::host::minutes::Lapse;
use crate::host::{Contestant, Stop};

type Check = fn(&mut Session<'_, '_>) -> Checked;

const CHECKS: [(&str, Check); 12] = [
    ("hello", |session| session.hello(&plain)),
    ("lifecycle", |session| session.short_game(&plain)),
    ("unknown_fields", |session| session.short_game(&with_unknown_fields)),
    ("crlf", |session| session.short_game(&with_crlf)),
    ("long_line", |session| session.short_game(&with_long_text)),
    ("closed_stdin", closed_stdin),
    ("malformed_json", malformed_json),
    ("malformed_request", malformed_request),
    ("protocol_mismatch", protocol_mismatch),
    ("unknown_game", unknown_game),
    ("game_already_active", game_already_active),
    ("decision_pending", decision_pending),
];

impl<'a> Examination<'a> {
    pub fn of_bot(&self, bot: &Command<'a>, listener: Listener<'_>) -> Result<(), Stop> {
        let sample = self.sample().map_err(|miss| match miss {
            Miss::Stopped(stop) => stop,
            Miss::Omitted(cause) | Miss::Broken(cause) => {
                std::io::Error::other(format!("the engine gave no decision to ask: {cause}")).into()
            }
        })?;
        for (name, check) in CHECKS {
            let mut session = Session { probe: Probe::new(self, bot), sample: &sample };
            let checked = check(&mut session);
            listener(name, self.finding(checked, session.probe.finish())?);
        }
        listener("games", self.play_games(|| Contestant::Process(bot.clone()))?);
        Ok(())
    }

    fn sample(&self) -> Checked<Sample> {
        let mut engine = EngineSession::new(self);
        let decision = engine.start()?.seat_decision;
        let game = self.game(&engine.hello()?, &RunSecret([0; 32]), 0)?;
        Ok(Sample { start: game.start(decision.acting_seat), decision })
    }
}

/// The start of a real game.
struct Sample {
    start: GameStart,
    decision: SeatDecision,
}

/// Puts a sound request on the wire, in one of the ways that a bot must bear with.
type Wire<'a> = &'a dyn Fn(&Value) -> Request;

fn plain(message: &Value) -> Request {
    message.into()
}

fn with_unknown_fields(message: &Value) -> Request {
    let mut message = with(message, UNKNOWN, json!({"later": [1]}));
    for inner in
        ["/rules", "/decision", "/decision/observation", "/decision/candidates/0", "/terminal"]
    {
        if let Some(inner) = message.pointer_mut(inner) {
            inner[UNKNOWN] = json!(true);
        }
    }
    plain(&message)
}

fn with_crlf(message: &Value) -> Request {
    Request { line: format!("{message}\r\n").into(), ..plain(message) }
}

fn with_long_text(message: &Value) -> Request {
    let mut message = message.clone();
    if let Some(text) = message.pointer_mut("/decision/context/text") {
        *text = json!("x".repeat(json::MAX_LINE_BYTES - (1 << 20)));
    }
    plain(&message)
}

fn closed_stdin(session: &mut Session<'_, '_>) -> Checked {
    session.hello(&plain)?;
    match session.probe.dismiss().map(|remains| &remains.ending) {
        Some(Ending::Exited { .. }) => Ok(()),
        Some(Ending::Interrupted) => Err(Stop::Interrupted.into()),
        _ => broken("it did not exit when its stdin was closed"),
    }
}

fn malformed_json(session: &mut Session<'_, '_>) -> Checked {
    session.refuses("a line that is no JSON", Request::raw("{not json"), Code::MalformedJson)
}

fn malformed_request(session: &mut Session<'_, '_>) -> Checked {
    session.start(&plain)?;
    let request = without(&session.choose_request(), "decision");
    session.refuses("a choose with no decision", plain(&request), Code::MalformedRequest)
}

fn protocol_mismatch(session: &mut Session<'_, '_>) -> Checked {
    let request = with(&session.hello_request(), "protocol", "spellbench/v1");
    session.refuses("a hello of spellbench/v1", plain(&request), Code::ProtocolMismatch)
}

fn unknown_game(session: &mut Session<'_, '_>) -> Checked {
    session.start(&plain)?;
    let choose = with(&session.choose_request(), "game_id", UNKNOWN);
    session.refuses("another game's choose", plain(&choose), Code::UnknownGame)?;
    let over = with(&session.game_over_request(), "game_id", UNKNOWN);
    session.refuses("another game's game_over", plain(&over), Code::UnknownGame)
}

fn game_already_active(session: &mut Session<'_, '_>) -> Checked {
    session.start(&plain)?;
    let second = with(&session.game_start_request(), "game_id", UNKNOWN);
    session.refuses("a second game_start", plain(&second), Code::GameAlreadyActive)
}

fn decision_pending(session: &mut Session<'_, '_>) -> Checked {
    session.start(&plain)?;
    let (first, second) = (plain(&session.choose_request()), plain(&session.choose_request()));
    let both = Request { line: [first.line, second.line].concat(), ..first };
    session.chooses(both)?;
    let already_sent = Request { line: Vec::new(), ..second };
    session.refuses(
        "a choose sent before the last was answered",
        already_sent,
        Code::DecisionPending,
    )
}

struct Session<'s, 'a> {
    probe: Probe<'a>,
    sample: &'s Sample,
}

impl Session<'_, '_> {
    fn ask(
        &mut self,
        Request { id, line }: Request,
    ) -> Checked<Result<AgentResponse<String>, Lapse>> {
        let message = self.probe.hear(&line)?;
        Ok(message.and_then(|it| AgentResponse::read(it, &id).map_err(Lapse::Malformed)))
    }

    /// `what` names the request in a finding.
    fn answers(
        &mut self,
        what: &str,
        request: Request,
        expected: &str,
    ) -> Checked<AgentResponse<String>> {
        match self.ask(request)?.map_err(|lapse| lapsed(what, &lapse))? {
            response if response.response_type() == expected => Ok(response),
            other => broken(format!("{what} must get {expected}, and got {}", described(&other))),
        }
    }

    fn refuses(&mut self, what: &str, request: Request, code: Code) -> Checked {
        match self.ask(request)? {
            Ok(AgentResponse::Error { error }) if error.code.parse() == Ok(code) => Ok(()),
            Ok(other @ AgentResponse::Error { .. }) => {
                broken(format!("{what} must get {code}, and got {}", described(&other)))
            }
            Ok(other) => Err(Miss::Omitted(format!("{what} got {}", described(&other)))),
            Err(lapse) => Err(Miss::Omitted(format!("{what} {lapse}"))),
        }
    }

    fn hello(&mut self, wire: Wire<'_>) -> Checked {
        let request = wire(&self.hello_request());
        let AgentResponse::HelloOk(hello) = self.answers("hello", request, "hello_ok")? else {
            return Ok(());
        };
        let flags = &self.sample.start.engine_profile.observation;
        let Requirements { observation, extensions } = hello.requires;
        match observation.iter().filter(|flag| !flags.has(flag)).chain(&extensions).next() {
            Some(need) => broken(format!("it requires {need:?}, which this engine does not give")),
            None => Ok(()),
        }
    }

    fn start(&mut self, wire: Wire<'_>) -> Checked {
        self.hello(wire)?;
        let request = wire(&self.game_start_request());
        self.answers("game_start", request, "ack").map(drop)
    }

    fn chooses(&mut self, request: Request) -> Checked {
        if let AgentResponse::Choice { selection } = self.answers("choose", request, "choice")? {
            selection.among(&self.sample.decision)?;
        }
        Ok(())
    }

    fn short_game(&mut self, wire: Wire<'_>) -> Checked {
        self.start(wire)?;
        let choose = wire(&self.choose_request());
        self.chooses(choose)?;
        let over = wire(&self.game_over_request());
        self.answers("game_over", over, "ack").map(drop)
    }

    fn hello_request(&mut self) -> Value {
        self.probe.message(AgentRequest::Hello(Hello { protocol_minor: PROTOCOL_MINOR }))
    }

    fn game_start_request(&mut self) -> Value {
        self.probe.message(AgentRequest::GameStart(Box::new(self.sample.start.clone())))
    }

    fn choose_request(&mut self) -> Value {
        let Sample { start, decision } = self.sample;
        let TimeControl { bank_ms: remaining_ms, max_decision_ms, .. } = start.time_control;
        self.probe.message(AgentRequest::Choose(Box::new(Choose {
            game_id: start.game_id.clone(),
            decision: decision.clone(),
            clock: Clock { remaining_ms, max_decision_ms },
        })))
    }

    fn game_over_request(&mut self) -> Value {
        let start = &self.sample.start;
        let end = GameEnd::forfeit(start.seat.other(), ForfeitCause::Timeout);
        let over = GameOver { game_id: start.game_id.clone(), terminal: SeatTerminal::new(end, 1) };
        self.probe.message(AgentRequest::GameOver(over))
    }
}

fn described(response: &AgentResponse<String>) -> String {
    match response {
        AgentResponse::Error { error } => format!("{:.60} ({:.200})", error.code, error.message),
        other => other.response_type().to_owned(),
    }
}
