//! What each assertion takes, and what it does not.

use serde_json::{Value, json};

use super::{equals, exit, project};
use crate::support::{Project, Ran};

/// Makes a case of each assertion. The first list must pass, and the second fail by its own type.
#[track_caller]
fn sorts(project: &Project, script: &str, rest: Value, [holding, failing]: [Value; 2]) {
    let mut expected = Vec::new();
    for (group, assertions) in [("fails", failing), ("holds", holding)] {
        for (assertion, number) in assertions.as_array().unwrap().iter().zip(10..) {
            let id = format!("{group}-{number}");
            project.staged_case(&id, script, json!([assertion]), rest.clone());
            let kind = assertion["type"].as_str().unwrap();
            expected.push(if group == "holds" { id } else { format!("{id} {kind}") });
        }
    }
    project.sm("").exits(1).has(&Vec::from_iter(expected.iter().map(String::as_str)));
}

#[test]
fn every_comparator_is_applied() {
    let script = r#"echo '{"n": 5, "s": "é1", "z": null, "o": {"a": [1.0], "b": 2}}'"#;
    let holding = json!([
        {"type": "json-path", "path": "$.n", "equals": 5.0, "greaterThan": 4, "lessThan": 6, "matches": "^5$"},
        {"type": "json-path", "path": "$.s", "matches": "^é(?=\\d)"},
        equals("$.z", Value::Null),
        equals("$.o", json!({"b": 2, "a": [1]})),
        equals("$.o.a.length", 1),
    ]);
    let failing = json!([
        {"type": "json-path", "path": "$.n", "equals": 5, "greaterThan": 5},
        {"type": "json-path", "path": "$.n", "greaterThan": 4, "lessThan": 5},
        {"type": "json-path", "path": "$.n", "equals": 5, "matches": "never"},
        {"type": "json-path", "path": "$.s", "lessThan": 9},
        {"type": "json-path", "path": "$.none", "matches": ""},
        equals("$.none", Value::Null),
        equals("$.n", "5"),
        equals("$.o", json!({"b": 2})),
        equals("$..n", 5),
    ]);
    sorts(&project(), script, json!({}), [holding, failing]);
}

#[test]
fn streams_are_read_whole() {
    let project = project();
    project.write("suite/fixtures/line.txt", "{\"k\": 1, \"v\": 2}\n");
    project.write("suite/fixtures/other.txt", "{\"k\": 1, \"v\": 2}\r\n");
    let script = r#"printf '{"k": 1, "v": 1}\n\n7\n{"k": 1, "v": 2}\n'
        printf 'a\n\303' >&2; sleep 0.05; printf '\251\n' >&2; exit 3"#;
    let holding = json!([
        exit(3),
        {"type": "ndjson-line", "match": {"v": 2}},
        {"type": "ndjson-line", "match": {"k": 1}, "path": "$.v", "equals": 1},
        {"type": "ndjson-line", "match": {"v": 2}, "equals": {"k": 1, "v": 2}},
        {"type": "stderr-matches", "pattern": "^a\\né"},
        {"type": "stdout-contains-verbatim", "fixture": "line.txt"},
    ]);
    let failing = json!([
        exit(0),
        equals("$.k", 1),
        {"type": "ndjson-line", "match": {"v": 3}},
        {"type": "ndjson-line", "match": {"k": 1}, "path": "$.v", "equals": 2},
        {"type": "ndjson-line", "match": {"k": 1}, "equals": 9},
        {"type": "ndjson-line", "match": {"k": 1}, "path": "$.v"},
        {"type": "stderr-matches", "pattern": "^é"},
        {"type": "stdout-contains-verbatim", "fixture": "other.txt"},
    ]);
    sorts(&project, script, json!({}), [holding, failing]);
}

#[test]
fn a_line_that_is_not_json_fails_even_after_the_match() {
    let project = project();
    project.case(
        "a",
        r#"echo '{"k": 1}'; echo oops"#,
        json!([{"type": "ndjson-line", "match": {"k": 1}}]),
    );
    project.sm("").has(&["a ndjson-line"]).prints("line 2 of stdout is not JSON");
}

#[test]
fn what_was_dropped_of_a_long_stderr_cannot_be_told() {
    let project = project();
    let script = "echo first >&2; seq 500000 >&2";
    for (id, pattern) in [("end", "500000"), ("start", "first"), ("anchor", "^[^f]")] {
        project.case(id, script, json!([{"type": "stderr-matches", "pattern": pattern}]));
    }
    project.vetrun(super::RUN).exits(3);
    assert_eq!(project.outcomes(), ["anchor/1 unknown", "end/1 passed", "start/1 unknown"]);
}

#[test]
fn no_path_or_link_leaves_its_root() {
    let project = project();
    project.write("suite/fixtures/start/given.txt", "root");
    project.write("suite/outside.txt", "root");
    project.write("suite/schemas/any.schema.json", "{}");
    project.write("suite/any.schema.json", "{}");
    project.link("suite/fixtures/leaves.txt", "../outside.txt");
    project.link("suite/schemas/leaves.schema.json", "../any.schema.json");
    let script = "mkdir d; ln -s ../given.txt d/in; ln -s /etc/passwd out; ln -s .. up; echo 1";
    let holding = json!([
        {"type": "file-exists", "path": "d"},
        {"type": "file-exists", "path": "d/../given.txt"},
        {"type": "file-contains-verbatim", "path": "d/in", "fixture": "start/given.txt"},
        {"type": "stdout-matches-schema", "schema": "schemas/any.schema.json"},
    ]);
    let failing = json!([
        {"type": "file-exists", "path": "*.txt"},
        {"type": "file-exists", "path": ".."},
        {"type": "file-exists", "path": "/etc/passwd"},
        {"type": "file-exists", "path": "out"},
        {"type": "file-exists", "path": "up"},
        {"type": "file-contains-verbatim", "path": "out", "fixture": "start/given.txt"},
        {"type": "file-contains-verbatim", "path": "d", "fixture": "start/given.txt"},
        {"type": "file-contains-verbatim", "path": "given.txt", "fixture": "../outside.txt"},
        {"type": "file-contains-verbatim", "path": "given.txt", "fixture": "leaves.txt"},
        {"type": "stdout-matches-schema", "schema": "../any.schema.json"},
        {"type": "stdout-matches-schema", "schema": "leaves.schema.json"},
    ]);
    sorts(&project, script, json!({"fixture": "start"}), [holding, failing]);
}

#[test]
fn a_case_file_stays_in_its_scope() {
    let project = project();
    project.case("own", "true", json!([exit(0)]));
    for file in ["suite/kept.json", "outside.json"] {
        project.write(file, super::case("linked", "true", json!([exit(0)]), json!({})));
    }
    project.link("suite/cases/in.json", "../kept.json");
    project.link("suite/cases/out.json", "../../outside.json");
    let ran = project.sm("").exits(1).prints("leads out of");
    ran.has(&["linked", "suite/cases/out.json runtime-error", "own"]);
}

#[test]
fn schemas_refer_to_each_other_offline() {
    let project = project();
    for (name, schema) in [
        (
            "list",
            json!({"$id": "https://example.test/v1/list.json", "items": {"$ref": "in/job.json"}}),
        ),
        (
            "in/job",
            json!({"$id": "https://example.test/v1/in/job.json", "required": ["at"], "x-note": 1,
            "$defs": {"A b": {"type": "array"}}, "properties": {"at": {"format": "date-time"}}}),
        ),
        ("plain", json!({"items": {"$ref": "in/closed.schema.json"}})),
        (
            "in/closed",
            json!({"allOf": [{"properties": {"at": {}}}], "unevaluatedProperties": false}),
        ),
        ("dangling", json!({"$ref": "https://example.test/v1/none.json"})),
        ("unsound", json!({"required": "at"})),
    ] {
        project.write(&format!("schemas/{name}.schema.json"), schema.to_string());
    }
    let script = r#"echo '[{"at": "2026-01-02T03:04:05Z"}]'; echo '[{"at": "soon", "b": 1}]' >bad; echo [] >none"#;
    let holding = json!([
        {"type": "stdout-matches-schema", "schema": "list.schema.json"},
        {"type": "stdout-matches-schema", "schema": "plain.schema.json"},
        {"type": "stdout-matches-schema", "schema": "in/job.schema.json", "each": true},
        {"type": "file-matches-schema", "path": "none", "schema": "in/job.schema.json", "schemaPointer": "/$defs/A b"},
    ]);
    let failing = json!([
        {"type": "file-matches-schema", "path": "bad", "schema": "list.schema.json"},
        {"type": "file-matches-schema", "path": "bad", "schema": "plain.schema.json"},
        {"type": "file-matches-schema", "path": "none", "schema": "in/job.schema.json", "each": true},
        {"type": "file-matches-schema", "path": "absent", "schema": "list.schema.json"},
        {"type": "stdout-matches-schema", "schema": "in/job.schema.json", "schemaPointer": "/$defs/None"},
        {"type": "stdout-matches-schema", "schema": "none.schema.json"},
        {"type": "stdout-matches-schema", "schema": "dangling.schema.json"},
        {"type": "stdout-matches-schema", "schema": "unsound.schema.json"},
    ]);
    sorts(&project, script, json!({}), [holding, failing]);
}

#[test]
fn parallel_processes_share_a_workspace_and_overlap() {
    let script = r#"touch here-$$; until [ $(ls here-* | wc -l) = 3 ]; do sleep 0.01; done
        mkdir claim 2>/dev/null && echo '{"won": true}' || { echo lost; exit 1; }"#;
    let holding = json!([
        {"type": "parallel-exit-codes", "sorted": [0, 1, 1]},
        {"type": "parallel-json-path-count", "path": "$.won", "equals": true, "count": 1},
    ]);
    let failing = json!([
        {"type": "parallel-exit-codes", "sorted": [0, 0, 1]},
        {"type": "parallel-json-path-count", "path": "$.won", "equals": true, "count": 2},
        {"type": "parallel-json-path-count", "path": "$.*", "equals": true, "count": 0},
        exit(0),
    ]);
    sorts(&project(), "", json!({"invoke": {"verb": script, "parallel": 3}}), [holding, failing]);
}

#[test]
fn a_crash_never_passes() {
    let project = project();
    let crash = "echo 1; kill -KILL $$";
    project.case("a", crash, json!([exit(0)]));
    project.case("b", crash, json!([exit(137)]));
    project.case("c", crash, json!([equals("$", 1)]));
    let at_once = json!({"invoke": {"verb": crash, "parallel": 2}});
    project.staged_case(
        "d",
        "",
        json!([{"type": "parallel-exit-codes", "sorted": [0, 0]}]),
        at_once,
    );
    project.staged_case(
        "e",
        "",
        json!([exit(0)]),
        json!({"setup": {"priorInvokes": [{"verb": crash}]}}),
    );
    let expected =
        ["a exit-code", "b exit-code", "c runtime-error", "d parallel-exit-codes", "e priorInvoke"];
    project.sm("").exits(1).has(&expected).prints("was killed by SIGKILL");
}

#[test]
fn a_hanging_child_is_ended_with_all_that_it_started() {
    let project = project();
    project.case(
        "a",
        "echo 1; setsid sleep 600 & trap '' TERM; sleep 600",
        json!([equals("$", 1)]),
    );
    let setup = json!({"setup": {"priorInvokes": [{"verb": "sleep 600"}]}});
    project.staged_case("b", "", json!([exit(0)]), setup);
    project.case("c", "sleep 600 &", json!([exit(0)]));
    project
        .sm("--timeout 4s")
        .exits(1)
        .has(&["a runtime-error", "b priorInvoke", "c"])
        .prints("--timeout");
    assert_eq!(project.survivors(), []);
}

#[test]
fn a_crashed_server_a_missing_script_and_a_link_out_are_no_pass() {
    let project = project();
    let serve = "mkdir .skill-map; echo '{\"port\": 1}' >.skill-map/serve.json
        until [ -e begun ]; do sleep 0.01; done; touch dying; kill -SEGV $$";
    project.write("suite/fixtures/crashes/serve.sh", serve);
    let served = json!({"fixture": "crashes", "setup": {"serve": true}});
    let outlast = "touch begun; until [ -e dying ]; do sleep 0.01; done; sleep 0.5";
    project.staged_case("crash", outlast, json!([exit(0)]), served);
    let in_object = json!([{"type": "json-path", "path": "$", "matches": "ok"}]);
    project.case("object", r#"echo '{"error": "ok"}'"#, in_object);
    project.sm("").exits(1).has(&["crash priorInvoke", "object json-path"]);

    let mut without_script = project.command("run suite --program");
    without_script.arg("sh ./absent.sh");
    Ran::of(without_script.spawn().unwrap()).exits(2).tells("there is no file `./absent.sh`");

    std::fs::rename(project.path("suite/fixtures"), project.path("outside")).unwrap();
    project.link("suite/fixtures", "../outside");
    project.sm("--case crash").exits(1).prints("`fixtures` leads out of");
}
