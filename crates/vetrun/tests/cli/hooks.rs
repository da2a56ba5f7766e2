//! `setup`, `teardown` and `lock`.

use std::collections::BTreeSet;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Project, Ran, signal, wait_until};

fn lines(project: &Project, file: &str) -> Vec<String> {
    project.read(file).lines().map(str::to_owned).collect()
}

#[test]
fn hooks_surround_each_attempt_and_share_its_id() {
    let project = Project::with_stand_in(
        r#"trials: 2
setup: echo "suite-up $VETRUN_ATTEMPT_ID" >>"$TRACES/log"
teardown: echo "suite-down $VETRUN_ATTEMPT_ID" >>"$TRACES/log"
cases: [cases/a.yaml]"#,
    );
    project
        .executable("cases/up.sh", "#!/bin/sh\necho \"up $VETRUN_ATTEMPT_ID\" >>\"$TRACES/log\"");
    project.write(
        "cases/a.yaml",
        r#"id: a
setup: ./up.sh
teardown: echo "$(cat "$VETRUN_WORKSPACE/left") $VETRUN_ATTEMPT_ID" >>"$TRACES/log"
prompt: init; echo "agent $VETRUN_ATTEMPT_ID" >>"$TRACES/log"; echo down >left; answer ok
checks: [answer_contains: ok]"#,
    );
    project.vetrun("run --jobs 1").exits(0);
    let log = lines(&project, "../traces/log");
    let (steps, ids): (Vec<_>, Vec<_>) = log.iter().map(|it| it.split_once(' ').unwrap()).unzip();
    assert_eq!(steps, ["suite-up", "up", "agent", "down", "suite-down"].repeat(2));
    let ids_of = |steps: &[&str]| BTreeSet::from_iter(steps).len();
    assert_eq!([ids_of(&ids[..5]), ids_of(&ids[5..]), ids_of(&ids)], [1, 1, 2]);

    project.edit("cases/up.sh", "echo", "true; echo");
    project.edit("vetrun.yaml", "suite-down", "gone");
    project.vetrun("run --resume").exits(2).tells("changed in: setup, teardown");
}

#[test]
fn what_setup_writes_is_the_starting_state() {
    let project = Project::with_stand_in(
        r#"setup: cd "$VETRUN_WORKSPACE" && echo 1 >seed && echo 1 >edited && rm old
cases:
- id: a
  files: fixture
  prompt: init; echo 2 >edited; answer "$(cat seed)"
  checks: [answer_contains: "1", run: 'test "$(cat seed edited | xargs)" = "1 2" -a ! -e old']"#,
    );
    project.write("fixture/old", "");
    project.vetrun("run").exits(0);
    let changes = project.vetrun("show latest a --part changes").exits(0).json();
    assert_eq!(changes["written"].as_array().unwrap().len(), 1, "{changes}");
    assert_eq!(
        [&changes["written"][0][0], &changes["removed"]],
        [&"edited".into(), &serde_json::json!([])]
    );
    project.vetrun("grade").exits(0);
}

#[test]
fn a_failed_setup_is_an_error_and_is_torn_down() {
    let project = Project::with_stand_in(
        "timeout: 2s\nteardown: echo down >>log
cases:
- {id: broken, setup: \"echo no database; false\\necho went on\", prompt: init; answer a, checks: [answer_contains: a]}
- {id: stuck, setup: sleep 60, prompt: init; answer a, checks: [answer_contains: a]}",
    );
    project.vetrun("run").exits(3).prints("setup failed");
    assert_eq!(
        project.outcomes(),
        ["broken/1 errored setup failed", "stuck/1 errored setup failed"]
    );
    assert_eq!(project.vetrun("show latest broken --part setup/output").stdout, "no database\n");
    assert_eq!((project.starts().len(), lines(&project, "log").len()), (0, 2));
}

#[test]
fn a_failed_teardown_is_reported_and_loses_nothing() {
    let project = Project::with_stand_in(
        r#"teardown: echo down >log
secrets: [TOKEN]
cases:
- id: a
  teardown: rm "$VETRUN_WORKSPACE/made"; echo "still in use by $TOKEN"; exit 7
  prompt: init; touch made; answer a
  checks: [file_exists: made]"#,
    )
    .env("TOKEN", "hunter2-hunter2");
    project.vetrun("run").exits(0).prints("exited with code 7: still in use by [secret]");
    assert_eq!(project.read("log"), "down\n");
    assert!(!project.everything_stored().contains("hunter2"));
}

#[test]
fn teardown_runs_after_ctrl_c_and_a_job_of_setup_lives_until_then() {
    for prompt in ["touch $TRACES/ready; sleep 60", "unused"] {
        let wait = if prompt == "unused" { "touch $TRACES/ready; sleep 60" } else { "true" };
        let project = Project::with_stand_in(&format!(
            "setup: cd $VETRUN_WORKSPACE; sleep 60 & echo $! >$TRACES/job
teardown: sleep 0.2; kill -0 $(cat $TRACES/job) && echo down >log
cases: [{{id: a, setup: {wait}, prompt: {prompt}, checks: [answer_contains: a]}}]"
        ));
        let run = project.start("run");
        let is_ready = || project.path("../traces/ready").exists();
        wait_until("it is at work", Duration::from_secs(30), is_ready);
        signal(run.id(), Signal::INT);
        Ran::of(run).exits(130);
        assert_eq!(project.read("log"), "down\n");
        assert_eq!((project.outcomes(), project.survivors()), (vec!["a/1 skipped".into()], vec![]));
    }
}

#[test]
fn cases_that_share_a_lock_never_overlap() {
    let case = "setup: mkdir held, teardown: rmdir held, prompt: init; sleep 0.05; answer a";
    let project = Project::with_stand_in(&format!(
        "trials: 3\nchecks: [answer_contains: a]
cases: [{{id: a, lock: db, {case}}}, {{id: b, lock: [port, db], {case}}}]"
    ));
    project.vetrun("run --jobs 6").exits(0);
}
