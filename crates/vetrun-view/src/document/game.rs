//! A tournament's game: each decision, with what its seat saw and was offered.

use vetrun_arena::host::StoredGame;
use vetrun_arena::host::transcript::Transcript;
use vetrun_arena::replay::{GameStep, GameSteps};
use vetrun_arena::tournament::Row;
use vetrun_engine::{Error, Trial};
use vetrun_report::Report;

use super::step::{Field, Role, Step, brief, fingerprint};

const MOST_DECISIONS: usize = 5000;

/// Its steps, and why some are missing if they are.
pub(super) fn steps(report: &Report, trial: Trial) -> Result<(Vec<Step>, Option<String>), Error> {
    let row = Row::of(&report.run, report.standing.of(trial))?;
    let parts = report.part(trial, StoredGame::PART)?.zip(report.part(trial, Transcript::PART)?);
    let Some((row, (stored, transcript))) = row.zip(parts) else { return Ok(Default::default()) };
    let game = GameSteps::of(&stored, &transcript)
        .map_err(|error| report.run.damaged(&format!("a game cannot be read: {error}")))?;
    let names = row.seats.each_ref().map(|seated| format!("{} ({})", seated.name, seated.seat));

    let seating = names.iter().zip(&game.decks).map(|(name, deck)| format!("{name} with {deck}"));
    let mut steps = vec![saying(Role::Prompt, "Game", &Vec::from_iter(seating).join(" against "))];
    let mut turn = None;
    for decision in game.steps.iter().take(MOST_DECISIONS) {
        let is_new = turn.replace(decision.turn) != Some(decision.turn);
        let section = is_new.then(|| format!("Turn {}", decision.turn));
        steps.push(Step { section, ..choice(decision, &names) });
    }
    let result = match game.end.winner {
        Some(seat) => format!("{} won", names[seat]),
        None => game.end.outcome.to_string(),
    };
    let detail = game.detail.map(|detail| format!("\n{detail}")).unwrap_or_default();
    steps.push(saying(Role::Answer, "Result", &format!("{result}: {}{detail}", game.end.reason)));
    for name in ["engine.stderr", "p0.stderr", "p1.stderr"] {
        steps.extend(report.part(trial, name)?.map(|log| Step::log(name, &log)));
    }
    let gap = match game.steps.len() {
        all if all > MOST_DECISIONS => {
            Some(format!("this shows {MOST_DECISIONS} of {all} decisions; the transcript has all"))
        }
        _ => (!game.is_whole).then(|| "the transcript grew too large, and was cut".to_owned()),
    };
    Ok((steps, gap))
}

fn saying(role: Role, title: &str, text: &str) -> Step {
    let (inputs, action) = (vec![Field::new("text", text)], fingerprint(text));
    Step { brief: brief(text), inputs, action, ..Step::new(role, title) }
}

fn choice(decision: &GameStep, names: &[String; 2]) -> Step {
    let GameStep { seat, phase_step, players, stack, offered, .. } = decision;
    let chosen = decision.chosen.and_then(|index| offered.get(index as usize));
    let mut inputs = vec![Field::new("offered", offered.join("\n"))];
    inputs.extend((!stack.is_empty()).then(|| Field::new("stack", stack.join(", "))));
    let sides = names.iter().zip(players).map(|(name, player)| {
        let (life, held, library) = (player.life, player.hand_count, player.library_count);
        let mut text = format!("{life} life, {held} in hand, {library} in library");
        for (zone, cards) in
            [("hand", player.hand.as_ref()), ("in play", Some(&player.battlefield))]
        {
            text.extend(
                cards.filter(|it| !it.is_empty()).map(|it| format!("\n{zone}: {}", it.join(", "))),
            );
        }
        Field::new(name, text)
    });
    let phase = phase_step.to_string().replace('_', " ");
    let took = decision.elapsed_ms.filter(|ms| *ms > 0).map(|ms| format!("{ms}ms · "));
    let [first, second] = players.each_ref().map(|player| player.life);
    Step {
        brief: brief(chosen.map_or("", String::as_str)),
        note: Some(format!("{}{phase} · life {first} to {second}", took.unwrap_or_default())),
        inputs,
        outputs: sides.collect(),
        mishap: chosen.is_none().then(|| "no valid choice".to_owned()),
        action: fingerprint(chosen),
        ..Step::new(Role::Call, &names[*seat])
    }
}
