//! Our SpellBench engine and bots against the goldens and the outside schemas.

use std::fs;

use jsonschema::{Retrieve, Uri, Validator};
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::peer::Peer;
use crate::{contract, given};

/// The requests of one role in a golden, each with its recorded reply.
fn exchanges(golden: &str, role: &str) -> Vec<(Value, Value)> {
    let path =
        given("INTEROP_CORPUS").join(format!("spellbench/goldens/{golden}.transcript.jsonl"));
    let text = fs::read_to_string(path).unwrap();
    let rows = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let own = Vec::from_iter(rows.filter(|row| row["dir"].as_str().unwrap().contains(role)));
    assert!(!own.is_empty());
    own.chunks(2).map(|pair| (pair[0]["message"].clone(), pair[1]["message"].clone())).collect()
}

#[test]
fn the_error_goldens_give_the_same_codes() {
    for (role, command, fault) in [
        ("engine", "engine", "malformed_json"),
        ("engine", "engine", "malformed_request_non_object"),
        ("engine", "engine", "protocol_mismatch"),
        ("engine", "engine", "request_id_reuse_mismatch"),
        ("agent", "bot first", "malformed_json"),
        ("agent", "bot uniform", "protocol_mismatch"),
    ] {
        let mut peer = Peer::start(&format!("as spellbench {command}"));
        for (request, recorded) in exchanges(&format!("{role}_error_{fault}"), role) {
            let reply = peer.ask(&request);
            for field in ["/response_type", "/request_id", "/error/code"] {
                assert_eq!(reply.pointer(field), recorded.pointer(field), "{request}");
            }
        }
    }
}

#[test]
fn the_scoring_game_is_the_goldens_but_for_the_engines_name() {
    let mut engine = Peer::start("as spellbench engine");
    for (request, recorded) in exchanges("game_scoring", "engine").into_iter().skip(1) {
        let mut reply = engine.ask(&request);
        reply["provenance"] = recorded["provenance"].clone();
        assert_eq!(reply, recorded);
    }
}

/// Finds a schema of the corpus by its file's name.
struct Corpus;

impl Retrieve for Corpus {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let name = uri.as_str().rsplit('/').next().unwrap();
        Ok(fs::read_to_string(given("INTEROP_CORPUS").join("spellbench/schemas").join(name))?
            .parse()?)
    }
}

fn validator(schema: &Value) -> Validator {
    jsonschema::options().with_retriever(Corpus).build(schema).unwrap()
}

#[test]
fn every_message_of_the_duel_fits_the_outside_schemas() {
    let project = Project::example("duel");
    let mut config: Value = project.read("config.json").parse().unwrap();
    let as_process = |name: &str| {
        let command = ["${VETRUN}", "as", "spellbench", "bot", name];
        json!({"name": name, "version": "2.0.0", "type": "subprocess", "command": command})
    };
    config["bots"] = json!([as_process("uniform"), as_process("heuristic")]);
    config["pairs_per_matchup"] = 2.into();
    project.write("config.json", config.to_string());
    project.write("secret", "07".repeat(32));
    let run = project.vetrun("run config.json --secret-file secret --format json").exits(0).json();

    let requests = validator(&json!({"$ref": "https://corpus.test/requests.schema.json"}));
    let responses = validator(&contract("spellbench-v2-responses.schema.json").parse().unwrap());
    let mut kinds = std::collections::BTreeSet::new();
    for trial in project.trials() {
        let [run, trial] = [&run["run"], &trial["trial"]].map(|name| name.as_str().unwrap());
        let replay = project.vetrun(&format!("as spellbench replay {run} {trial} --transcript"));
        for row in replay.exits(0).json_lines() {
            let message = &row["message"];
            let schema = if message.get("request_type").is_some() { &requests } else { &responses };
            assert!(schema.is_valid(message), "{message}");
            kinds.extend(message["selection"]["semantic_echo"]["kind"].as_str().map(str::to_owned));
        }
    }
    for kind in
        ["mulligan", "order_pick", "cast_spell", "choose_target", "declare_attack", "declare_block"]
    {
        assert!(kinds.contains(kind), "no {kind} in {kinds:?}");
    }
}
