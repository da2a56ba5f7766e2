//! `vetrun as waza runner`. The interop tier holds the same endings to the published schemas.

#[path = "../support/runner.rs"]
mod runner;

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use runner::*;
use serde_json::{Value, json};

use crate::support::{Project, Ran};

#[test]
fn each_ending_has_its_outcome_and_boundary_and_leaves_nothing() {
    let project = with_stand_in_copilot();
    for (ran, expected) in endings(&project) {
        assert_eq!(summary(&ran), expected, "{ran}");
    }
    assert_eq!(project.survivors(), []);
    assert!(!project.path(".vetrun").exists());
    assert_eq!(project.path("../tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn the_mock_needs_no_program_and_no_folder() {
    let project = Project::new().env("PATH", "/nowhere").env("TMPDIR", "/nowhere");
    let eval = format!(
        "{EVAL}graders: [{{type: text, name: z, config: {{regex_match: ['^Mock response for: \\{{']}}}}]"
    );
    let task = "id: greets\nname: Hi\ninputs: {prompt: '{{a}}'}\n\
        expected: {output_contains: ['{{a}}', 'task: hi'], output_not_contains: [mock]}";
    let envelope = envelope(&send(&project, "run", &request(&eval, task)).exits(1));
    let selection = json!({"shard": "a", "task": "greets", "trial": 3, "attempt": 2});
    assert_eq!(
        envelope["observation"],
        json!({
            "execution_mode": "mock", "engine_calls": 1, "selection": selection,
            "run_number": 3, "attempts": 2, "status": "failed",
            "validations": [
                {"identifier": "_output_contains", "passed": true},
                {"identifier": "_output_not_contains", "passed": false},
                {"identifier": "z", "passed": true},
            ],
        })
    );
}

#[test]
fn an_envelope_that_cannot_be_written_exits_2() {
    let (project, sound) = (Project::new(), request(EVAL, TASK).to_string());
    let mut child = start(&project, "run");
    drop(child.stdout.take());
    Ran::of(feed(child, &sound)).exits(2).tells("cannot write to stdout");

    let (_never_read, mut full) = UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while full.write(&[0; 4096]).is_ok() {}
    full.set_nonblocking(false).unwrap();
    let mut command = project.command("as waza runner run");
    let child = command.stdin(Stdio::piped()).stdout(OwnedFd::from(full)).spawn().unwrap();
    Ran::of(feed(child, &sound)).exits(2).tells("nothing reads it");
}

#[test]
fn diagnostics_are_cut_to_what_an_envelope_holds() {
    let project = Project::new();
    let lacking = |count| {
        let names = Vec::from_iter((0..count).map(|number| format!("c{number}")));
        let request = with(request(EVAL, TASK), "/required_capabilities", names);
        envelope(&send(&project, "run", &request))["diagnostics"].as_array().unwrap().clone()
    };
    assert_eq!(
        (lacking(16).len(), &lacking(16)[15]["code"]),
        (16, &json!("unsupported_capability"))
    );
    assert_eq!(
        (lacking(17).len(), &lacking(17)[15]["code"]),
        (16, &json!("additional_diagnostics"))
    );

    let task = format!("{TASK}? {}\n: 1", "😀".repeat(2000));
    let envelope = envelope(&send(&project, "run", &request(EVAL, &task)));
    let message = envelope["diagnostics"][0]["message"].as_str().unwrap();
    assert_eq!(message.strip_suffix(" [truncated]").unwrap().chars().count(), 900);
}

#[test]
fn admission_names_what_one_attempt_cannot_honour() {
    let project = Project::new();
    let eval = |old: &str, new: &str| request(&EVAL.replace(old, new), TASK);
    let config = |line: &str| request(&format!("{EVAL}  {line}"), TASK);
    let task = |old: &str, new: &str| request(EVAL, &TASK.replace(old, new));
    let more = |line: &str| request(EVAL, &format!("{TASK}{line}"));
    let field = |pointer: &str, value: Value| with(request(EVAL, TASK), pointer, value);
    let grader =
        |config: &str| more(&format!("graders: [{{type: text, name: g, config: {config}}}]"));
    for (request, cause) in [
        (field("/required_capabilities", json!(["exact-unit"])), "just one of"),
        (field("/selection/task", json!("other")), "the task's `id`"),
        (field("/selection/trial", json!(4)), "trials_per_task"),
        (eval("  max_attempts: 2\n", ""), "max_attempts"),
        (eval("mock", "copilot-sdk"), "executor: mock"),
        (with(for_copilot("end"), "/allow_paid_execution", false), "allow_paid_execution"),
        (eval("scenario: greeting", "name: greeting"), "skills must be off"),
        (eval("'2.0'", "2.0"), "is a float"),
        (eval("config:", "skill: notes\nconfig:"), "`eval.skill` cannot"),
        (eval("config:", "hooks: {before_run: [{command: ls}]}\nconfig:"), "`eval.hooks` cannot"),
        (eval("600", "9223372036854775807"), "timeout_seconds"),
        (config("parallel: true"), "`eval.config.parallel` cannot"),
        (config("skill_directories: [skills]"), "names skills"),
        (config("modle: m"), "did you mean `model`?"),
        (task("id: greets", "id: &a greets"), "anchors"),
        (task("prompt: Say hello.", "prompt_file: a.txt"), "`task.inputs.prompt_file` cannot"),
        (task("prompt: Say hello.", "prompt:"), "`inputs.prompt` is missing"),
        (task("Say hello.", "Read ./a.txt"), "no files"),
        (task("[HELLO]", "[' ']"), "is blank"),
        (task("[HELLO]", "[]"), "nothing is checked"),
        (more("  should_trigger: false"), "`task.expected.should_trigger` cannot"),
        (more("enabled: false"), "not enabled"),
        (more("id: greets"), "duplicate key"),
        (grader("{}"), "something to look for"),
        (grader("{regex_match: ['[']}"), "regex"),
        (more("graders: [{type: code, name: g, config: {contains: [a]}}]"), "type: text"),
        (more(&graders(["g".to_owned(), "g".to_owned()])), "`g`"),
        (more(&graders(["_output_contains".to_owned()])), "_output_contains"),
    ] {
        let receipt = send(&project, "validate", &request).exits(6).json();
        let diagnostic = &receipt["diagnostics"][0];
        assert!(diagnostic["message"].as_str().unwrap().contains(cause), "{cause}: {receipt}");
        assert_eq!([&receipt["validation"], &diagnostic["code"]], ["invalid", "invalid_selection"]);
    }
    for request in [
        eval(
            "schemaVersion: '2.0'\nscenario: greeting\nconfig:",
            "config:\n  disabled_skills: ['*']",
        ),
        eval("config:", "baseline: false\nmetrics: []\ntasks: [none/*.yaml]\nconfig:"),
        task("Say hello.", "''"),
        with(task("greets", "007"), "/selection/task", "007"),
    ] {
        send(&project, "validate", &request).exits(0).prints(r#""status":"ready""#);
    }
}

#[test]
fn an_identity_follows_the_meaning_and_not_the_layout() {
    let project = Project::new();
    let identity = |command, text: String| {
        Ran::of(feed(start(&project, command), text)).exits(0).json()["identity"].clone()
    };
    let usual = identity("validate", request(EVAL, TASK).to_string());
    let relaid = request(
        &EVAL
            .replace("task: 3", "task: 0x3")
            .replace("attempts: 2", "attempts: !!int 2")
            .replace('\n', " # a\r\n"),
        "{expected: {output_contains: ['HELLO']}, inputs: {prompt: \"Say hell\\x6f.\"}, id: greets}",
    );
    assert_eq!(identity("run", relaid.to_string().replace("600000", "6e5")), usual);
    let next = identity("run", with(request(EVAL, TASK), "/selection/attempt", 1).to_string());
    assert!(next["trial"] == usual["trial"] && next["attempt"] != usual["attempt"]);
}

#[test]
fn an_offer_alone_is_negotiated_and_not_run() {
    let project = Project::new();
    let advertised = project.vetrun("as waza runner capabilities").exits(0).json();
    let offer = |optional: Value| json!({"schema_version": "1.0", "versions": ["2.0", "1.0"], "required_capabilities": ["terminal-result"], "optional_capabilities": optional});
    let agreed =
        send(&project, "negotiate", &offer(json!(["later", "exact-unit"]))).exits(0).json();
    let agreed = &agreed["negotiation"];
    assert_eq!(agreed["available_capabilities"], advertised["capabilities"]);
    assert_eq!(agreed["selected_capabilities"], json!(["exact-unit", "terminal-result"]));
    assert_eq!(agreed["unavailable_optional_capabilities"], json!(["later"]));
    let many = Value::from_iter((0..65).map(|number| format!("c{number}")));
    send(&project, "negotiate", &offer(many.clone())).exits(6);
    send(&project, "negotiate", &with(request(EVAL, TASK), "/optional_capabilities", many))
        .exits(0);
    send(&project, "run", &offer(json!([]))).exits(6).prints("only an offer");
}

#[test]
fn copilot_gets_the_model_and_its_run_is_kept_in_a_named_store() {
    let project = with_stand_in_copilot();
    let request = for_copilot(r#": '{{a}}'; say "hello $*"; end"#).to_string();
    let mut command = project.command("--store kept as waza runner run");
    Ran::of(feed(command.stdin(Stdio::piped()).spawn().unwrap(), request)).exits(0);
    project
        .vetrun("--store kept show latest greets --part trajectory")
        .exits(0)
        .prints("--model m");
}
