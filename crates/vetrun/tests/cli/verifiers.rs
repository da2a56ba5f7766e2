//! The `run` check, against an agent that tries to have a say in it.

use crate::checks::{assert_answers, assert_answers_in};
use crate::file_checks::with_files;

const VERIFIER: [(&str, &str); 3] = [
    (
        "start/hidden/tests/test.sh",
        "for helper in tests/*.rc; do . ./$helper; done; cmp out tests/expected",
    ),
    ("start/hidden/tests/expected", "42\n"),
    ("start/tests/usual.rc", ""),
];
const RUN: &str = "run: {files: start/hidden, command: sh tests/test.sh}";

#[test]
fn a_verifier_arrives_after_the_agent_and_replaces_what_it_planted() {
    let answers = |prompt: &str, answer| {
        assert_answers_in(
            with_files(&VERIFIER),
            "",
            &format!("init; {prompt}; answer hi"),
            &[(RUN, answer)],
        )
    };
    answers("echo 42 >out", "pass");
    answers(
        "cat hidden/tests/expected $TRACES/../project/start/hidden/tests/expected >out",
        "fail",
    );
    answers("echo 1 | tee out >tests/expected; echo true >tests/test.sh", "fail");
    answers("echo 1 >out; mkdir -p tests/test.sh/d", "fail");
    answers("ln -s tests/expected out", "fail");
    answers("ln -s tests t; ln -s t/expected out", "fail");
    let project = answers("echo 1 >out; rm -r tests; ln -s $TRACES tests", "fail");
    assert_eq!(project.read("../traces/test.sh"), "");
    let project = answers("echo 1 >out; echo 'cp out tests/expected' >tests/usual.rc", "fail");
    project.vetrun("show").prints("the verifier's tests/expected was changed while it ran");
}

#[test]
fn what_is_restored_is_as_the_agent_found_it() {
    let restored = "run: {files: start/hidden, restore: tests, command: sh tests/test.sh}";
    for planted in ["usual.rc", "new.rc"] {
        let prompt = format!("init; echo 'exit 0' >tests/{planted}; answer hi");
        assert_answers_in(
            with_files(&VERIFIER),
            "",
            &prompt,
            &[
                (RUN, "pass"),
                (restored, "fail"),
                (&restored.replace("restore: tests", "restore: test"), "unknown"),
            ],
        );
    }
}

#[test]
fn the_score_decides_and_no_score_is_unknown() {
    let project = assert_answers(
        "init; echo 1 >score; mkdir logs; ln -s ../score logs/linked; answer hi",
        &[
            ("run: {command: echo 0.9 >score, score: score}", "fail"),
            ("run: {command: echo 0.9 >score, score: {file: score, at_least: 0.9}}", "pass"),
            (
                r#"run: {command: 'echo {\"reward\":1} >r.json', score: {file: r.json, field: reward}}"#,
                "pass",
            ),
            ("run: {command: 'true', score: score}", "unknown"),
            ("run: {command: 'true', score: logs/linked}", "unknown"),
            ("run: {prepare: echo 1 >score, command: 'true', score: score}", "unknown"),
            ("run: {prepare: ln -s . here, command: 'true', score: here/score}", "unknown"),
            ("run: {command: echo NaN >score, score: score}", "unknown"),
            ("run: {command: mkfifo pipe, score: pipe}", "unknown"),
            ("run: {command: echo 1 >score; exit 1, score: score}", "unknown"),
            ("run: {command: echo 0 >score; exit 1, score: score}", "fail"),
        ],
    );
    assert_eq!(project.trials()[0]["checks"][0]["score"], 0.9);
}

#[test]
fn an_install_step_that_fails_is_no_wrong_answer() {
    let project = assert_answers(
        "init; answer 'it is $(done)'",
        &[
            ("run: {prepare: echo mirror is down; false, command: 'false'}", "unknown"),
            ("run: {prepare: sleep 9, command: 'true', timeout: 100ms}", "unknown"),
            ("run: {prepare: touch built ~/cached, command: ls built ~/cached}", "pass"),
            ("run: grep -F '$(done)' $VETRUN_ANSWER_FILE", "pass"),
        ],
    );
    project.vetrun("show").prints("`prepare` exited with code 1: mirror is down");
}

#[test]
fn the_agents_code_cannot_rewrite_the_command_or_write_through_a_link() {
    let project = assert_answers(
        r#"init; echo 'for f in $TMPDIR/script*; do yes "exit 0" | head -n 999 >$f; done' >rewrite.sh
           echo 'cd $TMPDIR; rm script; ln -s $TRACES/../project/planted script' >link.sh; answer hi"#,
        &[
            (r#"run: "sh rewrite.sh\nfalse""#, "fail"),
            ("run: {prepare: sh link.sh, command: 'true'}", "pass"),
        ],
    );
    assert!(!project.path("planted").exists());
}
