use super::*;

/// Poses decisions in turn. Each is `seat kind step group substep/size`, where the kind is `act`,
/// `pass`, `pick` or `rewind`.
fn follow<'t>(table: &'t Table, script: &str) -> Result<Validator<'t>, String> {
    let mut validator = table.validator();
    for line in script.split(", ") {
        let words = Vec::from_iter(line.split([' ', '/']));
        let [step, id, index, size] = [2, 3, 4, 5].map(|at| words[at].parse::<u32>().unwrap());
        let mut edits = match words[1] {
            "pick" => {
                choice(&[json!({"kind": "declare_block", "blocker": bear(), "attacker": null})])
            }
            "act" => vec![(
                "/candidates/1/semantic",
                json!({"kind": "activate_ability", "source": bear(), "ability_index": 0}),
            )],
            _ => vec![("/candidates", candidates(&[json!({"kind": "pass"})]))],
        };
        edits.extend(
            ["/acting_seat", "/observation/viewer", "/observation/priority_seat"]
                .map(|it| (it, json!(words[0]))),
        );
        edits.extend([
            ("/seat_step", json!(step)),
            ("/group", json!({"group_id": id, "substep_index": index, "substep_count": size})),
            ("/context/rewind", json!(words[1] == "rewind")),
        ]);
        if words[0] == "p1" {
            edits.extend([
                ("/observation/players/0/hand", json!(null)),
                ("/observation/players/1/hand", json!([])),
                ("/observation/players/1/hand_count", json!(0)),
            ]);
        }
        table.pose(&mut validator, &edits)?;
    }
    Ok(validator)
}

#[test]
fn groups_are_counted_unless_a_rewind_undoes_them() {
    for (script, steps, groups) in [
        ("p0 pick 0 0 0/2, p0 pick 1 0 1/2, p1 pass 0 0 0/1, p0 pick 2 1 0/2", 4, 2),
        (
            "p1 pass 0 0 0/1, p0 act 0 0 0/1, p1 pick 1 1 0/1, p0 pick 1 1 0/3, p0 rewind 2 2 0/1",
            5,
            2,
        ),
        ("p0 act 0 0 0/1, p1 act 0 0 0/1, p1 rewind 1 1 0/1, p0 rewind 1 1 0/1", 4, 1),
    ] {
        let table = Table::new();
        let validator = follow(&table, script).unwrap();
        assert_eq!(
            (validator.step_count(), validator.decision_count()),
            (steps, groups),
            "{script}"
        );
    }
}

#[test]
fn groups_and_rewinds_keep_their_order() {
    for (script, cause) in [
        ("p0 pass 0 0 0/1, p0 pass 0 1 0/1", "seat_step is 0"),
        ("p0 pass 0 0 0/1, p0 pass 1 0 0/1", "in group 1"),
        ("p0 pick 0 0 1/2", "substep 0"),
        ("p0 pick 0 0 0/2, p1 pass 0 0 0/1", "is open"),
        ("p0 pick 0 0 0/2, p0 pick 1 0 1/3", "substep 1 of 2"),
        ("p0 pick 0 0 0/2, p0 pass 1 1 0/1", "substep 1 of 2"),
        ("p0 act 0 0 0/1, p0 pass 1 1 0/1, p0 rewind 2 2 0/1", "no action"),
        ("p0 act 0 0 0/1, p0 pick 1 1 0/2, p0 rewind 2 1 0/1", "in group 2"),
        ("p0 act 0 0 0/1, p1 act 0 0 0/1, p0 rewind 1 1 0/1, p1 rewind 1 1 0/1", "no action"),
    ] {
        assert_breaks(follow(&Table::new(), script).map(drop), Rule::V3, cause);
    }
    let mut table = Table::new();
    table.profile.rewind = false;
    let undeclared = follow(&table, "p0 act 0 0 0/1, p0 rewind 1 1 0/1").map(drop);
    assert_breaks(undeclared, Rule::V8, "did not declare rewind");
}

#[test]
fn a_terminal_needs_its_cap_and_cuts_no_group() {
    let (table, open) = (Table::new(), "p0 pick 0 0 0/9");
    let out_of_groups = "p0 pass 0 0 0/1, p1 pass 0 0 0/1, p0 pass 1 1 0/1";
    let out_of_steps = format!("{out_of_groups}, p1 pick 1 1 0/2");
    let end = |script: &str, end, provenance| {
        let terminal =
            Terminal { game_id: String::new(), end, step_count: 0, decision_count: 0, provenance };
        follow(&table, script).unwrap().check_terminal(&terminal).err().map(|it| it.rule)
    };
    for (script, game_end, broken) in [
        (open, GameEnd::halted("a"), None),
        (open, GameEnd::natural(None, "a"), Some(Rule::V3)),
        ("p0 pass 0 0 0/1", GameEnd::truncated("a"), Some(Rule::V3)),
        (out_of_groups, GameEnd::truncated("a"), None),
        (&out_of_steps, GameEnd::truncated("a"), None),
        (&out_of_steps, GameEnd::natural(None, "a"), Some(Rule::V3)),
    ] {
        assert_eq!(end(script, game_end, table.engine.provenance()), broken, "{script}");
    }
    let drifted = Provenance { engine_version: "b".to_owned(), ..table.engine.provenance() };
    assert_eq!(end(open, GameEnd::halted("a"), drifted), Some(Rule::V10));
}

#[test]
fn an_id_keeps_its_zone_and_owner_and_never_returns() {
    let table = Table::new();
    let after = |changes: &[Edits<'_>]| {
        let mut validator = table.validator();
        [&[][..]].iter().chain(changes).zip(0..).try_for_each(|(edits, step)| {
            let counters = [("/seat_step", json!(step)), ("/group/group_id", json!(step))];
            table.pose(&mut validator, &[edits, &counters[..]].concat())
        })
    };
    let gone = ("/observation/players/1/battlefield", json!([]));
    let buried = (
        "/observation/players/1/graveyard/-",
        record(reference("wolf", "Wolf", "p1", "graveyard")),
    );
    let taken = ("/observation/players/1/battlefield/0/owner_seat", json!("p0"));
    after(&[&[], std::slice::from_ref(&gone)]).unwrap();
    assert_breaks(after(&[std::slice::from_ref(&gone), &[]]), Rule::V7, "is back");
    assert_breaks(after(&[&[gone, buried]]), Rule::V7, "from battlefield to graveyard");
    assert_breaks(after(&[&[taken]]), Rule::V7, "changed its owner");
}
