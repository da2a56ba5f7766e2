//! The runner protocol, held to Waza's published schemas and vectors.

#[path = "../support/runner.rs"]
mod runner;

use std::collections::BTreeSet;
use std::fs;

use fastrand::Rng;
use runner::*;
use serde_json::{Value, json};
use vetrun_dialects::WazaIdentity;
use vetrun_model::{Player, Reply, Request, ScriptedServer};

use crate::support::{Project, Ran, assert_valid};
use crate::{contract, given, with_pinned_agents};

const TERMINAL: &str = "runner-terminal-1.0.schema.json";

fn corpus(path: &str) -> String {
    fs::read_to_string(given("INTEROP_CORPUS").join("waza").join(path)).unwrap()
}

fn vectors(name: &str) -> Vec<Value> {
    serde_json::from_str(&corpus(&format!("vectors/{name}.json"))).unwrap()
}

fn schema(name: &str) -> String {
    corpus(&format!("schemas/runner/runner-{name}-1.0.schema.json"))
}

/// The receipt's schema refers to the negotiation's, which is put in its place.
fn receipt_schema() -> String {
    let [mut unit, negotiation] =
        ["unit", "negotiation-response"].map(|name| schema(name).parse::<Value>().unwrap());
    unit["properties"]["compatibility"] = negotiation;
    unit.to_string()
}

#[test]
fn all_forty_identities_are_reproduced() {
    let (project, admitted) = (Project::new(), vectors("producer-identities"));
    let all = [vectors("identity-vectors"), admitted.clone()].concat();
    assert_eq!(all.len(), 40);
    for vector in all {
        let identity = WazaIdentity::of_request(vector["request"].to_string().as_bytes());
        assert_eq!(json!(identity), vector["identity"], "{}", vector["name"]);
    }
    for vector in admitted {
        let receipt = send(&project, "validate", &vector["request"]).exits(0).json();
        assert_valid(&receipt_schema(), &receipt);
        assert_eq!(receipt["identity"], vector["identity"]);
        assert_eq!(
            envelope(&send(&project, "run", &vector["request"]))["identity"],
            vector["identity"]
        );
    }
}

#[test]
fn each_negotiation_vector_is_reproduced() {
    let project = Project::new();
    assert_valid(&schema("capabilities"), &project.vetrun("as waza runner capabilities").json());
    let vectors = vectors("negotiation");
    assert_eq!(vectors.len(), 7);
    for vector in vectors {
        let offer = json!({
            "schema_version": "1.0",
            "versions": vector["versions"],
            "required_capabilities": vector["required"],
            "optional_capabilities": vector["optional"],
        });
        let ran = send(&project, "negotiate", &offer);
        let reply = ran.json();
        assert_valid(&schema("negotiation-response"), &reply);
        let agreed = &reply["negotiation"];
        assert_eq!(
            json!([
                ran.code,
                reply["status"],
                agreed["version"].as_str().unwrap_or_default(),
                agreed["selected_capabilities"],
                agreed["unavailable_optional_capabilities"]
            ]),
            json!(["exit", "status", "version", "selected", "unavailable"].map(|key| &vector[key]))
        );
    }
}

#[test]
fn each_ending_fits_the_contract() {
    let mut codes = BTreeSet::new();
    for (ran, _) in endings(&with_stand_in_copilot()) {
        assert_valid(&contract(TERMINAL), &envelope(&ran));
        codes.extend(ran.code);
    }
    assert_eq!(Vec::from_iter(codes), [0, 1, 2, 3, 4, 5, 6]);
}

fn mangle_bytes(mut bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
    let pieces = [
        "\"", "\\u0000", "\\ud800", "[", "}", ",", "\n", ": ", "&a ", "!x ", "- ", "1e9", "\0", "é",
    ];
    let start = random.usize(..bytes.len());
    let end = bytes.len().min(start + random.usize(..12));
    let new = match random.u8(..4) {
        0 => Vec::new(),
        1 => vec![random.u8(..)],
        2 => bytes[start..end].repeat(random.usize(2..600)),
        _ => random.choice(pieces).unwrap().into(),
    };
    bytes.splice(start..end, new);
    bytes
}

fn mangle(mut request: Value, random: &mut Rng) -> Vec<u8> {
    let places = "/schema_version /versions /versions/0 /required_capabilities /required_capabilities/1 \
        /optional_capabilities /run_key /selection /selection/task /selection/trial /selection/attempt \
        /input /input/shard /input/eval /timeout_ms /allow_paid_execution";
    let values = json!([
        null,
        true,
        0,
        1,
        2.0,
        1.5,
        -1,
        2_147_483_648_u64,
        86_400_001,
        "",
        "2.0",
        "a",
        "a\n",
        "k".repeat(129),
        [],
        ["a"],
        ["a", "a"],
        ["shard-a", "selected", 1, 1],
        {}
    ]);
    match random.u8(..3) {
        0 => return mangle_bytes(request.to_string().into_bytes(), random),
        1 => {
            let place = random.choice(Vec::from_iter(places.split(' '))).unwrap();
            request =
                with(request, place, random.choice(values.as_array().unwrap()).unwrap().clone());
        }
        _ => {
            let source = &mut request["input"][random.choice(["eval", "task"]).unwrap()];
            let mangled = mangle_bytes(source.as_str().unwrap().into(), random);
            *source = String::from_utf8_lossy(&mangled).into();
        }
    }
    request.to_string().into_bytes()
}

#[test]
fn a_mangled_request_gets_one_valid_envelope_with_the_exit_code() {
    let [terminal, receipt, shape] = [contract(TERMINAL), receipt_schema(), schema("request")]
        .map(|schema| jsonschema::validator_for(&schema.parse().unwrap()).unwrap());
    let sound: Value = corpus("vectors/unit-request.json").parse().unwrap();
    let (project, mut random, mut codes) = (Project::new(), Rng::with_seed(1), BTreeSet::new());
    for round in 0..600 {
        let request = mangle(sound.clone(), &mut random);
        let shown = String::from_utf8_lossy(&request);
        let ran = Ran::of(feed(start(&project, "run"), &request));
        let envelope = envelope(&ran);
        assert!(terminal.is_valid(&envelope) && ran.code != Some(2), "{shown}{ran}");
        // What is called a bad shape is what the published schema calls so.
        let fits = serde_json::from_slice(&request).is_ok_and(|json| shape.is_valid(&json));
        assert_eq!(envelope["diagnostics"][0]["code"] != "invalid_request", fits, "{shown}{ran}");
        if round % 4 == 0 {
            let validated = Ran::of(feed(start(&project, "validate"), &request));
            assert!(receipt.is_valid(&validated.json()), "{shown}{validated}");
            assert_eq!(validated.json()["identity"], envelope["identity"]);
        }
        codes.extend(ran.code);
    }
    assert!(codes.is_superset(&[0, 1, 5, 6].into()), "{codes:?}");
}

struct Greeter;

impl Player for Greeter {
    fn answer(&mut self, request: &Request) -> Result<Reply, u16> {
        let asked = request.user_texts().concat();
        match asked.contains("Greet me.") {
            true => Ok(Reply { text: "Hello there.".to_owned(), ..Reply::default() }),
            false => Err(401),
        }
    }
}

#[test]
fn the_copilot_profile_runs_on_the_real_cli() {
    let server = ScriptedServer::start().unwrap();
    let stage = server.stage(Greeter);
    let project = with_pinned_agents(Project::new())
        .env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", stage.url))
        .env("COPILOT_PROVIDER_API_KEY", "not-a-real-key");
    for (prompt, expected) in [
        ("Greet me.", "0 success none valid 1 passed"),
        ("Refuse me.", "2 infrastructure_failure execution valid 1 error infrastructure_failure"),
    ] {
        let mut request = for_copilot(prompt);
        let eval = EVAL.replace("mock", "copilot-sdk").replace("model: m", "model: gpt-5.4");
        request["input"]["eval"] = format!("{eval}  reasoning_effort: low\n").into();
        let ran = send(&project, "run", &request);
        assert_eq!(summary(&ran), expected, "{ran}");
        assert_valid(&contract(TERMINAL), &ran.json());
        assert_eq!(ran.json()["observation"]["execution_mode"], "copilot");
    }
    assert_eq!(project.survivors(), []);
}
