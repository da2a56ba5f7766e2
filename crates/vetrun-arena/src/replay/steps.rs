//! A stored game as a reader wants it: who was asked what, and what they did.

use std::io;

use serde::Serialize;
use serde_json::Value;
use vetrun_spellbench::json::Object;
use vetrun_spellbench::*;

use crate::host::StoredGame;
use crate::host::transcript::{Direction, Transcript, rows};

/// All its text comes from engines and bots.
#[derive(Debug, Serialize)]
pub struct GameSteps {
    pub game_id: String,
    pub decks: [String; 2],
    pub steps: Vec<GameStep>,
    /// False when the transcript was cut, and later steps are missing.
    pub is_whole: bool,
    #[serde(flatten)]
    pub end: GameEnd,
    /// Why the host ended the game.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub game_digest: String,
}

#[derive(Debug, Serialize)]
pub struct GameStep {
    pub seat: Seat,
    pub turn: u64,
    pub phase_step: PhaseStep,
    /// What the seat saw of p0 and of p1.
    pub players: [SeatView; 2],
    pub stack: Vec<String>,
    /// Each candidate, in words.
    pub offered: Vec<String>,
    /// An index of `offered`. It is absent when the answer forfeited the game.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen: Option<u32>,
    /// The seat's bank before this decision.
    pub remaining_ms: u64,
    /// It shows only in the seat's next bank, so a seat's last step has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elapsed_ms: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct SeatView {
    pub life: i32,
    pub hand_count: u32,
    pub library_count: u32,
    /// Only for the seat that is asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hand: Option<Vec<String>>,
    pub battlefield: Vec<String>,
}

impl GameSteps {
    /// From the parts [`StoredGame::PART`] and [`Transcript::PART`] of a game's evidence.
    pub fn of(stored_game: &[u8], transcript: &[u8]) -> io::Result<Self> {
        let StoredGame { game, record, transcript_is_whole } = serde_json::from_slice(stored_game)?;
        let mut steps: Vec<GameStep> = Vec::new();
        let mut asked: Option<(String, SeatDecision)> = None;
        for row in rows(Transcript::open(transcript)?) {
            let (_, row) = row?;
            match (row.dir, asked.take()) {
                (Direction::HostToAgent, _) => {
                    let Received { request_id, request } = AgentRequest::read(row.bytes());
                    let Ok(AgentRequest::Choose(choose)) = request else { continue };
                    let step = GameStep::of(&choose);
                    if let Some(last) = steps.iter_mut().rfind(|last| last.seat == step.seat) {
                        let bank = last.remaining_ms.saturating_add(game.time_control.increment_ms);
                        last.elapsed_ms = bank.checked_sub(step.remaining_ms);
                    }
                    steps.push(step);
                    asked = Some((request_id, choose.decision));
                }
                (Direction::AgentToHost, Some((id, decision))) => {
                    let reply =
                        Object::from_line(row.bytes()).and_then(|it| AgentResponse::read(it, &id));
                    if let (Ok(AgentResponse::Choice { selection }), Some(step)) =
                        (reply, steps.last_mut())
                    {
                        step.chosen = selection.among(&decision).ok().map(|pick| pick.candidate_id);
                    }
                }
                _ => {}
            }
        }
        Ok(Self {
            game_id: game.keys.game_id,
            decks: game.decks.map(|seat| seat.deck.name),
            steps,
            is_whole: transcript_is_whole,
            end: record.end,
            detail: record.adjudication.map(|ruling| ruling.detail().to_owned()),
            game_digest: record.game_digest,
        })
    }
}

impl GameStep {
    fn of(Choose { decision, clock, .. }: &Choose) -> Self {
        let observation = &decision.observation;
        let names = |records: &[Record]| records.iter().map(described).collect();
        Self {
            seat: decision.acting_seat,
            turn: observation.turn,
            phase_step: observation.phase_step,
            players: observation.players.each_ref().map(|player| SeatView {
                life: player.life,
                hand_count: player.hand_count,
                library_count: player.library_count,
                hand: player.hand.as_deref().map(names),
                battlefield: names(&player.battlefield),
            }),
            stack: observation
                .stack
                .iter()
                .map(|it| named(it.card_name.as_deref()).to_owned())
                .collect(),
            offered: decision.candidates.iter().map(in_words).collect(),
            chosen: None,
            remaining_ms: clock.remaining_ms,
            elapsed_ms: None,
        }
    }
}

fn named(card_name: Option<&str>) -> &str {
    card_name.unwrap_or("a face-down card")
}

/// Such as `Bear 2/2 (tapped, attacking)`.
fn described(record: &Record) -> String {
    let mut text = named(record.card_name.as_deref()).to_owned();
    let Some(permanent) = &record.permanent else { return text };
    if let Some(Characteristics { power: Some(power), toughness: Some(toughness), .. }) =
        record.characteristics
    {
        text += &format!(" {power}/{toughness}");
    }
    let states = [
        (permanent.tapped, "tapped"),
        (permanent.attacking, "attacking"),
        (permanent.blocking, "blocking"),
    ];
    let states =
        Vec::from_iter(states.into_iter().filter_map(|(holds, state)| holds.then_some(state)));
    if states.is_empty() { text } else { format!("{text} ({})", states.join(", ")) }
}

/// The engine's own words, or else such as `play_land (source Mountain, face 0)`.
fn in_words(candidate: &Candidate) -> String {
    if let Some(text) = &candidate.display_text {
        return text.clone();
    }
    let semantic = serde_json::to_value(&candidate.semantic).unwrap_or_default();
    let fields = semantic.as_object().into_iter().flatten().filter(|(key, _)| *key != "kind");
    let fields = Vec::from_iter(fields.map(|(key, value)| format!("{key} {}", briefly(value))));
    match candidate.semantic.kind() {
        kind if fields.is_empty() => kind.to_string(),
        kind => format!("{kind} ({})", fields.join(", ")),
    }
}

fn briefly(value: &Value) -> String {
    let all =
        |values: &mut dyn Iterator<Item = &Value>| Vec::from_iter(values.map(briefly)).join(" ");
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        Value::Object(object) if object.contains_key("object_id") => {
            named(value["card_name"].as_str()).to_owned()
        }
        Value::Object(object) => all(&mut object.values()),
        Value::Array(items) => format!("[{}]", all(&mut items.iter())),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
