use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Count, Fraction, Located, Reader, TimeLimit};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sample {
    title: Option<Located<String>>,
    trials: Option<Count>,
    timeout: Option<TimeLimit>,
    share: Option<Fraction>,
    steps: Vec<Step>,
    free: BTreeMap<String, Value>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Step {
    Say(String),
    Write { path: String },
}

fn read(text: &str) -> (Option<Sample>, String) {
    let mut reader = Reader::default();
    let sample = reader.yaml_text(Path::new("s.yaml"), text.to_owned());
    let (Ok(((), problems)) | Err(problems)) = reader.finish(Some(()));
    (sample, problems.to_string())
}

/// Each problem as `line:column cause`.
fn diagnose(text: &str) -> Vec<String> {
    let report = read(text).1;
    let lines: Vec<&str> = report.lines().collect();
    let brief = |pair: &[&str]| Some(format!("{} {}", pair[1].split_once("s.yaml:")?.1, pair[0]));
    lines.windows(2).filter_map(brief).collect()
}

#[test]
fn every_problem_is_reported_once_and_the_rest_is_read() {
    let text = "titel: é\ntrials: 0\nsteps:\n- sai: a\n- write: {path: []}\n- say: b\ntimeout: 5\n";
    assert_eq!(
        diagnose(text),
        [
            "1:1 error: unknown key `titel`",
            "2:9 error: this cannot be 0",
            "4:3 error: unknown key `sai`",
            "5:17 error: expected text, found a list",
            "7:10 error: `5` has no unit",
        ]
    );
    let sample = read(text).0.unwrap();
    assert_eq!(sample.title.unwrap().value, "é");
    assert_eq!(sample.steps, [Step::Say("a".into()), Step::Say("b".into())]);
}

#[test]
fn a_mistyped_key_beside_the_right_one_costs_nothing_else() {
    let text = "titel: a\ntitle: b\ntrials: 0\n";
    assert_eq!(diagnose(text), ["1:1 error: unknown key `titel`", "3:9 error: this cannot be 0"]);
    assert_eq!(read(text).0.unwrap().title.unwrap().value, "b");
}

#[test]
fn text_is_kept_as_written() {
    for written in ["2.10", "007", "yes", "true", "1e3"] {
        assert_eq!(read(&format!("title: {written}")).0.unwrap().title.unwrap().value, written);
    }
}

#[test]
fn untyped_values_follow_the_core_schema() {
    let free = read("free: {a: [1, -2, 0.5, true, yes, '3', ~, nan]}").0.unwrap().free;
    assert_eq!(free["a"], json!([1, -2, 0.5, true, "yes", "3", null, "nan"]));
}

#[test]
fn quantities_are_read_as_people_write_them() {
    for written in ["90s", "1m30s", "1.5 min", "90 Seconds", "1m 30s"] {
        let timeout = read(&format!("timeout: {written}")).0.unwrap().timeout.unwrap();
        assert_eq!(timeout.get().as_secs(), 90, "{written}");
    }
    for written in ["0.57", "57%", "57 %", ".57"] {
        assert_eq!(read(&format!("share: {written}")).0.unwrap().share.unwrap().get(), 0.57);
    }
    assert_eq!(diagnose("share: 0,8"), ["1:8 error: `0,8` is not a share from 0 to 1"]);
}

#[test]
fn aliases_and_merges_work() {
    let free = read("free: {a: &a {x: 1, y: 2}, b: {<<: *a, y: 3}}").0.unwrap().free;
    assert_eq!(free["b"], json!({"x": 1, "y": 3}));
}

#[test]
fn what_yaml_would_silently_drop_is_named() {
    assert_eq!(diagnose("title: a\ntitle: b"), ["2:1 error: `title` is given twice"]);
    assert!(diagnose("title: ! grep x")[0].contains("as a tag"));
    assert!(diagnose("title: fixes #41")[0].contains("warning: the value ends here"));
    assert!(diagnose("title: a\n---\ntitle: b")[0].contains("a second document"));
    assert!(diagnose("steps:\n- say: a\n  write: {path: b}")[0].contains("only one key"));
    assert!(diagnose("title: a # a remark").is_empty());
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let mut bomb = String::from("free:\n  a0: &a0 [x]\n");
    for level in 1..30 {
        let aliases = vec![format!("*a{}", level - 1); 9].join(", ");
        bomb += &format!("  a{level}: &a{level} [{aliases}]\n");
    }
    assert!(diagnose(&bomb)[0].contains("aliases written out"));
    let deep = format!("free: {{a: {}{}}}", "[".repeat(100), "]".repeat(100));
    assert!(diagnose(&deep)[0].contains("nested more than 64"));
}

#[test]
fn mangled_text_gives_a_value_or_a_problem() {
    let clean =
        "title: &t é\ntrials: 3\nsteps:\n- say: *t\n- write: {path: \"x\"}\nfree: {a: [1]}\n";
    let noise: Vec<char> = "\n\r\t :-[]{}&*!|>'\"#é\0\u{feff}a".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let mut text: Vec<char> = clean.chars().collect();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..text.len());
            text.splice(at..at + random.usize(..2), random.choice(noise.iter().copied()));
        }
        let (sample, problems) = read(&String::from_iter(&text));
        assert!(sample.is_some() || problems.contains("error"), "{text:?}");
    }
}
