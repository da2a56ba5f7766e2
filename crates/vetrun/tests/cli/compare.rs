//! `vetrun compare`.

use serde_json::{Value, json};

use crate::support::{Project, Ran, assert_valid, cases};

const GOOD: &str = "init; answer yes";
const BAD: &str = "init; answer no";
const OUTAGE: &str = "init; http 500";
const CHECK: &str = "answer_contains: 'yes'";

/// Runs a suite of these cases, each an id and a prompt, and gives the run's id.
fn run(project: &Project, head: &str, prompts: &[(&str, &str)]) -> String {
    let listed = Vec::from_iter(prompts.iter().map(|(id, prompt)| (*id, *prompt, CHECK)));
    project.stand_in_suite(&format!("{head}\n{}", cases(&listed)));
    run_again(project, "")
}

fn run_again(project: &Project, flags: &str) -> String {
    let ran = project.vetrun(&format!("run --format json {flags}"));
    ran.json()["run"].as_str().unwrap().to_owned()
}

fn compare(project: &Project, baseline: &str, rest: &str) -> Ran {
    project.vetrun(&format!("compare {baseline} {rest}"))
}

fn first_arm(project: &Project, baseline: &str, rest: &str) -> Value {
    let document = compare(project, baseline, &format!("{rest} --format json")).json();
    assert_valid(&project.vetrun("schema comparison").exits(0).stdout, &document);
    document["arms"][0].clone()
}

#[test]
fn the_same_arm_twice_with_three_trials_each_is_not_called_different() {
    // The most that chance can do: three passes, then three failures.
    let lucky = "init; if first a || first b || first c; then answer yes; else answer no; fi";
    let project = Project::new();
    let baseline = run(&project, "trials: 3", &[("one", lucky)]);
    let candidate = run_again(&project, "");
    compare(&project, &baseline, &candidate)
        .exits(3)
        .prints("changed: nothing")
        .prints("inconclusive: 1 case did worse, which may be chance: -100 points")
        .prints("2 times the trials would settle it");
    for (before, now) in [(&baseline, &candidate), (&candidate, &baseline)] {
        let arm = first_arm(&project, before, now);
        assert!((arm["pass_rate"]["p_value"].as_f64().unwrap() - 0.1).abs() < 1e-9);
        assert_eq!([&arm["pass_rate"]["change"], &arm["cases"][0]["change"]], [&Value::Null; 2]);
    }
}

#[test]
fn a_regression_fails_with_cases_paired_by_id() {
    let project = Project::new();
    let baseline = run(&project, "trials: 6", &[("a", GOOD), ("b", BAD), ("c", GOOD)]);
    let candidate =
        run(&project, "trials: 6\nmodel: other", &[("c", BAD), ("a", GOOD), ("b", BAD)]);
    compare(&project, &baseline, "")
        .exits(1)
        .prints("its default model → claude 1.0.0, other")
        .prints("changed: model; prompt of `c`")
        .prints("fail: worse than the baseline: -33 points");
    let arm = first_arm(&project, &baseline, &candidate);
    let moved = |case: &Value| json!([case["case"], case["difference"], case["change"]]);
    assert_eq!(
        Value::from_iter(arm["cases"].as_array().unwrap().iter().map(moved)),
        json!([["c", -1.0, "worse"], ["a", 0.0, null], ["b", 0.0, null]])
    );
    assert_eq!(
        arm["cost_usd"],
        json!({"baseline": 0.25, "candidate": 0.25, "interval": [0.0, 0.0]})
    );
    compare(&project, &candidate, &baseline).exits(0).prints("pass: better than the baseline: +33");

    compare(&project, &baseline, "--tolerance 0.05").exits(1).prints("more than 5 points worse");
    compare(&project, &baseline, "--tolerance 0.3").exits(3).prints("neither shown nor ruled out");
    compare(&project, &baseline, "--tolerance 0.7").exits(0).prints("though `c` fell");
}

#[test]
fn a_case_that_broke_fails_though_another_was_mended() {
    let project = Project::new();
    let baseline = run(&project, "trials: 6", &[("a", GOOD), ("b", BAD)]);
    run(&project, "trials: 6", &[("a", BAD), ("b", GOOD)]);
    compare(&project, &baseline, "").exits(1).prints("fail: `a` fell by more than chance explains");
}

#[test]
fn all_passes_pass_and_a_tolerance_asks_for_proof() {
    let project = Project::new();
    let baseline = run(&project, "trials: 8", &[("a", GOOD), ("b", GOOD)]);
    run_again(&project, "");
    compare(&project, &baseline, "").exits(0).prints(
        "pass: no case did worse than on the baseline, though a drop of up to 20 points could have gone unseen",
    );
    compare(&project, &baseline, "--tolerance 0.2").exits(0).prints("no more than 20 points worse");
    compare(&project, &baseline, "--tolerance 0.1").exits(3).prints("3 times the trials");
}

#[test]
fn a_run_is_no_worse_than_itself() {
    let project = Project::new();
    let only = run(&project, "trials: 2", &[("a", GOOD), ("b", BAD)]);
    project.write("copy.sqlite", std::fs::read(&project.run_files()[0]).unwrap());
    for rest in ["latest", "copy.sqlite", "latest --tolerance 0.01"] {
        compare(&project, &only, rest).exits(0).prints("pass: both runs hold the very same trials");
    }
    compare(&project, &only, "").exits(2).tells("is the baseline itself");
}

#[test]
fn reused_trials_are_no_evidence_that_nothing_changed() {
    let project = Project::new();
    let baseline =
        run(&project, "trials: 3", &[("a", GOOD), ("b", GOOD), ("c", "init; answer  yes")]);
    project.edit("vetrun.yaml", "answer  yes", "answer yes yes");
    let candidate = run_again(&project, "--reuse");
    let arm = first_arm(&project, &baseline, "");
    assert_eq!(
        (&arm["left_out"]["shared"], &arm["shared_trials"]),
        (&json!(["a", "b"]), &json!(6))
    );
    // Nine fresh passes would have been enough.
    compare(&project, &baseline, "--tolerance 0.35").exits(3).prints("The runs share 6 trials");

    run_again(&project, "--reuse --trials 5");
    let case = &first_arm(&project, &candidate, "")["cases"][0];
    assert_eq!([&case["baseline"]["planned"], &case["candidate"]["planned"]], [3, 2]);
}

#[test]
fn missing_trials_are_bounded() {
    let project = Project::new();
    let baseline = run(&project, "trials: 6", &[("a", GOOD), ("b", GOOD)]);
    let outage = run(&project, "trials: 6", &[("a", GOOD), ("b", OUTAGE)]);
    compare(&project, &baseline, &outage)
        .exits(3)
        .prints("(6 missing) 0/6")
        .prints("-50 to 0 points")
        .prints("6 trials are missing");
    compare(&project, &outage, &outage).exits(3);
    assert_eq!(first_arm(&project, &baseline, &outage)["pass_rate"]["difference"], Value::Null);
    // No outcome of the missing trials would change these.
    compare(&project, &outage, &baseline).exits(0).prints("no case did worse");
    run(&project, "trials: 6", &[("a", BAD), ("b", OUTAGE)]);
    compare(&project, &baseline, "").exits(1);
}

#[test]
fn an_unfinished_candidate_never_passes_on_no_result() {
    let project = Project::new();
    let baseline = run(&project, "trials: 6", &[("a", BAD)]);
    run(&project, "trials: 6", &[("a", "init; http 401")]);
    compare(&project, &baseline, "").exits(3).prints("6 trials are missing");
}

#[test]
fn trials_past_a_stopping_point_are_not_missing_but_unreached_cases_are() {
    let project = Project::new();
    let head = "trials: 30\ngate: {pass_rate: 0.8, margin: 0.1, confidence: 0.95}";
    let ids = ["a", "b", "c", "d", "e", "f", "g"];
    let baseline = run(&project, head, &ids.map(|id| (id, GOOD)));
    run_again(&project, "");
    compare(&project, &baseline, "").exits(0).prints("tests are stricter");
    let trials = &first_arm(&project, &baseline, "")["candidate"]["trials"];
    assert!(trials["planned"].as_u64().unwrap() < 30 && trials["skipped"] == 0, "{trials}");

    run(&project, head, &ids.map(|id| (id, BAD)));
    compare(&project, &baseline, "").exits(3).prints("trials are missing");
    let arm = first_arm(&project, &baseline, "");
    assert_eq!(arm["candidate"]["trials"]["planned"], 7);
}

#[test]
fn cases_that_do_not_pair_are_named_and_grading_brings_checks_level() {
    let project = Project::new();
    let baseline = run(&project, "", &[("kept", GOOD), ("old", GOOD), ("edited", GOOD)]);
    let (kept, edited) = (("kept", GOOD, CHECK), ("edited", GOOD, "answer_contains: ye"));
    project.stand_in_suite(&cases(&[kept, edited, ("fresh", GOOD, CHECK), ("old", GOOD, CHECK)]));
    run_again(&project, "--case kept --case edited --case fresh");
    compare(&project, &baseline, "")
        .exits(3)
        .prints("Left out as new: `fresh`.")
        .prints("Left out as gone: `old`.")
        .prints("inconclusive: the checks of `edited` differ")
        .prints("`vetrun grade` can bring the runs level");
    project.vetrun(&format!("grade {baseline}")).exits(0);
    compare(&project, &baseline, "").exits(0).prints("(2 cases left out)");
}

#[test]
fn arms_pair_by_name_or_by_flag() {
    let project = Project::new();
    let by_model = "init; answer $ANSWER";
    let arms = |old: &str, new: &str| {
        format!(
            "trials: 6\narms:\n  old: {{baseline: true, env: {{ANSWER: '{old}'}}}}\n  new: {{env: {{ANSWER: '{new}'}}}}"
        )
    };
    let baseline = run(&project, &arms("yes", "yes"), &[("a", by_model)]);
    let candidate = run(&project, &arms("no", "yes"), &[("a", by_model)]);
    compare(&project, &baseline, "")
        .exits(0)
        .prints("(baseline, not gated)")
        .prints("pass: on new,");
    compare(&project, &baseline, "--candidate-arm old").exits(1);
    compare(&project, &candidate, "--baseline-arm new --candidate-arm old")
        .exits(1)
        .prints("new → old");
    compare(&project, &baseline, "--baseline-arm neww").exits(2).tells("did you mean `new`?");

    let single = run(&project, "trials: 6", &[("a", GOOD)]);
    compare(&project, &baseline, "")
        .exits(2)
        .tells("no gated arm in common")
        .tells("--baseline-arm");
    compare(&project, &baseline, "--baseline-arm new").exits(0).prints("new → default");
    let renamed = run(&project, "arms: {new: {}}", &[("a", GOOD)]);
    compare(&project, &single, &renamed).exits(0).prints("default → new");
    compare(&project, &baseline, &renamed).exits(0).prints("Arms left out as gone: `old`.");
}

#[test]
fn a_check_that_one_arm_lacks_counts_on_neither_side() {
    let project = Project::new();
    project.skill("skills/notes", "notes");
    let unused = r#"init ',"skills":["notes"]'; answer yes"#;
    let both = format!("skill_used: notes, {CHECK}");
    project.stand_in_suite(&format!(
        "trials: 6\narms: {{with: {{skills: [skills/notes]}}, without: {{baseline: true}}}}\n{}",
        cases(&[("a", unused, &both), ("b", unused, "skill_used: notes")])
    ));
    let only = run_again(&project, "");
    assert_eq!(project.outcomes()[0], "a/with/1 failed");
    compare(&project, &only, "--baseline-arm without --candidate-arm with")
        .exits(0)
        .prints("Not counted, as they apply to one arm only: `skill_used: notes`.")
        .prints("Left out, as no check applies to both arms: `b`.");
}

#[test]
fn runs_that_cannot_be_compared_are_refused() {
    let project = Project::new();
    let real = run(&project, "", &[("a", GOOD)]);
    run(&project, "", &[("b", GOOD)]);
    compare(&project, &real, "").exits(2).tells("no case in common");
    project.stand_in_suite(&cases(&[("a", GOOD, "answer_contains: ye")]));
    run_again(&project, "");
    compare(&project, &real, "")
        .exits(2)
        .tells("checks differ in every case")
        .tells("vetrun grade");
    run_again(&project, "--trials 2 --shard 1/2");
    compare(&project, &real, "").exits(2).tells("is a shard");
    compare(&project, &real, "nothing").exits(2).tells("nothing");
    for tolerance in ["5", "-0.1", "NaN", "5%"] {
        compare(&project, &real, &format!("--tolerance {tolerance}"))
            .exits(2)
            .tells("0.05 for 5 points");
    }

    let case = format!("{{id: a, prompt: hi, checks: [{CHECK}], script: [say: 'yes']}}");
    project.write("vetrun.yaml", format!("agent: builtin\nmodel: scripted\ncases: [{case}]"));
    let scripted = run_again(&project, "");
    compare(&project, &real, "")
        .exits(2)
        .tells("the candidate is scripted and the baseline is not");
    run_again(&project, "");
    compare(&project, &scripted, "").exits(0).prints("(scripted)");
}

#[test]
fn a_reference_arm_does_not_pass_for_a_gated_arm_that_was_renamed() {
    let (project, prompt) = (Project::new(), [("a", "init; answer ${SAYS:-yes}")]);
    let old = run(&project, "trials: 8\narms: {v1: {}, plain: {baseline: true}}", &prompt);
    let new =
        run(&project, "trials: 8\narms: {v2: {env: {SAYS: no}}, plain: {baseline: true}}", &prompt);
    compare(&project, &old, &new).exits(1);
    let two = run(&project, "arms: {v2: {}, v3: {}, plain: {baseline: true}}", &prompt);
    compare(&project, &old, &two).exits(2).tells("no gated arm in common");
}
