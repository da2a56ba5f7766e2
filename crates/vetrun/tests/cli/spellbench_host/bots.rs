use super::*;

#[test]
fn a_misdeed_forfeits_its_game_and_the_tournament_goes_on() {
    let misdeeds = [
        ("babbles", "forfeit:malformed_response"),
        ("floods", "forfeit:malformed_response"),
        ("floats", "forfeit:malformed_response"),
        ("quotes", "forfeit:malformed_response"),
        ("acks", "forfeit:malformed_response"),
        ("misnumbers", "forfeit:malformed_response"),
        ("overshoots", "forfeit:invalid_selection"),
        ("undershoots", "forfeit:invalid_selection"),
        ("misquotes_step", "forfeit:invalid_selection"),
        ("misquotes_pick", "forfeit:invalid_selection"),
        ("gives_up", "forfeit:agent_error"),
        ("refuses", "forfeit:agent_error"),
        ("crashes", "forfeit:transport_error"),
        ("hangs_up", "forfeit:transport_error"),
        ("echoes", "score"),
        ("complains", "score"),
        ("sulks", "score"),
    ];
    let played = Tournament::play(&against_first(&misdeeds.map(|(name, _)| name)));
    played.ended(misdeeds.map(|(_, reason)| reason));
    for row in played.ledger.iter().filter(|row| row["classification"] == "forfeit") {
        let loser = usize::from(row["adjudication"]["loser_seat"] == "p1");
        assert_ne!(row["seats"][loser]["name"], "first", "{row}");
        assert_eq!(row["winner"], row["seats"][1 - loser]["seat"]);
        assert!(row["step_count"].as_u64() <= Some(loser as u64), "a bad answer counted: {row}");
    }
    played.ran.exits(0);
    let stderr = played.project.vetrun("show latest first-vs-crashes/1 --part p1.stderr").exits(0);
    assert_eq!(stderr.stdout, "out of ideas\n[the process exited with code 1]\n");
}

#[test]
fn the_bank_runs_out() {
    let clock = TimeControl { bank_ms: 700, increment_ms: 0, ..TimeControl::default() };
    let played = Tournament::play(&timed(against_first(&["dawdles", "hangs"]), clock));
    played.ended(["forfeit:timeout"; 2]);
}

#[test]
fn answering_without_reading_runs_into_the_clock() {
    let clock = TimeControl { max_decision_ms: 700, ..TimeControl::default() };
    let played = Tournament::play(&timed(on_deck(against_first(&["never_reads"]), "Loop"), clock));
    played.ended(["forfeit:timeout"]);
}

#[test]
fn at_a_cap_the_seat_with_more_real_choices_loses() {
    for (cap, name) in [
        ("max_seat_decisions_per_turn", "Stall"),
        ("max_seat_decisions_per_game", "Stall"),
        ("max_seat_steps_per_game", "Loop"),
    ] {
        let mut settings = on_deck(against_first(&["stalls"]), name);
        settings["limits"] = json!(vetrun_spellbench::Limits::default());
        settings["limits"][cap] = json!(5);
        let Tournament { ledger, .. } = Tournament::play(&settings);
        let row = &ledger[1];
        assert!(
            row["adjudication"]["detail"]
                .as_str()
                .unwrap()
                .starts_with(&format!("p0 reached {cap}"))
        );
        let expected = match name {
            "Stall" => json!(["forfeit", "p1_win", "forfeit:stalling", 9]),
            _ => json!(["natural", "draw", "mandatory_loop", 9]),
        };
        let seen = ["classification", "outcome", "reason", "step_count"].map(|key| &row[key]);
        assert_eq!(json!(seen), expected);
    }
}
