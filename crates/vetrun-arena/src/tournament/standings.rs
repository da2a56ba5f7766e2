//! The ratings of a stored run, as far as it has come.

use vetrun_engine::{Error, Ruling, RunFile, Standing};

use super::leaderboard::{MatchupRow, Scorer, Table};
use super::ledger::Row;
use super::request::Request;
use super::setup::Setup;

pub struct Standings {
    /// The name of the bot that is fixed at 1000 Elo.
    pub anchor: String,
    pub commitment: String,
    /// As the config has it.
    pub tournament_dir: String,
    pub table: Table,
    pub matchups: Vec<MatchupRow>,
}

impl Standings {
    /// Over the games that count. Unlike a ledger, they may have gaps.
    pub fn of(run: &RunFile, standing: &Standing, ruling: &Ruling) -> Result<Self, Error> {
        let setup = Setup::of(run)?;
        let mut scorer = Scorer::new(&setup);
        for game in standing.trials().iter().filter(|game| ruling.counts(game.trial)) {
            Row::of(run, game)?.iter().for_each(|row| scorer.add(row));
        }
        Ok(Self {
            anchor: setup.anchor().name.clone(),
            commitment: Request::of(run)?.secret.commitment(),
            tournament_dir: setup.config.tournament_dir.clone(),
            table: scorer.table(),
            matchups: scorer.matchups(),
        })
    }
}
