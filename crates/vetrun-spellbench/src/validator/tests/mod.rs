//! Each test spoils a sound decision in one place.

mod history;
mod kinds;
mod one_decision;

use serde_json::{Value, json};

use crate::json::Object;
use crate::*;

/// JSON pointers into a seat decision, with their new values. A last key `-` appends.
type Edits<'a> = &'a [(&'a str, Value)];

const OWN: &str = "/observation/players/0";

fn reference(id: &str, name: &str, seat: &str, zone: &str) -> Value {
    json!({"object_id": id, "card_name": name, "owner_seat": seat, "controller_seat": seat, "zone": zone})
}

fn land() -> Value {
    reference("land", "Mountain", "p0", "hand")
}

fn bear() -> Value {
    reference("bear", "Bear", "p0", "battlefield")
}

fn wolf() -> Value {
    reference("wolf", "Wolf", "p1", "battlefield")
}

fn bolt() -> Value {
    reference("bolt", "Bolt", "p1", "stack")
}

fn joined(mut left: Value, right: Value) -> Value {
    left.as_object_mut().unwrap().extend(right.as_object().unwrap().clone());
    left
}

fn record(reference: Value) -> Value {
    let permanent = (reference["zone"] == "battlefield").then(Permanent::default);
    joined(
        reference,
        json!({
            "full_name": null, "face_down": false, "token": false, "copy": false,
            "characteristics": Characteristics::default(), "permanent": permanent, "exiled_by": null,
        }),
    )
}

fn known(
    owner: &str,
    zone: &str,
    name: &str,
    id: Option<&str>,
    top: Option<u32>,
    how: &str,
) -> Value {
    json!({
        "owner_seat": owner, "zone": zone, "card_name": name, "object_id": id,
        "position_from_top": top, "position_from_bottom": null, "how": how,
    })
}

fn candidates(semantics: &[Value]) -> Value {
    let candidate = |(id, it)| json!({"candidate_id": id, "semantic": it, "display_text": null});
    semantics.iter().enumerate().map(candidate).collect()
}

fn play_land() -> Value {
    json!({"kind": "play_land", "source": land(), "face": 0})
}

/// The edits that make the decision a choice among these.
fn choice(semantics: &[Value]) -> Vec<(&'static str, Value)> {
    vec![("/context/kind", json!("choice")), ("/candidates", candidates(semantics))]
}

/// p0 has priority, and may play a land.
fn decision(edits: Edits<'_>) -> Value {
    let player = |seat, hand: Value, permanent| {
        json!({
            "seat": seat, "life": 20, "poison": null, "counters": null, "mana_pool": ManaPool::default(),
            "lands_played_this_turn": 0, "mulligans_taken": 0, "designations": null, "progress": null,
            "hand_count": 1, "library_count": 5, "hand": hand, "battlefield": [record(permanent)],
            "graveyard": [], "exile": [], "command": [],
        })
    };
    let spell = joined(
        bolt(),
        json!({
            "stack_kind": "spell", "source": null, "face_down": false, "copy": false,
            "characteristics": Characteristics::default(), "targets": [{"object": bear()}, null],
            "divided": null, "modes": null, "x_value": null, "text": null,
        }),
    );
    let mut decision = json!({
        "acting_seat": "p0", "seat_step": 0,
        "group": {"group_id": 0, "substep_index": 0, "substep_count": 1},
        "context": {"kind": "priority", "source": null, "purpose": null, "text": null, "rewind": false},
        "observation": {
            "viewer": "p0", "turn": 1, "phase_step": "precombat_main", "active_seat": "p0",
            "priority_seat": "p0", "passed_seats": null, "day_night": null, "stack": [spell],
            "players": [player("p0", json!([record(land())]), bear()), player("p1", Value::Null, wolf())],
            "pending_triggers": null, "known": [],
        },
        "candidates": candidates(&[json!({"kind": "pass"}), play_land()]),
        "extensions": {},
    });
    for (pointer, value) in edits {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match decision.pointer_mut(parent).unwrap() {
            Value::Array(items) => items.push(value.clone()),
            object => object[key] = value.clone(),
        }
    }
    decision
}

struct Table {
    engine: EngineIdentity,
    profile: Profile,
    reset: Reset,
}

impl Table {
    /// It allows all but the optional fields of the observation.
    fn new() -> Self {
        let rows = vec![DeckRow { name: "Mountain".to_owned(), count: 9 }];
        let deck = ResetDeck { deck_id: deck_id(&rows), cards: DeckCards::Decklist(rows.clone()) };
        let text = || "a".to_owned();
        Self {
            engine: EngineIdentity {
                name: text(),
                version: text(),
                source_revision: None,
                rules_snapshot_id: text(),
                card_pool_identity: text(),
            },
            profile: Profile {
                rules_supported: RulesSupported {
                    mulligan: Vec::new(),
                    starting_player: Vec::new(),
                },
                observation: ObservationFlags::default(),
                decision_kinds: Kind::ALL.to_vec(),
                engine_defaults: EngineDefaults::default(),
                rewind: true,
                fairness: Fairness::default(),
                extensions: Vec::new(),
            },
            reset: Reset {
                game_id: text(),
                format: text(),
                seats: Seat::BOTH.map(|seat| SeatDeck { seat, deck: deck.clone() }),
                rules: Rules {
                    opponent_decklist: OpponentDecklist::Visible,
                    mulligan: MulliganRule::London,
                    starting_player: StartingPlayer::TossWinnerChooses,
                    starting_seat: None,
                    card_name_domain: CardNameDomain::of(&rows),
                    extensions: vec!["x_on".to_owned()],
                    probe: false,
                },
                game_secret: GameSecret([0; 32]),
                max_decisions: 3,
                max_steps: 4,
            },
        }
    }

    fn validator(&self) -> Validator<'_> {
        Validator::new(&self.engine, &self.profile, &self.reset)
    }

    /// Reads the decision from a line as a host does, checks it, and answers with its last
    /// candidate.
    fn pose(&self, validator: &mut Validator<'_>, edits: Edits<'_>) -> Result<(), String> {
        let line = json!({
            "protocol": PROTOCOL, "request_id": "h", "response_type": "decision", "game_id": "a",
            "step": 0, "seat_decision": decision(edits), "provenance": self.engine.provenance(),
        })
        .to_string();
        let read = EngineResponse::read(Object::from_line(line.as_bytes()).unwrap(), "h");
        let Ok(EngineResponse::Decision(posed)) = read else { panic!("{read:?}") };
        let checked = validator.check(&posed).map_err(|it| format!("{} {}", it.rule, it.detail))?;
        assert_eq!(json!(checked), decision(edits));
        validator.answered(checked, checked.candidates.last().unwrap().semantic.kind());
        Ok(())
    }

    #[track_caller]
    fn accepts(&self, edits: Edits<'_>) {
        self.pose(&mut self.validator(), edits).unwrap();
    }

    #[track_caller]
    fn refuses(&self, edits: Edits<'_>, rule: Rule, cause: &str) {
        assert_breaks(self.pose(&mut self.validator(), edits), rule, cause);
    }
}

#[track_caller]
fn assert_breaks(checked: Result<(), String>, rule: Rule, cause: &str) {
    let violation = checked.expect_err(cause);
    assert!(violation.starts_with(&format!("{rule} ")) && violation.contains(cause), "{violation}");
}
