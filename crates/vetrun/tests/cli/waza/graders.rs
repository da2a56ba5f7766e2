//! Each grader's verdict and score.

use serde_json::{Value, json};

use super::{mock, results, run, stand_in, task};
use crate::judge::Provider;
use crate::support::{Project, cases};

const WORK: &str = r#"init; say 'Hello, '
call Read '{"file_path":"notes.md"}'; call Bash '{"command":"GIT push","timeout":7}'
call Skill '{"skill":"one"}'; call Skill '{"skill":"two"}'
printf 'alpha\nbeta\n' >notes.md; answer 'World 42'"#;

/// Each grader is its type and config, with whether it passes and its score.
fn grade(work: &str, graders: &[(&str, &str, bool, f64)], prepare: impl Fn(&Project)) {
    let entries = graders.iter().enumerate().map(|(at, (kind, config, ..))| {
        format!("- {{name: g{at}, type: {kind}, config: {config}}}\n")
    });
    let project =
        stand_in("", &[("a", &task(work, &format!("graders:\n{}", String::from_iter(entries))))]);
    prepare(&project);
    run(&project, "").exits(i32::from(graders.iter().any(|(_, _, passes, _)| !passes)));
    let run = &results(&project)["tasks"][0]["runs"][0];
    assert_eq!(run["error_msg"], Value::Null);
    for (at, (kind, config, passes, score)) in graders.iter().enumerate() {
        let found = &run["validations"][format!("g{at}")];
        let is_near = (found["score"].as_f64().unwrap() - score).abs() < 1e-9;
        assert!(
            found["passed"] == *passes && found["type"] == *kind && is_near,
            "{config}: {found}"
        );
    }
}

#[test]
fn graders_of_the_output_see_every_message() {
    let graders = [
        ("text", "{contains: [HELLO, 'hello, world'], not_contains_cs: [hello]}", true, 1.0),
        (
            "text",
            r"{contains_cs: [world], not_contains: [WORLD], regex_match: ['\d+$'], regex_not_match: [x]}",
            false,
            0.5,
        ),
        ("regex", "{must_match: [^Hello], must_not_match: ['42']}", false, 0.5),
        ("keyword", "{must_contain: [world], must_not_contain: [moon]}", true, 1.0),
        ("json_schema", "{schema: {type: object}}", false, 0.0),
        (
            "code",
            r#"{assertions: ["any(w in output for w in ['42'])", "tool_calls[1]['name'] == 'bash'", "re.search('^Hello', output)"]}"#,
            true,
            1.0,
        ),
        (
            "code",
            r#"{assertions: ["open('/etc/passwd')", "len(errors) == 0", "1 +", "duration_ms < 0"]}"#,
            false,
            0.25,
        ),
    ];
    grade(WORK, &graders, |_| {});
    let graders = [
        ("json_schema", "{schema_file: list.json}", true, 1.0),
        ("json_schema", "{schema: {type: array, minItems: 3}}", false, 0.0),
    ];
    grade("init; answer '[1, 2]'", &graders, |it| it.write("list.json", r#"{"type": "array"}"#));
}

#[test]
fn graders_of_files_and_programs_see_the_final_workspace() {
    let graders = [
        (
            "file",
            "{must_exist: [notes.md], must_not_exist: [x], content_patterns: [{path: notes.md, must_match: [beta], must_not_match: [gamma]}]}",
            true,
            1.0,
        ),
        (
            "file",
            "{must_exist: [notes.md], content_patterns: [{path: x, must_match: [a], must_not_match: [b]}]}",
            false,
            0.25,
        ),
        (
            "diff",
            "{expected_files: [{path: notes.md, snapshot: good.md, contains: ['+ alpha', '- gamma', beta]}]}",
            true,
            1.0,
        ),
        (
            "diff",
            "{expected_files: [{path: notes.md, snapshot: bad.md, contains: ['-alpha', beta]}]}",
            false,
            0.5,
        ),
        ("program", "{command: sh, args: [grade it.sh, World]}", true, 1.0),
        ("program", "{command: sh, args: [grade it.sh, Moon]}", false, 0.0),
        ("program", "{command: touch, args: [planted]}", false, 0.0),
        ("program", "{command: sh, args: [-c, 'ls . && ! cat .vetrun/runs/*']}", true, 1.0),
    ];
    grade(WORK, &graders, |project| {
        project.write("fixtures/good.md", "alpha\nbeta\n");
        project.write("fixtures/bad.md", "alpha\n");
        project.write(
            "grade it.sh",
            r#"grep -q "Hello, $1" && test -f "$WAZA_WORKSPACE_DIR/notes.md""#,
        );
    });
}

#[test]
fn graders_of_calls_know_any_agents_tools_by_copilots_names() {
    let graders = [
        (
            "behavior",
            "{max_tool_calls: 4, max_duration_ms: 600000, required_tools: [view, Bash], forbidden_tools: [rm]}",
            true,
            1.0,
        ),
        ("behavior", "{max_tool_calls: 3, required_tools: [view], max_tokens: 0}", false, 0.5),
        (
            "tool_calls",
            "{min_calls: 4, max_calls: 0, forbidden_tools: [bash], required_tools: [view]}",
            false,
            0.5,
        ),
        (
            "tool_calls",
            "{expect: [{tool: ^ba, args: {command: {contains: push}, timeout: {range: {gte: 1, lt: 8}}}}]}",
            true,
            1.0,
        ),
        (
            "tool_constraint",
            "{expect_tools: [{tool: VIEW, path_pattern: md$}], reject_tools: [{tool: bash, command_pattern: git push}]}",
            false,
            0.5,
        ),
        ("tool_constraint", "{allow_only: [{tool: VIEW}, {tool: skill}]}", false, 0.75),
        (
            "action_sequence",
            "{matching_mode: in_order_match, expected_actions: [view, skill]}",
            true,
            2.0 / 3.0,
        ),
        (
            "action_sequence",
            "{matching_mode: exact_match, expected_actions: [bash, view, skill, skill]}",
            false,
            1.0,
        ),
        (
            "action_sequence",
            "{matching_mode: any_order_match, expected_actions: [bash, bash]}",
            false,
            1.0 / 3.0,
        ),
        ("skill_invocation", "{mode: in_order, required_skills: [two, one]}", false, 1.0),
        (
            "skill_invocation",
            "{mode: any_order, required_skills: [two], allow_extra: false}",
            true,
            0.7 * 2.0 / 3.0,
        ),
        ("skill_invocation", "{required_skills: [one], forbidden_skills: [two]}", false, 0.0),
    ];
    grade(WORK, &graders, |_| {});
}

#[test]
fn the_trigger_grader_scores_a_prompts_relevance() {
    let grader = |mode| {
        format!("graders: [{{name: t, type: trigger, config: {{skill_path: s, mode: {mode}}}}}]")
    };
    let tasks = [
        ("a", task("Please SHIP IT now", &grader("positive"))),
        ("b", task("Bake the bread for a release", &grader("negative"))),
    ];
    let project = mock("", &tasks.each_ref().map(|(id, rest)| (*id, rest.as_str())));
    let description = r#"'USE FOR: "ship it", "cut a tag". DO NOT USE FOR: bread'"#;
    project.write(
        "s/SKILL.md",
        format!("---\nname: s\ndescription: {description}\n---\nA release.\n"),
    );
    run(&project, "").exits(0);
    let scores = [0, 1].map(|at| results(&project)["tasks"][at]["stats"]["avg_score"].clone());
    assert_eq!(scores, [json!(1.0), json!(1.0 / 3.0)]);
}

#[test]
fn a_judge_that_gives_no_grade_is_named_and_does_not_pass() {
    let graders = "graders: [{name: quality, type: prompt, config: {prompt: Is it kind?}}]";
    for (reply, code) in [
        ("Looks fine, 5 of 5.", 1),
        (r#"{"reasoning": "So.", "evidence": ["Thank you"], "verdict": "pass"}"#, 0),
    ] {
        let provider = Provider::new(move |_| {
            Ok(vetrun_model::Reply { text: reply.to_owned(), ..Default::default() })
        });
        let project =
            provider.serve(stand_in(graders, &[("a", &task("init; answer 'Thank you'", ""))]));
        project.edit("eval.vetrun.yaml", "retries: 0", "judge: {model: gpt-5.5, retries: 0}");
        run(&project, "").exits(code);
        assert!(provider.asked()[0].contains("Is it kind?"));
        let run = &results(&project)["tasks"][0]["runs"][0];
        assert_eq!(run["validations"]["quality"]["passed"], code == 0);
        if code == 1 {
            assert!(
                run["error_msg"]
                    .as_str()
                    .unwrap()
                    .starts_with("the grader `quality` gave no grade")
            );
            project.vetrun("run eval.yaml").exits(3).prints("quality");
        }
    }
}

#[test]
fn graders_that_cannot_be_trusted_are_refused_by_name() {
    let text = "{name: same, type: text, config: {contains: [a]}}";
    let refusals = [
        (text, "two graders are named `same`"),
        ("{name: a, type: txet}", "did you mean `text`?"),
        ("{name: a, type: text, config: {regex_match: ['(?=a)']}}", "invalid regex"),
        ("{name: a, type: file, config: {must_exist: [../x]}}", "not below the workspace"),
        ("{name: a, type: tool_calls}", "the grader `a` checks nothing"),
        ("{ref: github.com/a/b}", "a grader's `ref`"),
    ];
    for (grader, message) in refusals {
        let project = stand_in(
            &format!("graders: [{text}]"),
            &[("a", &task("a", &format!("graders: [{grader}]")))],
        );
        run(&project, "").exits(2).tells(message);
        project.vetrun("run eval.yaml").exits(2).tells(message);
        assert!(project.starts().is_empty());
    }
}

#[test]
fn native_suites_have_shares_skill_order_and_caseless_text() {
    let share = |least| {
        format!("share: {{at_least: {least}, of: [answer: {{mentions: WORLD}}, called: web]}}")
    };
    let listed = [
        ("half", WORK, &*share(0.5)),
        ("most", WORK, &*share(0.6)),
        ("unsure", WORK, "share: {at_least: 1, of: [called: shell, tokens_under: 5]}"),
        ("ordered", WORK, "skills_in_order: [one, two]"),
        ("reversed", WORK, "skills_in_order: [two, one]"),
    ];
    let project = Project::with_stand_in(&format!("skills: [one, two]\n{}", cases(&listed)));
    ["one", "two"].into_iter().for_each(|name| project.skill(name, name));
    project.vetrun("run").exits(1);
    let outcomes = [
        "half/1 passed",
        "most/1 failed",
        "unsure/1 unknown",
        "ordered/1 passed",
        "reversed/1 failed",
    ];
    assert_eq!(project.outcomes(), outcomes);
}
