//! `check --rehearse`.

use crate::support::Project;

fn rehearsing(cases: &str) -> Project {
    let project = Project::new();
    project.write("vetrun.yaml", format!("agent: claude\nmodel: a-real-one\n{cases}"));
    project
}

#[test]
fn each_case_that_passes_with_no_work_is_named() {
    let project = rehearsing(
        r#"skills: [s]
triggers: {s: {should: [p], should_not: [p]}}
cases:
- {id: only-absence, prompt: p, checks: [not_called: WebFetch, cost_under: 1]}
- {id: in-fixture, prompt: p, files: f, checks: [file_exists: out]}
- {id: from-setup, prompt: p, setup: touch $VETRUN_WORKSPACE/out, checks: [run: test -e out]}
- {id: sound, prompt: p, checks: [file_exists: out, not_called: web]}
- {id: any-answer, prompt: p, checks: [answer_matches: .]}
- {id: refusal, prompt: p, may_do_nothing: true, checks: [not_called: shell]}
- {id: judged, prompt: p, checks: [not_called: web, judge: It is polite.]}"#,
    );
    project.skill("s", "s");
    project.write("f/out", "");
    let ran = project.vetrun("check --rehearse").exits(1);
    let empty = ran.stdout.lines().filter_map(|line| line.strip_prefix("empty")?.split(':').next());
    assert_eq!(Vec::from_iter(empty.map(str::trim)), ["from-setup", "in-fixture", "only-absence"]);
    ran.prints("unasked judged").prints("3 of 7 cases empty, 0 of 2 scripts failing");
    assert!(!project.path(".vetrun").exists());
    assert_eq!(std::fs::read_dir(project.path("../tmp")).unwrap().count(), 0);
    project.vetrun("check --rehearse --case sound --case judged").exits(0).prints("PASS");
}

#[test]
fn a_script_and_a_solution_must_pass() {
    let project = rehearsing(
        r#"cases:
- id: a
  dataset: rows.csv
  prompt: p
  checks: [run: grep -qx 42 out, answer_contains: Done]
  script: [write: {path: out, text: "{{n}}"}, say: Done]
  solution: cp "$VETRUN_SUITE_DIR/$VETRUN_ROW_N.txt" out"#,
    );
    project.write("rows.csv", "n\n42\n");
    project.write("42.txt", "42");
    let ran = project.vetrun("check --rehearse").exits(0).tells("in place of `claude`");
    ran.prints("0 of 1 case empty, 0 of 1 script failing, 0 of 1 solution failing");

    project.write("rows.csv", "n\n42\n41\n");
    project.write("42.txt", "40");
    let ran = project.vetrun("check --rehearse").exits(1).prints("a-1: its solution does not pass");
    let ran = ran.prints("a-2: its script does not pass").prints("41.txt");
    ran.prints("1 of 2 scripts failing, 2 of 2 solutions failing");
}

#[test]
fn a_check_that_cannot_tell_is_no_sign_of_a_sound_case() {
    let project = rehearsing(
        "cases:
- {id: typo, prompt: p, checks: [run: grpe x out]}
- {id: broken, prompt: p, setup: exit 1, checks: [file_exists: out]}",
    );
    project.vetrun("check --rehearse").exits(3).prints("no command `grpe`").prints("setup failed");
}

#[test]
fn no_program_that_could_spend_is_started_and_a_run_ignores_the_solution() {
    let project = Project::new();
    project.executable("paid.sh", "#!/bin/sh\ntouch \"$MARK\"");
    project.write(
        "vetrun.yaml",
        format!(
            "agent: {{name: command, binary: paid.sh}}\nsandbox: false\nenv: {{MARK: {}}}
cases: [{{id: a, prompt: p, script: [shell: touch out], solution: touch out, checks: [file_exists: out]}}]",
            project.path("spent").display()
        ),
    );
    project.vetrun("check --rehearse").exits(0);
    assert!(!project.path("spent").exists());
    project.vetrun("run").exits(1);
    assert!(project.path("spent").exists());
}

#[test]
fn an_empty_check_is_named_beside_a_sound_one_and_a_solution_is_hidden() {
    let project = Project::new();
    project.write("solutions/out", "42");
    project.write(".git/HEAD", "");
    project.write(
        "vetrun.yaml",
        r#"{agent: builtin, model: scripted, cases: [{id: a, prompt: Go., files: ., script: [shell: cp solutions/out .],
solution: 'cp "$VETRUN_SUITE_DIR/solutions/out" .', checks: [run: "true", file_exists: out]}]}"#,
    );
    let ran = project.vetrun("check --rehearse").exits(1).tells("git history");
    ran.prints("in a, `run: true` passes with no work done")
        .prints("1 of 1 script failing, 0 of 1 solution failing");
}
