//! Our SpellBench host against the protocol's test vectors and golden transcripts.

use std::fs;

use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_spellbench::json::Canonical;
use vetrun_spellbench::*;

use crate::given;
use crate::support::Project;

/// As the goldens' index has them.
const GAMES: [(&str, &str); 3] = [
    ("game_scoring", "2261c3b44b11a1dd2084deb368cd7d091c7e19051473dec517853e0e7efd034d"),
    (
        "game_forfeit_invalid_selection",
        "688c60361aabb3efbc8f89b36a6f9bcd6b14058026040bd322b1d2927544f8bd",
    ),
    (
        "game_halt_host_validator_v4",
        "f664e1349cb8bb1e6d8c910604690fd42958f423778a064a07e44feee2a86e2e",
    ),
];

fn golden(name: &str) -> String {
    fs::read_to_string(given("INTEROP_CORPUS").join("spellbench/goldens").join(name)).unwrap()
}

#[test]
fn every_test_vector_comes_out() {
    let vectors: Value = golden("test_vectors.json").parse().unwrap();
    let secret: RunSecret = serde_json::from_value(vectors["run_secret"].clone()).unwrap();
    let rows: Vec<DeckRow> =
        serde_json::from_value(vectors["deck_id"]["decklist"].clone()).unwrap();
    let (zero, one) = (secret.game(0), secret.game(1));
    let (ids, card) = (zero.game_secret.object_ids(), "card-17:z2");
    let (sample, reset) =
        (&vectors["canonical_sha256"]["value"], &vectors["first_digest_chain_value"]["reset"]);
    let chain = GameDigest::start(&Canonical::of(reset).unwrap()).to_string();
    let stream = zero.game_secret.stream_seed(Some(Seat::P1), "library_shuffle", 0);
    let computed = json!({
        "schema": vectors["schema"],
        "run_secret": secret,
        "commitment": secret.commitment(),
        "game_id": {"0": zero.game_id, "1": one.game_id},
        "game_secret": {"0": zero.game_secret, "1": one.game_secret},
        "agent_seed": {
            "0:p0": zero.agent_seeds[0], "0:p1": zero.agent_seeds[1],
            "1:p0": one.agent_seeds[0], "1:p1": one.agent_seeds[1],
        },
        "canonical_sha256": {"value": sample, "sha256": Digest::of(Canonical::of(sample).unwrap().as_bytes())},
        "deck_id": {"decklist": rows, "deck_id": deck_id(&[rows[1].clone(), rows[0].clone()])},
        "domain_id": CardNameDomain::of(rows.iter().rev().chain(&rows)),
        "first_digest_chain_value": {"reset": reset, "d": chain.strip_prefix("sha256:")},
        "id_key_game_0": GameSecret(ids.0),
        "object_id_game_0": {
            "p0:card-17:z2": ids.visible(Seat::P0, card),
            "p1:card-17:z2": ids.visible(Seat::P1, card),
            "p0:card-17:z2:look:0": ids.hidden(Seat::P0, card, 0),
            "p0:card-17:z2:look:1": ids.hidden(Seat::P0, card, 1),
        },
        "stream_seed_game_0_first_8_bytes": {
            "spellbench/v2/rng:p1:library_shuffle:0": format!("{:016x}", first_word(stream)),
        },
    });
    assert_eq!(computed, vectors);
}

#[test]
fn given_the_goldens_replies_the_host_writes_them_byte_for_byte() {
    for (name, digest) in GAMES {
        let (project, text) = (Project::new(), golden(&format!("{name}.transcript.jsonl")));
        project.write("game.jsonl", &text);
        project
            .vetrun("as spellbench replay game.jsonl")
            .exits(0)
            .prints(&format!("sha256:{digest}"));
        assert_eq!(project.vetrun("as spellbench replay game.jsonl --transcript").stdout, text);
    }
}

/// Here nothing comes from the recorded requests: the host has only a config and the secret.
#[test]
fn a_tournament_of_the_goldens_players_gives_their_requests_and_digests() {
    for (name, digest) in GAMES {
        let text = golden(&format!("{name}.transcript.jsonl"));
        let rows = Vec::from_iter(text.lines().map(|row| row.parse::<Value>().unwrap()));
        let project = Project::new();
        let [p0, p1, engine] = replies_by_peer(&rows);
        project.write("engine.sh", script(&engine));
        let mut bots = Vec::from_iter([p0[0], p1[0]].map(|hello| {
            let (name, version) =
                (hello["bot"]["name"].as_str().unwrap(), &hello["bot"]["version"]);
            // One bot may have both seats, and learns which from `game_start`.
            let (start, p0, p1) = (script(&[hello, p0[1]]), script(&p0[2..]), script(&p1[2..]));
            let seated = format!("case $request in *'\"seat\":\"p0\"'*)\n{p0};;\n*)\n{p1};;\nesac");
            project.write(name, start + &seated);
            json!({"name": name, "version": version, "type": "subprocess", "command": ["sh", name]})
        }));
        bots.dedup();
        let reset = rows
            .iter()
            .map(|row| &row["message"])
            .find(|it| it["request_type"] == "reset")
            .unwrap();
        let deck = json!({"catalog_id": reset["seats"][0]["deck"]["catalog_id"]});
        let config = json!({
            "schema": "spellbench-tournament-config/v2", "tournament_dir": "out", "format": "pauper-bo1",
            "engine": {"command": ["sh", "engine.sh"]}, "decks": [deck, deck], "bots": bots,
            "pairs_per_matchup": 1, "stats_seed": 0, "include_self_play": bots.len() == 1,
        });
        project.write("config.json", config.to_string());
        project.write("secret", RunSecret(std::array::from_fn(|index| index as u8)).to_hex());
        let ran = project.vetrun("as spellbench run config.json --secret-file secret");
        assert!(project.read("out/matches.jsonl").contains(digest), "{ran}");

        let trial = project.trials()[0]["trial"].as_str().unwrap().to_owned();
        let stored = project.vetrun(&format!("as spellbench replay latest {trial} --transcript"));
        let timeless = |mut row: Value| {
            row.pointer_mut("/message/clock/remaining_ms").map(Value::take);
            row
        };
        let [stored, rows] =
            [stored.json_lines(), rows].map(|it| Vec::from_iter(it.into_iter().map(timeless)));
        assert_eq!(stored, rows);
    }
}

/// Those of p0, of p1 and of the engine.
fn replies_by_peer(rows: &[Value]) -> [Vec<&Value>; 3] {
    let (mut replies, mut peer) = ([const { Vec::new() }; 3], 0);
    let (mut greetings, mut farewells) = (0.., 0..);
    for pair in rows.chunks(2) {
        let request = &pair[0]["message"];
        peer = match request["request_type"].as_str().unwrap() {
            _ if pair[0]["dir"] == "host_to_engine" => 2,
            "hello" => greetings.next().unwrap(),
            "choose" => usize::from(request["decision"]["acting_seat"] == "p1"),
            "game_over" => farewells.next().unwrap(),
            _ => peer,
        };
        replies[peer].push(&pair[1]["message"]);
    }
    replies
}

/// Shell that reads a request and prints the next reply. It echoes the request's game, since
/// preflight has one of its own.
fn script(replies: &[&Value]) -> String {
    const READ: &str =
        r#"read -r request || exit; game=${request#*game_id\":\"}; game=${game%%\"*}"#;
    let answer = |reply: &&Value| {
        let reply = reply.to_string().replace("g-f67d7fe78c792984", "$game");
        format!("{READ}\ncat <<END\n{reply}\nEND\n")
    };
    replies.iter().map(answer).collect()
}
