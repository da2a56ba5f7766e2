//! `run --replay`, on our own agent.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use vetrun_model::{Reply, ToolCall};

use crate::judge::{Provider, rules, says};
use crate::support::Project;

const SUITE: &str = "
agent: builtin
model: m
retries: 0
mcp: {tracker: {mock: {find: {result: 'Issue 7 is Tides, as of 10:15'}}}}
cases:
  - id: a
    prompt: Go.
    checks: [answer_contains: Tides]
";

/// A model that asks the tracker, makes `more` calls, and answers. As a judge it passes.
fn model(more: &[(&str, Value)]) -> Provider {
    let calls = [("mcp__tracker__find", json!({"id": 7}))].into_iter().chain(more.to_vec());
    let call =
        |(name, args): (&str, Value)| ToolCall { id: name.into(), ..ToolCall::new(name, args) };
    let (calls, mut has_called) = (Vec::from_iter(calls.map(call)), false);
    Provider::new(move |prompt| {
        if prompt != "Go." {
            return rules("pass", &["Issue 7 is Tides"]);
        }
        has_called = !has_called;
        if has_called {
            Ok(Reply { calls: calls.clone(), ..Reply::default() })
        } else {
            says("It is Tides.")
        }
    })
}

/// Another checkout, with no key and no store, whose `recording.sqlite` is read-only.
fn checkout_of(recorded: &Project) -> Project {
    let checkout = Project::new();
    checkout.write("vetrun.yaml", recorded.read("vetrun.yaml"));
    let copy = checkout.path("recording.sqlite");
    fs::copy(recorded.run_files().pop().unwrap(), &copy).unwrap();
    fs::set_permissions(copy, fs::Permissions::from_mode(0o444)).unwrap();
    checkout
}

fn record(model: &Provider, suite: &str) -> Project {
    let project = model.serve(Project::new()).env("TRACKER_TOKEN", "token-0123456789");
    project.write("vetrun.yaml", suite);
    project.vetrun("run --jobs 1").exits(0);
    checkout_of(&project)
}

const REPLAY: &str = "run --replay recording.sqlite";

#[test]
fn a_committed_recording_replays_with_no_key_and_no_secret() {
    let model = model(&[]);
    let project = record(&model, &format!("{SUITE}trials: 2\nsecrets: [TRACKER_TOKEN]"));
    let (asked, file) = (model.asked().len(), fs::read(project.path("recording.sqlite")).unwrap());
    project.vetrun(REPLAY).exits(0).prints("drifted in 0 of 2 trials").prints("(scripted");
    let run = project.vetrun(&format!("{REPLAY} --trials 9 --format json")).exits(0).json();
    assert_eq!(json!([run["scripted"], run["trials"]["planned"]]), json!([true, 2]));
    assert_eq!(model.asked().len(), asked);
    assert_eq!(fs::read(project.path("recording.sqlite")).unwrap(), file);
}

#[test]
fn a_server_that_broke_fails_and_one_that_changed_does_not_pass() {
    let project = record(&model(&[]), SUITE);
    project.edit("vetrun.yaml", "is Tides,", "is Moons,");
    let ran = project.vetrun(REPLAY).exits(3).prints("drifted in 1 of 1 trial");
    ran.prints("drift: mcp__tracker__find")
        .prints("\"Issue 7 is Tides")
        .prints("\"Issue 7 is Moons");
    project.edit("vetrun.yaml", "result:", "error:");
    project.vetrun(REPLAY).exits(1).prints("failed, \"Issue 7 is Moons");
    project.edit("vetrun.yaml", "{find: {error", "{search: {result");
    project.vetrun(REPLAY).exits(1).prints("there is no tool");
}

#[test]
fn what_always_varies_can_be_excused_without_the_recording_or_another_attempt() {
    let project = record(&model(&[]), SUITE);
    project.edit("vetrun.yaml", "10:15", "11:30");
    project.vetrun(REPLAY).exits(3);
    fs::remove_file(project.path("recording.sqlite")).unwrap();
    let suite = project.read("vetrun.yaml");
    for (tolerance, exit) in [
        (r"ignore: ['\d\d:\d\d']", 0),
        (r"ignore: ['\d\d:']", 3),
        ("ignore_output_of: [mcp]", 0),
        ("ignore_output_of: ['*__find']", 0),
        ("ignore_output_of: [shell]", 3),
    ] {
        project.write("vetrun.yaml", format!("{suite}replay: {{{tolerance}}}"));
        project.vetrun("grade").exits(exit);
    }
}

#[test]
fn an_attempts_own_places_are_exchanged_in_arguments_and_results() {
    // As a real model does, it writes out what a command has told it.
    let mut turn = 0;
    let recorded = Project::new();
    let told = recorded.path("../traces/told");
    let tell = "echo $PWD $HOME $TMPDIR $VETRUN_ATTEMPT_ID";
    let model = Provider::new(move |_| {
        turn += 1;
        let command = match turn {
            1 => format!("{tell} | tee {}", told.display()),
            2 => format!(
                "test \"$({tell})\" = '{}' && touch same",
                fs::read_to_string(&told).unwrap().trim()
            ),
            _ => return says("Done."),
        };
        let call = ToolCall {
            id: turn.to_string(),
            ..ToolCall::new("shell", json!({"command": command}))
        };
        Ok(Reply { calls: vec![call], ..Reply::default() })
    });
    let project = model.serve(recorded);
    let case = "{id: a, prompt: Go., checks: [file_exists: same]}";
    project.write(
        "vetrun.yaml",
        format!("agent: builtin\nmodel: m\nsandbox: {{write: [../traces]}}\ncases: [{case}]"),
    );
    project.vetrun("run").exits(0);
    let before = project.read("../traces/told");
    project.vetrun("run --replay latest").exits(0);
    let after = project.read("../traces/told");
    assert_eq!(
        before.split_whitespace().zip(after.split_whitespace()).filter(|(a, b)| a != b).count(),
        4
    );
}

#[test]
fn follow_ups_parallel_calls_and_overruns_are_played_as_they_were() {
    let project = Project::new();
    let script = "parallel: [shell: echo 1, shell: exit 3], say: First.";
    let next = "{prompt: More., script: [shell: touch made, say: Second.]}";
    let case = format!(
        "{{id: a, prompt: Go., checks: [file_exists: made], script: [{script}], follow_ups: [{next}]}}"
    );
    project.write(
        "vetrun.yaml",
        format!("agent: builtin\nmodel: scripted\nmax_turns: 9\ncases: [{case}]"),
    );
    let brief = || {
        let trajectory = project.trajectory("a");
        let column = |list: &str, field: &str| {
            Value::from_iter(
                trajectory[list].as_array().unwrap().iter().map(|it| it[field].clone()),
            )
        };
        json!([column("turns", "text"), column("calls", "turn"), column("calls", "exit_code")])
    };
    let expected = json!([["", "First.", "", "Second."], [0, 0, 2], [0, 3, 0]]);
    project.vetrun("run").exits(0);
    project.edit("vetrun.yaml", "touch made", "echo the script is not played");
    project.vetrun("run --replay latest").exits(0);
    assert_eq!(brief(), expected);

    project.edit("vetrun.yaml", "max_turns: 9", "max_turns: 1");
    project.edit("vetrun.yaml", "file_exists: made", "not_called: web");
    project.vetrun("run").exits(1);
    project.edit("vetrun.yaml", "max_turns: 1", "max_turns: 9");
    project.vetrun("run --replay latest").exits(1).prints("when it was recorded");
}

#[test]
fn a_judges_recorded_reply_is_used_only_where_it_still_applies() {
    let model = model(&[("shell", json!({"command": "pwd; { pwd; echo $WORD; } >out"}))]);
    let check = "judge: {claim: It names the issue., files: [out]}";
    let suite =
        format!("{}env: {{WORD: one}}\njudge: m", SUITE.replace("answer_contains: Tides", check));
    let project = record(&model, &suite);
    project.vetrun(REPLAY).exits(0);
    for (old, new) in
        [("names the", "names no"), ("WORD: one", "WORD: two"), ("judge: m", "judge: other")]
    {
        project.write("vetrun.yaml", suite.replace(old, new));
        project.vetrun(REPLAY).exits(3).prints("the recording has no reply");
    }
    project.write("vetrun.yaml", suite.replace("is Tides,", "is Moons,"));
    project.vetrun(REPLAY).exits(3).prints("drift: mcp__tracker__find");
}

#[test]
fn what_the_recording_cannot_play_is_refused_before_starting() {
    let project = record(&model(&[]), SUITE);
    for (old, new, cause) in [
        ("id: a", "id: b", "has no trial of the case `b`"),
        ("retries: 0", "arms: {new: {}}", "on the arm `new`"),
        (
            "agent: builtin",
            "agent: {name: claude, binary: bin/claude}",
            "recorded with builtin, not claude",
        ),
        ("Go.", "Stop.", "a prompt that has changed"),
    ] {
        project.write("vetrun.yaml", SUITE.replace(old, new));
        project.vetrun(REPLAY).exits(2).tells(cause);
    }
    project.write("vetrun.yaml", SUITE);
    project.vetrun("run --replay vetrun.yaml").exits(2).tells("is not a run file");
    project.vetrun(&format!("{REPLAY} --model m")).exits(2);
    assert_eq!(project.run_files().len(), 0);

    let case = "{id: a, prompt: Go., checks: [not_called: web], script: [http_error: 400]}";
    project.write("vetrun.yaml", format!("agent: builtin\nmodel: scripted\ncases: [{case}]"));
    project.vetrun("run").exits(3);
    project.vetrun("run --replay latest").exits(2).tells("it errored");
}

#[test]
fn the_agent_is_not_given_the_recording() {
    let project = record(&model(&[]), SUITE);
    project.edit(
        "vetrun.yaml",
        "checks: [answer_contains: Tides]",
        "files: .\n    checks: [file_exists: recording.sqlite]",
    );
    project.vetrun(REPLAY).exits(1).prints("no such file");
}

#[test]
fn a_sequential_run_that_stopped_within_a_round_replays_to_its_verdict() {
    let case =
        |id| format!("- {{id: c{id}, prompt: Go., script: [say: hi], checks: [answer: hi]}}\n");
    let gate = "gate: {pass_rate: 0.8, margin: 0.1, confidence: 0.95}";
    let project = Project::new();
    let cases = String::from_iter((0..5).map(case));
    project.write(
        "vetrun.yaml",
        format!("agent: builtin\nmodel: scripted\ntrials: 9\n{gate}\ncases:\n{cases}"),
    );
    project.vetrun("run --jobs 1").exits(0).prints("after 12 of at most 45");
    let checkout = checkout_of(&project);
    checkout.vetrun("run --replay recording.sqlite").exits(0).prints("after 12 of at most 45");
    checkout.edit("vetrun.yaml", "confidence: 0.95", "confidence: 0.99");
    checkout.vetrun("run --replay recording.sqlite").exits(3).prints("not recorded");
}
