use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::canonical;

use super::{ask, assert_fit, data, items, mixed_run, refused, text, with};
use crate::support::Project;

const EXPORT: &str = "export --output-dir ../out";

fn lines(project: &Project, path: &str) -> Value {
    let read = |line: &str| {
        let value = serde_json::from_str(line).unwrap();
        assert_eq!(canonical::to_string(&value), line);
        value
    };
    Value::Array(project.read(path).lines().map(read).collect())
}

#[test]
fn every_candidate_attempt_and_observation_is_a_record() {
    let project = mixed_run();
    project.write("../out/index.jsonl", "stale");
    let receipt =
        ask(&project, &format!("{EXPORT} --destination ../all --rebuild-index")).exits(0).json();
    let (records, rows) =
        (lines(&project, "../out/index.jsonl"), lines(&project, "../all/results.jsonl"));
    assert_fit("export-output", [&receipt]);
    assert_fit("export-record", items(&records));
    assert_fit("export-row", items(&rows));
    let manifest: Value = serde_json::from_str(&project.read("../all/export.json")).unwrap();
    assert_eq!(
        (&receipt["data"]["records"], &receipt["data"]["manifest"]),
        (&json!(10), &manifest)
    );
    let hash = Digest::of(project.read("../all/results.jsonl").as_bytes());
    assert_eq!(manifest["files"], json!({"results.jsonl": hash}));
    assert_eq!(manifest["metric_schemas"], json!(["schemas/metrics.json"]));

    let invalid = with(&rows, "failure_code", "invalid_result");
    assert_eq!((text(&invalid["outcome"]), &invalid["valid"]), ("invalid", &json!(false)));
    let crashed = with(&rows, "failure_code", "implementation_crash");
    assert_eq!((&crashed["valid"], &crashed["evaluation_time_ns"]), (&Value::Null, &Value::Null));
    assert_eq!(rows[0]["compatibility"]["unclassified_record"], rows[0]["id"]);
    let [right, wrong] = ["reached", "not_reached"].map(|it| with(&rows, "completion", it));
    assert_eq!([&right["selected"], &wrong["selected"], &wrong["valid"]], [true, false, true]);
    assert_eq!(
        (text(&wrong["metric_name"]), &wrong["metric_value"]),
        ("/absolute_error", &json!(1))
    );
    assert_eq!(right["timed_wall_time_ns"], right["timing"]["timed_wall_time_ns"]);
    let conditions = Digest::of(&canonical::to_vec(&wrong["compatibility"]));
    assert_eq!(right["compatibility_id"], format!("export-v1:{conditions}"));

    // Two selectors are a union, and the index stays whole.
    let index = project.read("../out/index.jsonl");
    let ids = format!("--id {} --id {}", text(&wrong["id"]), text(&crashed["logical_slot_id"]));
    data(&project, &format!("{EXPORT} --destination ../some --rebuild-index {ids}"));
    let some = lines(&project, "../some/results.jsonl");
    let of_both =
        |row: &&Value| [wrong, crashed].iter().any(|it| it["candidate_id"] == row["candidate_id"]);
    assert_eq!(Vec::from_iter(items(&some)), Vec::from_iter(items(&rows).iter().filter(of_both)));
    assert_eq!(project.read("../out/index.jsonl"), index);
}

#[test]
fn a_csv_cell_is_canonical_json_or_plain_text_and_never_a_formula() {
    let project = Project::benchmark("", &[("right", "")]);
    let more = r#"metrics.update({"a/~b": {"z": [1.50], "e": {}, "N": None}, "=t": "=1+1,\n\x1b", "gap": -1e-7})"#;
    let write = r#"write(request["metrics_path"]"#;
    project.edit("worker.py", write, &format!("{more}; {write}"));
    fs::rename(project.path("schemas/metrics.json"), project.path("=metrics.json")).unwrap();
    project.edit("problem.yaml", "schemas/metrics.json", "=metrics.json");
    data(&project, "run --output-dir ../out");
    assert!(
        !project.vetrun("as metewand status --output-dir ../out").exits(0).stdout.contains('\x1b')
    );
    assert_eq!(data(&project, &format!("{EXPORT} --destination ../table --format csv"))["rows"], 8);

    let table = project.read("../table/results.csv");
    assert_eq!(table.matches("\r\n").count(), 9);
    let header = table.lines().next().unwrap();
    assert_eq!(header.split(',').count(), 43);
    assert!(
        header.starts_with("schema_version,record_type,id,")
            && header.ends_with(",provenance,evidence")
    );
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let rows: Vec<HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    let metrics = rows.iter().map(|row| format!("{} {}", row["metric_name"], row["metric_value"]));
    let expected = [
        " null",
        " null",
        r#"/=t "=1+1,\n\u001b""#,
        "/a~1~0b/N null",
        "/a~1~0b/e {}",
        "/a~1~0b/z [1.5]",
        "/absolute_error 0",
        "/gap -1e-7",
    ];
    assert_eq!(Vec::from_iter(metrics), expected);
    assert_eq!(
        [&rows[0]["retry_index"], &rows[0]["timing"], &rows[2]["metric_unit"]],
        ["", "", ""]
    );
    assert_eq!(
        [&rows[2]["metric_schema"], &rows[2]["timing_scope"]],
        ["./=metrics.json", "prepare_and_execute"]
    );
    let is_formula =
        |cell: &String| cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    assert!(!rows.iter().flat_map(HashMap::values).any(is_formula));
}

#[test]
fn an_export_that_is_refused_leaves_nothing_and_replaces_nothing() {
    let project = Project::benchmark("", &[("right", "")]);
    data(&project, "run --output-dir ../out");
    fs::create_dir(project.path("empty")).unwrap();
    std::os::unix::fs::symlink("elsewhere", project.path("../out/index.jsonl")).unwrap();
    let names =
        || [".", "../out"].map(|folder| fs::read_dir(project.path(folder)).unwrap().count());
    let before = names();
    for (flags, exit, code) in [
        ("", 2, "missing_export_destination"),
        ("--destination new --format xml", 2, "invalid_export_format"),
        ("--destination new --format json", 2, "unsupported_operation"),
        ("--destination new --id right", 4, "export_id_not_found"),
        ("--destination new --rebuild-index", 2, "invalid_export_destination"),
        ("--destination ../out/artifacts/new", 2, "invalid_export_destination"),
        ("--destination empty", 74, "export_write_failed"),
        ("--destination no/parent", 74, "export_write_failed"),
    ] {
        refused(&project, &format!("{EXPORT} {flags}"), exit, code);
    }
    assert_eq!(names(), before);
}
