use super::*;

/// A sound semantic of each kind, in the order of [`Kind::ALL`], without its `kind`.
fn samples() -> Vec<Value> {
    let (source, target) = (bolt(), json!({"object": wolf()}));
    let counted = |rest| joined(json!({"selected_count": 0, "minimum": 1, "maximum": 1}), rest);
    let trigger = json!({
        "source": bear(), "source_name": "Bear", "ability_index": 0, "event_objects": [wolf()],
        "instance": 0, "label": null,
    });
    let fields = [
        json!({}),
        json!({"source": land(), "face": 0}),
        json!({"source": land(), "method": null}),
        json!({"source": bear(), "ability_index": 0, "mana_choice": "R", "cost_target": target}),
        json!({"source": bear(), "ability_index": 0}),
        json!({"source": bear(), "action": "turn_face_up"}),
        counted(json!({"source": source, "slot": 0, "target": target})),
        json!({"source": source, "slot": 0, "selected_count": 1}),
        counted(json!({"source": source, "cost_kind": "return_to_hand", "candidate": bear()})),
        json!({"source": source, "method": "mdfc_back"}),
        counted(json!({"source": source, "mode_index": 1, "mode_count": 2})),
        json!({"source": source, "purpose": "top_or_bottom", "option_index": 0, "option_count": 1, "option_label": null}),
        json!({"source": source, "purpose": "protection", "color": "red"}),
        json!({"source": source, "purpose": "x_value", "value": -1, "minimum": -1, "maximum": 0}),
        json!({"source": source, "purpose": "may_ability", "value": true}),
        json!({"source": source, "purpose": "card_name", "value": "Mountain"}),
        counted(json!({"source": source, "purpose": "legend_rule", "choice": target})),
        json!({"source": source, "purpose": "modes", "selected_count": 0}),
        json!({"source": source, "cost": "unless_payment", "pay": false}),
        json!({"source": source, "choice": "sacrifice_land"}),
        json!({"card": land(), "method": "madness", "cast_it": false}),
        json!({"hand_size": 1, "mulligans_taken": 0, "keep": true}),
        json!({"source": source, "purpose": "triggers", "item": {"trigger": trigger}, "position": 0, "count": 2}),
        json!({"source": source, "purpose": "pile_split", "card": land(), "card_index": 0, "card_count": 1, "destination": "pile_0"}),
        json!({"affected": target, "event": "zone_change", "replacement_source": bear(), "replacement_index": 1, "replacement_count": 2}),
        json!({"player": "p0"}),
        json!({"attacker": bear(), "defender": target}),
        json!({"blocker": bear(), "attacker": wolf()}),
        json!({"source": source, "purpose": "combat_damage", "recipient": target, "amount": 2, "remaining": 2}),
        json!({"source": source, "purpose": "effect", "pile_index": 1, "piles": [[bear()], [wolf(), land()]]}),
    ];
    assert_eq!((fields.len(), Kind::ALL.len()), (30, 30));
    Kind::ALL.iter().zip(fields).map(|(kind, it)| joined(json!({"kind": kind}), it)).collect()
}

fn sample(kind: Kind, changes: Value) -> Value {
    joined(samples().swap_remove(kind as usize), changes)
}

/// The smallest decision that can offer it.
fn offering(semantic: Value) -> Vec<(&'static str, Value)> {
    match semantic["kind"].as_str().unwrap().parse::<Kind>().unwrap() {
        Kind::Pass => vec![("/candidates", candidates(&[semantic]))],
        Kind::ChooseStartingPlayer => {
            choice(&[semantic, sample(Kind::ChooseStartingPlayer, json!({"player": "p1"}))])
        }
        kind if kind.family() == Family::Choice => choice(&[semantic]),
        _ => vec![("/candidates", candidates(&[json!({"kind": "pass"}), semantic]))],
    }
}

#[test]
fn every_kind_has_exactly_its_fields() {
    let table = Table::new();
    for semantic in samples() {
        table.accepts(&offering(semantic.clone()));
        table.refuses(
            &offering(joined(semantic.clone(), json!({"x": 1}))),
            Rule::V1,
            "unknown field",
        );
        for field in semantic.as_object().unwrap().keys().filter(|key| *key != "kind") {
            let mut lacking = semantic.clone();
            lacking.as_object_mut().unwrap().remove(field);
            table.refuses(&offering(lacking), Rule::V1, &format!("missing field `{field}`"));
        }
    }
    table.refuses(&choice(&[json!({"kind": "pay_mana"})]), Rule::V1, "unknown variant `pay_mana`");
}

#[test]
fn every_reference_of_every_kind_is_checked() {
    let table = Table::new();
    for text in samples().iter().map(Value::to_string) {
        for (at, key) in text.match_indices("\"object_id\":\"") {
            let mut spoiled = text.clone();
            spoiled.insert(at + key.len(), 'x');
            table.refuses(&offering(spoiled.parse().unwrap()), Rule::V4, "no object has the id");
        }
    }
}

#[test]
fn each_kind_keeps_its_constraints() {
    use Kind::*;
    for (kind, changes, cause) in [
        (PlayLand, json!({"face": 4294967296_u64}), "expected u32"),
        (ChooseTarget, json!({"minimum": 2}), "minimum is above maximum"),
        (ChooseCostTarget, json!({"selected_count": 1}), "not below maximum"),
        (SelectObject, json!({"selected_count": 1}), "not below maximum"),
        (SelectObject, json!({"purpose": "search"}), "minimum 0"),
        (SelectObject, json!({"purpose": "search", "minimum": 0}), "must offer finish_selection"),
        (ChooseSpellMode, json!({"mode_index": 2}), "not below its count"),
        (ChooseSpellMode, json!({"maximum": 3}), "maximum <= mode_count"),
        (ChooseOption, json!({"option_index": 1}), "not below its count"),
        (ChooseNumber, json!({"value": 1}), "value <= maximum"),
        (ChooseName, json!({"value": "Island"}), "not in card_name_domain"),
        (ChooseName, json!({"purpose": "creature_type"}), "does not match"),
        (ChooseName, json!({"purpose": "card_type", "value": "elf"}), "unknown variant"),
        (ChooseName, json!({"purpose": "basic_land_type", "value": "cave"}), "unknown variant"),
        (ChooseName, json!({"purpose": "other", "value": ""}), "not empty"),
        (ChooseCostOption, json!({"choice": "Discard"}), "does not match"),
        (Mulligan, json!({"keep": false}), "must offer keep"),
        (Mulligan, json!({"hand_size": 7}), "hand_count"),
        (OrderPick, json!({"position": 2}), "not below its count"),
        (ArrangeCard, json!({"card_index": 1}), "not below its count"),
        (ChooseReplacement, json!({"replacement_index": 0, "replacement_count": 1}), ">= 2"),
        (DeclareAttack, json!({"defender": {"player": "p0"}}), "its own controller"),
        (Distribute, json!({"amount": 3}), "amount <= remaining"),
        (ChoosePile, json!({"pile_index": 2}), "0 or 1"),
        (ChoosePile, json!({"piles": [[], [], []]}), "an array of 2"),
    ] {
        Table::new().refuses(&offering(sample(kind, changes)), Rule::V1, cause);
    }
}

#[test]
fn some_kinds_go_only_with_certain_others() {
    use Kind::*;
    let (table, plain) = (Table::new(), |kind| sample(kind, json!({})));
    table.refuses(&choice(&[plain(ChooseBoolean), plain(Mulligan)]), Rule::V1, "mixes");
    table.refuses(&choice(&[plain(ChooseStartingPlayer)]), Rule::V1, "both seats");
    let arranged = |changes| choice(&[plain(ArrangeCard), sample(ArrangeCard, changes)]);
    table.accepts(&arranged(json!({"destination": "pile_1"})));
    table.refuses(&arranged(json!({"card": bear()})), Rule::V1, "only in destination");

    let in_group_of = |size: u32, kind| {
        [offering(plain(kind)), vec![("/group/substep_count", json!(size))]].concat()
    };
    table.refuses(&in_group_of(2, PlayLand), Rule::V3, "at priority is a group of 1");
    table.refuses(&in_group_of(2, FinishSelection), Rule::V3, "offers to finish");
    table.refuses(&in_group_of(2, ArrangeCard), Rule::V3, "arranging 1 cards");

    let paying = |semantics: &[Value]| {
        [choice(semantics), vec![("/context/purpose", json!("mana_payment"))]].concat()
    };
    let (decline, tap) = (plain(OptionalCost), plain(ActivateManaAbility));
    table.accepts(&paying(&[decline.clone(), tap.clone()]));
    table.refuses(&choice(&[decline.clone(), tap.clone()]), Rule::V9, "in a choice decision");
    table.refuses(
        &paying(&[sample(OptionalCost, json!({"pay": true})), tap]),
        Rule::V9,
        "not to pay",
    );
    table.refuses(&paying(&[decline, plain(ChooseBoolean)]), Rule::V9, "in a mana_payment");
    table.refuses(&[("/context/purpose", json!("mana_payment"))], Rule::V9, "purpose of a choice");
    table.refuses(
        &[("/candidates/1/semantic", plain(ChooseColor))],
        Rule::V9,
        "in a priority decision",
    );
}

#[test]
fn a_kind_must_be_declared_and_left_by_the_rules() {
    let mut table = Table::new();
    table.reset.rules.mulligan = MulliganRule::None;
    table.reset.rules.starting_player = StartingPlayer::HostAssigned;
    table.profile.decision_kinds.retain(|kind| *kind != Kind::Distribute);
    for (kind, cause) in [
        (Kind::Mulligan, "leave no mulligan"),
        (Kind::ChooseStartingPlayer, "leave no choose_starting_player"),
        (Kind::Distribute, "not in decision_kinds"),
    ] {
        table.refuses(&offering(sample(kind, json!({}))), Rule::V8, cause);
    }
}
