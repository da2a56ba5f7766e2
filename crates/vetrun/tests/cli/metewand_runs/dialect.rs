//! One invocation: its events, its report, its folders and its refusals.

use serde_json::json;
use vetrun_input::Digest;

use super::*;

#[test]
fn a_run_publishes_each_attempt_and_tells_of_it() {
    let solvers = [("good", ""), ("near", "misdeed: wrong_answer"), ("dead", "misdeed: crash")];
    let project = Project::benchmark("", &solvers);
    let ran =
        project.vetrun(&format!("{RUN} --output jsonl")).exits(5).tells("implementation_crash");
    assert!(!format!("{ran}").contains("out of cheese"), "{ran}");
    let mut lines = ran.json_lines();
    let report = lines.pop().unwrap()["data"].take();
    assert_eq!(report["events"], Value::from_iter(lines.iter().map(|line| line["data"].clone())));
    assert_eq!(column(&report["events"], "/sequence"), "0 1 2 3 4 5 6 7");
    let each = "attempt_started attempt_finished ".repeat(3);
    assert_eq!(column(&report["events"], "/event"), format!("run_started {each}run_finished"));

    let attempts = &report["attempts"];
    assert_eq!(column(attempts, "/status"), "accepted failed failed");
    assert_eq!(
        column(attempts, "/diagnostic/code"),
        "- completion_target_not_reached implementation_crash"
    );
    assert_eq!(column(attempts, "/result/answer"), "8 9 -");
    assert_eq!(column(attempts, "/metrics/absolute_error"), "0 1 -");
    assert_eq!(column(&report["comparison"], "/implementation"), "good near dead");
    assert_eq!(column(&report["comparison"], "/selected"), "true false -");
    let summary = json!({"attempt_slots": 3, "accepted_attempts": 1, "failed_attempts": 2, "superseded_attempts": 0});
    assert_eq!(report["summary"], summary);

    assert_eq!(Vec::from_iter(names_in(&project, "out")), ["artifacts", "run.sqlite3"]);
    assert_eq!(names_in(&project, "out/artifacts").len(), 5);
    let attempt = document(&project, &attempts[0], "attempt_directory", "attempt.json");
    let observation = document(&project, &attempts[0], "observation_directory", "observation.json");
    assert_eq!(
        (&attempt["id"], &attempt["observations"][0]),
        (&observation["attempt_id"], &observation["id"])
    );
    let folder = attempts[0]["observation_directory"].as_str().unwrap();
    let metrics = project.read(&format!("out/{folder}/metrics.json"));
    assert_eq!(observation["metrics"]["sha256"], Digest::of(metrics.as_bytes()).to_string());
    assert_eq!(project.read(&format!("out/{folder}/result/notes.json")), "{}");
    let folder = attempts[2]["attempt_directory"].as_str().unwrap();
    assert_eq!(
        project.read(&format!("out/{folder}/logs/implementation/stderr.log")),
        "out of cheese\n"
    );

    project.vetrun("show out/run.sqlite3").exits(0).prints("1 passed, 1 failed, 1 errored");
}

#[test]
fn a_batch_runs_together_and_is_told_in_the_order_of_the_schedule() {
    // Each of the first two can only end once the other has begun.
    let meets = |own: &str, other: &str| {
        format!(
            r#"misdeed: python, code: "open(TRACES + '/{own}', 'w')\nwhile not os.path.exists(TRACES + '/{other}'): time.sleep(0.01)""#
        )
    };
    let solvers = [("a", &*meets("a", "b")), ("b", &*meets("b", "a")), ("c", "")];
    let project = Project::benchmark("max-concurrency: 2", &solvers);
    let report = run(&project, "", 0);
    let events = column(&report["events"], "/event").replace("attempt_", "");
    assert_eq!(
        events,
        "run_started started started finished finished started finished run_finished"
    );
    assert_eq!(column(&report["comparison"], "/implementation"), "a b c");
    let attempts = list(&report["attempts"]).iter();
    let attempts = Value::from_iter(
        attempts.map(|it| document(&project, it, "attempt_directory", "attempt.json")),
    );
    let place =
        |key: &str| column(&attempts, &format!("/provenance/data/context/concurrency/{key}"));
    assert_eq!(["batch_index", "lane_index", "batch_size"].map(place), ["0 0 1", "0 1 0", "2 2 1"]);
    let time = |at: usize, key: &str| attempts[at][key].as_str().unwrap().trim_end_matches('Z');
    assert!(time(0, "finished_at").max(time(1, "finished_at")) <= time(2, "started_at"));
}

#[test]
fn a_randomized_order_keeps_rivals_together() {
    let project = Project::benchmark("run-order: randomized", &[("a", ""), ("b", "")]).measuring(3);
    let report = run(&project, "", 0);
    let blocks = list(&report["comparison"]).chunks(2).map(|pair| {
        assert_eq!(pair[0]["measurement_index"], pair[1]["measurement_index"]);
        pair[0]["measurement_index"].as_u64().unwrap()
    });
    assert_eq!(BTreeSet::from_iter(blocks), [0, 1, 2].into());
}

#[test]
fn a_refused_run_starts_no_worker_and_makes_no_folder() {
    let unknown = format!("--output-dir out --select mw1-logical-candidate-{}", "0".repeat(64));
    let uv = "{kind: uv, project: reference, lockfile: data.json}";
    let twin = "experiments:\n  - {name: twin, problem: sum, datasets: [numbers], implementations: [a], \
                execution-policy: policy, observation-policy: final, implementation-repetitions: 1, \
                measurement-repetitions: 1, seed: 7}";
    for (flags, (old, new), exit, code) in [
        ("--output-dir schemas", ("", ""), 74, "run_setup_failed"),
        ("--output-dir no/out", ("", ""), 74, "run_setup_failed"),
        ("--output-dir out --cache-dir out", ("", ""), 2, "unsupported_operation"),
        (
            "--output-dir reference/out",
            ("[data.json]", "[data.json, reference]"),
            2,
            "unsupported_operation",
        ),
        ("--output-dir out --resume", ("", ""), 74, "run_setup_failed"),
        ("--output-dir schemas --resume", ("", ""), 2, "invalid_run_selection"),
        (
            "--output-dir out",
            ("runner: python, entrypoint: worker.py", "runner: command, program: absent"),
            74,
            "run_setup_failed",
        ),
        (
            "--output-dir out",
            ("policy: {version: 1, ", "policy: {version: 1, primary-time: cpu_time"),
            2,
            "unsupported_operation",
        ),
        ("--output-dir out", ("[data.json]", "[data.json, link]"), 2, "unsupported_operation"),
        (&*unknown, ("", ""), 2, "invalid_run_selection"),
        ("--output-dir out --select a", ("", ""), 2, "invalid_run_selection"),
        ("--output-dir out --max-attempts 0", ("", ""), 2, "invalid_max_attempts"),
        ("--output-dir out", ("{kind: local}", uv), 2, "unsupported_operation"),
        ("--output-dir out", ("experiments:", twin), 2, "unsupported_operation"),
    ] {
        let project = Project::benchmark("", &[("a", "")]);
        project.edit("metewand.yaml", old, new);
        std::os::unix::fs::symlink("data.json", project.path("link")).unwrap();
        let refusal =
            data(project.vetrun(&format!("as metewand run --output json {flags}")).exits(exit));
        assert_eq!(refusal["code"], code, "{flags} {new}");
        assert!(!project.path("out").exists() && project.requests().is_empty(), "{flags} {new}");
    }
}

#[test]
fn a_dataset_that_cannot_be_built_leaves_no_folder() {
    let project = Project::benchmark("", &[("a", "")]);
    project.edit("metewand.yaml", "datasets: [numbers]", "datasets: [counted]");
    project.edit("metewand.yaml", "{count: 3}", "{misdeed: crash}");
    assert_eq!(run(&project, "", 5)["code"], "dataset_materialization_failed");
    assert!(!project.path("out").exists());
}

#[test]
fn a_closed_pipe_ends_the_run_well() {
    let project = Project::benchmark(WARM, &[("a", "")]).measuring(500);
    let mut child = project.start(&format!("{RUN} --output jsonl"));
    drop(child.stdout.take());
    Ran::of(child).exits(0);
    assert!(executions(&project) < 500);
}
