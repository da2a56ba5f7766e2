//! `vetrun as sm conformance run`.

use serde_json::json;

use super::{SM, case, exit, project};
use crate::support::Project;

fn with_scopes() -> Project {
    let project = project();
    for (scope, id, script) in [
        ("spec", "b", "true"),
        ("spec", "a", "echo printed; echo complained >&2; false"),
        ("provider-x", "b", "true"),
        ("plugins/p/providers/y/conformance", "c", "true"),
    ] {
        let text = case(id, script, json!([exit(0)]), json!({}));
        project.write(&format!("suite/{scope}/cases/{id}.json"), text);
    }
    project.write("suite/empty/cases/README.md", "");
    project
}

#[test]
fn the_document_is_one_line_whose_totals_add_up() {
    let ran = with_scopes().sm("").exits(1).tells("done in ");
    let mut document = ran.json();
    assert!(ran.stdout.lines().count() == 1 && document["elapsedMs"].take().is_u64());
    let passes = |id| json!({"id": id, "status": "pass", "failures": []});
    let reason = "it exited with code 1, and stderr is `complained`; expected exit code 0";
    let fails =
        json!({"id": "a", "status": "fail", "failures": [{"type": "exit-code", "reason": reason}]});
    let expected = json!({
        "ok": true,
        "kind": "conformance.result",
        "totals": {"scopes": 4, "cases": 4, "passCount": 3, "failCount": 1},
        "scopes": [
            {"label": "spec", "passCount": 1, "caseCount": 2, "cases": [fails, passes("b")]},
            {"label": "empty", "passCount": 0, "caseCount": 0, "cases": []},
            {"label": "provider:x", "passCount": 1, "caseCount": 1, "cases": [passes("b")]},
            {"label": "provider:y", "passCount": 1, "caseCount": 1, "cases": [passes("c")]},
        ],
        "elapsedMs": null,
    });
    assert_eq!(document, expected);
}

#[test]
fn people_get_a_listing_in_order() {
    let ran = with_scopes().vetrun(SM).exits(1).tells("--- stdout of a ---\n        printed");
    assert_eq!(ran.stdout, "sm conformance: 3/4 passed across 4 scope(s).\n");
    ran.tells("  FAIL  a\n        - [exit-code] it exited").tells("  ok    b\nspec: 1/2 passed.\n");
}

#[test]
fn filters_select_and_what_selects_nothing_is_refused() {
    let project = with_scopes();
    assert_eq!(project.sm("--case b").exits(0).has(&["b", "b"]).json()["totals"]["scopes"], 2);
    project.sm("--scope provider:y").exits(0).has(&["c"]);
    for flags in [
        "--scope nope",
        "--case nope",
        "--case *",
        "--scope spec --case c",
        "--scope empty",
        "--what",
    ] {
        let envelope = project.sm(flags).exits(2).json();
        assert_eq!(
            (&envelope["ok"], &envelope["error"]["code"]),
            (&json!(false), &json!("bad-query"))
        );
    }
    assert_eq!(project.vetrun(&format!("{SM} --scope sepc")).exits(2).tells("`spec`").stdout, "");
    let missing = project.vetrun(&format!("{SM}-none --json")).exits(2);
    assert_eq!(missing.json()["error"]["code"], "internal");
}

#[test]
fn one_bad_case_never_stops_the_rest() {
    let project = project();
    let sound = || json!([exit(0)]);
    for (id, assertions, rest) in [
        ("a", json!([{"type": "exit-kode", "value": 0}]), json!({})),
        ("b", json!([]), json!({})),
        ("c", json!([{"type": "exit-code", "value": "0"}]), json!({})),
        ("d", json!([{"type": "json-path", "path": "$"}]), json!({})),
        ("e", sound(), json!({"fixture": null})),
        ("f", sound(), json!({"setup": {"disableAllRules": true}})),
        ("g", sound(), json!({"invoke": {"verb": "", "parallel": 9}})),
        ("h", json!([exit(1), {"type": "stderr-matches", "pattern": "("}]), json!({})),
        ("i", json!([exit(1), {"type": "parallel-exit-codes", "sorted": [0, 0]}]), json!({})),
        ("j", sound(), json!({"invoke": {"verb": "\0"}})),
        (
            "z",
            json!([{"type": "exit-code", "value": 0.0}]),
            json!({"$schema": "https://example.test/"}),
        ),
    ] {
        project.staged_case(id, "", assertions, rest);
    }
    project.write("suite/cases/k.json", "{\"id\": \"k\",}");
    project.write("suite/cases/l.json", b"\xff\x00");
    project.write("suite/cases/m.json", "[]");
    project.link("suite/cases/n.json", "nowhere");
    project.write("suite/cases/o.json.txt", "");
    let ran = project.sm("").exits(1).has(&[
        "a case-invalid",
        "b case-invalid",
        "c case-invalid",
        "d case-invalid",
        "e case-invalid",
        "f case-invalid",
        "g case-invalid",
        "h runtime-error",
        "i parallel-exit-codes",
        "j runtime-error",
        "suite/cases/k.json runtime-error",
        "suite/cases/l.json runtime-error",
        "suite/cases/m.json case-invalid",
        "suite/cases/n.json runtime-error",
        "z",
    ]);
    assert_eq!(
        ran.json()["totals"],
        json!({"scopes": 1, "cases": 15, "passCount": 1, "failCount": 14})
    );
    ran.prints("a.json:9: unknown assertion type `exit-kode`; did you mean `exit-code`?")
        .tells("o.json.txt is not run");
}

#[test]
fn case_files_are_read_as_editors_save_them() {
    let project = project();
    let text = |id| {
        let assertions = json!([{"type": "stderr-matches", "pattern": "é"}]);
        format!("\u{feff}{}\n\n", case(id, "echo é >&2", assertions, json!({})))
            .replace('\n', "\r\n")
    };
    project.write("suite/cases/a.json", text("a"));
    project.write(
        "suite/cases/b.json",
        Vec::from_iter(text("b").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    project.write(
        "suite/cases/c.json",
        Vec::from_iter(text("c").encode_utf16().flat_map(u16::to_be_bytes)),
    );
    project.write("suite/cases/._a.json", b"\x00\x05\x16\x07");
    project.sm("").exits(0).has(&["a", "b", "c"]);
}

#[test]
fn reasons_are_sanitised_and_assertions_see_the_raw_streams() {
    let project = project();
    let noise = r"printf '\033]0;title\007\033[31mred\tline\r\033[0m' >&2; seq 1000 >&2";
    let setup = json!({"setup": {"priorInvokes": [{"verb": format!("{noise}; false")}]}});
    project.staged_case("a", "", json!([exit(0)]), setup);
    project.case("b", noise, json!([{"type": "stderr-matches", "pattern": "\\x1b\\[31m"}]));
    let cases = project.sm("").has(&["a priorInvoke", "b"]).cases();
    let reason = cases[0]["failures"][0]["reason"].as_str().unwrap();
    assert!(reason.contains(": red\tline1\n2\n") && reason.ends_with('…'), "{reason}");
    assert!(reason.chars().count() <= 1000 && !reason.contains(['\x1b', '\r', '\x07']), "{reason}");
}
