use vetrun_arena::host::StoredGame;
use vetrun_arena::host::transcript::Transcript;
use vetrun_arena::replay::GameSteps;
use vetrun_report::Report;

use super::*;

#[test]
fn a_transcript_replays_until_it_is_changed() {
    let Tournament { project, ledger, .. } = Tournament::play(&against_first(&["plays"]));
    let digest = ledger[0]["game_digest"].as_str().unwrap();
    let text =
        project.vetrun("as spellbench replay latest first-vs-plays/1 --transcript").exits(0).stdout;
    let replay = |text: &str| {
        project.write("game.jsonl", text);
        project.vetrun("as spellbench replay game.jsonl")
    };
    replay(&text).exits(0).prints(&format!("PASS game.jsonl: {digest} p1_win (score)"));
    replay(&format!("\u{feff}{}\n", text.replace('\n', "\r\n"))).exits(0).prints(digest);

    let rows = Vec::from_iter(text.lines());
    for (changed, cause) in [
        (
            text.replacen(
                r#""selection":{"candidate_id":1}"#,
                r#""selection":{"candidate_id":0}"#,
                1,
            ),
            "at line 19 the host sends",
        ),
        (
            text.replacen(r#""life":20"#, r#""life":21"#, 1),
            r#"13 the host sends "choose" with 21 at /decision/observation/players/0/life, and the row has 20"#,
        ),
        (rows[..16].join("\n"), "it ends where the host sends"),
        (format!("{text}{}", rows[0]), "comes after the game's end"),
        (text.replacen("host_to_agent", "aside", 1), "line 3 is not a row"),
        (String::new(), "replay the stored one"),
    ] {
        replay(&changed).exits(1).prints(cause);
    }
    project
        .vetrun("as spellbench replay latest --transcript")
        .exits(2)
        .tells("name the run and the trial");
    project.vetrun("as spellbench replay latest nobody").exits(2).tells("no trial `nobody`");
    project.vetrun("as spellbench replay none.jsonl").exits(2).tells("cannot read none.jsonl");
}

#[test]
fn a_run_with_no_games_is_no_pass() {
    let project =
        Project::with_stand_in("cases: [{id: a, prompt: say hi, checks: [answer_contains: hi]}]");
    project.vetrun("run");
    project.vetrun("as spellbench replay").exits(2).tells("no game is stored");
}

#[test]
fn a_stored_game_is_told_step_by_step() {
    let Tournament { project, .. } = Tournament::play(&against_first(&["overshoots"]));
    let report = Report::open(&project.run_files()[0]).unwrap();
    let trial = report.trial_named("first-vs-overshoots/1").unwrap();
    let part = |name| report.part(trial, name).unwrap().unwrap();
    let told = GameSteps::of(&part(StoredGame::PART), &part(Transcript::PART)).unwrap();
    let steps = Vec::from_iter(told.steps.iter().map(|step| json!([step.seat, step.chosen])));
    assert_eq!(json!(steps), json!([["p0", 0], ["p1", null]]));
    assert_eq!(told.steps[1].players[1].hand.as_deref().unwrap(), ["Mountain"; 2]);
    assert_eq!(told.end.reason, "forfeit:invalid_selection");
}
