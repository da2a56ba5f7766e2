//! Ratings from a ledger, as SpellBench publishes them.

mod document;
mod markdown;
mod tally;

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use vetrun_input::json::canonical;
use vetrun_stats::{
    HALF_POINTS_A_PAIR, Interval, Ratings, SignTest, SplitMix64, Unratable, bradley_terry, elo,
    rating_intervals, score_interval,
};

use super::ledger::{DeckEntry, Row};
use super::setup::{Entrant, Setup};
pub use document::*;
pub(crate) use markdown::markdown;
pub use tally::GameCounts;
use tally::{Meeting, Tally};

/// Each use of `stats_seed` has a stream of its own.
const RATING_STREAM: u64 = u64::from_be_bytes(*b"SP_BOTST");
const MATCHUP_STREAMS: u64 = u64::from_be_bytes(*b"SP_MATCH");
const DECK_STREAMS: u64 = u64::from_be_bytes(*b"SP_DECKS");

/// Takes a ledger row by row, and keeps none of them.
pub(super) struct Scorer<'a> {
    /// In the order of their ids.
    bots: Vec<&'a Entrant>,
    anchor: usize,
    seed: u64,
    replicates: u32,
    all: Tally,
    /// By the canonical JSON of the two decks, which is also their order.
    by_decks: BTreeMap<Vec<u8>, ([DeckEntry; 2], Tally)>,
}

impl<'a> Scorer<'a> {
    pub(super) fn new(setup: &'a Setup) -> Self {
        let bots = setup.registry();
        Self {
            anchor: bots.partition_point(|bot| bot.bot_id < setup.anchor().bot_id),
            bots,
            seed: setup.config.stats_seed,
            replicates: setup.config.bootstrap_replicates,
            all: Tally::default(),
            by_decks: BTreeMap::new(),
        }
    }

    /// A row of bots that are not in the registry is passed over.
    pub(super) fn add(&mut self, row: &Row) {
        let place = |id| self.bots.binary_search_by_key(&id, |bot| bot.bot_id);
        let [Ok(p0), Ok(p1)] = row.seats.each_ref().map(|seated| place(seated.bot_id)) else {
            return;
        };
        self.all.add(row, [p0, p1]);
        let slice = self.by_decks.entry(canonical(&json!(row.decks)));
        slice.or_insert_with(|| (row.decks.clone(), Tally::default())).1.add(row, [p0, p1]);
    }

    pub(super) fn table(&self) -> Table {
        self.table_of(&self.all, self.seed)
    }

    fn table_of(&self, tally: &Tally, seed: u64) -> Table {
        let (matchups, replicates) = (tally.matchups(), self.replicates);
        let (status, fit) = match bradley_terry(&matchups, self.anchor) {
            Ok(ratings) => (Status::Ok, Ok(ratings)),
            Err(_) if matchups.is_empty() => (Status::NoRatedGames, Err(None)),
            Err(cause) => (Status::FitFailed, Err(Some(explained(cause)))),
        };
        let seed = fit.is_ok().then(|| SplitMix64::subseed(seed, RATING_STREAM, 0));
        let spread =
            seed.and_then(|seed| rating_intervals(&matchups, self.anchor, seed, replicates));
        let (bootstrap_status, failed_replicates) = match (seed, &spread) {
            (None, _) => ("not_applicable", 0),
            (_, None) => ("bootstrap_failed", replicates),
            (_, Some(spread)) => ("ok", spread.failed),
        };
        let row = |bot| {
            let interval = spread.as_ref().and_then(|spread| *spread.intervals.get(bot)?);
            self.row(tally, self.rated(tally, bot, fit.as_ref().ok()), bot, interval)
        };
        let mut rows = Vec::from_iter((0..self.bots.len()).map(row));
        rows.sort_by_key(|row| Reverse(row.bot.rating_log_units_e6));
        for (row, rank) in rows.iter_mut().zip(1..) {
            row.rank = row.rated.then_some(rank);
        }
        Table {
            status,
            iterations: fit.as_ref().ok().map(|ratings| ratings.rounds),
            fit_error: fit.err().flatten(),
            games: tally.games,
            rating_bootstrap: Bootstrap {
                status: bootstrap_status,
                replicates,
                failed_replicates,
                seed,
            },
            rows,
        }
    }

    fn rated(&self, tally: &Tally, bot: usize, ratings: Option<&Ratings>) -> RatedBot {
        let Entrant { bot_id, name, version, .. } = self.bots[bot].clone();
        let rating = ratings.and_then(|ratings| *ratings.log_strengths.get(bot)?);
        RatedBot {
            bot_id,
            name,
            version,
            rating_log_units_e6: rating.map(millionths),
            elo_milli: rating.map(elo_thousandths),
            record: tally.record_of(bot),
        }
    }

    fn row(
        &self,
        tally: &Tally,
        rated: RatedBot,
        bot: usize,
        interval: Option<Interval>,
    ) -> BotRow {
        let conduct = tally.conduct.get(&bot).cloned().unwrap_or_default();
        let ends = interval.map(|Interval { low, high }| [low, high]);
        BotRow {
            rank: None,
            rated: rated.elo_milli.is_some(),
            bot: rated,
            training_style_tags: self.bots[bot].training_style_tags.clone(),
            ci95_log_units_e6: ends.map(|ends| ends.map(millionths)),
            ci95_elo_milli: ends.map(|ends| ends.map(elo_thousandths)),
            games_played: conduct.played,
            forfeit_losses: conduct.forfeits.values().sum(),
            forfeits_by_cause: conduct.forfeits,
            halts_attributed: conduct.halts,
            halt_rate: Fraction::new(conduct.halts, conduct.played),
            truncations_attributed: conduct.truncations,
            truncation_rate: Fraction::new(conduct.truncations, conduct.played),
        }
    }

    pub(super) fn matchups(&self) -> Vec<MatchupRow> {
        let numbered = self.all.meetings.iter().zip(0..);
        numbered.map(|((sides, meeting), number)| self.matchup(*sides, meeting, number)).collect()
    }

    fn matchup(&self, [a, b]: [usize; 2], meeting: &Meeting, number: u64) -> MatchupRow {
        let Meeting { games, wins: [a_wins, b_wins], draws, ref totals, .. } = *meeting;
        let (pairs, replicates) = (totals.len() as u64, self.replicates);
        let share = |half_points| Fraction::new(half_points, u64::from(HALF_POINTS_A_PAIR) * pairs);
        let is_telling = a != b && pairs > 0;
        let interval = || {
            let seed = SplitMix64::subseed(self.seed, MATCHUP_STREAMS, number);
            let [lower, upper] = score_interval(totals, seed, replicates)?.map(share);
            Some(ScoreInterval { lower: lower?, upper: upper?, seed, replicates })
        };
        let sign_test = || {
            let count = |side| {
                totals.iter().filter(|it| (**it).cmp(&(HALF_POINTS_A_PAIR / 2)) == side).count()
                    as u64
            };
            let [wins, losses, ties] =
                [Ordering::Greater, Ordering::Less, Ordering::Equal].map(count);
            PairsWon { wins, losses, ties, p_value: SignTest::new(wins, losses) }
        };
        MatchupRow {
            a_bot_id: self.bots[a].bot_id,
            b_bot_id: self.bots[b].bot_id,
            a_name: self.bots[a].name.clone(),
            b_name: self.bots[b].name.clone(),
            games,
            a_wins,
            draws,
            b_wins,
            complete_pairs: pairs,
            incomplete_pairs: games - 2 * pairs,
            a_score: match a == b {
                true => Fraction::new(1, 2).filter(|_| pairs > 0),
                false => share(totals.iter().copied().map(u64::from).sum()),
            },
            a_score_ci95: is_telling.then(interval).flatten(),
            sign_test: is_telling.then(sign_test),
        }
    }

    pub(super) fn leaderboard(&self, format: &str) -> Leaderboard {
        let tags = BTreeSet::from_iter(self.bots.iter().flat_map(|bot| &bot.training_style_tags));
        Leaderboard {
            format: format.to_owned(),
            anchor: self.bots[self.anchor].clone(),
            table: self.table(),
            matchups: self.matchups(),
            slices: self.slices(),
            subratings: tags.into_iter().map(|tag| self.subrating(tag)).collect(),
        }
    }

    /// With one pairing of decks, its slice would only repeat the table.
    fn slices(&self) -> Vec<Slice> {
        let slice = |((decks, tally), number): (&([DeckEntry; 2], Tally), u64)| Slice {
            label: match decks {
                [p0, p1] if p0 == p1 => p0.name.clone(),
                [p0, p1] => format!("{} vs {}", p0.name, p1.name),
            },
            decks: decks.clone(),
            table: self.table_of(tally, SplitMix64::subseed(self.seed, DECK_STREAMS, number)),
        };
        self.by_decks.values().filter(|_| self.by_decks.len() > 1).zip(0..).map(slice).collect()
    }

    fn subrating(&self, tag: &String) -> Subrating {
        let has_tag = |bot: usize| self.bots[bot].training_style_tags.contains(tag);
        if (0..self.bots.len()).filter(|bot| has_tag(*bot)).count() < 2 {
            return Subrating::skipped(tag, "fewer_than_two_bots");
        }
        let tally = self.all.among(has_tag);
        let matchups = tally.matchups();
        let players = BTreeSet::from_iter(matchups.iter().flat_map(|matchup| matchup.players));
        let Some(&anchor) = players.get(&self.anchor).or(players.first()) else {
            return Subrating::skipped(tag, "no_rated_games");
        };
        let ratings = match bradley_terry(&matchups, anchor) {
            Ok(ratings) => ratings,
            Err(cause) => {
                return Subrating::skipped(tag, &format!("fit_failed: {}", explained(cause)));
            }
        };
        let mut rows =
            Vec::from_iter(players.iter().map(|bot| self.rated(&tally, *bot, Some(&ratings))));
        rows.sort_by_key(|row| Reverse(row.rating_log_units_e6));
        let anchor_bot_id = Some(self.bots[anchor].bot_id);
        Subrating { tag: tag.clone(), status: "ok", reason: None, anchor_bot_id, rows }
    }
}

fn explained(cause: Unratable) -> &'static str {
    match cause {
        Unratable::AnchorHasNoGames => "the anchor has no rated pair against another bot",
        Unratable::Disconnected => "some bots are not tied to the anchor by any rated pairs",
        Unratable::NoConvergence => "the fit did not settle",
    }
}

fn millionths(log_strength: f64) -> i64 {
    (log_strength * 1e6).round_ties_even() as i64
}

fn elo_thousandths(log_strength: f64) -> i64 {
    ((elo(log_strength) + 1000.0) * 1000.0).round_ties_even() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seeds_are_those_that_spellbench_published() {
        let seed = |stream, number| SplitMix64::subseed(20_261_001, stream, number);
        assert_eq!(seed(RATING_STREAM, 0), 7_298_382_320_931_315);
        assert_eq!(seed(MATCHUP_STREAMS, 0), 2_366_665_129_491_894);
        assert_eq!(seed(MATCHUP_STREAMS, 2), 5_366_901_477_694_537);
        let of_second_slice = SplitMix64::subseed(seed(DECK_STREAMS, 1), RATING_STREAM, 0);
        assert_eq!(of_second_slice, 5_368_740_093_989_100);
    }
}
