//! Waza's command line.

use serde_json::json;

use super::{json, mock, results, run, stand_in, statuses, task};
use crate::support::Project;

fn two_tasks() -> Project {
    let rest = |name| format!("name: {name}\ntags: [{name}]\nexpected: {{output_contains: [yes]}}");
    mock(
        "",
        &[
            ("a", &task("yes", &format!("golden: true\n{}", rest("good")))),
            ("b", &task("no", &rest("bad<"))),
        ],
    )
}

#[test]
fn tasks_are_selected_and_models_each_get_a_file() {
    let project = two_tasks();
    run(&project, "--task go* --model x/1 --model y --cache")
        .exits(0)
        .tells("--cache has no effect");
    assert_eq!(json(&project, "out/results_x-1.json")["config"]["model_id"], "x/1");
    assert_eq!(statuses(&json(&project, "out/results_y.json")), ["a passed"]);
    run(&project, "--task a --tags bad*").exits(2).tells("no task is selected");
    run(&project, "--update-snapshots").exits(2);
    run(&project, "--colour").exits(2);
    project.vetrun("as waza run eval.yaml -o eval.yaml/x.json").exits(2).tells("cannot write");
    assert_eq!(project.run_files().len(), 2);
}

#[test]
fn reporters_write_junit_comments_and_transcripts() {
    let project = two_tasks();
    run(&project, "--reporter junit:ci/j.xml --format github-comment --transcript-dir t")
        .exits(1)
        .prints(r"| bad\< | failed | 0/1 | 0.00 |");
    let xml = project.read("ci/j.xml");
    for part in [
        r#"tests="2""#,
        r#"failures="1""#,
        "GraderFailure",
        "[FAIL] _output_contains (text)",
        "bad&lt;",
    ] {
        assert!(xml.contains(part), "{xml}");
    }
    assert_eq!(project.path("t").read_dir().unwrap().count(), 2);
}

#[test]
fn a_skill_is_found_by_name_or_discovered() {
    let project = Project::new();
    project.skill("skills/notes", "notes");
    project.skill("skills/untested", "untested");
    project
        .write("evals/notes/eval.yaml", "skill: notes\nconfig: {executor: mock}\ntasks: [a.yaml]");
    project.write(
        "evals/notes/a.yaml",
        "id: a\ninputs: {prompt: Go}\nexpected: {output_contains: [go]}",
    );
    project.vetrun("as waza run notes").exits(0).prints("1 of 1 passed");
    project.vetrun("as waza run --discover").exits(0).tells("skills/untested");
    project.vetrun("as waza run --discover --strict").exits(2);
    project.vetrun("as waza run untested").exits(2).tells("there is no eval");
}

#[test]
fn saved_runs_are_graded_without_an_agent() {
    let graders = "graders:
- {name: says, type: text, weight: 3, config: {contains: [yes]}}
- {name: calls, type: tool_constraint, config: {expect_tools: [{tool: bash, command_pattern: ls}]}}
- {name: leaves, type: file, config: {must_exist: [made.txt]}}";
    let project =
        stand_in(graders, &[("a", &task(r#"init; call Bash '{"command":"ls"}'; answer yes"#, ""))]);
    run(&project, "--skip-graders").exits(0);
    assert_eq!(statuses(&results(&project)), ["a skipped"]);
    project.write("left/made.txt", "");
    let grade = |flags| {
        project.vetrun(&format!("as waza grade eval.yaml --results out/results.json {flags}"))
    };
    let averages = json!({"calls": 1.0, "leaves": 0.0, "says": 1.0});
    let expected = json!({"overall_score": 0.8, "passed": false, "grader_averages": averages});
    assert_eq!(grade("").exits(0).json()["tasks"]["a"], expected);
    assert_eq!(grade("--workspace left -o graded.json").exits(0).json()["passed"], true);
    assert_eq!(statuses(&json(&project, "graded.json")), ["a passed"]);
    project.write("tasks/b.yaml", "id: b\ninputs: {prompt: Go}");
    grade("").exits(2).tells("no run of the task `b`");
    assert_eq!(project.starts().len(), 1);
}

#[test]
fn results_are_compared_and_gated() {
    let project = two_tasks();
    let save =
        |file, flags| drop(project.vetrun(&format!("as waza run eval.yaml -o {file} {flags}")));
    [("a", "--task a"), ("b", "--task b"), ("both", "")]
        .into_iter()
        .for_each(|(file, flags)| save(file, flags));
    let compared = project.vetrun("as waza compare a both -f json").exits(0).json();
    assert_eq!(compared["success_rate_delta"], -0.5);
    assert_eq!(compared["task_deltas"][1]["statuses"], json!(["n/a", "failed"]));
    project.vetrun("as waza compare a both").exits(0).prints("-0.500  Success rate");
    project.vetrun("as waza compare a eval.yaml").exits(2);

    let gate = |flags| project.vetrun(&format!("as waza gate --baseline a {flags}"));
    gate("--current a").exits(0);
    gate("--current both --format github-actions").exits(1).prints("::error");
    gate("--current both --max-regression-pct 50").exits(0);
    gate("--current both --max-regression-pct 50 --on-new-tasks fail")
        .exits(1)
        .prints("new tasks: b");
    assert_eq!(gate("--current b -f json").exits(2).json()["golden_failures"][0]["test_id"], "a");
    gate("--current b --golden-must-pass=false").exits(1);
    gate("--current absent").exits(3);
    gate("--current a --max-regression-pct NaN").exits(3);
}

#[test]
fn other_commands_say_what_to_use() {
    let project = Project::new();
    project.vetrun("as waza init").exits(2).tells("not offered").tells("vetrun init");
    project.vetrun("as waza rn").exits(2).tells("there is no command `rn`");
    project.vetrun("as waza run --help").exits(0).prints("--baseline");
}
