//! Checks that a program keeps to its role of the protocol. Each check gets a process of its own.

mod bot;
mod engine;
mod engine_session;
mod probe;

use vetrun_duel::Builtin;
use vetrun_process::Command;
use vetrun_spellbench::json::Mismatch;
use vetrun_spellbench::*;

use crate::host::{Adjudication, Contestant, Game, GameDeck, Host, Played, Remains, Stop, Unfit};

pub struct Examination<'a> {
    pub host: Host<'a>,
    /// What is examined, or what a bot is examined on.
    pub engine: Command<'a>,
    pub format: String,
    /// Ids in the engine's catalog.
    pub decks: Vec<String>,
    /// How many whole games to play.
    pub games: u64,
    /// For each answer.
    pub within_ms: u64,
}

#[derive(Debug)]
pub enum Finding {
    Kept,
    /// It does not do something that the protocol leaves to it.
    Omitted(String),
    Broken(Unfit),
}

/// Is told each check's name and finding, as soon as that is known.
pub type Listener<'a> = &'a mut dyn FnMut(&str, Finding);

/// What ends a check early.
enum Miss {
    Omitted(String),
    Broken(String),
    Stopped(Stop),
}

type Checked<T = ()> = Result<T, Miss>;

impl From<Stop> for Miss {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Mismatch> for Miss {
    fn from(flaw: Mismatch) -> Self {
        Self::Broken(flaw.to_string())
    }
}

fn broken<T>(cause: impl Into<String>) -> Checked<T> {
    Err(Miss::Broken(cause.into()))
}

impl<'a> Examination<'a> {
    /// The game at this place of a series in which both seats have the same deck, and each deck
    /// comes twice in turn.
    fn game(&self, hello: &EngineHello, secret: &RunSecret, index: u64) -> Checked<Game> {
        let listed = |id: &String| {
            let missing = || Miss::Broken(format!("the catalog has no deck {id:?}"));
            hello.catalog_deck(id).ok_or_else(missing)
        };
        let decks = self.decks.iter().map(listed).collect::<Checked<Vec<_>>>()?;
        let Some(deck) = decks.iter().cycle().nth(index as usize / 2) else {
            return broken("no deck was named");
        };
        let RulesSupported { mulligan, starting_player } = &hello.profile.rules_supported;
        let has_london = mulligan.contains(&MulliganRule::London);
        let (starting_player, starting_seat) =
            match starting_player.contains(&StartingPlayer::HostAssigned) {
                true => (StartingPlayer::HostAssigned, Some(Seat::P0)),
                false => (StartingPlayer::TossWinnerChooses, None),
            };
        Ok(Game {
            keys: secret.game(index),
            format: self.format.clone(),
            decks: Seat::BOTH.map(|_| GameDeck::from(*deck)),
            rules: Rules {
                opponent_decklist: OpponentDecklist::Visible,
                mulligan: if has_london { MulliganRule::London } else { MulliganRule::None },
                starting_player,
                starting_seat,
                card_name_domain: CardNameDomain::of(decks.iter().flat_map(|deck| &deck.decklist)),
                extensions: Vec::new(),
                probe: false,
            },
            engine: hello.engine.clone(),
            profile: hello.profile.clone(),
            time_control: TimeControl {
                startup_ms: self.within_ms,
                game_start_ms: self.within_ms,
                max_decision_ms: self.within_ms,
                engine_step_ms: self.within_ms,
                ..TimeControl::default()
            },
            limits: Limits::default(),
            resources: Resources::default(),
        })
    }

    /// Plays whole games against `uniform`, from either seat. None may be forfeited or halted by
    /// the host.
    fn play_games(&self, contestant: impl Fn() -> Contestant<'a>) -> Result<Finding, Stop> {
        let hello = match self.host.greet_engine(self.engine.clone(), self.within_ms)? {
            Ok(hello) => hello,
            Err(unfit) => return Ok(Finding::Broken(unfit)),
        };
        let secret = RunSecret::random()?;
        for index in 0..self.games {
            let game = match self.game(&hello, &secret, index) {
                Ok(game) => game,
                Err(miss) => return self.finding(Err(miss), None),
            };
            let mut contestants = [contestant(), Contestant::InHost(Builtin::Uniform.start(0))];
            contestants.rotate_left(index as usize % 2);
            let Played { record, engine, mut bots, .. } =
                self.host.play(&game, self.engine.clone(), contestants)?;
            let (detail, remains) = match &record.adjudication {
                Some(Adjudication::Forfeit { loser_seat, detail, .. }) => {
                    (detail, bots[*loser_seat].take())
                }
                Some(Adjudication::Halt { detail }) => (detail, engine),
                Some(Adjudication::MandatoryLoop { .. }) | None => continue,
            };
            let cause = format!("game {index} ended with {}: {detail}", record.end.reason);
            return self.finding(broken(cause), remains);
        }
        Ok(Finding::Kept)
    }

    fn finding(&self, checked: Checked, remains: Option<Remains>) -> Result<Finding, Stop> {
        match checked {
            Ok(()) => Ok(Finding::Kept),
            Err(Miss::Omitted(what)) => Ok(Finding::Omitted(what)),
            Err(Miss::Broken(cause)) => Ok(Finding::Broken(self.host.unfit(&cause, remains))),
            Err(Miss::Stopped(stop)) => Err(stop),
        }
    }
}
