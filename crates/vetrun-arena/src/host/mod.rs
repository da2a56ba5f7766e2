//! Hosts one game between an engine and two bots, none of which is trusted.
//!
//! Whatever they do is a result of the game. `Err` means that the host could not go on.

mod caps;
pub(crate) mod channel;
pub(crate) mod engine;
mod game;
mod greeting;
pub(crate) mod minutes;
mod record;
pub(crate) mod referee;
pub(crate) mod seat;
pub mod transcript;

use std::io;

use vetrun_engine::Secrets;
use vetrun_process::{Command, Supervisor};
use vetrun_spellbench::Bot;
use vetrun_spellbench::json::Mismatch;

use channel::Pipe;
pub use channel::Remains;
pub use game::{Game, GameDeck};
pub use greeting::Unfit;
pub use record::{Adjudication, GameRecord, Played, StoredGame};
use seat::Occupant;

#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub supervisor: &'a Supervisor,
    /// Masked in what bots say. The engine cannot do that, since transcripts reach it compressed.
    pub secrets: &'a Secrets,
}

pub enum Contestant<'a> {
    InHost(Box<dyn Bot>),
    Process(Command<'a>),
}

impl<'a> Contestant<'a> {
    /// A process is kept in `pipe`, which outlives the game.
    fn seated<'s>(
        self,
        supervisor: &'a Supervisor,
        pipe: &'s mut Option<Pipe<'a>>,
    ) -> Occupant<'s> {
        match self {
            Self::InHost(bot) => Occupant::InHost(bot),
            Self::Process(command) => Occupant::Remote(pipe.insert(Pipe::new(supervisor, command))),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Failed(#[from] io::Error),
}

/// One of the host's own messages has no canonical form.
impl From<Mismatch> for Stop {
    fn from(flaw: Mismatch) -> Self {
        Self::Failed(io::Error::other(flaw))
    }
}

impl<'a> Host<'a> {
    /// Starts all three, plays the game, and ends them.
    pub fn play(
        self,
        game: &Game,
        engine: Command<'a>,
        contestants: [Contestant<'a>; 2],
    ) -> Result<Played, Stop> {
        let mut engine = Pipe::new(self.supervisor, engine);
        let [(mut p0, first), (mut p1, second)] = contestants.map(|contestant| (None, contestant));
        let occupants =
            [first.seated(self.supervisor, &mut p0), second.seated(self.supervisor, &mut p1)];
        let played = referee::play(game, self.secrets, &mut engine, occupants)?;

        // All are told first, so that they leave at the same time.
        p0.iter_mut().chain(&mut p1).chain([&mut engine]).for_each(Pipe::dismiss);
        let bots = [p0, p1].map(|pipe| pipe.and_then(Pipe::finish));
        Ok(Played { engine: engine.finish(), bots, ..played })
    }
}
