//! Plays a transcript again. The host runs as it does in a game, with the recorded replies in
//! place of processes and a clock that stands still.

mod steps;

use std::io::{self, BufRead};
use std::iter::Peekable;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use vetrun_engine::Secrets;
use vetrun_spellbench::json::Object;
use vetrun_spellbench::*;

pub use steps::{GameStep, GameSteps, SeatView};

use crate::host::channel::{Channel, Reply, Silence};
use crate::host::minutes::Role;
use crate::host::seat::Occupant;
use crate::host::transcript::{Direction, Row, Transcript, rows};
use crate::host::{Game, GameDeck, GameRecord, Stop, StoredGame, referee};

/// Replays a stored game. It is an error unless the game comes to its stored end and digest.
pub fn stored(stored: &StoredGame, transcript: &[u8]) -> io::Result<GameRecord> {
    if !stored.transcript_is_whole {
        return Err(io::Error::other("the transcript grew too large, and only its start was kept"));
    }
    let StoredGame { game, record: then, .. } = stored;
    let (now, _) = host_again(game, Some(&then.end), Transcript::open(transcript)?)?;
    if (&now.end, &now.game_digest) != (&then.end, &then.game_digest) {
        return Err(io::Error::other(format!(
            "it replays to {} ({}), and was stored as {} ({})",
            now.game_digest, now.end.reason, then.game_digest, then.end.reason
        )));
    }
    Ok(now)
}

/// Replays a transcript by itself, and gives the one that this host would have written too.
pub fn text(transcript: &[u8]) -> io::Result<(GameRecord, Transcript)> {
    let (game, end) = setting_of(transcript)?;
    host_again(&game, end.as_ref(), transcript)
}

/// What the host of a transcript knew, as its requests show it.
fn setting_of(transcript: &[u8]) -> io::Result<(Game, Option<GameEnd>)> {
    let (mut reset, mut starts, mut end) = (None, [None, None], None);
    for row in rows(transcript) {
        let (_, row) = row?;
        match row.dir {
            Direction::HostToEngine if reset.is_none() => {
                if let Ok(EngineRequest::Reset(request)) = EngineRequest::read(row.bytes()).request
                {
                    reset = Some(*request);
                }
            }
            Direction::HostToAgent => match AgentRequest::read(row.bytes()).request {
                Ok(AgentRequest::GameStart(start)) => {
                    let seat = start.seat;
                    starts[seat] = Some(*start);
                }
                Ok(AgentRequest::GameOver(over)) => end = Some(over.terminal.into_end()),
                _ => {}
            },
            _ => {}
        }
    }
    let (Some(reset), [Some(p0), Some(p1)]) = (reset, starts) else {
        return Err(io::Error::other(
            "it lacks the reset, or the game_start of a seat; if the game ended before its first \
             decision, replay the stored one with `vetrun as spellbench replay RUN GAME`",
        ));
    };
    let deck = |seat: Seat, deck| match &reset.seats[seat].deck.cards {
        DeckCards::CatalogId(id) => GameDeck { deck, catalog_id: Some(id.clone()) },
        DeckCards::Decklist(_) => GameDeck { deck, catalog_id: None },
    };
    let game = Game {
        decks: [deck(Seat::P0, p0.own_deck), deck(Seat::P1, p1.own_deck)],
        keys: GameKeys {
            game_id: reset.game_id,
            game_secret: reset.game_secret,
            agent_seeds: [p0.agent_seed, p1.agent_seed],
        },
        format: reset.format,
        rules: reset.rules,
        engine: p0.engine,
        profile: p0.engine_profile,
        time_control: p0.time_control,
        limits: p0.limits,
        resources: p0.resources,
    };
    Ok((game, end))
}

fn host_again(
    game: &Game,
    end: Option<&GameEnd>,
    text: impl BufRead + Send,
) -> io::Result<(GameRecord, Transcript)> {
    let tape = Mutex::new(rows(text).peekable());
    let silence = end.map_or(Silence::Gone, silence_behind);
    let peer = |role| Recorded { tape: &tape, role, silence, reply: None };
    let (mut engine, mut p0, mut p1) = (peer(Role::Engine), peer(Role::Agent), peer(Role::Agent));
    let occupants = [Occupant::Remote(&mut p0), Occupant::Remote(&mut p1)];
    let played = referee::play(game, &Secrets::default(), &mut engine, occupants);
    let played = played.map_err(|stop| match stop {
        Stop::Failed(error) => error,
        Stop::Interrupted => io::ErrorKind::Interrupted.into(),
    })?;
    match tape.lock().unwrap_or_else(PoisonError::into_inner).next().transpose()? {
        Some((line, _)) => Err(io::Error::other(format!("line {line} comes after the game's end"))),
        None => Ok((played.record, played.transcript)),
    }
}

/// A reply that never came has no row, so only the game's end tells why.
fn silence_behind(end: &GameEnd) -> Silence {
    match end.reason.split_once(':') {
        Some((_, "timeout")) => Silence::TimedOut,
        Some((_, "malformed" | "malformed_response")) => Silence::Overlong,
        _ => Silence::Gone,
    }
}

/// One of the three peers. They take turns at the same rows.
struct Recorded<'a, Rows: Iterator> {
    tape: &'a Mutex<Peekable<Rows>>,
    role: Role,
    silence: Silence,
    reply: Option<Row>,
}

impl<Rows: Iterator<Item = io::Result<(usize, Row)>> + Send> Channel for Recorded<'_, Rows> {
    fn exchange(&mut self, request: &[u8], _: u64) -> Result<Reply<'_>, Stop> {
        let (outward, inward) = self.role.directions();
        let mut tape = self.tape.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((line, row)) = tape.next().transpose()? else {
            let sent = &parsed(request)["request_type"];
            return Err(io::Error::other(format!("it ends where the host sends {sent}")).into());
        };
        if let Some(sent) = departure(&row, outward, request) {
            return Err(io::Error::other(format!("at line {line} the host sends {sent}")).into());
        }
        let reply = tape.next_if(|next| next.as_ref().is_ok_and(|(_, row)| row.dir == inward));
        self.reply = reply.transpose()?.map(|(_, row)| row);
        // A raw line comes as a string, which is no more a message than the line was.
        Ok(match &self.reply {
            Some(row) => Reply::Line { line: row.bytes(), elapsed_ms: 0 },
            None => Reply::None(self.silence),
        })
    }

    fn waits(&self) -> bool {
        false
    }
}

/// How a request differs from its row in anything but the clock.
fn departure(row: &Row, direction: Direction, request: &[u8]) -> Option<String> {
    let timeless = |line| {
        let mut request = Object::from_line(line).ok()?;
        request.remove("clock");
        Some(request)
    };
    if row.dir == direction && timeless(row.bytes()) == timeless(request) {
        return None;
    }
    let (recorded, mut sent) = (parsed(row.bytes()), parsed(request));
    let request_type = sent["request_type"].to_string();
    if row.dir != direction || recorded["request_type"] != sent["request_type"] {
        return Some(format!("{request_type}, and the row is something else"));
    }
    if let Some(clock) = sent.get_mut("clock") {
        clock.clone_from(&recorded["clock"]);
    }
    let (path, sent, recorded) = first_difference(String::new(), &sent, &recorded);
    let [sent, recorded] = [sent, recorded].map(Value::to_string);
    Some(format!("{request_type} with {sent:.80} at {path}, and the row has {recorded:.80}"))
}

fn parsed(line: &[u8]) -> Value {
    serde_json::from_slice(line).unwrap_or_default()
}

/// With its JSON pointer.
fn first_difference<'a>(
    path: String,
    left: &'a Value,
    right: &'a Value,
) -> (String, &'a Value, &'a Value) {
    let inner = match (left, right) {
        (Value::Object(left), Value::Object(_)) => {
            left.iter().map(|(key, left)| (key.clone(), left, &right[key])).find(|it| it.1 != it.2)
        }
        (Value::Array(left), Value::Array(_)) => left
            .iter()
            .enumerate()
            .map(|(at, left)| (at.to_string(), left, &right[at]))
            .find(|it| it.1 != it.2),
        _ => None,
    };
    match inner {
        Some((key, left, right)) => first_difference(format!("{path}/{key}"), left, right),
        None if path.is_empty() => ("/".to_owned(), left, right),
        None => (path, left, right),
    }
}
