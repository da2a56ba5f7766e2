//! What assertions answer, and how thresholds turn that into a verdict.

use serde_json::{Value, json};

use super::{project, report, run, suite};

/// Holds each assertion's result against the one given, on one repetition of `prompt`.
#[track_caller]
fn check(prompt: &str, table: &[(&str, bool)]) -> Value {
    let listed = Vec::from_iter(table.iter().map(|(it, _)| format!("{{{it}, threshold: 0}}")));
    let mut report = report(&project(&suite(prompt, 1, &listed.join(", "))), "", 0);
    let results = report["cells"][0]["repetitions"][0]["assertionResults"].take();
    for (index, (assertion, passes)) in table.iter().enumerate() {
        assert_eq!(results[index]["passed"], *passes, "{assertion}: {}", results[index]);
    }
    results
}

#[test]
fn count_and_order_calls() {
    let both = r#"block '{"type":"tool_use","id":"x","name":"Glob","input":{}},{"type":"tool_use","id":"y","name":"Grep","input":{}}'; calls=x; succeed; calls=y; succeed"#;
    check(
        &format!("call Read; call Bash; call Read; {both}; answer ok"),
        &[
            ("called: {tool: Read, times: '==2'}", true),
            ("called: {tool: Read, times: ' != 2 '}", false),
            ("called: {tool: Read, times: '!= 3'}", true),
            ("called: {tool: Read, times: '> 2'}", false),
            ("called: {tool: Read, times: '< 3'}", true),
            ("called: {tool: Edit, times: '< 0'}", false),
            ("called: {tool: Edit, times: '<= 0'}", true),
            ("called: {tool: {pattern: 'R**d'}}", true),
            ("called: read", false),
            ("called: 'R?ad'", false),
            ("not_called: mcp__absent__tool", true),
            ("called_any_of: {tools: [Edit, Bash]}", true),
            ("called_any_of: []", false),
            ("called_all_of: ['R*', Read]", true),
            ("called_all_of: []", true),
            ("called_before: {first: Read, then: Bash}", true),
            ("called_before: {first: Bash, then: Read}", false),
            ("called_before: {first: Glob, then: Grep}", false),
            ("sequence: [Bash, Glob, Grep]", true),
            ("sequence: [Grep, Glob]", false),
            ("sequence: {tools: [Read, Glob, Grep], strict: true}", true),
            ("sequence: {tools: [Read, Read], strict: true}", false),
            ("sequence: []", true),
            ("responded_without_tool_calls: {}", false),
            ("all_of: []", true),
            ("any_of: {assertions: []}", false),
        ],
    );
}

#[test]
fn predicates_convert_nothing() {
    let args =
        r#"{"n":1,"s":"41","list":["a",2],"none":null,"map":{"k":"v","z":0},"file_path":"/w/a"}"#;
    let table = [
        ("{}", true),
        ("{n: 1.0, list: [a, 2], none: null}", true),
        ("{list: [2, a]}", false),
        ("{s: 41}", false),
        ("{s: {not: 41}}", true),
        ("{s: {gt: 1}}", false),
        ("{n: {all_of: [{gte: 1}, {lt: 2}, {lte: 1}, {gt: 0}]}}", true),
        ("{n: {contains: '1'}}", false),
        ("{n: {not_contains: x}}", false),
        ("{list: {contains: a}}", false),
        ("{list: {not: {contains: a}}}", true),
        ("{s: {regex: '^(?!5)\\d+$'}}", true),
        ("{s: {one_of: [41, '41']}}", true),
        ("{map: {k: v}}", true),
        ("{map: {equals: {k: v}}}", false),
        ("{s: {}}", false),
        ("{absent: null}", false),
        ("{absent: {not_contains: x}}", false),
        ("{absent: {not: {contains: x}}}", true),
        ("{absent: {any_of: [1, {not: {not: 2}}]}}", false),
        ("{file_path: /w/a}", true),
        ("{not: {n: 2}}", true),
    ];
    let table = table.map(|(args, it)| (format!("called_with: {{tool: Read, args: {args}}}"), it));
    let table = Vec::from_iter(table.iter().map(|(assertion, it)| (assertion.as_str(), *it)));
    check(&format!("call Read '{args}'; answer ok"), &table);
}

#[test]
fn a_call_that_failed_helps_no_assertion() {
    let results = check(
        "call Read; begin Bash; fail boom; answer ok",
        &[
            ("called: Bash", false),
            ("not: {called: Bash}", false),
            ("not_called: Bash", false),
            ("not: {not_called: Bash}", false),
            ("called: {tool: Bash, times: '== 0'}", false),
            ("sequence: [Read, Bash]", false),
            ("called_before: {first: Read, then: Bash}", true),
        ],
    );
    assert!(results[0]["details"].as_str().unwrap().ends_with("which failed: boom"));
}

#[test]
fn what_cannot_be_told_passes_in_neither_sense() {
    let end =
        r#"echo '{"type":"result","subtype":"success","num_turns":7,"stop_reason":"end_turn"}'"#;
    let results = check(
        &format!("say One.; say {}; {end}", "a".repeat(40)),
        &[
            ("cost_within_usd: 1", false),
            ("not: {cost_within_usd: 1}", false),
            ("not: {response_matches: {pattern: '('}}", false),
            ("not: {response_matches: {pattern: '(a|aa|(?=a)a)+\\1b'}}", false),
            ("response_matches: {pattern: '^one\\.$\\n\\na', flags: im}", true),
            ("iterations_within: 6", false),
            ("iterations_within: {max: 7}", true),
            ("finished_with: {reasons: end_turn}", true),
            ("responded_without_tool_calls: null", true),
        ],
    );
    assert_eq!(results[0]["details"], "cannot tell: the agent reports none");
}

#[test]
fn each_assertion_has_its_own_threshold() {
    let prompt = "if first a; then call Read; else call Bash; fi; answer ok";
    let assertions = "{called: Read, threshold: 0.2}, {called: Bash, threshold: 0.8}";
    let project = project(&suite(prompt, 5, assertions));
    project.vetrun("run suite.yaml").exits(0).prints("every check met its threshold");
    project.edit("suite.yaml", "0.2", "0.21");
    project.vetrun("grade").exits(1).prints("called(Read, >= 1): 1 of 5 passed in case a on m");
    assert_eq!(project.starts().len(), 5);
}

#[test]
fn nine_crashes_in_ten_do_not_pass() {
    let prompt = "first a && { call Read; answer ok; exit; }; call Read; exit 3";
    let project = project(&suite(prompt, 10, "{not_called: Bash}"));
    let cell = &report(&project, "", 1)["cells"][0];
    assert_eq!((&cell["adapterErrors"], &cell["passed"]), (&json!(9), &json!(false)));
    assert_eq!(cell["assertionStats"][0]["passRate"], 0.1);
    assert_eq!(project.starts().len(), 10);

    std::fs::remove_dir(project.path("../traces/a")).unwrap();
    project.vetrun("run suite.yaml").exits(3).prints("1 of 10 passed");
}

#[test]
fn a_hang_a_refused_key_and_a_cut_stream_do_not_pass() {
    for (prompt, message) in [
        ("exec sleep 600", "timeout: 500ms"),
        ("http 401", "API Error"),
        ("say ok", "before its stream ended"),
        ("answer ok; exit 1", "exited with code 1"),
    ] {
        let is_hang = prompt.contains("sleep");
        let limit = if is_hang { "defaultConfig: {timeoutMs: 500}\n" } else { "" };
        let project = project(&(suite(prompt, 1, "{not_called: Bash, threshold: 0}") + limit));
        let error = &report(&project, "", 1)["cells"][0]["repetitions"][0]["error"];
        assert!(error["message"].as_str().unwrap().contains(message), "{error}");
        assert_eq!(error["diagnostics"]["timedOut"], is_hang);
    }
}

#[test]
fn a_server_that_failed_spoils_only_the_cases_that_need_it() {
    let prompt = r#"init ',"mcp_servers":[{"name":"api","status":"failed"}]'; answer ok"#;
    let own_settings = "defaultConfig: {claudeCode: {isolateConfig: false}}";
    for (pattern, config, code) in
        [("Bash", own_settings, 0), ("mcp__api__*", own_settings, 1), ("Bash", "", 1)]
    {
        let suite = suite(prompt, 1, &format!("{{not_called: '{pattern}'}}")) + config;
        run(&project(&suite), "").exits(code);
    }
}
