use super::*;

/// A pair of games for each of these faults of `test_engine.py`, in which both seats play lands.
fn spoiled(faults: &[&str]) -> Value {
    json!({
        "engine": {"command": ["python3", "-S", "engine.py", faults.join(","), VETRUN, "as", "spellbench", "engine"]},
        "deck_pool": Vec::from_iter(faults.iter().map(|fault| json!({"catalog_id": fault}))),
        "pairs_per_matchup": faults.len(),
        "bots": [builtin("heuristic")],
        "include_self_play": true,
    })
}

#[test]
fn each_rule_is_reported_under_its_number_and_voids_the_run() {
    for rule in (1..=10).map(|number| format!("V{number}")) {
        let Tournament { project, ran, ledger } = Tournament::play(&spoiled(&[&rule]));
        let row = &ledger[0];
        assert_eq!(row["reason"], format!("host_validator:{rule}"), "{row}");
        let seen = [
            &row["outcome"],
            &row["step_count"],
            &row["decisions_checked"],
            &row["last_selection"]["seat"],
        ];
        assert_eq!(json!(seen), json!(["halted", 2, 3, "p1"]));
        ran.exits(1);
        let manifest: Value = project.read("out/manifest.json").parse().unwrap();
        assert_eq!(manifest["run"]["status"], "invalid");
    }
}

#[test]
fn a_fault_halts_its_game_alone() {
    let faults = [
        ("errs", "host_engine_fault:error"),
        ("dies", "host_engine_fault:transport"),
        ("floods", "host_engine_fault:malformed"),
        ("floats", "host_engine_fault:malformed"),
        ("surplus", "host_engine_fault:malformed"),
        ("skips", "host_engine_fault:malformed"),
        ("strays", "host_engine_fault:malformed"),
        ("forfeits", "host_engine_fault:malformed"),
        ("contradicts", "host_engine_fault:malformed"),
        ("miscounts", "host_engine_fault:terminal_counts"),
        ("imitates", "host_engine_fault:terminal_reason"),
        ("gorge", "score"),
    ];
    Tournament::play(&spoiled(&faults.map(|(name, _)| name)))
        .ended(faults.map(|(_, reason)| reason));
}

#[test]
fn an_engine_that_hangs_is_given_up() {
    let clock = TimeControl { engine_step_ms: 1500, ..TimeControl::default() };
    Tournament::play(&timed(spoiled(&["hangs"]), clock)).ended(["host_engine_fault:timeout"]);
}

#[test]
fn the_layout_of_replies_changes_no_digest() {
    let mut settings = spoiled(&["none"]);
    settings["deck_pool"] = json!([{"catalog_id": "Burn"}]);
    let loose = Tournament::play(&settings).ledger;
    settings.as_object_mut().unwrap().remove("engine");
    assert_eq!(loose, Tournament::play(&settings).ledger);
}
