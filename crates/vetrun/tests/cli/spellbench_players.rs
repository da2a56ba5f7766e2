//! Our own SpellBench engine and bots, as processes.

use serde_json::{Value, json};
use vetrun_spellbench::{CardNameDomain, DeckRow, RunSecret, deck_id};

use crate::support::Project;
use crate::support::peer::Peer;

const SECRET: RunSecret = RunSecret([9; 32]);

fn request(id: &str, request_type: &str, fields: Value) -> Value {
    let mut request =
        json!({"protocol": "spellbench/v2", "request_id": id, "request_type": request_type});
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    request
}

/// An error's code, or else the type of the response.
fn gist(reply: &Value) -> &str {
    reply["error"]["code"].as_str().or(reply["response_type"].as_str()).unwrap_or("nothing")
}

struct Engine {
    peer: Peer,
    hello: Value,
    requests: u32,
}

impl Engine {
    fn start(flags: &str) -> Self {
        let mut peer = Peer::start(&format!("as spellbench engine {flags}"));
        let hello = peer.ask(&request("hello", "hello", json!({"protocol_minor": 0})));
        Self { peer, hello, requests: 0 }
    }

    fn ask(&mut self, request_type: &str, fields: Value) -> Value {
        self.requests += 1;
        self.peer.ask(&request(&self.requests.to_string(), request_type, fields))
    }

    fn reset_fields(&self, game: u64, format: &str, deck: &str) -> Value {
        let mut catalog = self.hello["catalog"].as_array().unwrap().iter();
        let listed = catalog.find(|listed| listed["catalog_id"] == deck).unwrap();
        let rows: Vec<DeckRow> = serde_json::from_value(listed["decklist"].clone()).unwrap();
        let (deck, keys) =
            (json!({"deck_id": deck_id(&rows), "catalog_id": deck}), SECRET.game(game));
        json!({
            "game_id": keys.game_id, "game_secret": keys.game_secret, "format": format,
            "seats": [{"seat": "p0", "deck": deck}, {"seat": "p1", "deck": deck}],
            "max_decisions": 10_000, "max_steps": 100_000,
            "rules": {
                "opponent_decklist": "visible", "mulligan": "none", "extensions": [], "probe": false,
                "starting_player": "host_assigned", "starting_seat": "p0",
                "card_name_domain": CardNameDomain::of(&rows),
            },
        })
    }

    fn reset(&mut self, format: &str, deck: &str) -> Value {
        self.ask("reset", self.reset_fields(self.requests.into(), format, deck))
    }

    /// `pick` wraps around.
    fn step(&mut self, decision: &Value, pick: usize) -> Value {
        self.ask("step", step_fields(decision, pick))
    }
}

fn step_fields(decision: &Value, pick: usize) -> Value {
    let candidates = decision["seat_decision"]["candidates"].as_array().unwrap();
    let picked = &candidates[pick % candidates.len()];
    let selection =
        json!({"candidate_id": picked["candidate_id"], "semantic_echo": picked["semantic"]});
    json!({"game_id": decision["game_id"], "expected_step": decision["step"], "selection": selection})
}

fn with(fields: &Value, pointer: &str, value: impl Into<Value>) -> Value {
    let mut changed = fields.clone();
    *changed.pointer_mut(pointer).unwrap() = value.into();
    changed
}

#[test]
fn the_engine_gives_all_17_error_codes() {
    let mut engine = Engine::start("--probe");
    let reset = engine.reset_fields(0, "pauper-bo1", "Burn");
    let pass = json!({"candidate_id": 0, "semantic_echo": {"kind": "pass"}});
    let step = json!({"game_id": reset["game_id"], "expected_step": 0, "selection": pass});
    let probe = json!({"game_id": reset["game_id"], "samples": 1});
    let nth_step = |number: u32| with(&step, "/expected_step", number);
    let exchanges = [
        ("hello", json!({"protocol_minor": 0.5}), "malformed_json"),
        ("hello", json!({"protocol_minor": 0, "more": 1}), "malformed_request"),
        ("hello", json!({"protocol": "spellbench/v1"}), "protocol_mismatch"),
        ("step", step.clone(), "step_before_reset"),
        ("reset", with(&reset, "/format", "chess"), "unsupported_format"),
        ("reset", with(&reset, "/seats/1/deck/catalog_id", "Refuse"), "unsupported_deck"),
        ("reset", with(&reset, "/seats/1/deck/catalog_id", "Embers"), "unsupported_deck"),
        ("reset", with(&reset, "/seats/1/deck/deck_id", deck_id(&[])), "deck_id_mismatch"),
        ("reset", with(&reset, "/rules/extensions", json!(["x_a"])), "unsupported_rule"),
        ("reset", reset.clone(), "decision"),
        ("reset", reset.clone(), "malformed_request"),
        ("reset", with(&reset, "/game_id", "g-2"), "game_already_active"),
        ("step", with(&nth_step(9), "/game_id", "g-2"), "game_id_mismatch"),
        ("step", with(&nth_step(9), "/selection/candidate_id", 2), "expected_step_mismatch"),
        ("step", with(&step, "/selection/candidate_id", 2), "candidate_id_out_of_range"),
        ("step", with(&step, "/selection/candidate_id", 1), "semantic_echo_mismatch"),
        ("probe_resample", probe.clone(), "probe_refused"),
        ("step", nth_step(0), "decision"),
        ("step", nth_step(1), "decision"),
        ("step", nth_step(2), "decision"),
        ("step", nth_step(3), "terminal"),
        ("step", nth_step(9), "game_already_terminal"),
        ("reset", with(&reset, "/game_id", "g-2"), "decision"),
    ];
    for (request_type, fields, expected) in exchanges {
        assert_eq!(gist(&engine.ask(request_type, fields.clone())), expected, "{fields}");
    }
    let reused = request(&engine.requests.to_string(), "step", step);
    assert_eq!(gist(&engine.peer.ask(&reused)), "request_id_reuse_mismatch");
    assert_eq!(gist(&Engine::start("").ask("probe_resample", probe)), "unsupported_request");
    assert_eq!(engine.peer.close(), Some(0));
}

#[test]
fn a_request_that_is_sent_again_gets_its_reply_and_changes_nothing() {
    let mut engine = Engine::start("");
    let step = request("again", "step", step_fields(&engine.reset("duel-bo1", "Embers"), 0));
    let first = engine.peer.ask(&step);
    assert_eq!(gist(&engine.peer.ask(&json!("{"))), "malformed_json");
    assert_eq!(engine.peer.ask(&step), first);
    assert_eq!(engine.step(&first, 0)["step"], 2);
}

#[test]
fn a_deck_that_cannot_be_played_is_refused() {
    let mut engine = Engine::start("");
    for (name, count, expected) in [
        ("Open Steppe", 10, "deck_ok"),
        ("Open Steppe", 9, "unsupported_deck"),
        ("Open Steppe", u32::MAX, "unsupported_deck"),
        ("Mountain", 20, "unsupported_deck"),
    ] {
        let deck = json!({"decklist": [{"name": name, "count": count}]});
        let reply = engine.ask("validate_deck", json!({"format": "duel-bo1", "deck": deck}));
        assert_eq!(gist(&reply), expected, "{count} {name}");
    }
}

#[test]
fn the_scoring_games_decks_go_wrong_as_they_are_named() {
    let mut engine = Engine::start("--scoring");
    for (deck, picks, reason) in [
        ("Burn", &[0, 1, 0, 0][..], "score"),
        ("Halt", &[0], "engine_contract_failure:test_hook"),
        ("Truncate", &[0], "engine_cap"),
        ("Stall", &[1, 0, 1, 0, 0], "stall_ended"),
        ("Loop", &[0; 9], "max_steps"),
    ] {
        let reset = engine.reset_fields(engine.requests.into(), "pauper-bo1", deck);
        let first = engine.ask("reset", with(&reset, "/max_steps", 9));
        let last = picks.iter().fold(first, |decision, pick| engine.step(&decision, *pick));
        assert_eq!(last["reason"], reason, "{last}");
    }
    let decision = engine.reset("pauper-bo1", "Crash");
    assert_eq!(gist(&engine.step(&decision, 0)), "nothing");
    assert_eq!(engine.peer.close(), Some(3));
}

#[test]
fn no_decision_of_the_duel_depends_on_a_hidden_card() {
    let (mut engine, mut random) = (Engine::start("--probe"), fastrand::Rng::with_seed(1));
    for game in 0..2 {
        let mut reset = engine.reset_fields(game, "duel-bo1", "Boulders");
        for (rule, value) in [
            ("probe", json!(true)),
            ("mulligan", json!("london")),
            ("starting_player", json!("toss_winner_chooses")),
            ("starting_seat", Value::Null),
        ] {
            reset["rules"][rule] = value;
        }
        let mut reply = engine.ask("reset", reset);
        while gist(&reply) == "decision" {
            let probe = json!({"game_id": reply["game_id"], "samples": 1});
            assert_eq!(
                engine.ask("probe_resample", probe)["worlds"],
                json!([reply["seat_decision"]])
            );
            reply = engine.step(&reply, random.usize(..));
        }
        assert_eq!(reply["classification"], "natural", "{reply}");
    }
}

fn choose(step: u32, semantics: &Value) -> Value {
    let numbered = semantics.as_array().unwrap().iter().enumerate();
    let candidates =
        numbered.map(|(id, semantic)| json!({"candidate_id": id, "semantic": semantic}));
    let decision =
        json!({"acting_seat": "p1", "seat_step": step, "candidates": Vec::from_iter(candidates)});
    request("r", "choose", json!({"game_id": "g", "decision": decision}))
}

fn started(bot: &str, agent_seed: u64) -> Peer {
    let mut bot = Peer::start(&format!("as spellbench bot {bot}"));
    let start = request("r", "game_start", json!({"game_id": "g", "agent_seed": agent_seed}));
    assert_eq!(gist(&bot.ask(&start)), "ack");
    bot
}

#[test]
fn a_bot_gives_all_seven_error_codes() {
    let (mut bot, pass) = (started("first", 0), json!([{"kind": "pass"}]));
    for (line, expected) in [
        (json!("{"), "malformed_json"),
        (request("r", "choose", json!({"game_id": "g"})), "malformed_request"),
        (request("r", "hello", json!({"protocol": "other"})), "protocol_mismatch"),
        (request("r", "game_over", json!({"game_id": "h"})), "unknown_game"),
        (request("r", "game_start", json!({"game_id": "h"})), "game_already_active"),
        (choose(0, &json!([])), "internal_error"),
        (choose(0, &pass), "choice"),
    ] {
        assert_eq!(gist(&bot.ask(&line)), expected, "{line}");
    }
    let at_once = [1, 2, 2].map(|step| choose(step, &pass).to_string()).join("\n");
    let replies = [bot.ask(&at_once.into()), bot.reply(), bot.reply()];
    assert_eq!(replies.each_ref().map(gist), ["choice", "choice", "decision_pending"]);
    assert_eq!(gist(&bot.ask(&request("r", "game_over", json!({"game_id": "g"})))), "ack");
    assert_eq!(gist(&bot.ask(&choose(3, &pass))), "unknown_game");
}

#[test]
fn uniform_draws_for_every_decision_from_both_seeds() {
    // Seeds that cancel give SplitMix64's stream from 0, whose third number ends in 0x4f.
    let mut bot = started("uniform --seed 77", 77);
    let picks = [1, 1, 256].map(|count| {
        let reply = bot.ask(&choose(0, &json!(vec![json!({}); count])));
        reply["selection"]["candidate_id"].as_u64().unwrap()
    });
    assert_eq!(picks, [0, 0, 0x4f]);
}

#[test]
fn heuristic_takes_the_earliest_of_its_best_class() {
    let mut bot = started("heuristic", 0);
    let mut offered = vec![
        json!({"kind": "declare_block", "attacker": {}}),
        json!({"kind": "mulligan", "keep": false}),
        json!({"kind": "declare_attack", "defender": null}),
        json!({"kind": "choose_starting_player", "player": "p0"}),
    ];
    assert_eq!(bot.ask(&choose(0, &json!(offered)))["selection"]["candidate_id"], 0);
    for better in [
        json!({"kind": "choose_starting_player", "player": "p1"}),
        json!({"kind": "declare_block", "attacker": null}),
        json!({"kind": "declare_attack", "defender": {}}),
        json!({"kind": "activate_mana_ability"}),
        json!({"kind": "cast_spell"}),
        json!({"kind": "play_land"}),
        json!({"kind": "mulligan", "keep": true}),
    ] {
        offered.extend([better.clone(), better]);
        let reply = bot.ask(&choose(0, &json!(offered)));
        assert_eq!(reply["selection"]["candidate_id"], offered.len() - 2);
    }
}

#[test]
fn the_example_runs_with_one_command_and_better_play_wins() {
    let project = Project::example("duel");
    project.edit("config.json", "\"pairs_per_matchup\": 20", "\"pairs_per_matchup\": 2");
    project.write("secret", SECRET.to_hex());
    project.vetrun("run config.json --secret-file secret").exits(0).prints("mine");
    assert!(!project.read("results/matches.jsonl").contains("forfeit"));
    let board: Value = project.read("results/leaderboard.json").parse().unwrap();
    for row in board["rows"].as_array().unwrap().iter().filter(|row| row["name"] != "uniform") {
        let interval = &row["ci95_log_units_e6"];
        assert!(interval[0].as_i64().unwrap() > 0, "{row}");
    }
}
