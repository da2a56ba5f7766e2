//! Plays a transcript again. The host runs as it does in a game, with the recorded replies in
//! place of processes and a clock that stands still.

mod steps;

use std::io::{self, BufRead};
use std::iter::Peekable;
use std::sync::{Mutex, PoisonError};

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
        return Err(io::Error::other("it lacks the reset, or the game_start of a seat"));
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
        None => Ok(played),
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
        let sent = || format!("{:.300}", String::from_utf8_lossy(request));
        let Some((line, row)) = tape.next().transpose()? else {
            return Err(io::Error::other(format!("it ends where the host sends {}", sent())).into());
        };
        if row.dir != outward || !is_same_request(row.bytes(), request) {
            return Err(
                io::Error::other(format!("at line {line} the host sends {}", sent())).into()
            );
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

fn is_same_request(recorded: &[u8], sent: &[u8]) -> bool {
    let timeless = |line| {
        let mut request = Object::from_line(line).ok()?;
        request.remove("clock");
        Some(request)
    };
    recorded == sent || timeless(recorded).is_some_and(|recorded| Some(recorded) == timeless(sent))
}
