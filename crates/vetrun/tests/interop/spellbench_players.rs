//! Our SpellBench engine and bots against the goldens and the outside schemas.

use std::fs;

use serde_json::Value;

use crate::given;
use crate::support::peer::Peer;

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
