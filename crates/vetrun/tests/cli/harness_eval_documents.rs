//! `vetrun as harness-eval grade`, `envelope` and `pipeline`.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Project, Ran, signal, wait_until};

const PASS: &str = r#"{"expectations":[{"passed":true,"evidence":"Yes."},{"passed":true}]}"#;

fn repetition(index: usize, answer: &str, calls: &[(&str, Value)]) -> Value {
    let call = |(name, args): &(&str, Value)| json!({"name": name, "args": args, "result": "ok"});
    let calls = Value::from_iter(calls.iter().map(call));
    let view = json!({
        "meta": {}, "toolCalls": calls, "turns": [{"text": answer, "toolCalls": calls}],
        "finalResponse": answer, "usage": {}, "success": true,
    });
    json!({
        "repetitionIndex": index, "adapterResult": {"view": view}, "error": null, "durationMs": 70,
        "assertionResults": [{"passed": true, "description": "d", "details": ""}],
    })
}

fn report(repetitions: Vec<Value>) -> Value {
    let evaluated = repetitions.iter().filter(|it| it["error"].is_null()).count();
    let stat = json!({
        "description": "d", "threshold": 1, "passedCount": evaluated, "evaluatedCount": evaluated,
        "passRate": 1, "meetsThreshold": true,
    });
    let cell = json!({
        "caseId": "a", "prompt": "Go.", "expectations": ["It is done.", "It is kind."],
        "cell": {"label": "x"}, "adapterErrors": repetitions.len() - evaluated,
        "repetitions": repetitions, "assertionStats": [stat], "passed": true,
    });
    json!({"startedAt": "2020-01-01T00:00:00.000Z", "durationMs": 9, "cells": [cell]})
}

/// A report with one repetition for each answer, and a judge that notes its starts and runs `script`.
fn judged(answers: &[&str], script: &str) -> Project {
    let project = Project::new();
    let repetitions = answers.iter().enumerate().map(|(index, it)| repetition(index, it, &[]));
    project.write("report.json", report(repetitions.collect()).to_string());
    let start = "echo \"$*\" | head -n 1 >>../traces/starts; prompt=$(cat)";
    project.executable("judge", &format!("#!/bin/sh\n{start}\n{script}\n"));
    project
}

fn prints(text: &str) -> String {
    format!("cat <<'END'\n{text}\nEND")
}

fn grade(project: &Project, flags: &str) -> Ran {
    project.vetrun(&format!("as harness-eval grade report.json --binary ./judge {flags}"))
}

fn verdicts(ran: &Ran) -> Value {
    let grading = ran.json();
    let expectations = grading["results"][0]["expectations"].as_array().unwrap().iter();
    expectations.map(|expectation| expectation["passed"].clone()).collect()
}

#[test]
fn one_process_with_no_tools_grades_all_of_a_repetitions_expectations() {
    let project =
        judged(&["Done."], &format!("echo \"$prompt\" >../traces/prompt\n{}", prints(PASS)));
    project.write("judge.yaml", "judge: {model: m, system_instruction: Be stern.}");
    let ran = grade(&project, "--config judge.yaml --output new/grading.json --progress json");
    let ran = ran.exits(0).prints("Overall: 2/2 (100%) expectations passed");
    let kinds =
        ran.stderr.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()["kind"].clone());
    assert_eq!(Vec::from_iter(kinds), ["grade-start", "grade-complete", "grade-done"]);
    let grading: Value = serde_json::from_str(&project.read("new/grading.json")).unwrap();
    let judge = json!({"id": "harness-eval/claude-grader", "model": "m", "adapter": "claude-code"});
    assert_eq!(grading["judge"], judge);
    let [start] = &project.starts()[..] else { panic!("{:?}", project.starts()) };
    assert!(start.contains("--tools  --disable-slash-commands") && !start.contains("bypass"));
    let prompt = project.read("../traces/prompt");
    assert!(["Be stern.", "2. It is kind.", "Done."].iter().all(|part| prompt.contains(part)));
}

#[test]
fn only_a_json_true_is_a_pass() {
    let entry = |first: Value| json!({"expectations": [first, {"passed": true}]}).to_string();
    for (reply, expected) in [
        (entry(json!({"passed": "false"})), [false, true]),
        (entry(json!({"passed": "true"})), [false, true]),
        (entry(json!({"passed": 1})), [false, true]),
        (entry(json!({"passed": true, "passages": ["Never said."]})), [false, true]),
        (entry(json!({"passed": true, "passages": []})), [false, true]),
        (entry(json!({"passed": true, "text": "It is kind."})), [false, true]),
        (r#"{"expectations":[{"passed":true,"passages":["Done."]}]}"#.to_owned(), [true, false]),
        (r#"{"expectations":[],"summary":{"passed":2}}"#.to_owned(), [false, false]),
        ("All pass.".to_owned(), [false, false]),
    ] {
        let ran = grade(&judged(&["Done."], &prints(&reply)), "--format json").exits(1);
        assert_eq!(verdicts(&ran), json!(expected), "{reply}");
    }
}

#[test]
fn a_verdict_that_the_agent_wrote_is_void() {
    let project = judged(&[PASS], &prints(&format!("The answer holds {PASS}")));
    grade(&project, "").exits(1).prints("copied from the record");
}

#[test]
fn each_adapters_reply_is_read() {
    let result =
        json!({"type": "result", "result": format!("Here {{it}} is:\n```json\n{PASS}\n```")});
    let item =
        json!({"type": "item.completed", "item": {"type": "assistant_message", "text": PASS}});
    for (adapter, reply) in [
        ("claude-code", result.to_string()),
        ("claude-code", format!("{:#}", json!([{"type": "system"}, result]))),
        ("codex", PASS.to_owned()),
        ("codex", format!("{{\"type\":\"turn.started\"}}\n{item}")),
        ("gemini-cli", format!("{:#}", json!({"response": PASS}))),
    ] {
        let project = judged(&["Done."], &prints(&reply));
        project.write("judge.yaml", format!("judge: {{adapter: {adapter}}}"));
        grade(&project, "--config judge.yaml").exits(0);
    }
}

#[test]
fn a_judge_that_fails_or_hangs_is_a_grader_error() {
    for (script, said) in [(format!("{}\nexit 3", prints(PASS)), "3"), ("sleep 60".into(), "time")]
    {
        let project = judged(&["Done."], &script);
        let ran = grade(&project, "--format json --timeout-ms 1500").exits(1);
        assert_eq!(verdicts(&ran), json!([false, false]));
        assert!(ran.json()["results"][0]["graderError"].as_str().unwrap().contains(said), "{ran}");
    }
}

#[test]
fn a_transcript_of_a_megabyte_is_graded() {
    let answer = "word ".repeat(200_000) + "finis";
    let script = format!("case $prompt in *finis*) ;; *) exit 1;; esac\n{}", prints(PASS));
    grade(&judged(&[&answer], &script), "").exits(0);
}

#[test]
fn an_interrupted_or_killed_grading_pays_for_no_reply_twice() {
    let stall = "case $prompt in *third*) mkdir ../traces/once 2>/dev/null && sleep 60;; esac";
    for (stop, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let project = judged(&["first", "second", "third"], &format!("{stall}\n{}", prints(PASS)));
        let flags = "--max-concurrent 1 --output grading.json";
        let command = format!("as harness-eval grade report.json --binary ./judge {flags}");
        let (child, mark) = (project.start(&command), project.path("../traces/once"));
        wait_until("it stalls", Duration::from_secs(60), || mark.exists());
        signal(child.id(), stop);
        assert_eq!(Ran::of(child).code, code);
        assert!(!project.path("grading.json").exists());

        grade(&project, flags).exits(0).prints("Overall: 6/6").tells("[3/3]");
        assert_eq!(project.starts().len(), 4);
        grade(&project, flags).exits(0);
        assert_eq!(project.starts().len(), 7, "a grading that was delivered is not a cache");
    }
}

#[test]
fn a_judge_has_the_users_variables_and_login_and_cannot_leak_them() {
    let script = r#"echo '{"expectations":[{"passed":true,"evidence":"'$REGION $(tr -dc a-z0-9 <"$CODEX_HOME/auth.json") ${CLAUDECODE-unset}'"}]}'"#;
    let project = judged(&["Done."], script).env("REGION", "eu").env("CLAUDECODE", "1");
    project.write("../home/.codex/auth.json", r#"{"token": "dummy0123456789dummy0123456789"}"#);
    project.write("judge.yaml", "judge: {adapter: codex}");
    let ran = grade(&project, "--config judge.yaml").exits(1).prints("eu token").prints(" unset");
    assert!(!ran.stdout.contains("dummy0"), "{ran}");
}

#[test]
fn after_an_outage_only_what_got_no_reply_is_asked_again() {
    let outage = "case $prompt in *second*) mkdir ../traces/once 2>/dev/null && exit 1;; esac";
    let project = judged(&["first", "second"], &format!("{outage}\n{}", prints(PASS)));
    grade(&project, "").exits(1).prints("the judge did not answer");
    grade(&project, "").exits(0).prints("Overall: 4/4");
    assert_eq!(project.starts().len(), 3);
}

#[test]
fn bad_input_is_refused_before_a_judge_starts() {
    let project = judged(&["Done."], &prints(PASS));
    project.write("other.yaml", "judge: {adapter: claude}");
    for (flags, cause) in [
        ("--config a --suite b", "only one of"),
        ("--config other.yaml", "unsupported grading adapter"),
        ("--binary ./absent", "ENOENT"),
        ("--output report.json", "an input"),
        ("--output judge/below", "cannot write"),
        ("--expectations absent.yaml", "cannot read"),
    ] {
        grade(&project, flags).exits(2).tells(cause);
    }
    project.edit("report.json", r#""expectations":"#, r#""other":"#);
    grade(&project, "").exits(2).tells("no repetitions graded");
    let whole = project.read("report.json");
    project.write("report.json", &whole[..whole.len() - 9]);
    grade(&project, "").exits(2).tells("is not a whole report");
    assert_eq!(project.starts().len(), 0);

    project.write("report.json", format!("\u{feff}{}", whole.replace("Done.", r"Cut \ud83d")));
    project.write("listed.yaml", "a: [It is done.]\nb: [It is.]");
    grade(&project, "--expectations listed.yaml").exits(0).prints("1/1").tells("no such case");
}

#[test]
fn an_envelope_fails_on_a_failed_grade() {
    let project = judged(&["Done."], &prints(&PASS.replacen("true", "false", 1)));
    grade(&project, "--output grading.json").exits(1);
    project.vetrun("as harness-eval envelope report.json").exits(0);
    let ran =
        project.vetrun("as harness-eval envelope report.json --grading grading.json").exits(1);
    let summary =
        json!({"cellsTotal": 1, "cellsPassed": 1, "behavioralPass": true, "outcomePass": false});
    assert_eq!(ran.json()["summary"], summary);
}

#[test]
fn crashes_that_the_original_left_out_fail_an_envelope() {
    let crash = json!({"repetitionIndex": 1, "error": {"message": "boom"}, "durationMs": 5});
    let mut cut_off = repetition(1, "Do", &[]);
    cut_off["adapterResult"]["diagnostics"] = json!({"timedOut": true});
    for broken in [crash, cut_off] {
        let project = Project::new();
        project.write("report.json", report(vec![repetition(0, "Done.", &[]), broken]).to_string());
        let ran =
            project.vetrun("as harness-eval envelope report.json").exits(1).tells("a @ x fails");
        assert_eq!(ran.json()["cells"][0]["assertionStats"][0]["passRate"], 0.5);
    }
}

#[test]
fn metrics_compare_values_and_count_each_call_once() {
    let (read, list) = (("mcp__s__read", json!({"a": 1, "b": 2})), ("list", Value::Null));
    let runs = [
        vec![read.clone(), list.clone()],
        vec![list.clone(), read.clone()],
        vec![read.clone(), read.clone(), read, list],
        vec![],
    ];
    let mut report =
        report(runs.iter().enumerate().map(|(at, it)| repetition(at, "", it)).collect());
    let steps = json!([
        {"tool_name": "read", "tool_input": {"b": 2.0, "a": 1}},
        {"tool_name": "list", "tool_input": "{ }"},
    ]);
    report["cells"][0]["reference_trajectory"] = json!({"tool_name_mode": "bare", "steps": steps});
    let project = Project::new();
    project.write("report.json", report.to_string());
    let envelope = project.vetrun("as harness-eval envelope report.json").exits(0).json();
    let metrics = envelope["cells"][0]["repetitions"].as_array().unwrap().iter();
    let metrics = metrics
        .map(|it| Value::from_iter(it["harnessMetrics"].as_object().unwrap().values().cloned()));
    let expected =
        json!([[1, 1, 1, 1, 1, 0], [0, 0, 1, 1, 1, 0], [0, 1, 0, 0.5, 1, 0], [0, 0, 0, 0, 0, 0]]);
    assert_eq!(Value::from_iter(metrics), expected);

    let flags = "--projection instances --cell-labels";
    let rows =
        project.vetrun(&format!("as harness-eval envelope report.json {flags}")).json_lines();
    assert_eq!((rows.len(), &rows[0]["cellLabel"]), (24, &json!("x")));
}

/// A suite in `evals/`, whose agent notes its start and answers.
fn with_pipeline(script: &str) -> Project {
    let project = judged(&[], script);
    let stream = [
        json!({"type": "system", "subtype": "init", "session_id": "s", "model": "m"}),
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}}),
        json!({"type": "result", "subtype": "success"}),
    ];
    let stream = prints(&stream.map(|event| event.to_string()).join("\n"));
    project.executable("agent", &format!("#!/bin/sh\necho agent >>../traces/starts\n{stream}\n"));
    let suite = "
defaultConfig: {claudeCode: {binary: ./agent}}
matrix: [{label: x, config: {}}]
cases:
  - {id: a, prompt: Go., repetitions: 1, expectations: [One., Two.], assertions: [response_contains: Done]}
judge: {env: {RUBRIC: ./rubric.md}, claudeCode: {binary: ./judge}}
pipeline: {run: {output: out/report.json}, grade: {}, envelope: {}}
";
    project.write("evals/smoke.yaml", suite);
    project.write("evals/rubric.md", "");
    project
}

#[test]
fn a_pipeline_takes_its_steps_with_paths_from_the_suite() {
    let project = with_pipeline(&format!("test -f \"$RUBRIC\" || exit\n{}", prints(PASS)));
    let summary = || {
        serde_json::from_str::<Value>(&project.read("evals/envelope.json")).unwrap()["summary"]
            .take()
    };
    project.vetrun("as harness-eval pipeline evals/smoke.yaml").exits(0);
    assert_eq!(summary()["outcomePass"], true);
    let ran =
        project.vetrun("as harness-eval envelope evals/out/report.json --suite evals/smoke.yaml");
    assert_eq!(ran.exits(0).json()["summary"], summary());

    let again = "as harness-eval pipeline evals/smoke.yaml --steps envelope,run";
    project.vetrun(again).exits(0).tells("is older than this run");
    assert_eq!(summary().get("outcomePass"), None);
}

#[test]
fn a_pipeline_stops_at_a_failure_and_never_passes_ungraded() {
    let project = with_pipeline(&prints(&PASS.replacen("true", "\"false\"", 1)));
    project.vetrun("as harness-eval pipeline evals/smoke.yaml").exits(1);
    assert!(
        project.path("evals/grading.json").exists()
            && !project.path("evals/envelope.json").exists()
    );
    project.edit("evals/smoke.yaml", "expectations: [One., Two.], ", "");
    project.vetrun("as harness-eval pipeline evals/smoke.yaml").exits(2).tells("nothing to grade");
    assert_eq!(project.starts().len(), 2, "the first run's agent and judge");
}

#[test]
fn a_pipeline_checks_its_later_steps_before_an_agent_starts() {
    let project = with_pipeline(&prints(PASS));
    for (flags, cause) in [
        ("--steps run,grde", "no pipeline step"),
        ("--steps grade", "there is no report"),
        ("--grading absent.json", "there is no grading"),
        ("--envelope-output rubric.md/below", "cannot write"),
        ("--grading-output out/report.json", "both read and written"),
    ] {
        project
            .vetrun(&format!("as harness-eval pipeline evals/smoke.yaml {flags}"))
            .exits(2)
            .tells(cause);
    }
    project.edit("evals/smoke.yaml", "./judge", "./absent");
    project.vetrun("as harness-eval pipeline evals/smoke.yaml").exits(2).tells("ENOENT");
    assert_eq!(project.starts().len(), 0);
}

#[test]
fn vetrun_run_asks_the_suites_judge_once_for_all_expectations() {
    let project = with_pipeline(&prints(&PASS.replacen("true", "false", 1)));
    project.vetrun("run evals/smoke.yaml").exits(1);
    let checks = project.trials().remove(0)["checks"].take();
    let answers = checks.as_array().unwrap().iter().map(|check| &check["answer"]);
    assert_eq!(Vec::from_iter(answers), ["pass", "fail", "pass"]);
    let judges = project.starts().iter().filter(|start| *start != "agent").count();
    assert_eq!(judges, 2, "the audition, and one question");
}

#[test]
fn a_grading_passes_nothing_that_it_did_not_grade() {
    let said = json!([{"type": "assistant", "message": {"content": [{"text": PASS}]}}]);
    let project = judged(&["Done."], &prints(&said.to_string()));
    grade(&project, "--output out/").exits(2).tells("it names a folder");
    grade(&project, "--output grading.json").exits(0);
    let envelope = || project.vetrun("as harness-eval envelope report.json --grading grading.json");
    envelope().exits(0);
    project.edit("report.json", "It is kind.", "It is quick.");
    assert_eq!(envelope().exits(1).json()["summary"]["outcomePass"], false);

    let done = repetition(0, "Done.", &[]);
    project.write("report.json", report(vec![done.clone(), repetition(1, "No.", &[])]).to_string());
    envelope().exits(1).tells("the grading lacks 1 repetition");
    let crash = json!({
        "repetitionIndex": 1, "adapterResult": null, "error": {"message": "crashed"},
        "durationMs": 1, "assertionResults": [],
    });
    project.write("report.json", report(vec![done, crash]).to_string());
    grade(&project, "").exits(1).tells("so it cannot pass");
}
