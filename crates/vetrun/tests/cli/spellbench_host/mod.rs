//! The SpellBench host, against engines and bots that misbehave.

mod bots;
mod conformance;
mod engines;
mod replay;

use serde_json::{Value, json};
use vetrun_spellbench::TimeControl;

use crate::support::{Project, Ran};

const VETRUN: &str = env!("CARGO_BIN_EXE_vetrun");

fn project() -> Project {
    let project = Project::new();
    project.write("bot.py", include_str!("test_bot.py"));
    project.write("engine.py", include_str!("test_engine.py"));
    project
}

fn builtin(name: &str) -> Value {
    json!({"name": name, "version": "2.0.0", "type": "builtin"})
}

/// Plays each of these misdeeds of `test_bot.py` against `first`, in the scoring game.
fn against_first(misdeeds: &[&str]) -> Value {
    let bot = |name: &&str| json!({"name": name, "version": "1", "type": "subprocess", "command": ["python3", "-S", "bot.py", name]});
    json!({
        "bots": Vec::from_iter([builtin("first")].into_iter().chain(misdeeds.iter().map(bot))),
        "matchups": Vec::from_iter(misdeeds.iter().map(|name| ["first", name])),
    })
}

fn on_deck(mut settings: Value, deck: &str) -> Value {
    settings["deck_pool"] = json!([{"catalog_id": deck}]);
    settings
}

fn timed(mut settings: Value, time_control: TimeControl) -> Value {
    settings["time_control"] = json!(time_control);
    settings
}

struct Tournament {
    project: Project,
    ran: Ran,
    ledger: Vec<Value>,
}

impl Tournament {
    /// Whatever happens in it, nothing may be left running, and each game must replay.
    fn play(settings: &Value) -> Self {
        let mut config = json!({
            "schema": "spellbench-tournament-config/v2", "tournament_dir": "out",
            "format": "pauper-bo1", "engine": {"command": [VETRUN, "as", "spellbench", "engine"]},
            "deck_pool": [{"catalog_id": "Burn"}], "pairs_per_matchup": 1, "stats_seed": 1,
            "include_self_play": false, "bootstrap_replicates": 1000, "rules": {"mulligan": "none"},
        });
        config.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        let project = project();
        project.write("config.json", config.to_string());
        let ran = project.vetrun("as spellbench run config.json --jobs 4 --seed 1");
        let rows = project.read("out/matches.jsonl");
        let ledger = Vec::from_iter(rows.lines().map(|row| row.parse::<Value>().unwrap()));
        assert!(!ledger.is_empty(), "{ran}");
        assert_eq!(project.survivors(), []);
        let replayed = project.vetrun("as spellbench replay").exits(0);
        for row in &ledger {
            assert!(replayed.stdout.contains(row["game_digest"].as_str().unwrap()), "{replayed}");
        }
        Self { project, ran, ledger }
    }

    /// Both games of each pair in turn must have ended for this reason.
    #[track_caller]
    fn ended<'a>(&self, reasons: impl IntoIterator<Item = &'a str>) {
        let expected = Vec::from_iter(reasons.into_iter().flat_map(|reason| [reason; 2]));
        let seen = Vec::from_iter(self.ledger.iter().map(|row| row["reason"].as_str().unwrap()));
        assert_eq!(seen, expected, "{}", self.project.read("out/matches.jsonl"));
    }
}
