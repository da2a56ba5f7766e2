//! What each check answers.

use crate::support::{Project, cases};

/// Puts each check to one attempt, and compares the answers.
#[track_caller]
fn assert_answers(prompt: &str, expected: &[(&str, &str)]) -> Project {
    let checks: Vec<String> = expected.iter().map(|(check, _)| format!("{{{check}}}")).collect();
    let project = Project::with_stand_in(&format!(
        "skills: [skill]\n{}",
        cases(&[("a", prompt, &checks.join(", "))])
    ));
    project.skill("skill", "notes");
    let ran = project.vetrun("run");
    assert_ne!(ran.code, Some(2), "{ran}");
    let trial = &project.trials()[0];
    let answers =
        trial["checks"].as_array().unwrap().iter().map(|check| check["answer"].as_str().unwrap());
    let answers: Vec<_> = expected.iter().map(|(check, _)| *check).zip(answers).collect();
    assert_eq!(answers, expected, "{trial:#}");
    project
}

#[test]
fn a_tool_is_matched_by_kind_by_name_or_by_glob() {
    assert_answers(
        r#"init; call Read; call Agent; call mcp__api__find '{"limit":5,"where":{"a":1,"b":2}}'; answer hi"#,
        &[
            ("called: read", "pass"),
            ("called: Read", "pass"),
            ("called: {name: read}", "fail"),
            ("called: {tool: {name: Read}}", "pass"),
            ("called: mcp", "pass"),
            ("called: mcp__api__*", "pass"),
            ("called: shell", "fail"),
            ("called: {tool: mcp, args: {limit: 5.0, where: {a: 1}}}", "pass"),
            ("called: {tool: mcp, args: {limit: '5'}}", "fail"),
            ("not_called: {tool: mcp, args: {limit: 6}}", "pass"),
            ("not_called: Task", "fail"),
        ],
    );
}

#[test]
fn called_needs_success_and_not_called_counts_every_call() {
    let project = assert_answers(
        "init; begin Bash; fail 'disk on fire'; begin Read; answer hi",
        &[
            ("called: shell", "fail"),
            ("not_called: shell", "fail"),
            ("called: read", "fail"),
            ("not_called: read", "fail"),
        ],
    );
    project.vetrun("show").prints("which failed: disk on fire");
}

#[test]
fn a_name_that_nobody_knows_is_a_typo() {
    let project = assert_answers(
        "init; answer hi",
        &[
            ("not_called: bash", "unknown"),
            ("not_called: mcp__x__*", "unknown"),
            ("not_called: Odd", "pass"),
            ("not_called: Grep", "pass"),
            ("not_called: mcp", "pass"),
        ],
    );
    project.vetrun("show").prints("did you mean `Bash`?").prints("inconclusive");
}

#[test]
fn a_path_is_matched_from_the_workspace_and_a_mistyped_argument_is_no_pass() {
    assert_answers(
        r#"init; call Read '{"file_path":"'$PWD'/a.md"}'; call Bash '{"command":"rm x"}'; answer hi"#,
        &[
            ("not_called: {tool: read, args: {path: a.md}}", "fail"),
            ("called: {tool: Read, args: {file_path: a.md}}", "pass"),
            ("not_called: {tool: shell, args: {comand: rm x}}", "unknown"),
            ("not_called: {tool: shell, args: {force: true}}", "pass"),
        ],
    );
}

#[test]
fn every_file_of_a_patch_is_a_path_of_its_call() {
    let patch =
        r#"init; call Edit '{"input":"*** Update File: ./a\n*** Add File: d/../b"}'; answer hi"#;
    let not_written = |path| format!("not_called: {{tool: write, args: {{path: {path}}}}}");
    assert_answers(
        patch,
        &[(&not_written("a"), "fail"), (&not_written("b"), "fail"), (&not_written("c"), "pass")],
    );
    assert_answers("init; call Edit; answer hi", &[(&not_written("a"), "unknown")]);
}

#[test]
fn a_command_sees_permissions_and_cannot_pass_by_a_typo() {
    assert_answers(
        "init; touch key; chmod 600 key; answer hi",
        &[
            ("run: test $(stat -c %a key) = 600", "pass"),
            ("run: '! grpe -q bad key'", "unknown"),
            ("run: pytset | tail -1", "unknown"),
        ],
    );
}

#[test]
fn a_call_that_could_not_be_seen_is_no_pass() {
    assert_answers(
        r#"init; call Read; echo '{"type":"assistant","message":{"content":[{"type":"tool_'; answer hi"#,
        &[
            ("not_called: shell", "unknown"),
            ("called: shell", "unknown"),
            ("called: read", "pass"),
            ("skill_not_used: notes", "unknown"),
        ],
    );
}

#[test]
fn the_answer_is_the_last_message() {
    assert_answers(
        "init; say early; call Read; answer 'Version 2.10'",
        &[
            ("answer_contains: early", "fail"),
            ("answer_contains: 2.10", "pass"),
            ("answer_contains: version", "fail"),
            ("answer_matches: '(?i)^version'", "pass"),
        ],
    );
}

#[test]
fn a_skill_is_used_after_other_calls_too() {
    let prompt = r#"init; call Bash; call Skill '{"skill":"notes"}'; answer hi"#;
    assert_answers(prompt, &[("skill_used: notes", "pass"), ("skill_not_used: notes", "fail")]);
    let failed = r#"init; begin Skill '{"skill":"notes"}'; fail no; answer hi"#;
    assert_answers(failed, &[("skill_used: notes", "fail"), ("skill_not_used: notes", "pass")]);
}

#[test]
fn a_cost_that_is_not_known_is_not_zero() {
    assert_answers(
        "init; answer hi",
        &[("cost_under: $0.30", "pass"), ("cost_under: 0.25", "fail")],
    );
    assert_answers(
        r#"init; echo '{"type":"result","subtype":"success"}'"#,
        &[("cost_under: 1", "unknown")],
    );
}

#[test]
fn commands_each_get_their_own_copy_of_the_final_workspace() {
    assert_answers(
        "init; mkdir d; echo hi >d/f; ln -s $PWD/d/f link; ln -s /bin/sh sh; answer hi",
        &[
            ("file_exists: ./d/f", "pass"),
            ("file_exists: link", "pass"),
            ("file_exists: f", "fail"),
            ("run: rm -r d", "pass"),
            ("run: grep -q hi link && ./sh -c true", "pass"),
            ("run: exit 3", "fail"),
            (r#"run: "for f in absent d; do test -e $f; done\n""#, "fail"),
            ("run: false; test $? = 1", "pass"),
            (r#"run: "false\ntrue""#, "fail"),
        ],
    );
}

#[test]
fn no_check_follows_a_link_to_a_hidden_file() {
    assert_answers(
        "init; ln -s $TRACES/../project/vetrun.yaml key; answer hi",
        &[
            ("file_exists: key", "fail"),
            ("run: cat key", "fail"),
            ("run: cat $TRACES/../project/vetrun.yaml", "fail"),
        ],
    );
}

#[test]
fn a_check_that_needs_what_was_not_kept_cannot_tell() {
    assert_answers(
        "init; truncate -s 1G big; touch small; answer hi",
        &[("file_exists: small", "pass"), ("run: test ! -e big", "unknown")],
    );
}
