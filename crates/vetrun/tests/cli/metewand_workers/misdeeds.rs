//! A worker that misbehaves fails its own attempt, with the code for what it did, and no other.

use super::{Run, doing};
use crate::support::Project;

/// Runs a solver for each misdeed, and then a good one in the same lane. A case is the solver's
/// parameters, the code that it earns and a part of the message.
#[track_caller]
fn each_fails_alone(policy: &str, cases: &[(&str, &str, &str)]) {
    let names = Vec::from_iter((0..cases.len()).map(|index| format!("bad-{index}")));
    let bad = names.iter().zip(cases).map(|(name, case)| (name.as_str(), case.0));
    let project = Project::benchmark(policy, &Vec::from_iter(bad.chain([("good", "")])));
    let run = Run::of(&project, 5);
    let wanted = Vec::from_iter(cases.iter().map(|case| case.1).chain(["accepted"]));
    assert_eq!(run.codes(), wanted, "{:#?}", run.attempts);
    for (index, (_, _, cause)) in cases.iter().enumerate() {
        assert!(run.message(index).contains(cause), "{}", run.message(index));
    }
    assert_eq!(project.survivors(), []);
}

#[test]
fn a_result_must_be_all_that_it_says() {
    let late = doing("shutdown", "write(folder + '/notes.json', [])");
    let outside = doing("execute", "reply['result']['manifest'] = '../result.json'");
    let own_schema = doing(
        "execute",
        "write(folder + '/result.json', {**manifest, 'schema': 'schemas/any.json'})",
    );
    let decoy = doing(
        "execute",
        "manifest['files'].append(entry(folder, 'result.json')); manifest['data']['answer'] = 555\n\
         write(folder + '/other.json', manifest); reply['result']['manifest'] = 'other.json'",
    );
    each_fails_alone(
        "",
        &[
            (&decoy, "invalid_result", "only its manifest may be named `result.json`"),
            ("misdeed: wrong_hash", "invalid_result", "`notes.json` has the SHA-256"),
            ("misdeed: wrong_size", "invalid_result", "has 2 bytes, and not 3"),
            ("misdeed: extra_file", "invalid_result", "`extra.json` is not listed"),
            ("misdeed: missing_file", "invalid_result", "`notes.json` is listed, and is no file"),
            ("misdeed: empty_folder", "invalid_result", "`empty` is an empty folder"),
            ("misdeed: link", "invalid_result", "`notes.json` is a link"),
            ("misdeed: wrong_type", "invalid_result", "does not fit `schemas/result.json`"),
            (
                &doing("execute", "os.mkfifo(folder + '/pipe')"),
                "invalid_result",
                "no file, folder or link",
            ),
            (&outside, "invalid_result", "not a plain relative path"),
            (&own_schema, "invalid_result", "not the contract's"),
            (&late, "invalid_result", "changed after it was checked"),
            ("misdeed: invalid_answer", "invalid_result", "the evaluator found invalid"),
            ("misdeed: wrong_answer", "completion_target_not_reached", ""),
        ],
    );
}

#[test]
fn framing_is_strict() {
    each_fails_alone(
        "",
        &[
            ("misdeed: not_json", "protocol_error", "expected value"),
            ("misdeed: byte_order_mark, at: prepare", "protocol_error", "at `prepare`"),
            ("misdeed: duplicate_key, at: prepare", "protocol_error", "duplicate key"),
            ("misdeed: unknown_field, at: prepare", "protocol_error", "unknown field `more`"),
            ("misdeed: wrong_id, at: prepare", "protocol_error", "its `id`"),
            ("misdeed: long_line, at: prepare", "protocol_error", "over 1 MiB"),
            ("misdeed: half_line", "protocol_error", "has no end"),
            ("misdeed: two_replies", "protocol_error", "`shutdown`"),
            ("misdeed: not_json, at: evaluate", "protocol_error", "the evaluator"),
        ],
    );
}

#[test]
fn a_line_may_fill_its_mebibyte() {
    let pad = "FRAMES['python'] = json.dumps(reply).encode().ljust((1 << 20) - 1) + b'\\n'";
    let project = Project::benchmark("", &[("padded", &doing("prepare", pad))]);
    Run::of(&project, 0);
}

#[test]
fn errors_and_crashes_name_their_worker() {
    each_fails_alone(
        "",
        &[
            ("misdeed: error", "implementation_failure", "`operation_failed`: no luck"),
            ("misdeed: crash", "implementation_crash", "exited with code 3 during `execute`"),
            ("misdeed: crash, at: shutdown", "implementation_crash", "during `shutdown`"),
            ("misdeed: error, at: evaluate", "evaluator_failure", "no luck"),
            ("misdeed: crash, at: evaluate", "evaluator_failure", "exited with code 3"),
            ("misdeed: wrong_type, at: evaluate", "evaluator_failure", "invalid metrics"),
            ("misdeed: open_directory", "control_enforcement_lost", "no longer private"),
        ],
    );
}

#[test]
fn a_changed_dataset_outranks_all_else_and_reaches_no_other_attempt() {
    let restore =
        "data = open(dataset + '/data.json').read(); open(dataset + '/data.json', 'w').write(data)";
    let hide = "os.mkdir(dataset + '/x'); plan = {'misdeed': 'python', 'code': 'os.rmdir(dataset + \"/x\")'}";
    let mapped = "import mmap; f = open(dataset + '/data.json', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[12] = m[12] + 1";
    let mutation = |parameters| (parameters, "dataset_mutation", "changed its dataset");
    each_fails_alone(
        "worker-reuse: true",
        &[
            mutation("misdeed: change_dataset"),
            mutation("misdeed: add_to_dataset, at: prepare"),
            mutation("misdeed: change_dataset, at: evaluate"),
            mutation(&doing("prepare", restore)),
            mutation(&doing("prepare", hide)),
            mutation(&doing("execute", mapped)),
            mutation(&doing("execute", "os.remove(dataset + '/data.json'); os._exit(1)")),
            ("misdeed: change_sources", "input_changed", "sources changed"),
            ("misdeed: two_replies", "protocol_error", "more than its one reply"),
        ],
    );
}

#[test]
fn a_scratch_file_that_is_gone_again_changes_no_dataset() {
    let scratch = doing("execute", "write(dataset + '/lock', 0); os.remove(dataset + '/lock')");
    Run::of(&Project::benchmark("", &[("tidy", &scratch)]).measuring(2), 0);
}

#[test]
fn silence_ends_at_the_timeout_with_an_interrupt_and_then_a_kill() {
    let stubborn = "import signal; signal.signal(2, lambda *_: os.write(2, b'interrupted')); os.system('setsid sleep 600 &'); time.sleep(600)";
    let solvers = [("stubborn", &*doing("execute", stubborn)), ("good", "")];
    let project = Project::benchmark("timeout: 2s", &solvers);
    let run = Run::of(&project, 5);
    assert_eq!(run.codes(), ["scientific_timeout", "accepted"]);
    let time = &run.provenance(0)["measurements"]["timed_wall_time_ns"];
    assert_eq!(time["reason"], "interrupted");
    assert!(time["value"].as_u64().unwrap() >= 2_000_000_000);
    assert_eq!(project.survivors(), []);
}

#[test]
fn a_closed_pipe_needs_no_timeout() {
    each_fails_alone("", &[("misdeed: hang_up", "implementation_crash", "closed its pipe")]);
}

#[test]
fn a_flooded_log_is_cut_and_a_failed_one_is_kept() {
    let project =
        Project::benchmark("", &[("loud", "misdeed: flood"), ("frail", "misdeed: crash")]);
    let run = Run::of(&project, 5);
    assert_eq!(run.codes(), ["accepted", "implementation_crash"]);
    assert_eq!(run.file(0, "logs/implementation/stdout.log"), "o".repeat(64 << 10));
    assert_eq!(run.file(0, "logs/implementation/stderr.log"), "e".repeat(64 << 10));
    assert_eq!(run.file(1, "logs/implementation/stderr.log"), "out of cheese\n");
}

#[test]
fn a_source_that_changes_in_the_repository_fails_the_attempt() {
    let project = Project::benchmark(
        "",
        &[("meddler", &doing("execute", "open(TRACES + '/../project/worker.py', 'a').write('#')"))],
    );
    assert_eq!(Run::of(&project, 5).codes(), ["input_changed"]);
}

#[test]
fn a_materializer_is_held_to_its_inventory() {
    let project = Project::benchmark("", &[("good", "")]);
    project.edit("metewand.yaml", "datasets: [numbers]", "datasets: [counted]");
    project.edit("metewand.yaml", "count: 3", "misdeed: wrong_hash");
    project
        .vetrun("as metewand run --output-dir ../out")
        .exits(5)
        .tells("`notes.json` has the SHA-256");
    assert!(project.requests().iter().all(|request| request["method"] != "prepare"));
}

#[test]
fn a_wrong_answer_with_bad_metrics_is_not_tried_again() {
    let judge = "reply['verdict'] = 'not_reached'; write(request['metrics_path'], {})";
    let project = Project::benchmark("", &[("wrong", &doing("evaluate", judge))]);
    project.vetrun("run metewand.yaml").exits(1);
    project.vetrun("run metewand.yaml --resume").exits(1);
    assert_eq!(project.requests().iter().filter(|it| it["method"] == "execute").count(), 1);
}
