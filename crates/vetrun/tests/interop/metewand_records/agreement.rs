//! The two sets of schemas give the same verdicts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{JUDGES, Judges, assert_fits, read};
use crate::given;
use crate::support::repository;

/// Where ours refuse a value that theirs let through, and that no run could have written.
const STRICTER: [(&str, &str); 3] = [
    ("machine-output", "/data/benchmark"),
    ("machine-output", "/data/manifest_hash"),
    ("machine-output", "/data/reference_cases/0/case_index"),
];

fn verdicts(name: &str, document: &Value) -> (bool, bool) {
    let Judges { ours, theirs } = &JUDGES[name];
    (ours.validate(&document.to_string()).is_ok(), theirs.is_valid(document))
}

/// The corpus's documents, each with its schema and whether the corpus accepts it.
fn fixtures() -> Vec<(&'static str, Value, bool)> {
    let corpus = given("INTEROP_CORPUS").join("metewand");
    let files = [
        ("manifest", "fixtures/manifest/v1/complete.yaml"),
        ("manifest", "examples/fixed-dataset/metewand.yaml"),
        ("manifest", "observed-0.3.0/plan-only/metewand.yaml"),
        ("problem-contract", "fixtures/problem-contract/v1/complete.yaml"),
        ("problem-contract", "examples/fixed-dataset/problem.yaml"),
        ("machine-output", "observed-0.3.0/plan-only/check.json"),
    ];
    let mut fixtures = Vec::from(files.map(|(name, path)| (name, read(&corpus.join(path)), true)));
    let golden = read(&corpus.join("fixtures/worker-protocol/v1/golden.json"));
    let mut add = |frame: &Value, is_valid| {
        let message = serde_json::from_str(frame.as_str().unwrap()).unwrap();
        fixtures.push(("worker-protocol-message", message, is_valid));
    };
    for session in golden["sessions"].as_array().unwrap() {
        for exchange in session["exchanges"].as_array().unwrap() {
            add(&exchange["request"], exchange["request_valid"] == true);
            add(&exchange["response"], true);
        }
    }
    golden["responses"].as_array().unwrap().iter().for_each(|it| add(&it["frame"], true));
    fixtures
}

fn examples() -> Vec<(&'static str, Value)> {
    let of = |name: &'static str| {
        let path = repository().join(format!("crates/vetrun-schemas/tests/examples/{name}.json"));
        let accepted = read(&path)["accepted"].as_array().unwrap().clone();
        accepted.into_iter().map(move |document| (name, document))
    };
    JUDGES.keys().copied().flat_map(of).collect()
}

#[test]
fn the_corpus_fixtures_are_judged_as_the_corpus_judges_them() {
    let fixtures = fixtures();
    assert_eq!(fixtures.iter().filter(|(.., is_valid)| !is_valid).count(), 2);
    for (name, document, is_valid) in fixtures {
        assert_eq!(verdicts(name, &document), (is_valid, is_valid), "{name}: {document}");
    }
    let plan = given("INTEROP_CORPUS").join("metewand/observed-0.3.0/plan-only/plan.json");
    assert_fits("machine-output", &read(&plan));
}

/// Every document that differs from `value` in one place, with the pointer to that place.
fn slips(value: &Value) -> Vec<(String, Value)> {
    let mut here = vec![Value::Null, json!("")];
    let mut below = Vec::new();
    match value {
        Value::Object(fields) => {
            let mut more = value.clone();
            more["stray"] = 1.into();
            here.extend([more, json!({})]);
            for (key, field) in fields {
                let mut fewer = fields.clone();
                fewer.remove(key);
                below.push((format!("/{key}"), fewer.into()));
                below.extend(slips(field).into_iter().map(|(place, slip)| {
                    let mut changed = value.clone();
                    changed[key] = slip;
                    (format!("/{key}{place}"), changed)
                }));
            }
        }
        Value::Array(items) => {
            here.extend([json!([]), items.iter().chain(items.first()).cloned().collect()]);
            for (index, item) in items.iter().enumerate() {
                below.extend(slips(item).into_iter().map(|(place, slip)| {
                    let mut changed = value.clone();
                    changed[index] = slip;
                    (format!("/{index}{place}"), changed)
                }));
            }
        }
        Value::Bool(flag) => here.push(json!(!flag)),
        Value::Number(_) => here.extend([json!(-1), json!(0), json!(1.5), json!(1_u64 << 53)]),
        _ => here.extend([json!("../x"), json!(1)]),
    }
    here.into_iter().map(|slip| (String::new(), slip)).chain(below).collect()
}

#[test]
fn every_slip_in_a_fixture_or_an_example_is_judged_alike() {
    let accepted = fixtures().into_iter().filter(|(.., is_valid)| *is_valid);
    let (mut judged, mut disagreements) = (0, BTreeSet::new());
    for (name, document) in accepted.map(|(name, document, _)| (name, document)).chain(examples()) {
        assert_fits(name, &document);
        for (place, slip) in slips(&document) {
            judged += 1;
            let (ours, theirs) = verdicts(name, &slip);
            // Our catalog takes a `format` for an annotation.
            let is_format = ["_at", "/url"].iter().any(|end| place.ends_with(end))
                && slip.pointer(&place).is_some_and(Value::is_string);
            if ours != theirs && !is_format && (ours || !STRICTER.contains(&(name, place.as_str())))
            {
                let value = slip.pointer(&place).map_or("absent".to_owned(), Value::to_string);
                disagreements.insert(format!("{name} {place} = {value:.40}: ours say {ours}"));
            }
        }
    }
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    assert!(judged > 5000, "{judged}");
    println!("{judged} documents");
}
