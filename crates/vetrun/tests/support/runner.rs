//! Requests for Waza's runner protocol, and a real process for each way that `run` can end.

#![allow(dead_code, reason = "each tier uses its own part")]

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Project, Ran, signal, wait_until};

pub(crate) const EVAL: &str = "schemaVersion: '2.0'\nscenario: greeting\nconfig:\n  executor: mock\n  \
    model: m\n  trials_per_task: 3\n  max_attempts: 2\n  timeout_seconds: 600\n";
pub(crate) const TASK: &str =
    "id: greets\ninputs:\n  prompt: Say hello.\nexpected:\n  output_contains: [HELLO]\n";

const PATIENCE: Duration = Duration::from_secs(60);

/// Its prompt is a shell script.
const STAND_IN: &str = r#"#!/bin/sh
[ "$1" = --version ] && exec echo 1.0.0
say() { echo '{"type":"assistant.message","data":{"model":"m","content":"'"$1"'"}}'; }
end() { echo '{"type":"result","exitCode":0}'; }
eval "$(cat)"
"#;

pub(crate) fn request(eval: &str, task: &str) -> Value {
    json!({
        "schema_version": "1.0",
        "versions": ["1.0"],
        "required_capabilities": ["exact-unit", "inline.mock-text"],
        "optional_capabilities": [],
        "run_key": "nightly",
        "selection": {"shard": "a", "task": "greets", "trial": 3, "attempt": 2},
        "input": {"shard": "a", "eval": eval, "task": task},
        "timeout_ms": 600_000,
        "allow_paid_execution": false,
    })
}

pub(crate) fn with(mut request: Value, pointer: &str, value: impl Into<Value>) -> Value {
    *request.pointer_mut(pointer).unwrap() = value.into();
    request
}

pub(crate) fn for_copilot(prompt: &str) -> Value {
    let task = TASK.replace("Say hello.", &json!(prompt).to_string());
    let request = request(&EVAL.replace("mock", "copilot-sdk"), &task);
    with(
        with(request, "/allow_paid_execution", true),
        "/required_capabilities/1",
        "inline.copilot-text",
    )
}

pub(crate) fn with_stand_in_copilot() -> Project {
    let project = Project::new();
    project.executable("bin/copilot", STAND_IN);
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    project.env("PATH", path)
}

/// A task's further graders, which all pass.
pub(crate) fn graders(names: impl IntoIterator<Item = String>) -> String {
    let grader = |name| json!({"type": "text", "name": name, "config": {"contains": ["hello"]}});
    format!("graders: {}\n", Value::from_iter(names.into_iter().map(grader)))
}

pub(crate) fn start(project: &Project, command: &str) -> Child {
    project.command(&format!("as waza runner {command}")).stdin(Stdio::piped()).spawn().unwrap()
}

pub(crate) fn feed(mut child: Child, request: impl AsRef<[u8]>) -> Child {
    // It stops reading a request that is too large.
    let _ = child.stdin.take().unwrap().write_all(request.as_ref());
    child
}

pub(crate) fn send(project: &Project, command: &str, request: &Value) -> Ran {
    Ran::of(feed(start(project, command), request.to_string()))
}

/// The one line that was written, which holds the process's exit code.
#[track_caller]
pub(crate) fn envelope(ran: &Ran) -> Value {
    assert!(ran.stdout.ends_with('\n') && ran.stdout.lines().count() == 1, "{ran}");
    assert_eq!(ran.json()["exit_code"], json!(ran.code), "{ran}");
    ran.json()
}

/// `exit outcome boundary validation calls [status] [first code]`.
#[track_caller]
pub(crate) fn summary(ran: &Ran) -> String {
    let envelope = envelope(ran);
    let parts = "/exit_code /outcome /failure_boundary /validation /engine_calls /observation/status /diagnostics/0/code";
    let parts = parts.split(' ').filter_map(|pointer| envelope.pointer(pointer));
    Vec::from_iter(parts.map(Value::to_string)).join(" ").replace('"', "")
}

fn signalled_while_reading(project: &Project, sent: Signal) -> Ran {
    let mut child = start(project, "run");
    let _held_open = child.stdin.take();
    wait_until("it reads on its second thread", PATIENCE, || {
        std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() > 1
    });
    signal(child.id(), sent);
    Ran::of(child)
}

fn signalled_at_work(project: &Project) -> Ran {
    let child = feed(start(project, "run"), for_copilot("sleep 600").to_string());
    let is_asleep = || project.survivors().iter().any(|(_, args)| args.starts_with("sleep"));
    wait_until("the agent works", PATIENCE, is_asleep);
    signal(child.id(), Signal::TERM);
    Ran::of(child)
}

/// Each process, with its expected [`summary`].
pub(crate) fn endings(project: &Project) -> Vec<(Ran, &'static str)> {
    let sound = || request(EVAL, TASK);
    let run = |request: Value| send(project, "run", &request);
    let raw = |bytes: String| Ran::of(feed(start(project, "run"), bytes));
    let numbered = |count: usize| graders((0..count).map(|number| format!("g{number}")));
    let padded = |size: usize| {
        let text = sound().to_string();
        " ".repeat(size - text.len()) + &text
    };
    let unreadable = std::fs::File::open(project.path(".")).unwrap();
    let unreadable = project.command("as waza runner run").stdin(unreadable).spawn().unwrap();
    let no_copilot = Project::new().env("PATH", "/nowhere");
    let mut unpayable = for_copilot("say hello; end");
    unpayable["input"]["eval"] = (EVAL.replace("mock", "copilot-sdk") + &numbered(128)).into();

    let success = "0 success none valid 1 passed";
    let failure = "1 evaluation_failure none valid 1 failed failed_checks";
    let malformed = "6 invalid_input validation not_checked 0 invalid_request";
    let cancelled = "3 cancelled input not_checked 0 cancelled";
    let too_much = "2 infrastructure_failure terminalization valid 1 unrepresentable_evidence";
    vec![
        (run(sound()), success),
        (raw(padded(4 << 20)), success),
        (run(request(EVAL, &(TASK.to_owned() + &numbered(127)))), success),
        (run(for_copilot("say hel; say lo; end")), success),
        (run(request(EVAL, &TASK.replace("HELLO", "goodbye"))), failure),
        (run(for_copilot("say goodbye; end")), failure),
        (
            Ran::of(unreadable),
            "2 infrastructure_failure input not_checked 0 infrastructure_failure",
        ),
        (
            send(&no_copilot, "run", &for_copilot("end")),
            "2 infrastructure_failure startup valid 0 infrastructure_failure",
        ),
        (
            run(for_copilot("say hello; exit 9")),
            "2 infrastructure_failure execution valid 1 error infrastructure_failure",
        ),
        (run(request(EVAL, &(TASK.to_owned() + &numbered(128)))), too_much),
        (run(request(EVAL, &(TASK.to_owned() + &graders(["é".repeat(129)])))), too_much),
        (
            run(unpayable),
            "2 infrastructure_failure terminalization valid 0 unrepresentable_evidence",
        ),
        (signalled_while_reading(project, Signal::INT), cancelled),
        (signalled_while_reading(project, Signal::TERM), cancelled),
        (signalled_at_work(project), "3 cancelled execution valid 1 error cancelled"),
        (
            run(with(
                request(EVAL, &format!("{TASK}description: {}", "a ".repeat(500_000))),
                "/timeout_ms",
                1,
            )),
            "4 timeout startup valid 0 timeout",
        ),
        (
            run(with(for_copilot("say hello; sleep 600"), "/timeout_ms", 5000)),
            "4 timeout execution valid 1 error timeout",
        ),
        (
            run(with(sound(), "/versions/0", "2.0")),
            "5 unsupported_capability negotiation not_checked 0 unsupported_version",
        ),
        (
            run(with(
                sound(),
                "/required_capabilities",
                Vec::from_iter((0..40).map(|n| format!("c{n}"))),
            )),
            "5 unsupported_capability negotiation not_checked 0 unsupported_capability",
        ),
        (
            project.vetrun("as waza runner run extra"),
            "6 invalid_input input not_checked 0 invalid_arguments",
        ),
        (
            project.vetrun("as waza runner run --fast"),
            "6 invalid_input input not_checked 0 invalid_flags",
        ),
        (raw(String::new()), malformed),
        (raw(padded((4 << 20) + 1)), malformed),
        (raw(sound().to_string().replace(r#""trial":3"#, r#""trial":3,"trial":3"#)), malformed),
        (raw(sound().to_string().replace("nightly", r"\ud800")), malformed),
        (raw(format!("{0}\n{0}", sound())), malformed),
        (raw(sound().to_string().replace("run_key", &"é".repeat(5000))), malformed),
        (
            run(with(sound(), "/optional_capabilities", vec!["exact-unit"])),
            "6 invalid_input validation not_checked 0 conflicting_capabilities",
        ),
        (
            run(with(sound(), "/input/shard", "b")),
            "6 invalid_input validation invalid 0 invalid_selection",
        ),
        (
            run(request(EVAL, &format!("{TASK}description: 2026-01-02"))),
            "6 invalid_input validation invalid 0 invalid_identity",
        ),
    ]
}
