//! Bradley-Terry ratings from pairs of games, and their bootstrap intervals.
//!
//! The order of each sum and of each draw is part of the result: SpellBench's published ratings
//! come out of this to their last digit.

use std::f64::consts::LN_10;

use crate::{Interval, SplitMix64};

const MOST_ROUNDS: u32 = 200_000;
/// No logarithm of a strength moves by this much in the last round.
const SETTLED: f64 = 1e-10;
/// What the two games of a pair are worth together.
pub const HALF_POINTS_A_PAIR: u8 = 4;

/// Two players, and what the first one scored in each of their pairs of games.
#[derive(Clone, Copy, Debug)]
pub struct Matchup<'a> {
    pub players: [usize; 2],
    /// In half-points, from 0 to 4.
    pub totals: &'a [u8],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ratings {
    /// By player, the logarithm of its strength over the anchor's. Absent for one with no pair.
    pub log_strengths: Vec<Option<f64>>,
    pub rounds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unratable {
    AnchorHasNoGames,
    /// No chain of matchups ties some player to the anchor.
    Disconnected,
    NoConvergence,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RatingIntervals {
    /// By player, at 95%, as logarithms.
    pub intervals: Vec<Option<Interval>>,
    /// Replicates whose fit failed, and that were left out.
    pub failed: u32,
}

/// Elo points above the anchor.
pub fn elo(log_strength: f64) -> f64 {
    log_strength * (400.0 / LN_10)
}

/// The fit, by Hunter's (2004) minorisation. Each matchup gets one more game, a draw, which keeps
/// the rating of a player that won or lost every game finite.
pub fn bradley_terry(matchups: &[Matchup<'_>], anchor: usize) -> Result<Ratings, Unratable> {
    let scores = Vec::from_iter(matchups.iter().map(|matchup| sum(matchup.totals)));
    Field::new(matchups, anchor)?.fit(&scores)
}

/// Resamples the pairs within each matchup, and fits again. Absent if most of the fits fail.
pub fn rating_intervals(
    matchups: &[Matchup<'_>],
    anchor: usize,
    seed: u64,
    replicates: u32,
) -> Option<RatingIntervals> {
    let (field, mut random) = (Field::new(matchups, anchor).ok()?, SplitMix64::new(seed));
    let (mut samples, mut failed) = (vec![Vec::new(); field.plays.len()], 0);
    for _ in 0..replicates {
        let scores = Vec::from_iter(matchups.iter().map(|it| resampled(it.totals, &mut random)));
        let Ok(Ratings { log_strengths, .. }) = field.fit(&scores) else {
            failed += 1;
            continue;
        };
        samples.iter_mut().zip(log_strengths).for_each(|(sample, rating)| sample.extend(rating));
    }
    let interval = |mut sample: Vec<f64>| {
        sample.sort_by(f64::total_cmp);
        middle_95(&sample).map(|[low, high]| Interval { low, high })
    };
    let intervals = samples.into_iter().map(interval).collect();
    (failed <= replicates / 2).then_some(RatingIntervals { intervals, failed })
}

/// The 95% bootstrap interval of the sum of a matchup's totals.
pub fn score_interval(totals: &[u8], seed: u64, replicates: u32) -> Option<[u64; 2]> {
    let mut random = SplitMix64::new(seed);
    let mut sums = Vec::from_iter((0..replicates).map(|_| resampled(totals, &mut random)));
    sums.sort_unstable();
    middle_95(&sums).filter(|_| !totals.is_empty())
}

fn sum(totals: &[u8]) -> u64 {
    totals.iter().copied().map(u64::from).sum()
}

fn resampled(totals: &[u8], random: &mut SplitMix64) -> u64 {
    let draw = |_| u64::from(totals[random.below(totals.len() as u64) as usize]);
    totals.iter().map(draw).sum()
}

/// Both ends are rounded outward.
fn middle_95<T: Copy>(sorted: &[T]) -> Option<[T; 2]> {
    let last = sorted.len().checked_sub(1)?;
    Some([sorted[last / 40], sorted[(39 * last).div_ceil(40)]])
}

/// Matchups that tie all of their players to the anchor.
struct Field<'a> {
    matchups: &'a [Matchup<'a>],
    anchor: usize,
    /// By player.
    plays: Vec<bool>,
}

impl<'a> Field<'a> {
    fn new(matchups: &'a [Matchup<'a>], anchor: usize) -> Result<Self, Unratable> {
        let players = || matchups.iter().flat_map(|matchup| matchup.players);
        if players().all(|player| player != anchor) {
            return Err(Unratable::AnchorHasNoGames);
        }
        let mut plays = vec![false; players().max().map_or(0, |last| last + 1)];
        let mut reached = vec![anchor];
        while let Some(player) = reached.pop() {
            if !std::mem::replace(&mut plays[player], true) {
                let own = matchups.iter().filter(|matchup| matchup.players.contains(&player));
                reached.extend(own.flat_map(|matchup| matchup.players));
            }
        }
        match players().all(|player| plays[player]) {
            true => Ok(Self { matchups, anchor, plays }),
            false => Err(Unratable::Disconnected),
        }
    }

    /// `scores` has the first player's half-points in each matchup.
    fn fit(&self, scores: &[u64]) -> Result<Ratings, Unratable> {
        let size = self.plays.len();
        let at_stake =
            |it: &Matchup<'_>| f64::from(HALF_POINTS_A_PAIR) * it.totals.len() as f64 + 2.0;
        let mut won = vec![0.0; size];
        for (matchup, score) in self.matchups.iter().zip(scores) {
            let ([first, second], score) = (matchup.players, *score as f64 + 1.0);
            won[first] += score;
            won[second] += at_stake(matchup) - score;
        }
        let (mut strengths, mut logs) = (vec![1.0_f64; size], vec![0.0; size]);
        let mut expected = vec![0.0; size];
        for rounds in 1..=MOST_ROUNDS {
            expected.fill(0.0);
            for matchup in self.matchups {
                let [first, second] = matchup.players;
                let share = at_stake(matchup) / (strengths[first] + strengths[second]);
                expected[first] += share;
                expected[second] += share;
            }
            let (unit, mut has_settled) = (won[self.anchor] / expected[self.anchor], true);
            for player in (0..size).filter(|player| self.plays[*player]) {
                strengths[player] = won[player] / expected[player] / unit;
                let before = std::mem::replace(&mut logs[player], strengths[player].ln());
                has_settled &= (logs[player] - before).abs() < SETTLED;
            }
            if has_settled {
                let rated = logs.into_iter().zip(&self.plays);
                let log_strengths = rated.map(|(log, plays)| plays.then_some(log)).collect();
                return Ok(Ratings { log_strengths, rounds });
            }
        }
        Err(Unratable::NoConvergence)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// So many pairs won, split and lost.
    fn totals(counts: [usize; 3]) -> Vec<u8> {
        [4, 2, 0].into_iter().zip(counts).flat_map(|(total, count)| vec![total; count]).collect()
    }

    #[test]
    fn it_gives_spellbenchs_check_values() {
        let (routed, ahead) = (totals([0, 1, 63]), totals([37, 26, 1]));
        let matchups = [([0, 1], &routed), ([0, 2], &routed), ([1, 2], &ahead)]
            .map(|(players, totals)| Matchup { players, totals });
        let Ratings { log_strengths, rounds } = bradley_terry(&matchups, 2).unwrap();
        let milli = |log: Option<f64>| ((elo(log.unwrap()) + 1000.0) * 1000.0).round();
        let ratings = Vec::from_iter(log_strengths.into_iter().map(milli));
        assert_eq!((ratings, rounds), (vec![304_471.0, 1_212_642.0, 1_000_000.0], 77));
    }

    #[test]
    fn two_players_differ_by_their_odds_with_the_virtual_draw() {
        let matchup = Matchup { players: [3, 1], totals: &[4, 4, 4] };
        let Ratings { log_strengths, .. } = bradley_terry(&[matchup], 1).unwrap();
        assert_eq!(log_strengths[..3], [None, Some(0.0), None]);
        assert!((log_strengths[3].unwrap() - 13_f64.ln()).abs() < 1e-9);
    }

    #[test]
    fn every_player_must_be_tied_to_the_anchor() {
        let matchups = [[0, 1], [2, 3]].map(|players| Matchup { players, totals: &[2] });
        assert_eq!(bradley_terry(&matchups, 0), Err(Unratable::Disconnected));
        assert_eq!(bradley_terry(&matchups[..1], 2), Err(Unratable::AnchorHasNoGames));
        assert_eq!(rating_intervals(&matchups, 0, 1, 10), None);
    }

    #[test]
    fn the_ends_of_an_interval_are_rounded_outward() {
        assert_eq!(middle_95(&Vec::from_iter(0..2000)), Some([49, 1950]));
        assert_eq!(middle_95(&Vec::from_iter(0..41)), Some([1, 39]));
    }
}
