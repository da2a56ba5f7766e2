//! The checks of an engine, by the names that SpellBench gives them.

use serde_json::{Value, json};
use vetrun_duel::Builtin;
use vetrun_spellbench::EngineErrorCode as Code;
use vetrun_spellbench::json::MAX_LINE_BYTES;
use vetrun_spellbench::*;

use super::engine_session::{Flaw, Session, UNKNOWN};
use super::probe::{Request, with, without};
use super::{Checked, Examination, Listener, broken};
use crate::host::{Contestant, Stop};

type Check = fn(&mut Session<'_, '_>) -> Checked;

const CHECKS: [(&str, Check); 20] = [
    ("hello", |session| session.reset_request().map(drop)),
    ("protocol_mismatch", protocol_mismatch),
    ("malformed_json", malformed_json),
    ("malformed_request", malformed_request),
    ("malformed_request_non_object", malformed_request_non_object),
    ("unsupported_rule", unsupported_rule),
    ("game_id_reuse", game_id_reuse),
    ("never_cached", never_cached),
    ("step_check_order", step_check_order),
    ("step_before_reset", step_before_reset),
    ("unsupported_format", unsupported_format),
    ("unsupported_deck", unsupported_deck),
    ("unsupported_request", unsupported_request),
    ("game_already_active", game_already_active),
    ("game_id_mismatch", |session| session.refuses_steps(&[&[Flaw::Game]])),
    ("expected_step_mismatch", |session| session.refuses_steps(&[&[Flaw::Step]])),
    ("candidate_id_out_of_range", |session| session.refuses_steps(&[&[Flaw::Candidate]])),
    ("semantic_echo_mismatch", |session| session.refuses_steps(&[&[Flaw::Echo]])),
    ("retransmission", retransmission),
    ("game_already_terminal", game_already_terminal),
];

impl Examination<'_> {
    pub fn of_engine(&self, listener: Listener<'_>) -> Result<(), Stop> {
        for (name, check) in CHECKS {
            let mut session = Session::new(self);
            let checked = check(&mut session);
            listener(name, self.finding(checked, session.probe.finish())?);
        }
        listener("games", self.play_games(|| Contestant::InHost(Builtin::First.start(0)))?);
        Ok(())
    }
}

fn protocol_mismatch(session: &mut Session<'_, '_>) -> Checked {
    let request = with(&session.hello_request(), "protocol", "spellbench/v1");
    session.refuses("a hello of spellbench/v1", &request, Code::ProtocolMismatch)
}

fn malformed_json(session: &mut Session<'_, '_>) -> Checked {
    let hello = session.hello_request().to_string();
    let holding = |value: &[u8]| [b"{\"x\":", value, b",", &hello.as_bytes()[1..]].concat();
    for (what, line) in [
        ("a line that is no JSON", b"{not json".to_vec()),
        ("a repeated key", holding(b"0,\"x\":0")),
        ("a fraction", holding(b"1.0")),
        ("an exponent", holding(b"1e2")),
        ("the integer 2^53", holding(b"9007199254740992")),
        ("a depth of 65", holding(&[[b'['; 64], [b']'; 64]].concat())),
        ("half a surrogate pair", holding(br#""\ud800""#)),
        ("a byte that is not UTF-8", holding(b"\"\xff\"")),
        ("a line of over 8 MiB", holding(json!("x".repeat(MAX_LINE_BYTES)).to_string().as_bytes())),
    ] {
        session.refuses(what, Request::raw(line), Code::MalformedJson)?;
    }
    session.hello().map(drop)
}

fn malformed_request(session: &mut Session<'_, '_>) -> Checked {
    type Spoil = fn(&Value) -> Value;
    let flaws: [(&str, Spoil); 6] = [
        ("an unknown field", |hello| with(hello, UNKNOWN, 1)),
        ("a missing field", |hello| without(hello, "protocol_minor")),
        ("a string for a number", |hello| with(hello, "protocol_minor", "0")),
        ("an unknown request_type", |hello| with(hello, "request_type", UNKNOWN)),
        ("a request with no protocol", |hello| without(hello, "protocol")),
        ("a request with no request_id", |hello| without(hello, "request_id")),
    ];
    flaws.into_iter().try_for_each(|(what, spoil)| {
        let request = spoil(&session.hello_request());
        session.refuses(what, &request, Code::MalformedRequest)
    })
}

fn malformed_request_non_object(session: &mut Session<'_, '_>) -> Checked {
    session.refuses("an array", Request::raw("[1,2]"), Code::MalformedRequest)
}

fn unsupported_rule(session: &mut Session<'_, '_>) -> Checked {
    let Profile { rules_supported, fairness, .. } = session.hello()?.profile;
    let mut changes = vec![json!({"extensions": [UNKNOWN]})];
    changes.extend((!fairness.noninterference_probe).then(|| json!({"probe": true})));
    for rule in MulliganRule::ALL.iter().filter(|it| !rules_supported.mulligan.contains(it)) {
        changes.push(json!({"mulligan": rule}));
    }
    for rule in
        StartingPlayer::ALL.iter().filter(|it| !rules_supported.starting_player.contains(it))
    {
        let seat = (*rule == StartingPlayer::HostAssigned).then_some(Seat::P0);
        changes.push(json!({"starting_player": rule, "starting_seat": seat}));
    }
    for change in changes {
        let mut reset = session.reset_request()?;
        for (key, value) in change.as_object().into_iter().flatten() {
            reset["rules"][key] = value.clone();
        }
        session.refuses(&format!("a reset with {change}"), &reset, Code::UnsupportedRule)?;
    }
    Ok(())
}

fn game_id_reuse(session: &mut Session<'_, '_>) -> Checked {
    let finished = session.play_out()?;
    let reset = with(&session.reset_request()?, "game_id", finished.game_id);
    session.refuses("a reset with a finished game's id", &reset, Code::MalformedRequest)
}

fn never_cached(session: &mut Session<'_, '_>) -> Checked {
    let reset = session.reset_request()?;
    session.refuses(
        "a reset with an unknown field",
        &with(&reset, UNKNOWN, 1),
        Code::MalformedRequest,
    )?;
    let first = session.decision("a sound reset with the refused one's id", &reset)?;
    let step = session.step_request(&first, &[]);
    session.refuses(
        "a step with an unknown field",
        &with(&step, UNKNOWN, 1),
        Code::MalformedRequest,
    )?;
    session.goes_on("a sound step with the refused one's id", &step).map(drop)
}

fn step_check_order(session: &mut Session<'_, '_>) -> Checked {
    let flaws = [Flaw::Game, Flaw::Step, Flaw::Candidate, Flaw::Echo];
    session.refuses_steps(&[&flaws, &flaws[1..], &flaws[2..]])
}

fn step_before_reset(session: &mut Session<'_, '_>) -> Checked {
    session.hello()?;
    let step = session.pass_request(UNKNOWN, 0);
    session.refuses("a step before any reset", &step, Code::StepBeforeReset)
}

fn unsupported_format(session: &mut Session<'_, '_>) -> Checked {
    let reset = with(&session.reset_request()?, "format", UNKNOWN);
    session.refuses("a reset with an unknown format", &reset, Code::UnsupportedFormat)
}

fn unsupported_deck(session: &mut Session<'_, '_>) -> Checked {
    let mut reset = session.reset_request()?;
    reset["seats"][0]["deck"]["catalog_id"] = json!(UNKNOWN);
    session.refuses("a reset with an unknown deck", &reset, Code::UnsupportedDeck)
}

fn unsupported_request(session: &mut Session<'_, '_>) -> Checked {
    let (game_id, code) = match session.hello()?.profile.fairness.noninterference_probe {
        true => (session.start()?.game_id, Code::ProbeRefused),
        false => (UNKNOWN.to_owned(), Code::UnsupportedRequest),
    };
    let request =
        session.probe.message(EngineRequest::ProbeResample(ProbeResample { game_id, samples: 1 }));
    session.refuses("probe_resample", &request, code)
}

fn game_already_active(session: &mut Session<'_, '_>) -> Checked {
    session.start()?;
    let reset = session.reset_request()?;
    session.refuses("a second reset", &reset, Code::GameAlreadyActive)
}

fn retransmission(session: &mut Session<'_, '_>) -> Checked {
    let reset = session.reset_request()?;
    let first = session.decision("reset", &reset)?;
    if session.decision("the same reset again", &reset)? != first {
        return broken("the same reset again got another answer");
    }
    let step = session.step_request(&first, &[]);
    let next = session.goes_on("step", &step)?;
    if session.goes_on("the same step again", &step)? != next {
        return broken("the same step again got another answer");
    }
    let other = with(&step, "expected_step", 1);
    session.refuses("another step with that request_id", &other, Code::RequestIdReuseMismatch)?;
    let Some(second) = next else { return Ok(()) };
    let step = session.step_request(&second, &[]);
    session.goes_on("the step after a repeated one", &step).map(drop)
}

fn game_already_terminal(session: &mut Session<'_, '_>) -> Checked {
    let last = session.play_out()?;
    // The second is wrong in a way that must be checked later, and the third in an earlier one.
    for (what, game_id, step, code) in [
        ("a step after the end", &*last.game_id, last.step + 1, Code::GameAlreadyTerminal),
        ("a wrong step after the end", &*last.game_id, last.step + 9, Code::GameAlreadyTerminal),
        ("another game's step after the end", UNKNOWN, last.step + 1, Code::GameIdMismatch),
    ] {
        let request = session.pass_request(game_id, step);
        session.refuses(what, &request, code)?;
    }
    Ok(())
}
