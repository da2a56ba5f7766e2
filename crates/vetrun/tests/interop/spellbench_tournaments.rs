//! What the corpus holds of SpellBench's own published runs.

use std::fs;

use serde_json::{Value, json};
use vetrun_arena::tournament::Row;
use vetrun_spellbench::RunSecret;

use crate::given;
use crate::support::Project;

fn published(path: &str) -> String {
    fs::read_to_string(given("INTEROP_CORPUS").join("spellbench/published-runs").join(path))
        .unwrap()
}

/// It ends each game at once, with a win for p1 if the file `p1-wins` has its id.
const ENGINE: &str = r#"
read -r _; read -r hello < hello; echo "$hello"
read -r reset || exit 0
id=${reset#*\"game_id\":\"}; id=${id%%\"*}
read -r wins < p1-wins; read -r provenance < provenance
case $wins in *$id*) seat=p1;; *) seat=p0;; esac
printf '{"response_type":"terminal","protocol":"spellbench/v2","request_id":"h-2","game_id":"%s","outcome":"%s_win","classification":"natural","winner":"%s","reason":"scripted","step_count":0,"decision_count":0,"provenance":%s}\n' $id $seat $seat "$provenance"
"#;

/// Whether the bot that a matchup names first wins, so that each has the published score.
fn first_wins(game: u64) -> bool {
    match (game / 128, game % 128) {
        (0, game) => game < 2 || (game < 54 && game % 2 == 0),
        (_, game) => game > 0,
    }
}

fn write_engine(project: &Project, config: &Value, secret: &RunSecret) {
    let golden = given("INTEROP_CORPUS").join("spellbench/goldens/game_scoring.transcript.jsonl");
    let rows = Vec::from_iter(
        fs::read_to_string(golden).unwrap().lines().map(|row| row.parse::<Value>().unwrap()),
    );
    let mut messages = rows.iter().map(|row| &row["message"]);
    let mut hello = messages.find(|message| message["catalog"].is_array()).unwrap().clone();
    let deck = |choice: &Value| {
        let id = &choice["catalog_id"];
        json!({"catalog_id": id, "name": id, "decklist": [{"name": id, "count": 40}]})
    };
    hello["catalog"] = config["deck_pool"].as_array().unwrap().iter().map(deck).collect();
    hello["formats"] = json!([config["format"]]);
    project.write("hello", format!("{hello}\n"));
    project.write(
        "provenance",
        format!("{}\n", messages.find_map(|it| it.get("provenance")).unwrap()),
    );
    let p1_wins = (0..384).filter(|game| first_wins(*game) == (game % 2 == 1));
    project
        .write("p1-wins", String::from_iter(p1_wins.map(|game| secret.game(game).game_id)) + "\n");
    project.write("engine.sh", ENGINE);
}

#[test]
fn a_published_config_with_the_published_scores_gives_the_published_files_and_ratings() {
    let theirs = |name: &str| published(&format!("fdn-mirror-v0_2026-10-05-2/{name}"));
    let secret = "52ad24a36aea58c0b761b7245340aa4939141d6ad865c5114d9e5279e55a8b8e";
    let unused = ["JAVA", "XMAGE_BUILD", "XMAGE_DB", "XMAGE_ENGINE_WORK", "XMAGE_BUILD_MANIFEST"];
    let project =
        unused.into_iter().fold(Project::new(), |project, name| project.env(name, "unused"));
    let project = project.env("PYTHON", "sh").env("XMAGE_VERIFIED_ENTRY", "engine.sh");
    project.write("config.json", theirs("config.json"));
    project.write("secret", secret);
    write_engine(&project, &theirs("config.json").parse().unwrap(), &secret.parse().unwrap());
    project.vetrun("as spellbench run config.json --secret-file secret --jobs 2").exits(0);

    let ours = |name: &str| project.read(&format!("runs/2026-10-05-2/{name}"));
    assert_eq!(ours("config.json"), theirs("config.json"));
    assert_eq!(ours("registry.json"), theirs("registry.json"));
    let unlabelled = theirs("COMMITMENT.json")
        .replace("\"fdn-mirror-v0\"", "null")
        .replace("\"2026-10-05-2\"", "null");
    assert_eq!(ours("COMMITMENT.json"), unlabelled);
    let board: Value = ours("leaderboard.json").parse().unwrap();
    assert_eq!(
        [0, 1, 2].map(|rank| &board["rows"][rank]["elo_milli"]),
        [1_212_642, 1_000_000, 304_471]
    );
    assert_eq!(board["bt"]["iterations"], 77);
    assert_eq!(board["bt"]["rating_bootstrap"]["seed"], 7_298_382_320_931_315_u64);
    assert_eq!(board["matchups"][0]["a_score_ci95"]["seed"], 2_366_665_129_491_894_u64);
    assert_eq!(
        board["matchups"][0]["sign_test"]["p_value"],
        json!({"num": "1", "den": "4611686018427387904"})
    );
    assert_eq!(board["slices"]["deck"].as_array().unwrap().len(), 16);
}

#[test]
fn a_published_row_is_read_and_written_unchanged() {
    let line = published("pauper-kernel-v2_2026-10-07-2/matches.jsonl");
    let row: Row = serde_json::from_str(&line).unwrap();
    assert_eq!(vetrun_input::json::canonical(&json!(row)), line.trim_end().as_bytes());
    let secret: RunSecret =
        "b94ad4ba074dd032f0c065c3faf6eb6607180b3c44b995ae44491ee319dd939a".parse().unwrap();
    assert_eq!(secret.game(row.game_index).game_id, row.game_id);
}
