//! Counts, arguments, results and order of calls.

use crate::checks::assert_answers;

#[test]
fn arguments_and_results_are_matched_by_pattern() {
    let project = assert_answers(
        r#"init; begin mcp__api__find '{"limit":50,"id":"41","body":{"to":["ann","bo"]}}'
           result '"content":"{\"hits\": [1, 2]}"'; answer hi"#,
        &[
            ("called: {tool: mcp, args: {limit: {gte: 1, lte: 10}}}", "fail"),
            ("called: {tool: mcp, args: {limit: {gte: 60, lte: 100}}}", "fail"),
            ("called: {tool: mcp, args: {limit: {gte: 1, lte: 50}}}", "pass"),
            ("called: {tool: mcp, args: {body: {to: {some: {matches: ^b}}}}}", "pass"),
            ("called: {tool: mcp, args: {body: {equals: {}}}}", "fail"),
            ("called: {tool: mcp, args: {cursor: {exists: false}}}", "pass"),
            ("called: {tool: mcp, args: {limt: {exists: false}}}", "unknown"),
            ("called: {tool: mcp, result: {json: {hits: {length: 2}}}}", "pass"),
            ("called: {tool: mcp, result: {contains: nothing found}}", "fail"),
            ("not_called: {tool: mcp, args: {body: {contains: ann}}}", "fail"),
            ("not_called: {tool: mcp, args: {id: {gt: 40}}}", "fail"),
            ("not_called: {tool: mcp, args: {id: 41}}", "unknown"),
            ("not_called: {tool: mcp, args: {id: 42}}", "pass"),
        ],
    );
    project.vetrun("show").prints(r#"`id` is "41", which only looks like 41"#);
    assert_eq!(project.trials()[0]["checks"][2]["call"], "1");
}

#[test]
fn a_failed_call_never_helps_a_count() {
    assert_answers(
        "init; call Read; begin Read; fail no; call Read; answer hi",
        &[
            ("called: {tool: read, times: {gte: 2}}", "pass"),
            ("called: {tool: read, times: {gt: 2}}", "fail"),
            ("called: {tool: read, times: 2}", "fail"),
            ("called: {tool: read, times: 3}", "fail"),
            ("called: {tool: read, times: 2, status: succeeded}", "pass"),
            ("called: {tool: read, times: 3, status: any}", "pass"),
            ("called: {tool: read, times: {gte: 1, lte: 3}}", "pass"),
            ("called: {tool: shell, times: {lte: 3}}", "fail"),
            ("called: {tool: shell, times: {gte: 0, lte: 3}}", "pass"),
            ("called: {tool: bsah, times: {gte: 0, lte: 3}}", "unknown"),
        ],
    );
}

#[test]
fn tool_errors_can_be_forbidden_or_expected() {
    let project = assert_answers(
        "init; call Read; begin Bash; fail 'no space left'; answer hi",
        &[
            ("not_called: {tool: '*', status: failed}", "fail"),
            ("not_called: {tool: read, status: failed}", "pass"),
            ("called: {tool: shell, status: failed, result: {contains: space}}", "pass"),
        ],
    );
    project.vetrun("show").prints("which failed: no space left");
}

#[test]
fn order_is_that_of_the_models_replies() {
    assert_answers(
        "init; begin Edit; fail no; call Read; call Grep; call Edit; call Bash; answer hi",
        &[
            ("called_before: {first: read, then: shell}", "pass"),
            ("called_before: {first: shell, then: read}", "fail"),
            ("called_before: {first: read, then: write}", "fail"),
            ("called_before: {first: read, then: web}", "fail"),
            ("called_before: {first: read, then: read}", "fail"),
            ("sequence: [read, write, shell]", "pass"),
            ("sequence: [write, read]", "fail"),
            ("sequence: [read, read]", "fail"),
            ("sequence: {calls: [read, write], others: around}", "fail"),
            ("sequence: {calls: [search, write], others: around}", "pass"),
            ("sequence: {calls: [read, search, write, shell], others: nowhere}", "fail"),
            (
                "sequence: {calls: [{tool: write, status: any}, read, search, write, shell], others: nowhere}",
                "pass",
            ),
        ],
    );
    let project = assert_answers(
        r#"init; block '{"type":"tool_use","id":"1","name":"Read"},{"type":"tool_use","id":"2","name":"Edit"}'
           calls=1; succeed; calls=2; succeed; answer hi"#,
        &[
            ("called_before: {first: read, then: write}", "fail"),
            ("sequence: [read, write]", "fail"),
        ],
    );
    project.vetrun("show").prints("both in one reply").prints("Read + Edit");
}

#[test]
fn a_call_that_could_not_be_seen_leaves_counts_and_order_open() {
    assert_answers(
        r#"init; echo '{"type":"assistant","mess'; call Read; call Edit; answer hi"#,
        &[
            ("called: {tool: read, times: 1}", "unknown"),
            ("called_before: {first: read, then: write}", "unknown"),
            ("called_before: {first: write, then: read}", "unknown"),
            ("sequence: [read, write]", "pass"),
            ("sequence: [write, read]", "unknown"),
            ("sequence: {calls: [read, write], others: nowhere}", "unknown"),
        ],
    );
}
