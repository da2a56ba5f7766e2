//! Playing a schedule: its verdict, its report, and what can happen on the way.

use std::process::Child;
use std::time::Duration;

use rustix::process::Signal;

use super::*;
use crate::support::{Ran, signal, wait_until};

#[test]
fn the_report_rates_the_bots_and_keeps_the_secret() {
    let project = tournament(json!({"bots": [builtin("first"), python("mine", &[])]}));
    project.vetrun("plan config.json").exits(0).prints("every game must be rated");
    assert!(!project.path("results").exists());
    let ran = project.vetrun("run config.json --secret-file secret").exits(0);
    let ran = ran
        .tells("Published in")
        .prints("1382  1382 to 1382")
        .prints("too narrow")
        .prints("pass: 4 of 4 games are rated");
    let shown = project.vetrun("show --format json").exits(0);
    let expected = json!({
        "bot": "mine", "opponent": "first", "wins": 4, "draws": 0, "losses": 0, "pairs": 2,
        "score": 1.0, "interval": [1.0, 1.0], "p_value": 0.5,
    });
    assert_eq!(shown.json()["tournament"]["matchups"], json!([expected]));
    assert_eq!(shown.json()["tournament"]["ratings"][0]["elo"], 1381.697);
    let scores =
        Vec::from_iter(project.trials().into_iter().map(|it| it["measurements"]["score"].clone()));
    assert_eq!(scores, ["loss"; 4]);
    let game = project.vetrun("show first-vs-mine/2").exits(0).prints("p0  mine 1 with Burn, won");
    assert!([ran, shown, game].iter().all(|ran| !ran.to_string().contains(SECRET)));
    project.vetrun("grade").exits(0);
    project.vetrun("compare latest latest").exits(2).tells("is a tournament");
}

#[test]
fn the_same_secret_gives_the_same_files_at_any_number_of_jobs() {
    let project = tournament(json!({
        "format": "duel-bo1",
        "bots": [builtin("uniform"), builtin("heuristic")],
        "deck_pool": null,
        "decks": decks(&["Embers", "Boulders"]),
        "rules": {"starting_player": "toss_winner_chooses", "starting_seat": null},
    }));
    let published = |flags: &str| {
        project.vetrun(&format!("run config.json {flags}")).exits(0);
        everything_published(&project, "results")
    };
    let alone = published("--seed 5 --jobs 1");
    assert_eq!(published("--seed 5 --jobs 4"), alone);
    assert_ne!(published("--seed 6 --jobs 4")[3], alone[3]);
}

/// Its first four games are stored, and the fifth waits for `bots/hold` to go.
fn held_up() -> (Project, Child) {
    let project = tournament(json!({
        "bots": [builtin("first"), builtin("uniform"), python("slow", &["waits"])],
        "matchups": [["uniform", "first"], ["slow", "uniform"]],
    }));
    project.write("bots/hold", "");
    let child = project.start("run config.json --jobs 2");
    wait_until("four games are stored", Duration::from_secs(60), || {
        let shown = project.vetrun("show --format json");
        shown.code == Some(0) && shown.json()["trials"]["passed"] == 4
    });
    (project, child)
}

#[test]
fn a_killed_run_is_resumed_to_the_same_files() {
    let (project, child) = held_up();
    project.vetrun("as spellbench publish --output early").exits(2).tells("still being played");
    signal(child.id(), Signal::KILL);
    Ran::of(child);
    let commitment = project.read("results/COMMITMENT.json");
    assert!(!commitment.is_empty() && !project.path("results/manifest.json").exists());
    std::fs::remove_file(project.path("bots/hold")).unwrap();
    project.vetrun("run config.json --resume --secret-file secret").exits(2);
    project.vetrun("run config.json --resume").exits(0).tells("4 of 8 trials");
    let resumed = everything_published(&project, "results");
    assert_eq!(resumed[0], commitment);

    project.write(
        "secret",
        document(&project, "manifest.json")["secrets"]["run_secret"].as_str().unwrap(),
    );
    project.vetrun("run config.json --secret-file secret").exits(0);
    assert_eq!(everything_published(&project, "results"), resumed);
    project.edit("bots/bot.py", "- 1", "* 0");
    project.vetrun("run config.json --resume").exits(2).tells("`slow-vs-uniform` changed in: bots");
}

#[test]
fn an_interrupted_run_is_published_as_far_as_it_came() {
    let (project, child) = held_up();
    signal(child.id(), Signal::INT);
    Ran::of(child).exits(130);
    assert_sound(&project, "aborted");
    assert_eq!(ledger(&project).len(), 4);
    std::fs::remove_file(project.path("bots/hold")).unwrap();
    project.vetrun("run config.json --resume").exits(0);
    assert_sound(&project, "complete");
}

#[test]
fn a_file_that_is_replaced_stops_the_run_and_costs_no_game() {
    let (project, child) = held_up();
    project.write("bots/copy", project.read("bots/bot.py"));
    std::fs::rename(project.path("bots/copy"), project.path("bots/bot.py")).unwrap();
    std::fs::remove_file(project.path("bots/hold")).unwrap();
    let ran = Ran::of(child).exits(3);
    assert!(ran.to_string().contains("bot.py changed during the run"), "{ran}");
    assert_sound(&project, "aborted");
    assert_eq!(ledger(&project).len(), 4);
    project.vetrun("run config.json --resume").exits(0);
    assert_eq!(document(&project, "manifest.json")["games"]["natural"], 8);
}

#[test]
fn a_bot_that_says_it_is_another_is_not_rated() {
    let project = tournament(json!({"bots": [builtin("first"), python("mine", &["drifts"])]}));
    let ran = project.vetrun("run config.json --no-sandbox").exits(3);
    assert!(ran.to_string().contains("that it is `mine` 2"), "{ran}");
    assert!(ledger(&project).is_empty());
}

#[test]
fn a_resume_refuses_a_changed_input() {
    let mut bot = python("mine", &[]);
    bot["evaluation_inputs"] = json!(["."]);
    let project = tournament(json!({"bots": [builtin("first"), bot], "pairs_per_matchup": 1}));
    project.write("book/policy", "max");
    project.vetrun("run config.json").exits(0);
    project.vetrun("run config.json --resume").exits(0);
    project.write("book/policy", "min");
    project.vetrun("run config.json --resume").exits(2).tells("changed in: bots");
}

#[test]
fn forfeits_alone_show_no_strength() {
    let project = tournament(json!({
        "bots": [builtin("first"), python("frail", &["dies"])],
        "gate": {"stronger": "first", "than": "frail", "elo": [0, 200]},
        "pairs_per_matchup": 20,
    }));
    let reason = "inconclusive: every rated game is a forfeit";
    let ran = project.vetrun("as spellbench run config.json").exits(1).tells(reason);
    ran.tells("(16 of 16 rated games ended in a forfeit)");
    project.vetrun("run config.json --resume").exits(3).prints(reason);
}

#[test]
fn a_forfeit_is_a_rated_loss() {
    let project = tournament(
        json!({"bots": [builtin("first"), python("frail", &["dies"])], "pairs_per_matchup": 1}),
    );
    project.vetrun("run config.json").exits(0).prints("forfeits of frail: 2 × transport_error");
    project.vetrun("show first-vs-frail/1").exits(0).prints("out of ideas");
    assert_sound(&project, "complete");
    let worst = &document(&project, "leaderboard.json")["rows"][1];
    assert_eq!(
        (&worst["losses"], &worst["forfeits_by_cause"]),
        (&json!(2), &json!({"transport_error": 2}))
    );
}

#[test]
fn a_halt_is_errored_and_is_never_played_again() {
    let project =
        tournament(json!({"deck_pool": decks(&["Halt", "Burn", "Crash"]), "pairs_per_matchup": 3}));
    let ran = project.vetrun("as spellbench run config.json").exits(1);
    ran.prints("6 total, 2 rated, 0 truncated, 4 halted")
        .tells("inconclusive: 2 of 6 games are rated");
    let resumed = project.vetrun("run config.json --resume --format json").exits(3).json();
    assert_eq!([&resumed["attempts"], &resumed["trials"]["errored"]], [6, 4]);
    assert!(!project.vetrun("show").exits(0).stdout.contains("--resume"));
    assert_sound(&project, "complete");
    let board = document(&project, "leaderboard.json");
    assert_eq!(board["rows"][0]["halt_rate"], json!({"num": 2, "den": 6}));
    assert_eq!(board["matchups"][0]["complete_pairs"], 1);
}

#[test]
fn a_violation_stops_and_fails_the_run() {
    // This deck makes the engine truncate a game that has reached no cap.
    let project =
        tournament(json!({"deck_pool": decks(&["Burn", "Truncate"]), "pairs_per_matchup": 200}));
    let ran = project.vetrun("run config.json --jobs 4").exits(1);
    ran.prints("fail: first-vs-heuristic/3 broke the rules").prints("V3: ");
    assert_sound(&project, "invalid");
    assert_eq!(ledger(&project).len(), 3);
    assert_eq!(document(&project, "manifest.json")["validator"]["violations"][0]["rule"], "V3");
    let attempts = project.vetrun("show --format json").json()["attempts"].clone();
    assert_eq!(
        project.vetrun("run config.json --resume --format json").exits(1).json()["attempts"],
        attempts
    );
    assert!(attempts.as_u64().unwrap() < 400);
}

#[test]
fn the_gate_stops_once_it_knows_which_bot_is_stronger() {
    let gated = |stronger, than| {
        let gate = json!({"stronger": stronger, "than": than, "elo": [0, 200]});
        json!({"gate": gate, "pairs_per_matchup": 500})
    };
    let project = tournament(gated("heuristic", "first"));
    project
        .vetrun("run config.json --jobs 4")
        .exits(0)
        .prints("pass: heuristic is stronger than first");
    // A won pair weighs ln(0.76 / 0.5), so the eighth crosses ln 19.
    assert_eq!(ledger(&project).len(), 16);
    assert_sound(&project, "complete");
    configure(&project, gated("first", "heuristic"));
    project.vetrun("grade").exits(1).prints("fail: first is not stronger than heuristic");

    configure(&project, json!({"gate": {"stronger": "heuristic", "than": "first"}}));
    let ran = project.vetrun("run config.json").exits(3).tells("needs 53 pairs of games");
    ran.prints("do not tell if heuristic is stronger").prints("higher `pairs_per_matchup`");
}

#[test]
fn a_bot_reads_its_own_files_and_neither_the_secret_nor_its_rival() {
    let mut rival = python("rival", &[]);
    rival["command"][2] = json!("rival/bot.py");
    rival["checkpoint"] = json!("weights");
    let mut spy = python("spy", &["pries"]);
    spy["command"][2] = json!("spy.py");
    let project = tournament(json!({"bots": [spy, rival], "pairs_per_matchup": 1}));
    let paths =
        ["book", "secret", ".vetrun/runs", "results", "rival/bot.py", "rival/notes", "weights"];
    for name in ["book", "rival/notes", "weights"] {
        project.write(name, "");
    }
    project.write("helper.py", format!("PATHS = {}", json!(paths)));
    ["spy.py", "rival/bot.py"].iter().for_each(|name| project.write(name, include_str!("bot.py")));
    let pried = || project.vetrun("show spy-vs-rival/1 --part p0.stderr").exits(0).stdout;
    let isolation = || document(&project, "manifest.json")["isolation"]["self_reported"].clone();

    project.vetrun("run config.json --secret-file secret").exits(0);
    assert_eq!((&*pried(), isolation()), ("read book\ndone\n", json!(false)));
    assert_sound(&project, "complete");
    let ran = project.vetrun("run config.json --seed 1 --no-sandbox").exits(0);
    ran.prints("(no sandbox, a bot could work out the secret from --seed)");
    assert_eq!((pried().lines().count(), isolation()), (paths.len() + 1, json!(true)));
}

#[test]
fn a_bot_inherits_keys_that_are_never_stored_and_no_variable_with_the_secret() {
    let bot = python("loose", &["blabs", "REGION", "MODEL_API_KEY", "SHUFFLE"]);
    let project = tournament(json!({"bots": [bot, builtin("first")], "pairs_per_matchup": 1}))
        .env("REGION", "eu")
        .env("MODEL_API_KEY", "dummy-0123456789-abcdef")
        .env("SHUFFLE", SECRET.to_uppercase());
    for command in ["as spellbench run", "run"] {
        project.vetrun(&format!("{command} config.json --secret-file secret")).exits(0);
        let said = project.vetrun("show loose-vs-first/1 --part p0.stderr").exits(0).stdout;
        assert_eq!(said, "eu [secret] None\n");
    }
}
