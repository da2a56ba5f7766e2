//! `vetrun plan`.

use serde_json::{Value, json};

use crate::support::{Project, assert_valid, cases};

const GOOD: &str = "init; answer yes";
const CHECK: &str = "answer_contains: 'yes'";
const SEQUENTIAL: &str = "gate: {pass_rate: 0.8, margin: 0.1, confidence: 0.95}";

fn two_cases(head: &str) -> String {
    format!("{head}\n{}", cases(&[("a", GOOD, CHECK), ("b", "init; answer yes indeed", CHECK)]))
}

fn plan(project: &Project, flags: &str) -> Value {
    let document = project.vetrun(&format!("plan --format json {flags}")).exits(0).json();
    assert_valid(&project.vetrun("schema plan").exits(0).stdout, &document);
    document
}

#[test]
fn a_first_plan_spends_nothing_and_guesses_no_cost() {
    let project = Project::with_stand_in(&two_cases("trials: 30"));
    project
        .vetrun("plan")
        .exits(0)
        .prints("unknown")
        .prints("no earlier real run")
        .prints("a drop of 13 points from 100%, or of 28 from any rate");
    let forecast = plan(&project, "--case a --trials 3");
    assert_eq!([&forecast["schema_version"], &forecast["cases"], &forecast["trials"]], [1, 1, 3]);
    for absent in ["/cost_usd", "/seconds", "/stopping", "/arms/0/detectable_drop"] {
        assert_eq!(forecast.pointer(absent), None, "{absent}");
    }
    project.vetrun("plan --case nothing").exits(2);
    assert!(project.starts().is_empty() && !project.path(".vetrun").exists());
}

#[test]
fn estimates_rest_on_the_closest_earlier_trials() {
    let project = Project::with_stand_in(&two_cases("trials: 2"));
    project.vetrun("run").exits(0);
    project.edit("bin/claude", "0.25}'; }", "1.5}'; }");
    project.vetrun("run --model dear").exits(0);

    let cost = |flags| plan(&project, flags)["cost_usd"].clone();
    assert_eq!(cost("--trials 4"), json!({"total": 2.0, "unknown_trials": 0}));
    assert_eq!(cost("--model dear")["total"], 6.0);
    project.vetrun("plan").prints("4 trials of 1 earlier run: 2 cases unchanged");

    project.stand_in_suite(&format!(
        "trials: 2\n{}",
        cases(&[("a", "init; answer oh yes", CHECK), ("c", "init; answer yes sir", CHECK)])
    ));
    assert_eq!(cost(""), json!({"total": 0.5, "unknown_trials": 2}));
    project
        .vetrun("plan")
        .prints("≥$0.50")
        .prints("1 case since changed in prompt; 1 case with no earlier result");
    assert_eq!(project.run_files().len(), 2);
}

#[test]
fn jobs_share_the_time_but_cannot_split_a_trial() {
    let project = Project::with_stand_in(&cases(&[("a", GOOD, CHECK)]));
    project.vetrun("run").exits(0);
    let one = project.trials()[0]["measurements"]["seconds"].as_f64().unwrap();
    for (jobs, trials_long) in [(1, 8.0), (4, 2.0), (100, 1.0)] {
        let total =
            plan(&project, &format!("--trials 8 --jobs {jobs}"))["seconds"]["total"].clone();
        assert_eq!(total, one * trials_long);
    }
}

#[test]
fn errors_and_damaged_runs_predict_nothing() {
    let project = Project::with_stand_in(&cases(&[("a", "init; http 500", CHECK)]));
    project.vetrun("run").exits(3);
    project.write(".vetrun/runs/damaged.sqlite", "not a run");
    project
        .vetrun("plan")
        .exits(0)
        .tells("the estimates leave out a run")
        .prints("no earlier real run");
}

#[test]
fn a_scripted_run_does_not_predict_a_real_one() {
    let project = Project::new();
    let case = format!("{{id: a, prompt: hi, checks: [{CHECK}], script: [say: 'yes']}}");
    project.write("vetrun.yaml", format!("agent: builtin\nmodel: scripted\ncases: [{case}]"));
    project.vetrun("run").exits(0);
    project.vetrun("plan").exits(0).prints("free (scripted)").prints("1 case unchanged");
    let real = plan(&project, "--model claude-sonnet-4-6");
    assert_eq!([&real["cost_usd"], &real["seconds"]], [&Value::Null; 2]);
}

#[test]
fn a_sequential_gate_has_a_likely_size_and_a_most() {
    let project = Project::with_stand_in(&two_cases(&format!("trials: 30\n{SEQUENTIAL}")));
    assert_eq!(plan(&project, "")["stopping"], json!({"fewest_trials_to_pass": 12}));
    project.vetrun("run").exits(0);
    let forecast = plan(&project, "");
    let likely = &forecast["stopping"]["likely"];
    let trials = likely["trials"].as_f64().unwrap();
    assert!((12.0..18.0).contains(&trials) && likely["pass"].as_f64().unwrap() > 0.95, "{likely}");
    assert!((likely["cost_usd"].as_f64().unwrap() - trials * 0.25).abs() < 1e-9);
    assert_eq!(forecast["cost_usd"]["total"], 15.0);
    project.vetrun("plan").prints("likely").prints("at most");
}

#[test]
fn a_gate_out_of_reach_draws_a_warning() {
    let project = Project::with_stand_in(&two_cases(&format!("trials: 3\n{SEQUENTIAL}")));
    project.vetrun("plan").exits(0).tells("raise `trials` to 6 or more").prints("cannot be passed");
    assert_eq!(plan(&project, "--trials 5")["can_pass"], false);
    assert_eq!(plan(&project, "--trials 6")["can_pass"], true);
}

#[test]
fn it_says_what_reuse_would_take() {
    let project = Project::with_stand_in(&two_cases("trials: 2"));
    project.vetrun("run --case a").exits(0);
    project.vetrun("plan --trials 3").prints("would take 2 of the 6 trials, worth $0.50");
    project.vetrun("run --trials 3 --reuse").exits(0);
    assert_eq!(project.starts().len(), 6);
    assert_eq!(plan(&project, "")["arms"][0]["basis"]["trials"], 6);
}

#[test]
fn an_agent_that_is_not_installed_is_planned_by_name() {
    let project = Project::with_stand_in(&two_cases("trials: 2"));
    project.vetrun("run").exits(0);
    project.stand_in_suite(&two_cases("trials: 2\nagent: claude"));
    let nowhere = project.path("../home");
    let project = project.env("PATH", nowhere);
    project
        .vetrun("plan")
        .exits(0)
        .tells("`run` would not start here")
        .prints("$1.00")
        .prints("2 cases matched by name only");
    assert_eq!(plan(&project, "")["reuse"], Value::Null);
}
