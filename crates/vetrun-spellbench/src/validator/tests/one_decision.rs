use super::*;
use Rule::*;

#[test]
fn one_wrong_value_breaks_its_rule() {
    let pass = json!({"kind": "pass"});
    let wrong_wolf = joined(wolf(), json!({"controller_seat": "p0"}));
    let trigger = json!({"source": wrong_wolf, "source_name": null, "controller_seat": "p0", "label": null, "optional": false});
    for (pointer, value, rule, cause) in [
        ("/surplus", json!(1), V1, "unknown field"),
        ("/group/substep_index", json!(1), V1, "substep 1 of 1"),
        ("/context/purpose", json!("Scry"), V1, "does not match"),
        ("/extensions/gorge", json!(1), V1, "x_[a-z0-9_]+"),
        ("/candidates", json!([]), V1, "0 candidates"),
        ("/candidates", candidates(&vec![pass.clone(); 4097]), V1, "4097 candidates"),
        ("/candidates", candidates(&[play_land()]), V1, "must offer pass"),
        ("/candidates", candidates(&[play_land(), pass.clone()]), V1, "only come first"),
        ("/candidates", candidates(&[pass.clone(), play_land(), play_land()]), V1, "one semantic"),
        ("/candidates/1/candidate_id", json!(2), V1, "candidates[1]: its candidate_id"),
        ("/observation/turn", json!(0), V1, "pregame is turn 0"),
        ("/observation/active_seat", json!(null), V1, "active_seat"),
        ("/observation/players/1/seat", json!("p0"), V1, "p0 and then p1"),
        ("/observation/stack/0/zone", json!("hand"), V1, "its zone is hand"),
        ("/observation/stack/0/source", bear(), V1, "a spell has no source"),
        ("/observation/stack/0/stack_kind", json!("triggered_ability"), V1, "null for an ability"),
        (
            "/observation/known/-",
            known("p1", "exile", "A", None, None, "revealed"),
            V1,
            "not hidden",
        ),
        ("/observation/viewer", json!("p1"), V2, "the viewer is p1"),
        ("/observation/priority_seat", json!(null), V2, "priority_seat"),
        ("/seat_step", json!(1), V3, "must be 0"),
        ("/group/group_id", json!(1), V3, "in group 0"),
        ("/context/rewind", json!(true), V3, "no action"),
        ("/observation/stack/0/object_id", json!("bear"), V4, "two objects"),
        (
            "/observation/known/-",
            known("p1", "hand", "A", Some("land"), None, "revealed"),
            V4,
            "two objects",
        ),
        ("/observation/stack/0/targets/0/object/card_name", json!(null), V4, "differs"),
        ("/observation/pending_triggers", json!([trigger]), V4, "differs"),
        ("/context/source", wrong_wolf.clone(), V4, "context: the reference"),
        ("/observation/players/1/hand", json!([]), V5, "p1's hand is shown"),
        ("/observation/players/1/battlefield/0/zone", json!("library"), V5, "in a library"),
        ("/observation/players/1/battlefield/0/face_down", json!(true), V6, "permanent"),
        ("/observation/stack/0/face_down", json!(true), V6, "spell"),
        ("/observation/day_night", json!("day"), V8, "its flag is off"),
        ("/observation/stack/0/text", json!("Bolt"), V8, "its flag is off"),
        (
            "/observation/known/-",
            known("p1", "hand", "A", None, None, "revealed"),
            V8,
            "remembered",
        ),
        ("/extensions/x_off", json!({}), V8, "not enabled"),
    ] {
        Table::new().refuses(&[(pointer, value)], rule, cause);
    }
    Table::new().accepts(&[("/extensions/x_on", json!({"any": [-1, null]}))]);
}

#[test]
fn one_wrong_value_of_the_viewer_breaks_its_rule() {
    let gone = reference("gone", "Bear", "p0", "battlefield");
    for (pointer, value, rule, cause) in [
        ("life", json!(2147483648_u32), V1, "players[0].life: invalid value"),
        ("counters", json!({"Energy": 1}), V1, "does not match"),
        ("hand/0/card_name", json!("Lim-Du\u{302}l"), V1, "not in NFC"),
        ("hand/0/object_id", json!(""), V1, "is empty"),
        ("hand/0/zone", json!("exile"), V1, "hand[0]: its zone is exile"),
        ("hand/0/owner_seat", json!("p1"), V1, "owner_seat must be p0"),
        ("hand/0/permanent", json!(Permanent::default()), V1, "null elsewhere"),
        ("hand/0/characteristics", json!(null), V1, "nameless face-down"),
        ("hand/0/characteristics/colors", json!(["red", "blue"]), V1, "in the order"),
        ("hand/0/characteristics/toughness", json!(1), V1, "only a creature"),
        ("hand/0/characteristics/subtypes", json!(["Urza's"]), V1, "does not match"),
        ("battlefield/0/controller_seat", json!("p1"), V1, "controller_seat must be p0"),
        ("battlefield/0/permanent/counters", json!(null), V1, "invalid type"),
        ("battlefield/0/permanent/attack_target", json!({"player": "p1"}), V1, "needs attacking"),
        ("battlefield/0/permanent/blocked_attackers", json!([wolf()]), V1, "needs blocking"),
        (
            "battlefield/0/permanent/chosen",
            json!([{"kind": "number", "value": "01"}]),
            V1,
            "decimal",
        ),
        ("battlefield/0/permanent/attached_to", json!({"object": gone}), V4, "no object"),
        ("battlefield/0/exiled_by", gone.clone(), V4, "no object"),
        ("hand_count", json!(2), V5, "hand_count of 2"),
        ("poison", json!(0), V8, "poison is set"),
        ("hand/0/full_name", json!("A // B"), V8, "full_name is set"),
        ("hand/0/characteristics/keywords", json!([]), V8, "keywords is set"),
        ("battlefield/0/permanent/class_level", json!(1), V8, "only a Class"),
    ] {
        Table::new().refuses(&[(&format!("{OWN}/{pointer}"), value)], rule, cause);
    }
    Table::new().accepts(&[(&format!("{OWN}/battlefield/0/face_down"), json!(true))]);
}

#[test]
fn a_flag_that_is_on_needs_its_field() {
    let flags = json!(ObservationFlags::default());
    for flag in flags.as_object().unwrap().keys() {
        let mut table = Table::new();
        table.profile.observation =
            serde_json::from_value(joined(flags.clone(), json!({flag: true}))).unwrap();
        assert!(table.profile.observation.has(flag));
        match ["full_name", "exiled_by", "stack_text", "known_cards"].contains(&flag.as_str()) {
            true => table.accepts(&[]),
            false => table.refuses(&[], V8, "its flag is on"),
        }
    }
}

#[test]
fn knowledge_has_its_shape_and_its_order() {
    let mut table = Table::new();
    table.profile.observation.known_cards = true;
    let in_hand = |name| known("p1", "hand", name, None, None, "tracked");
    let in_library = |name, top, how| known("p0", "library", name, None, top, how);
    let knowing = |cards: Value| [("/observation/known", cards)];
    let sorted =
        [in_library("B", None, "searching"), in_library("B", Some(4), "looked_at"), in_hand("A")];
    table.accepts(&knowing(json!(sorted)));
    for (cards, cause) in [
        (json!([sorted[1], sorted[0]]), "not sorted"),
        (json!([sorted[2], sorted[1]]), "not sorted"),
        (json!([in_hand("A"), in_hand("B")]), "more cards"),
        (json!([known("p0", "hand", "A", None, None, "revealed")]), "own hand"),
        (json!([known("p1", "hand", "A", None, Some(0), "revealed")]), "no position"),
        (json!([known("p1", "hand", "A", Some("id"), None, "tracked")]), "has no id"),
        (json!([in_library("A", None, "looked_at")]), "one position"),
        (json!([joined(sorted[1].clone(), json!({"position_from_bottom": 0}))]), "one position"),
        (json!([in_library("A", Some(5), "looked_at")]), "only 5 cards"),
    ] {
        table.refuses(&knowing(cards), V5, cause);
    }
}

#[test]
fn hidden_candidates_come_by_name_and_not_by_position() {
    let offering = |cards: [(&str, &str); 2]| {
        let cast = |(id, name)| json!({"kind": "optional_cast", "card": reference(id, name, "p0", "library"), "method": "free", "cast_it": true});
        let on_view = |id, name| known("p0", "library", name, Some(id), None, "searching");
        let known = ("/observation/known", json!([on_view("2", "A"), on_view("1", "B")]));
        [choice(&cards.map(cast)), vec![known]].concat()
    };
    Table::new().accepts(&offering([("2", "A"), ("1", "B")]));
    Table::new().refuses(&offering([("1", "B"), ("2", "A")]), V5, "by name and id");
}

#[test]
fn the_lowest_rule_is_reported() {
    let edits = [
        ("/observation/turn", json!(0), V1),
        ("/observation/priority_seat", json!("p1"), V2),
        ("/seat_step", json!(1), V3),
        ("/context/source", reference("gone", "A", "p0", "hand"), V4),
        ("/observation/players/1/hand", json!([]), V5),
        ("/observation/stack/0/face_down", json!(true), V6),
        ("/extensions/x_off", json!(1), V8),
        ("/context/purpose", json!("mana_payment"), V9),
    ];
    for (lowest, (_, _, rule)) in edits.iter().enumerate() {
        let rest = edits[lowest..].iter().map(|(pointer, value, _)| (*pointer, value.clone()));
        Table::new().refuses(&Vec::from_iter(rest), *rule, "");
    }
}
