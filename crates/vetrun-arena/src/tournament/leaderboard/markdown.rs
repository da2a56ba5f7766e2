//! `LEADERBOARD.md`.

use super::document::{BotRow, Fraction, Leaderboard, MatchupRow, NOTES, RatedBot, Status, Table};
use super::tally::{GameCounts, Record};
use crate::tournament::RunStatus;

pub(crate) fn markdown(board: &Leaderboard, status: RunStatus) -> String {
    let Table { games, rating_bootstrap: bootstrap, .. } = &board.table;
    let GameCounts { total, rated, forfeit, halted, truncated } = games;
    let mut blocks = vec![
        format!("# Leaderboard: {}", plain(&board.format)),
        format!("**{}.**", status.meaning()),
        format!(
            "{rated} of {total} games are rated, {forfeit} of them by a forfeit. {halted} halted and \
             {truncated} were truncated. {} {} is fixed at 1000 Elo. Intervals rest on {} replicates.",
            plain(&board.anchor.name),
            plain(&board.anchor.version),
            bootstrap.replicates - bootstrap.failed_replicates,
        ),
        ratings(&board.table),
        "## Matchups".to_owned(),
        grid(
            "Bot A|Bot B|Games|A wins|Draws|B wins|A's score|95% interval|Sign test p",
            board.matchups.iter().map(matchup),
        ),
    ];
    for subrating in &board.subratings {
        blocks.push(format!("## Bots tagged {}", plain(&subrating.tag)));
        let rows = subrating.rows.iter().map(|bot| [&named(bot)[..], &record(bot.record)].concat());
        blocks.push(match &subrating.reason {
            Some(reason) => format!("Not rated: `{reason}`."),
            None => grid("Bot|Rating|Elo|Games|W|D|L", rows),
        });
    }
    for slice in &board.slices {
        blocks.extend([format!("## Games with {}", plain(&slice.label)), ratings(&slice.table)]);
    }
    blocks.extend([
        "## Halts and truncations".to_owned(),
        grid(
            "Bot|Games played|Halts|Halt rate|Truncations|Truncation rate",
            board.table.rows.iter().map(conduct),
        ),
        "## Notes".to_owned(),
        NOTES.map(|note| format!("- {note}")).join("\n"),
    ]);
    blocks.join("\n\n") + "\n"
}

fn ratings(table: &Table) -> String {
    let row = |row: &BotRow| {
        let interval = row.ci95_elo_milli.map(|ends| ends.map(elo).join(" to "));
        let [rank, forfeits] = [shown(row.rank), row.forfeit_losses.to_string()];
        [&[rank][..], &named(&row.bot), &[shown(interval)], &record(row.bot.record), &[forfeits]]
            .concat()
    };
    let grid =
        grid("Rank|Bot|Rating|Elo|95% interval|Games|W|D|L|Forfeits", table.rows.iter().map(row));
    match table.status {
        Status::Ok => grid,
        _ => format!(
            "No ratings: {}.\n\n{grid}",
            table.fit_error.unwrap_or("no two bots have a rated pair")
        ),
    }
}

fn named(bot: &RatedBot) -> [String; 3] {
    let rating = bot.rating_log_units_e6.map(|rating| format!("{:.6}", rating as f64 / 1e6));
    [plain(&format!("{} {}", bot.name, bot.version)), shown(rating), shown(bot.elo_milli.map(elo))]
}

fn record(Record { games, wins, draws, losses }: Record) -> [String; 4] {
    [games, wins, draws, losses].map(|count| count.to_string())
}

fn matchup(row: &MatchupRow) -> Vec<String> {
    let interval = row.a_score_ci95.as_ref().map(|it| [it.lower, it.upper].map(share).join(" to "));
    let p_value = row.sign_test.as_ref().map(|test| format!("{:.4}", test.p_value.p_value()));
    let counts = [row.games, row.a_wins, row.draws, row.b_wins].map(|count| count.to_string());
    let figures = [row.a_score.map(share), interval, p_value].map(shown);
    [&[plain(&row.a_name), plain(&row.b_name)][..], &counts, &figures].concat()
}

fn conduct(row: &BotRow) -> Vec<String> {
    let [name, ..] = named(&row.bot);
    vec![
        name,
        row.games_played.to_string(),
        row.halts_attributed.to_string(),
        shown(row.halt_rate.map(share)),
        row.truncations_attributed.to_string(),
        shown(row.truncation_rate.map(share)),
    ]
}

/// Columns of bots are set to the left, and all others to the right.
fn grid(header: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let titles = Vec::from_iter(header.split('|').map(str::to_owned));
    let rule = |title: &String| if title.starts_with("Bot") { "---" } else { "---:" }.to_owned();
    let rules = titles.iter().map(rule).collect();
    let lines =
        [titles, rules].into_iter().chain(rows).map(|cells| format!("| {} |", cells.join(" | ")));
    Vec::from_iter(lines).join("\n")
}

fn elo(thousandths: i64) -> String {
    format!("{:.1}", thousandths as f64 / 1000.0)
}

fn share(fraction: Fraction) -> String {
    format!("{:.4}", fraction.get())
}

fn shown(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

/// A name that stays text in Markdown, and on its line.
fn plain(name: &str) -> String {
    let escaped = |letter: char| match letter {
        '\\' | '|' | '<' | '[' | '`' | '*' | '&' | '_' | '~' => format!("\\{letter}"),
        // These turn the text after them around.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => letter.escape_default().to_string(),
        _ if letter.is_control() => " ".to_owned(),
        _ => letter.to_string(),
    };
    name.chars().map(escaped).collect()
}
