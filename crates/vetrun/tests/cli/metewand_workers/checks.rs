//! `check --workers`, the Python helper and the example.

use serde_json::json;

use super::lives;
use crate::support::{Project, repository};

const CHECK: &str = "as metewand check --workers --output json";

#[test]
fn every_worker_is_greeted_and_none_is_put_to_work() {
    let project = Project::benchmark("", &[("good", "")]);
    let report = project.vetrun(CHECK).exits(0).json()["data"].take();
    assert_eq!(report["worker_launches"], 3);
    let case = json!({"problem": "sum", "case_index": 0, "metrics": {"absolute_error": 0}});
    assert_eq!(report["reference_cases"], json!([case]));
    assert_eq!(lives(&project, "dataset_materializer"), ["hello shutdown"]);
    assert_eq!(lives(&project, "implementation"), ["hello shutdown"]);
}

#[test]
fn a_reference_may_be_data_an_envelope_or_a_folder() {
    let project = Project::benchmark("", &[("good", "")]);
    project.write("exact/data.json", r#"{"values": [6]}"#);
    project.write(
        "answer/result.json",
        r#"{"schema_version": 1, "data": {"answer": 8}, "files": []}"#,
    );
    project.write("zero.json", r#"{"schema_version": 1, "data": {"absolute_error": 0.0}}"#);
    let cases = "reference-cases:
  - {dataset: exact, result: answer, expected-metrics: zero.json}
  - {dataset: data.json, result: {answer: 9}, expected-metrics: {absolute_error: 1}, expected-verdict: not_reached}";
    project.edit("problem.yaml", "reference-cases:", cases);
    let report = project.vetrun(CHECK).exits(0).json();
    assert_eq!(report["data"]["reference_cases"].as_array().unwrap().len(), 3);
}

#[test]
fn a_worker_that_is_not_as_declared_fails_the_check() {
    for (file, old, new, cause) in [
        ("reference/metrics.json", "0", "1", r#"gave the metrics {"absolute_error":0}, and not"#),
        ("reference/result.json", "8", "9", "the verdict `not_reached`, and not `reached`"),
        ("worker.py", r#"["one_shot"]"#, "[]", "lack `one_shot`"),
        (
            "worker.py",
            r#"request["worker_id"]"#,
            r#"request["worker_id"][:-8] + "0" * 8"#,
            "`worker_id`",
        ),
    ] {
        let project = Project::benchmark("", &[("good", "")]);
        project.edit(file, old, new);
        let ran = project.vetrun(CHECK).exits(3).tells(cause);
        assert_eq!(ran.json()["data"]["code"], "worker_check_failed");
    }
}

#[test]
fn the_example_solves_in_both_languages_and_catches_a_sloppy_solver() {
    let project = Project::example("least-squares");
    let helper = repository().join("crates/vetrun-bench/src/worker/python/vetrun_worker.py");
    assert_eq!(project.read("vetrun_worker.py"), std::fs::read_to_string(helper).unwrap());
    project.vetrun(CHECK).exits(0);
    project.edit("metewand.yaml", "measurement-repetitions: 10", "measurement-repetitions: 2");
    project.vetrun("run metewand.yaml").exits(0).prints("python-cg").prints("c-qr");

    project.edit("metewand.yaml", "default: 1.0e-10", "default: 0.1");
    project.edit("metewand.yaml", "[python-cg, c-qr]", "[python-cg]");
    project.edit("metewand.yaml", "python-cg:", "python-cg:\n    protocol-transport: stdio");
    project.edit(
        "conjugate_gradients.py",
        "iterations = 0",
        "iterations = 0; print('noise', flush=True)",
    );
    project.vetrun("run metewand.yaml").exits(1).prints("completion_target_not_reached");
}
