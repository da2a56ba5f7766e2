//! What a run may spend and how fast: the cap, prices, shards and rate limits.
//!
//! Each attempt of the stand-in costs $0.25.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::judge::{Provider, rules};
use crate::support::{Project, Ran, assert_valid, cases, signal, wait_until};

fn one_case(settings: &str, prompt: &str) -> Project {
    Project::with_stand_in(&format!(
        "{settings}\n{}",
        cases(&[("a", prompt, "answer_contains: hi")])
    ))
}

/// One turn, of 400 uncached, 600 cached and 50 output tokens.
fn on_builtin(settings: &str) -> Project {
    let project = Project::new();
    let case = "{id: a, prompt: Go., checks: [answer_contains: ok], script: [say: ok]}";
    project.write("vetrun.yaml", format!("agent: builtin\n{settings}\ncases: [{case}]"));
    project
}

#[test]
fn the_cap_counts_attempts_in_flight_and_earlier_resumes() {
    let project = one_case("trials: 20", "init; answer hi");
    let stopped = project.vetrun("run --jobs 8 --max-cost 1.10 --format json").exits(3).json();
    assert_eq!((&stopped["cost_usd"], project.starts().len()), (&json!(1.0), 4));
    assert_eq!(stopped["cap"], json!({"max_cost_usd": 1.1, "used_usd": 1.0}));
    assert_eq!(stopped["stopped_by"]["cause"], "cost cap reached");
    assert_valid(&project.vetrun("schema run").stdout, &stopped);

    project
        .vetrun("run --resume")
        .exits(3)
        .prints("cost cap reached")
        .prints("a higher --max-cost");
    assert_eq!(project.starts().len(), 4);
    project
        .vetrun("run --resume --max-cost $1.5")
        .exits(3)
        .prints("The cap is $1.50, and $1.50 is used");
    assert_eq!(project.starts().len(), 6);
    let finished = project.vetrun("run --resume --max-cost none --format json").exits(0).json();
    assert_eq!((&finished["cost_usd"], finished.get("stopped_by")), (&json!(5.0), None));
}

#[test]
fn one_attempt_runs_until_a_cost_is_known_and_then_many() {
    let prompt = "init; started() { wc -l <$TRACES/starts; }; \
                  if first a; then sleep 0.2; [ $(started) = 1 ] || exit; \
                  else until [ $(started) = 4 ]; do sleep 0.01; done; fi; answer hi";
    let finished =
        one_case("trials: 4\ntimeout: 1m", prompt).vetrun("run --max-cost 1 --format json");
    assert!(finished.exits(0).json().get("stopped_by").is_none());
}

#[test]
fn a_verdict_that_is_decided_stands_under_the_cap() {
    one_case("trials: 9", "init; answer no").vetrun("run --max-cost 0.5").exits(1);
}

#[test]
fn retries_and_lost_costs_count() {
    let retried = one_case("trials: 9\nretries: 1", "init; first a && http 500; answer hi");
    let report = retried.vetrun("run --max-cost 0.75 --jobs 1 --format json").exits(3).json();
    assert_eq!((&report["attempts"], &report["trials"]["passed"]), (&json!(3), &json!(2)));

    let crashed = one_case("trials: 9", "init; call Read; first a && exit 1; answer hi");
    crashed.vetrun("run --max-cost 0.75").exits(3).prints("$0.75 is used, with 1 unknown cost");
    assert_eq!(crashed.starts().len(), 3);
}

#[test]
fn an_attempt_that_was_interrupted_counts_at_the_resume() {
    let project = one_case("trials: 9", "init; first a || { first b && sleep 600; }; answer hi");
    let child = project.start("run --max-cost 1 --jobs 1");
    wait_until("the second attempt", Duration::from_secs(60), || {
        project.path("../traces/b").exists()
    });
    signal(child.id(), Signal::INT);
    Ran::of(child).exits(130);
    project.vetrun("run --resume").exits(3).prints("3 passed");
    assert_eq!(project.starts().len(), 4);
}

#[test]
fn a_cost_that_turns_out_unknown_stops_the_run() {
    let end = r#"echo '{"type":"result","subtype":"success","is_error":false}'"#;
    let project = one_case("trials: 9", &format!("init; say hi; {end}"));
    project.vetrun("run --max-cost 100").exits(3).prints("cost unknown").prints("--max-cost none");
    assert_eq!(project.starts().len(), 1);

    let crashing = one_case("trials: 20", "init; call Read; exit 1");
    crashing.vetrun("run --max-cost 100").exits(3).prints("cost unknown");
    assert_eq!(crashing.starts().len(), 5);
}

#[test]
fn a_cap_refuses_to_start_without_a_price() {
    let project = on_builtin("model: scripted:mystery");
    project.vetrun("run --max-cost 1").exits(2).tells("no price for `mystery`").tells("prices:");
    for bad in ["0", "NaN", "1,50"] {
        project.vetrun(&format!("run --max-cost {bad}")).exits(2).tells("not an amount of dollars");
    }
    assert!(project.run_files().is_empty());
    assert!(project.vetrun("run --format json").exits(0).json().get("cost_usd").is_none());

    let plain = Project::new();
    plain.write(
        "vetrun.yaml",
        format!(
            "agent: {{name: command, binary: /bin/cat}}\n{}",
            cases(&[("a", "hi", "answer_contains: hi")])
        ),
    );
    plain.vetrun("run --max-cost 1").exits(2).tells("neither dollars nor tokens");
}

#[test]
fn a_scripted_run_is_priced_as_its_model_and_the_suite_can_override_that() {
    let listed = on_builtin("model: scripted:anthropic/claude-haiku-4-5-20251001\ntrials: 5");
    let report = listed.vetrun("run --max-cost 0.002 --format json").exits(3).json();
    assert_eq!((&report["attempts"], &report["cost_usd"]), (&json!(2), &json!(0.00142)));
    assert_eq!(report["cost_is_estimate"], true);
    listed.vetrun("show").exits(0).prints("Costs are estimates");

    let own = on_builtin("model: scripted:gpt-5.5\nprices: {gpt-5.5: {input: $1000, output: 0}}");
    assert_eq!(own.vetrun("run --format json").exits(0).json()["cost_usd"], 1.0);
    own.edit("vetrun.yaml", "$1000", "-1");
    own.vetrun("check").exits(2).tells("`-1` is not a price").tells("vetrun.yaml:3");

    let reported =
        one_case("model: claude-sonnet-4-6", "init; answer hi").vetrun("run --format json");
    assert!(reported.exits(0).json().get("cost_is_estimate").is_none());
}

/// Two cases of the stand-in's work, judged at a dollar a question.
fn judged(settings: &str) -> (Provider, Project) {
    let provider = Provider::new(|_| rules("pass", &["The notes are done."]));
    let judge = "judge: {model: m}\nprices: {m: {input: 1000, output: 0}}";
    let case = |id| (id, "init; answer 'The notes are done.'", "judge: The notes exist.");
    let case = cases(&["a", "b"].map(case));
    let project = provider.serve(Project::with_stand_in(&format!("{judge}\n{settings}\n{case}")));
    (provider, project)
}

#[test]
fn grade_keeps_to_the_cap_and_pays_only_for_what_is_left() {
    let (provider, project) = judged("trials: 2");
    let paid = project.vetrun("run --format json").exits(0).json()["cost_usd"].as_f64().unwrap();
    project.edit("vetrun.yaml", "notes exist", "notes were written");
    let capped =
        project.vetrun(&format!("grade --max-cost {} --format json", paid + 2.5)).exits(3).json();
    assert!(capped["cost_usd"].as_f64().unwrap() <= paid + 2.5);
    assert_eq!(capped["stopped_by"]["cause"], "cost cap reached");
    assert_eq!(capped["trials"]["passed"], provider.asked().len() - 4);
    project.vetrun("grade --max-cost none").exits(0).prints("Judging was $");
    assert_eq!((provider.asked().len(), project.starts().len()), (8, 4));
}

#[test]
fn no_judge_is_paid_for_reused_trials_past_the_verdict() {
    let (provider, project) = judged("trials: 5\ngate: {pass_rate: 0.3}");
    project.vetrun("run").exits(0);
    project.vetrun("run --reuse").exits(0);
    assert_eq!(provider.asked().len(), 10);
    project.edit("vetrun.yaml", "notes exist", "notes were written");
    project.vetrun("run --reuse --stop-early --jobs 1").exits(0);
    assert_eq!((provider.asked().len(), project.starts().len()), (13, 10));
}

#[test]
fn shards_run_each_trial_once_with_one_seed_and_no_verdict() {
    let both = cases(&[
        ("a", "init; answer hi", "answer_contains: hi"),
        ("b", "init; answer no", "answer_contains: hi"),
    ]);
    let project = Project::with_stand_in(&format!(
        "trials: 4\narms: {{x: {{}}, y: {{max_turns: 9}}}}\n{both}"
    ));
    let (mut seeds, mut trials) = (Vec::new(), Vec::new());
    for index in 1..=3 {
        let report = project
            .vetrun(&format!("run --shard {index}/3 --stop-early --format json"))
            .exits(0)
            .json();
        assert_eq!(
            (&report["verdict"], &report["shard"]),
            (&Value::Null, &json!({"index": index, "count": 3}))
        );
        assert_eq!(report["trials"]["planned"], report["attempts"]);
        seeds.push(report["seed"].as_u64().unwrap());
        trials.extend(project.trials().iter().map(|trial| trial["trial"].to_string()));
    }
    trials.sort();
    trials.dedup();
    assert_eq!((trials.len(), project.starts().len()), (16, 16));
    assert_eq!(seeds, [seeds[0]; 3]);
    project.vetrun("run --shard 99/99").exits(0).prints("shard 99/99");
    for bad in ["0/3", "4/3", "3", "1/0"] {
        project
            .vetrun(&format!("run --shard {bad}"))
            .exits(2)
            .tells("the first of four shards is `1/4`");
    }
}

#[test]
fn a_shard_has_its_share_of_the_cap_and_is_resumed_by_its_number() {
    let project = one_case("trials: 8", "init; answer hi");
    let first = project.vetrun("run --shard 1/2 --max-cost 1 --format json").exits(3).json();
    assert_eq!((&first["cap"]["max_cost_usd"], &first["attempts"]), (&json!(0.5), &json!(2)));
    project.vetrun("run --shard 2/2").exits(0);
    let resumed =
        project.vetrun("run --shard 1/2 --resume --max-cost 2 --format json").exits(0).json();
    assert_eq!((&resumed["run"], project.starts().len()), (&first["run"], 8));
    project.vetrun("run --shard 1/3 --resume").exits(2).tells("no shard 1/3");
}

#[test]
fn a_rate_limit_that_the_agent_got_past_slows_the_run_for_a_while() {
    // The first two overlap and meet the limit. The third has to be alone.
    let prompt = "init; started() { wc -l <$TRACES/starts; }; \
                  if first a || first b; then until [ $(started) = 2 ]; do sleep 0.01; done; retry 429; \
                  elif first c; then sleep 0.2; [ $(started) = 3 ] || exit; fi; answer hi";
    one_case("trials: 6\ntimeout: 1m", prompt)
        .vetrun("run --jobs 2")
        .exits(0)
        .tells("slowing: a rate limit; 1 attempt at once")
        .tells("speeding up: no more rate limits; 2 attempts at once");
}
