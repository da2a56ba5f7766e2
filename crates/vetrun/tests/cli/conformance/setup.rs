//! What happens before a case's invocation, and around it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use super::{RUN, equals, exit, project};

#[test]
fn a_swap_keeps_only_the_state_folder_and_writes_through_no_link() {
    let project = project();
    let target = project.path("../traces/target");
    project.write("../traces/target", "untouched");
    let scan = format!(
        "echo \"$@\" >>.skill-map/db; touch .left; ln -s {} .skill-map/new",
        target.display()
    );
    project.write("suite/fixtures/before/scan.sh", scan);
    project.write("suite/fixtures/before/.skill-map/db", "");
    project.write("suite/fixtures/after/.skill-map/new", "new ");
    project.write("suite/fixtures/after/.skill-map/plugins/p/plugin.json", "{}");
    project.write("suite/fixtures/after/.skill-map/plugins/q/README", "");
    project.write("suite/fixtures/after/.dot", "");
    let setup = json!({"priorScans": [{"fixture": "before", "flags": ["-a", "b"]}]});
    let script = r#"echo \"$(ls -A; cd .skill-map; cat db new trusted)\""#;
    let seen = equals("$", ".dot .skill-map -a b new trust p");
    project.staged_case(
        "swaps",
        script,
        json!([seen]),
        json!({"setup": setup, "fixture": "after"}),
    );
    let kept = json!([{"type": "file-exists", "path": "scan.sh"}, {"type": "file-exists", "path": ".left"}]);
    project.staged_case("stays", "", kept, json!({"setup": setup}));
    project.staged_case(
        "fails",
        "",
        json!([exit(0)]),
        json!({"setup": {"priorScans": [{"fixture": "after"}]}}),
    );
    project.sm("").has(&["fails priorScan", "stays", "swaps"]);
    assert_eq!(project.read("../traces/target"), "untouched");
}

#[test]
fn a_fixture_must_be_a_folder_that_stays_inside() {
    let project = project();
    for folder in ["fixtures/absolute", "fixtures/climbs", "fixtures/sound", "elsewhere"] {
        project.write(&format!("suite/{folder}/file"), "");
    }
    project.link("suite/fixtures/absolute/link", "/etc/passwd");
    project.link("suite/fixtures/climbs/link", "../sound/file");
    project.link("suite/fixtures/sound/link", "file");
    project.link("suite/fixtures/linked", "../elsewhere");
    let fixtures =
        ["absolute", "climbs", "linked", "../elsewhere", "/etc", "absent", "sound/file", "sound"];
    for (fixture, id) in fixtures.into_iter().zip('a'..) {
        project.staged_case(
            &id.to_string(),
            "test -L link",
            json!([exit(0)]),
            json!({"fixture": fixture}),
        );
    }
    let refused = Vec::from_iter(('a'..'h').map(|id| format!("{id} runtime-error")));
    project.sm("").has(&Vec::from_iter(refused.iter().map(String::as_str).chain(["h"])));
}

#[test]
fn captures_fill_later_arguments() {
    let project = project();
    let first =
        json!({"verb": r#"echo '{"id": "a b", "n": 2.0, "o": {}}'; exit 3"#, "expectExit": 3});
    let with = |capture| {
        let mut step = first.clone();
        step["capture"] = capture;
        json!({"priorInvokes": [step]})
    };
    let mut setup = with(json!({"id": "$.id", "n": "$.n"}));
    let second = json!({"verb": r#"echo "\"$1!\"""#, "args": ["{{id}}"], "capture": {"id": "$"}, "sleepAfterMs": 1});
    setup["priorInvokes"].as_array_mut().unwrap().push(second);
    let invoke = json!({"verb": r#"IFS=,; echo "\"$*\"""#, "flags": ["-{{n}}"], "args": ["{{id}}"], "sub": "{{n}}"});
    project.staged_case(
        "a",
        "",
        json!([equals("$", "{{n}},a b!,-2")]),
        json!({"setup": setup, "invoke": invoke}),
    );
    for (id, rest) in [
        ("b", json!({"setup": with(json!({"x": "$.o"}))})),
        ("c", json!({"setup": with(json!({"x": "$.none"}))})),
        ("d", json!({"setup": {"priorInvokes": [{"verb": "exit 3"}]}})),
        ("e", json!({"invoke": {"verb": "", "args": ["{{x}}"]}})),
    ] {
        project.staged_case(id, "", json!([exit(0)]), rest);
    }
    project.sm("").has(&["a", "b priorInvoke", "c priorInvoke", "d priorInvoke", "e priorInvoke"]);
}

#[test]
fn a_child_gets_the_listed_variables_and_no_input() {
    let project = project().env("SM_X", "sm").env("LC_X", "lc").env("API_KEY", "secret");
    let script = r#"echo "\"$SM_X $LC_X $API_KEY $SKILL_MAP_DISABLE_ALL_PROVIDERS $(cat; ls -A . ~ | wc -w)\"""#;
    project.case("a", script, json!([equals("$", "sm lc   2")]));
    let setup = json!({"setup": {"disableAllProviders": true}});
    project.staged_case("b", script, json!([equals("$", "sm lc  1 2")]), setup);
    project.sm("").exits(0);
}

#[test]
fn a_program_reads_its_own_project_and_not_the_cases() {
    let project = project();
    project.write("Cargo.toml", "");
    project.write("data/table", "");
    project.write("../traces/other", "");
    let (root, traces) = (project.path(".").display().to_string(), project.path("../traces"));
    for (id, script) in [
        ("cases", format!("cat {root}/suite/cases/own.json")),
        ("own", format!("cat {root}/data/table")),
        ("reads", format!("cat {}/other", traces.display())),
        ("writes", format!("touch {}/new", traces.display())),
    ] {
        project.case(id, &script, json!([exit(0)]));
    }
    project.sm("").has(&["cases exit-code", "own", "reads exit-code", "writes exit-code"]);
    project.sm("--sandbox-read ../traces").has(&[
        "cases exit-code",
        "own",
        "reads",
        "writes exit-code",
    ]);
    project.sm("--sandbox-write ../traces").has(&["cases exit-code", "own", "reads", "writes"]);
    project.vetrun(&format!("{RUN} --no-sandbox")).exits(0).prints("no sandbox");
    project.vetrun(&format!("{RUN} --sandbox-read suite")).exits(2).tells("would expose");
}

#[test]
fn recorded_files_are_served_from_their_fixture_alone() {
    let project = project();
    project.write("suite/fixtures/site/in/a b.json", "served");
    project.write("suite/fixtures/beside", "hidden");
    let script = r#"exec 3<>/dev/tcp/127.0.0.1/${1##*:}; printf '%s HTTP/1.0\r\n\r\n' "$2" >&3; cat <&3 >&2"#;
    for (id, request, pattern) in [
        ("a", "GET //in/a%20b.json?q=1", r"^\S+ 200(?![^]*content-type)[^]*\nserved$"),
        ("b", "DELETE /in/a%20b.json", "served$"),
        ("c", "GET /in", r"^\S+ 404[^]*\r\n\r\n$"),
        ("d", "GET /%2e%2e/beside", r"^\S+ 404"),
    ] {
        let invoke = json!({"verb": script, "args": ["{{staticServeUrl}}", request]});
        let rest = json!({"setup": {"staticServe": {"fixture": "site"}}, "invoke": invoke});
        project.staged_case(id, "", json!([{"type": "stderr-matches", "pattern": pattern}]), rest);
    }
    project.sm("").exits(0);
}

/// Answers every request with its first line, and a POST with 201.
fn echo_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let status = if head[0].starts_with("POST") { 201 } else { 200 };
            write!(stream, "HTTP/1.1 {status} OK\r\nconnection: close\r\n\r\n{}", json!(head[0]))
                .unwrap();
        }
    });
    port
}

#[test]
fn a_server_is_up_for_the_whole_case_and_gone_after_it() {
    let project = project();
    let info =
        format!("mkdir .skill-map; echo '{{\"port\": {}}}' >.skill-map/serve.json", echo_server());
    let serve =
        format!("trap 'rm -r .skill-map' EXIT; seq 50000; seq 50000 >&2; {info}; sleep 600");
    project.write("suite/fixtures/up/serve.sh", serve);
    project.write("suite/fixtures/dies/serve.sh", "echo no port free >&2; exit 2");
    project.write("schemas/line.schema.json", r#"{"pattern": "^(GET /a%20b|POST /c) "}"#);
    let http = |method, path, status| {
        let request = json!({"method": method, "path": path});
        json!({"type": "http-matches-schema", "request": request, "status": status, "schema": "line.schema.json"})
    };
    let serving = |fixture| json!({"setup": {"serve": true}, "fixture": fixture});
    let info = json!({"type": "file-exists", "path": ".skill-map/serve.json"});
    project.staged_case(
        "a",
        "",
        json!([http("GET", "/a b", 200), http("POST", "/c", 201), info]),
        serving("up"),
    );
    project.staged_case(
        "b",
        "",
        json!([http("POST", "/c", 200), http("GET", "/c", 200)]),
        serving("up"),
    );
    project.staged_case("c", "", json!([exit(0)]), serving("dies"));
    project.case("d", "", json!([http("GET", "/a b", 200)]));
    let expected = [
        "a",
        "b http-matches-schema http-matches-schema",
        "c priorInvoke",
        "d http-matches-schema",
    ];
    project.sm("").has(&expected).prints("no port free");
    assert_eq!(project.survivors(), []);
    project.vetrun("show a").exits(0).prints("POST /c  201");
}

#[test]
fn a_server_that_publishes_no_port_fails_its_case() {
    let project = project();
    project.write("suite/fixtures/mute/serve.sh", "sleep 600");
    project.write(
        "suite/fixtures/mute/.skill-map/serve.json",
        format!("{{\"port\": {}}}", echo_server()),
    );
    project.staged_case(
        "a",
        "",
        json!([exit(0)]),
        json!({"setup": {"serve": true}, "fixture": "mute"}),
    );
    project.sm("--timeout 1s").has(&["a priorInvoke"]).prints("wrote no port");
    assert_eq!(project.survivors(), []);
}
