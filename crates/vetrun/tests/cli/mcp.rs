//! MCP servers: mocks, the user's own behind the relay, and what a failed one means.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Project, Ran, cases, signal, wait_until};

fn on_builtin(settings: &str, checks: &str, script: &str) -> Project {
    let project = Project::new();
    let case = format!("{{id: a, prompt: Go., checks: [{checks}], script: [{script}]}}");
    project.write(
        "vetrun.yaml",
        format!("agent: builtin\nmodel: scripted\nretries: 0\n{settings}\ncases: [{case}]"),
    );
    project
}

const TRACKER: &str = "{tracker: {mock: {find: {when: [{args: {id: 7}, result: {title: Tides}}], error: no such issue}}}}";
const FIND: &str = "mcp: {server: tracker, tool: find, args: {id: 7}}";

#[test]
fn a_mock_answers_by_argument_and_its_traffic_is_kept() {
    let checks = "called: {tool: mcp, args: {id: 7}}, called: {tool: mcp, args: {id: 8}}, not_called: mcp__tracker__fnid";
    let project = on_builtin(
        &format!("mcp: {TRACKER}"),
        checks,
        &format!("{FIND}, {}", FIND.replace('7', "8")),
    );
    project
        .vetrun("run")
        .exits(1)
        .prints("which failed: no such issue")
        .prints("did you mean `mcp__tracker__find`?");
    assert_eq!(project.trajectory("a")["calls"][0]["result"], r#"{"title":"Tides"}"#);
    project.vetrun("show a --part mcp/tracker/traffic").exits(0).prints("tools/call");
}

#[test]
fn arms_that_differ_in_a_server_differ_in_identity_and_in_the_checks_that_apply() {
    let arms = format!("arms: {{with: {{mcp: {TRACKER}}}, without: {{}}}}");
    let project = on_builtin(
        &arms,
        "called: mcp__tracker__find, answer_contains: ok",
        &format!("{FIND}, say: ok"),
    );
    project.vetrun("run").exits(0);
    let trials = project.trials();
    assert_ne!(trials[0]["identity"], trials[1]["identity"]);
    assert_eq!([0, 1].map(|arm| trials[arm]["checks"].as_array().unwrap().len()), [2, 1]);
}

#[test]
fn a_server_that_exits_at_start_is_errored_with_its_stderr() {
    let server = "mcp: {tracker: {command: [sh, -c, 'echo no database >&2; exit 1']}}";
    let never_connects = Project::with_stand_in(&format!(
        "{server}\n{}",
        cases(&[("a", "init; answer hi", "not_called: web")])
    ));
    for project in [on_builtin(server, "not_called: web", "say: ok"), never_connects] {
        project.vetrun("run").exits(3).prints(
            "server did not load: the MCP server `tracker` exited with code 1: no database",
        );
    }
}

#[test]
fn a_server_that_does_not_start_again_for_a_follow_up_is_errored() {
    let greeting = r#"{"jsonrpc":"2.0","id":1,"result":{"capabilities":{}}}"#;
    let project = on_builtin(
        "mcp: {once: {command: [./once.sh]}}",
        "not_called: mcp",
        "say: ok], follow_ups: [More.",
    );
    project.executable(
        "once.sh",
        &format!(
            "#!/bin/sh\nmkdir started || exit 1\nread hello\necho '{greeting}'\ncat >/dev/null\n"
        ),
    );
    project.vetrun("run").exits(3).prints("the MCP server `once`").prints("File exists");
}

#[test]
fn a_call_that_only_the_relay_saw_does_not_pass_not_called() {
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find","arguments":{"id":7}}}"#;
    let prompt = format!(
        "init; echo '{call}' | {} __relay $TMPDIR/mcp0 >/dev/null; answer hi",
        env!("CARGO_BIN_EXE_vetrun")
    );
    let project = Project::with_stand_in(&format!(
        "mcp: {TRACKER}\n{}",
        cases(&[("a", &prompt, "not_called: mcp")])
    ));
    project.vetrun("run").exits(1).prints("mcp__tracker__find {\"id\":7}");
}

#[test]
fn a_server_runs_outside_the_sandbox_and_does_not_outlive_the_runner() {
    let deaf = "cp vetrun.yaml seen; cd $VETRUN_WORKSPACE; trap \"\" TERM HUP; setsid sleep 600 & sleep 600";
    let project = on_builtin(
        &format!("mcp: {{deaf: {{command: [sh, -c, '{deaf}']}}}}"),
        "not_called: web",
        "say: ok",
    );
    let runner = project.start("run");
    let sleepers =
        || project.survivors().iter().filter(|(_, args)| args.starts_with("sleep")).count();
    wait_until("the server is up", Duration::from_secs(60), || sleepers() == 2);
    signal(runner.id(), Signal::KILL);
    Ran::of(runner);
    wait_until("no descendant lives", Duration::from_secs(2), || project.survivors().is_empty());
    assert_eq!(project.read("seen"), project.read("vetrun.yaml"));
}
