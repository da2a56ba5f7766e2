//! Waza suites that others wrote, and one on the real CLIs.

use std::fs;

use serde_json::Value;

use crate::support::Project;
use crate::{given, with_pinned_agents};

#[test]
fn every_suite_in_the_corpus_loads() {
    let (project, corpus) = (Project::new(), given("INTEROP_CORPUS").join("waza/suites"));
    let mut evals = Vec::new();
    for entry in walkdir::WalkDir::new(&corpus).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&corpus).unwrap().to_str().unwrap().to_owned();
        if entry.file_type().is_file() {
            project.write(&path, fs::read(entry.path()).unwrap());
        }
        evals.extend(path.ends_with("/eval.yaml").then_some(path));
    }
    assert_eq!(evals.len(), 11);
    for eval in &evals {
        project.vetrun(&format!("check {eval}")).exits(0);
        // The corpus has none of their skills and few of their fixtures, so none can pass.
        let flags = if project.read(eval).contains("executor: mock") {
            ""
        } else {
            "--agent builtin --model scripted"
        };
        let ran = project.vetrun(&format!("as waza run {eval} {flags} --trials 1"));
        ran.prints("Tasks: ");
    }
}

#[test]
fn a_suite_with_a_skill_a_judge_and_trigger_tests_runs_on_copilot_and_claude() {
    let project = with_pinned_agents(Project::new());
    project.skill("skills/notes", "notes");
    let eval = "name: notes-eval
skill: notes
config: {executor: copilot-sdk, model: claude-sonnet-4.6, timeout_seconds: 180, parallel: true}
metrics: [{name: trigger_accuracy, weight: 1, threshold: 1}]
tasks: [tasks/*.yaml]
graders:
- {name: loaded, type: skill_invocation, config: {mode: exact_match, required_skills: [notes]}}
- {name: order, type: action_sequence, config: {matching_mode: exact_match, expected_actions: [skill, view, bash]}}
- {name: cheap, type: behavior, config: {max_tokens: 100000, forbidden_tools: [edit]}}
- {name: kind, type: prompt, config: {prompt: Call set_waza_grade_pass if it greets.}}
- {name: js, type: code, config: {language: javascript, assertions: [\"output.endsWith('Ahoy.')\"]}}";
    project.write("evals/notes/eval.yaml", eval);
    let task = "id: greets
inputs: {prompt: Greet me., files: [{path: a.txt, content: Hello}]}
expected: {output_contains: [ahoy], outcomes: [{type: task_completed}]}";
    project.write("evals/notes/tasks/greets.yaml", task);
    let triggers = "skill: notes
should_trigger_prompts: [{prompt: Write notes.}]
should_not_trigger_prompts: [{prompt: What time is it?}]";
    project.write("evals/notes/trigger_tests.yaml", triggers);
    let script = "[skill: notes, read: a.txt, shell: 'true', say: Ahoy., judge: pass]";
    project.write(
        "evals/notes/eval.vetrun.yaml",
        format!("retries: 0\nscripts: {{greets: {script}}}"),
    );

    project.vetrun("as waza run notes --model scripted -o out.json").exits(0);
    let results: Value = serde_json::from_str(&project.read("out.json")).unwrap();
    assert_eq!(results["config"]["engine_type"], "copilot-sdk");
    assert_eq!(results["trigger_metrics"]["accuracy"], 1.0);
    assert_eq!(results["tasks"][0]["runs"][0]["validations"]["kind"]["passed"], true);

    project.vetrun("run evals/notes/eval.yaml --agent claude --model scripted").exits(0);
    assert_eq!(
        project.outcomes(),
        ["greets/1 passed", "notes-should-1/1 passed", "notes-should-not-1/1 passed"]
    );
}
