//! Warm processes, warm-ups and the timed scopes.

use serde_json::Value;

use super::{Run, doing, lives};
use crate::support::Project;

const ONCE: &str = "hello prepare execute shutdown";
const JUDGED: &str = "hello evaluate shutdown";

#[test]
fn without_reuse_every_attempt_has_new_processes() {
    let project = Project::benchmark("", &[("good", "")]).measuring(3);
    Run::of(&project, 0);
    assert_eq!(lives(&project, "implementation"), [ONCE; 3]);
    assert_eq!(lives(&project, "problem_evaluator"), [JUDGED; 3]);
}

#[test]
fn a_warm_process_is_reset_and_warmed_for_each_specification() {
    let project =
        Project::benchmark("worker-reuse: true, warmup-runs: 1", &[("good", "")]).measuring(2);
    project.edit("metewand.yaml", "implementation-repetitions: 1", "implementation-repetitions: 2");
    let run = Run::of(&project, 0);
    let slots = ["prepare execute"; 6].join(" reset ");
    assert_eq!(lives(&project, "implementation"), [format!("hello {slots} shutdown")]);
    let warmups = |attempt| {
        run.provenance(attempt)["context"]["worker_reuse"]["warmups_on_this_attempt"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!([0, 1, 2, 3].map(warmups), [1, 0, 1, 0]);
    let mut datasets = Vec::from_iter(
        project
            .requests()
            .iter()
            .filter(|it| it["method"] == "prepare")
            .map(|it| it["dataset_dir"].clone()),
    );
    datasets.dedup();
    assert_eq!(datasets.len(), 6);
}

#[test]
fn nothing_on_disk_outlasts_a_slot() {
    let litter = "places = ['.', os.environ['HOME'], os.environ['R_LIBS_USER']]\n\
                  for place in places: open(place + '/litter', 'x')";
    let project = Project::benchmark("worker-reuse: true", &[("messy", &doing("execute", litter))]);
    Run::of(&project.measuring(3), 0);
}

#[test]
fn a_process_that_failed_is_replaced_and_warmed_again() {
    for (misdeed, codes, cause) in [
        ("misdeed: crash", ["implementation_crash", "accepted"], "in warm-up 0"),
        ("misdeed: error, at: reset", ["implementation_failure", "accepted"], "`reset`"),
    ] {
        let solvers = [("flaky", &*format!("{misdeed}, once: true"))];
        let project =
            Project::benchmark("worker-reuse: true, warmup-runs: 1", &solvers).measuring(2);
        let run = Run::of(&project, 5);
        assert_eq!(run.codes(), codes);
        assert!(run.message(0).contains(cause), "{}", run.message(0));
        assert_eq!(
            lives(&project, "implementation")[1],
            "hello prepare execute reset prepare execute shutdown"
        );
    }
}

#[test]
fn an_evaluator_stays_only_for_the_same_result() {
    let project = Project::benchmark(
        "worker-reuse: true",
        &[("good", ""), ("wrong", "misdeed: wrong_answer")],
    )
    .measuring(3);
    let run = Run::of(&project, 5);
    assert_eq!(run.codes(), [["accepted"; 3], ["completion_target_not_reached"; 3]].concat());
    let stayed = "hello evaluate evaluate shutdown";
    assert_eq!(lives(&project, "problem_evaluator"), [JUDGED, stayed, JUDGED, stayed]);
}

#[test]
fn an_evaluator_with_a_memory_gives_the_results_of_new_ones() {
    let count = "calls = globals().get('calls', 0) + 1\n\
                 write(request['metrics_path'], {'schema_version': 1, 'data': {'absolute_error': calls}})";
    let project = Project::benchmark("worker-reuse: true", &[("good", &doing("evaluate", count))])
        .measuring(5);
    for attempt in Run::of(&project, 0).attempts {
        assert!(attempt["metrics"].to_string().contains(r#""absolute_error":1"#), "{attempt}");
    }
    let evaluations = project.requests().iter().filter(|it| it["method"] == "evaluate").count();
    assert_eq!(evaluations, 6);
}

#[test]
fn each_scope_holds_its_phases_and_no_more() {
    let phases = ["worker_startup_time_ns", "prepare_time_ns", "execute_request_time_ns"];
    for (first, scope) in
        ["cold_end_to_end", "prepare_and_execute", "execute_only"].into_iter().enumerate()
    {
        let hungry = doing("prepare", "ballast = b'x' * (48 << 20)");
        let project = Project::benchmark(&format!("timing-scope: {scope}"), &[("hungry", &hungry)]);
        let measurements = Run::of(&project, 0).provenance(0)["measurements"].take();
        let value = |name: &&str| measurements[*name]["value"].as_u64().unwrap();
        let inside: u64 = phases[first..].iter().map(value).sum();
        assert!(value(&"timed_wall_time_ns") >= inside, "{measurements:#}");
        assert!(value(&"peak_rss_bytes") > 48 << 20);
        assert_eq!(measurements["peak_rss_bytes"]["reason"], Value::from("process_only"));
        assert_eq!(measurements["cpu_time_ns"]["status"], "partial");
    }
}

#[test]
fn the_timeout_is_only_for_the_timed_scope() {
    let solvers = [("slow-reader", "misdeed: sleep, at: prepare, seconds: 1.1")];
    Run::of(&Project::benchmark("timing-scope: execute_only, timeout: 1s", &solvers), 0);
}

#[test]
fn a_failed_reset_between_attempts_fails_neither() {
    let solvers = [("frail", "misdeed: crash, at: reset")];
    let project = Project::benchmark("worker-reuse: true", &solvers).measuring(2);
    assert_eq!(Run::of(&project, 0).codes(), ["accepted"; 2]);
    assert_eq!(lives(&project, "implementation"), ["hello prepare execute reset", ONCE]);
}

#[test]
fn an_attempt_of_a_warm_process_has_its_own_log() {
    let talk = "if 'talked' in globals(): misbehave('crash')\ntalked = os.write(2, b'.' * 70000)";
    let project = Project::benchmark("worker-reuse: true", &[("chatty", &doing("execute", talk))])
        .measuring(2);
    assert_eq!(Run::of(&project, 5).file(1, "logs/implementation/stderr.log"), "out of cheese\n");
}

#[test]
fn a_process_with_a_full_log_is_replaced() {
    let project =
        Project::benchmark("worker-reuse: true", &[("loud", "misdeed: flood")]).measuring(2);
    Run::of(&project, 0);
    assert_eq!(lives(&project, "implementation"), [ONCE; 2]);
}
