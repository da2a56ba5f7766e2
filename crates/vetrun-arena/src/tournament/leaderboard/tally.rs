//! What the ratings need of a ledger: some counts, and a byte for each pair of games.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_spellbench::{Classification, ForfeitCause};
use vetrun_stats::Matchup;

use crate::host::Adjudication;
use crate::tournament::ledger::Row;

/// Bots are known here by their places in the order of their ids.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) games: GameCounts,
    pub(super) conduct: BTreeMap<usize, Conduct>,
    /// The lower place comes first. A matchup is here once it has a rated game.
    pub(super) meetings: BTreeMap<[usize; 2], Meeting>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct GameCounts {
    pub total: u64,
    /// Those that ended naturally or by a forfeit.
    pub rated: u64,
    pub forfeit: u64,
    pub halted: u64,
    pub truncated: u64,
}

#[derive(Clone, Default)]
pub(super) struct Conduct {
    /// A game against itself counts twice.
    pub(super) played: u64,
    pub(super) forfeits: BTreeMap<ForfeitCause, u64>,
    pub(super) halts: u64,
    pub(super) truncations: u64,
}

#[derive(Clone, Default)]
pub(super) struct Meeting {
    pub(super) games: u64,
    /// By side. A bot that beats itself wins on both.
    pub(super) wins: [u64; 2],
    pub(super) draws: u64,
    /// The first side's half-points in each pair whose games are both rated.
    pub(super) totals: Vec<u8>,
    /// The pair of the latest game, and that game's half-points.
    latest: Option<(u32, u8)>,
}

/// A bot's rated games. One against itself counts for each seat.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Record {
    pub games: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
}

impl Tally {
    /// Rows must come in the schedule's order. `bots` are by seat.
    pub(super) fn add(&mut self, row: &Row, bots: [usize; 2]) {
        let end = &row.result.end;
        self.games.total += 1;
        self.games.rated += u64::from(end.classification.is_rated());
        self.games.forfeit += u64::from(end.classification == Classification::Forfeit);
        self.games.halted += u64::from(end.classification == Classification::Halted);
        self.games.truncated += u64::from(end.classification == Classification::Truncated);
        bots.into_iter().for_each(|bot| self.conduct.entry(bot).or_default().played += 1);
        if let Some(Adjudication::Forfeit { cause, loser_seat, .. }) = row.result.adjudication {
            let loser = self.conduct.entry(bots[loser_seat]).or_default();
            *loser.forfeits.entry(cause).or_default() += 1;
        }
        if let Some(mover) = row.last_selection {
            let mover = self.conduct.entry(bots[mover.seat]).or_default();
            mover.halts += u64::from(end.classification == Classification::Halted);
            mover.truncations += u64::from(end.classification == Classification::Truncated);
        }
        if end.classification.is_rated() {
            let sides = [bots[0].min(bots[1]), bots[0].max(bots[1])];
            let has_won = sides.map(|side| end.winner.is_some_and(|seat| bots[seat] == side));
            self.meetings.entry(sides).or_default().add(row.pair_index, has_won);
        }
    }

    /// The matchups between these bots alone.
    pub(super) fn among(&self, is_member: impl Fn(usize) -> bool) -> Self {
        let mut meetings = self.meetings.clone();
        meetings.retain(|sides, _| sides.iter().all(|side| is_member(*side)));
        Self { meetings, ..Self::default() }
    }

    /// Those that say something of strength.
    pub(super) fn matchups(&self) -> Vec<Matchup<'_>> {
        let all =
            self.meetings.iter().map(|(sides, it)| Matchup { players: *sides, totals: &it.totals });
        all.filter(|it| it.players[0] != it.players[1] && !it.totals.is_empty()).collect()
    }

    pub(super) fn record_of(&self, bot: usize) -> Record {
        let mut record = Record::default();
        for (sides, meeting) in &self.meetings {
            let seats = sides.iter().filter(|side| **side == bot).count() as u64;
            let side = usize::from(sides[0] != bot);
            record.games += seats * meeting.games;
            record.draws += seats * meeting.draws;
            record.wins += seats.min(1) * meeting.wins[side];
            record.losses += seats.min(1) * meeting.wins[1 - side];
        }
        record
    }
}

impl Meeting {
    fn add(&mut self, pair: u32, has_won: [bool; 2]) {
        self.games += 1;
        self.draws += u64::from(has_won == [false; 2]);
        self.wins.iter_mut().zip(has_won).for_each(|(wins, has_won)| *wins += u64::from(has_won));
        let half_points = 1 + u8::from(has_won[0]) - u8::from(has_won[1]);
        if let Some((_, earlier)) =
            self.latest.replace((pair, half_points)).filter(|it| it.0 == pair)
        {
            self.totals.push(earlier + half_points);
        }
    }
}
