//! A tournament, and one of its games, for people.

use std::io::{self, Write};

use anstyle::Style;
use vetrun_arena::tournament::Row;
use vetrun_engine::Trial;

use super::{HeadToHead, Rating, Tournament};
use crate::terminal::Page;
use crate::terminal::style::{DIM, UNSURE, inert, paint, percent};
use crate::terminal::trial::{MAX_TEXT_LINES, clipped, heading, write_excerpt};
use crate::{Error, Report};

/// A round robin of many bots has too many matchups to read.
const MAX_MATCHUPS: usize = 45;

pub(crate) fn write_tournament(
    out: &mut dyn Page,
    report: &Report,
    tournament: &Tournament,
) -> io::Result<()> {
    let Tournament { anchor, unrated, ratings, matchups, .. } = tournament;
    let rows = Vec::from_iter(ratings.iter().map(|it| (Style::new(), rating(it, anchor))));
    out.table(&["bot", "Elo", "95% interval", "won", "drawn", "lost"], 1, &rows)?;
    if !matchups.is_empty() {
        writeln!(out)?;
        let rows = Vec::from_iter(
            matchups.iter().take(MAX_MATCHUPS).map(|it| (Style::new(), head_to_head(it))),
        );
        let header =
            ["bot", "against", "score", "95% interval", "sign test p", "won", "drawn", "lost"];
        out.table(&header, 2, &rows)?;
    }
    let unshown = matchups.len().saturating_sub(MAX_MATCHUPS);
    let has_no_width = |it: &HeadToHead| it.interval.is_some_and(|[low, high]| low == high);
    let notes = [
        (unshown > 0).then(|| format!("{unshown} more matchups; --format json has all")),
        unrated.as_ref().map(|cause| format!("There are no ratings: {cause}.")),
        matchups.iter().any(has_no_width).then(|| {
            "Where all pairs end alike, an interval is too narrow. The sign test holds.".to_owned()
        }),
        report.run.rubric.gate.strength().map(|_| {
            "These intervals do not allow for the gate's stopping. Its verdict does.".to_owned()
        }),
    ];
    for note in notes.into_iter().flatten() {
        writeln!(out, "  {}", paint(DIM, note))?;
    }
    let forfeiters = Vec::from_iter(ratings.iter().filter(|rating| !rating.forfeits.is_empty()));
    if !forfeiters.is_empty() {
        writeln!(out)?;
    }
    for Rating { bot, forfeits, .. } in forfeiters {
        let causes =
            Vec::from_iter(forfeits.iter().map(|(cause, count)| format!("{count} × {cause}")));
        writeln!(out, "  {} of {}: {}", paint(UNSURE, "forfeits"), inert(bot), causes.join(", "))?;
    }
    Ok(())
}

fn rating(rating: &Rating, anchor: &str) -> Vec<String> {
    let interval = rating.interval.map(|[low, high]| match rating.bot == anchor {
        true => "anchor".to_owned(),
        false => format!("{low:.0} to {high:.0}"),
    });
    let figures = [rating.elo.map(|elo| format!("{elo:.0}")), interval].map(or_dash);
    let counts = [rating.wins, rating.draws, rating.losses].map(|count| count.to_string());
    [&[format!("{} {}", rating.bot, rating.version)][..], &figures, &counts].concat()
}

fn head_to_head(matchup: &HeadToHead) -> Vec<String> {
    let figures = [
        matchup.score.map(|score| percent(score) + "%"),
        matchup.interval.map(|ends| ends.map(percent).join("–") + "%"),
        matchup.p_value.map(|p| if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") }),
    ];
    let counts = [matchup.wins, matchup.draws, matchup.losses].map(|count| count.to_string());
    [&[matchup.bot.clone(), matchup.opponent.clone()][..], &figures.map(or_dash), &counts].concat()
}

fn or_dash(figure: Option<String>) -> String {
    figure.unwrap_or("–".to_owned())
}

pub(crate) fn write_game(out: &mut dyn Write, report: &Report, trial: Trial) -> Result<(), Error> {
    let Some(row) = Row::of(&report.run, report.standing.of(trial))? else { return Ok(()) };
    let Row { game_index, game_id, seats, decks, result, .. } = &row;
    heading(out, &format!("Game {game_index}, {}", inert(game_id)))?;
    for (seated, deck) in seats.iter().zip(decks) {
        let fate = if result.end.winner == Some(seated.seat) { ", won" } else { "" };
        let line =
            format!("{}  {} {} with {}{fate}", seated.seat, seated.name, seated.version, deck.name);
        writeln!(out, "  {}", clipped(&line))?;
    }
    let ending =
        format!("{} after {} steps: {}", result.end.outcome, result.step_count, result.end.reason);
    writeln!(out, "  {}", clipped(&ending))?;
    write_excerpt(out, "  ", result.detail().unwrap_or_default(), MAX_TEXT_LINES)?;
    writeln!(out, "  {}", paint(DIM, inert(&result.game_digest)))?;
    for name in ["engine", "p0", "p1"] {
        if let Some(stderr) = report.part(trial, &format!("{name}.stderr"))? {
            heading(out, &format!("Stderr of {name}"))?;
            write_excerpt(out, "  ", &String::from_utf8_lossy(&stderr), MAX_TEXT_LINES)?;
        }
    }
    Ok(())
}
