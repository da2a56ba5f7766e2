//! What an eval can say, beside its graders.

use serde_json::{Value, json};

use super::{mock, results, run, stand_in, statuses, task};
use crate::support::Project;

const SAYS_YES: &str = "expected: {output_contains: [yes]}";
const ACCURACY: &str =
    "skill: notes\nmetrics: [{name: trigger_accuracy, weight: 1, threshold: 0.8}]";
const TRIGGERS: &str = "skill: notes
should_trigger_prompts: [{prompt: One}, {prompt: Two}]
should_not_trigger_prompts: [{prompt: Three, confidence: medium}]";

#[test]
fn the_mock_repeats_its_task() {
    let inputs = "name: Name\ndescription: Why\ninputs:\n  prompt: Go\n  context: {b: [1, x], a: 2}
  files: [{path: src/a.txt}, {path: it's.txt, content: \"$HOME\\n\"}]
graders: [{name: f, type: diff, weight: 3, config: {expected_files: [{path: src/a.txt}, {path: it's.txt, contains: [$HOME]}]}}]
expected: {output_contains: [mock, absent], output_contains_any: [(?i)mock, GO]}";
    let project = mock("", &[("a", inputs), ("b", "enabled: false")]);
    project.write("fixtures/src/a.txt", "x".repeat(1025));
    run(&project, "--trials 2").exits(1).prints("_output_contains").tells("not as a regex");
    let results = results(&project);
    let (task, cut) = (&results["tasks"][0], "x".repeat(1024));
    let reply = format!(
        "Mock response for: Go\nTask: Name\nDescription: Why\nContext:\n  a: 2\n  b: [1 x]\n\
         Analyzed 2 file(s):\n  - src/a.txt\n{cut}...(truncated)\n  - it's.txt\n$HOME\n"
    );
    assert_eq!(task["runs"][1]["final_output"], reply);
    assert_eq!(statuses(&results), ["a failed"]);
    assert_eq!(
        (&task["stats"]["avg_score"], &task["stats"]["avg_weighted_score"]),
        (&json!(2.5 / 3.0), &json!(0.9))
    );
    assert_eq!(task["stats"]["bootstrap_ci"]["lower"], 0.9);
    assert_eq!(
        results["config"],
        json!({"runs_per_test": 2, "model_id": "m", "engine_type": "mock", "timeout_sec": 300})
    );
    assert_eq!(results["summary"]["usage"], Value::Null);
}

#[test]
fn a_missing_fixture_is_named_and_its_task_neither_runs_nor_passes() {
    let with_file = task("init; answer yes", &format!("  files: [{{path: gone.py}}]\n{SAYS_YES}"));
    let project = stand_in("", &[("a", &with_file), ("b", &task("init; answer yes!", SAYS_YES))]);
    project.vetrun("check eval.yaml").exits(0).tells("gone.py");
    project.vetrun("run eval.yaml").exits(2).tells("gone.py");
    run(&project, "").exits(1).tells("gone.py").prints("gone.py");
    assert_eq!(statuses(&results(&project)), ["a failed", "b passed"]);
    assert_eq!(project.starts(), ["init; answer yes!"]);
}

#[test]
fn the_mock_claims_no_trigger_accuracy() {
    let project = mock(ACCURACY, &[("a", &task("yes", SAYS_YES))]);
    project.skill("skills/notes", "notes");
    project.write("trigger_tests.yaml", TRIGGERS);
    run(&project, "").exits(0).tells("`trigger_accuracy` is not measured");
    let results = results(&project);
    assert_eq!((&results["trigger_metrics"], &results["metrics"]), (&Value::Null, &json!({})));
    project.vetrun("run eval.yaml").exits(3);
}

#[test]
fn trigger_tests_are_weighted_and_held_to_their_threshold() {
    let project = mock(ACCURACY, &[("a", &task("yes", SAYS_YES))]);
    project.skill("skills/notes", "notes");
    project.write("trigger_tests.yaml", TRIGGERS);
    for (scripts, accuracy, code) in
        [("notes-should-not-1: [skill: notes]", 0.8, 0), ("notes-should-1: [say: No.]", 0.6, 1)]
    {
        project.write(
            "eval.vetrun.yaml",
            format!("agent: builtin\nmodel: scripted\nscripts: {{{scripts}}}"),
        );
        run(&project, "--trials 2").exits(code);
        let results = results(&project);
        assert_eq!(results["metrics"]["trigger_accuracy"]["value"], accuracy);
        assert_eq!(results["trigger_metrics"]["false_positives"], 1 - code);
        assert_eq!(results["trigger_results"].as_array().unwrap().len(), 3);
        project.vetrun("run eval.yaml").exits(code).prints("trigger accuracy");
    }
    project.edit("eval.vetrun.yaml", "say: No.", "http_error: 400");
    run(&project, "").exits(1);
    assert_eq!(results(&project)["trigger_metrics"]["errors"], 1);
    project.vetrun("run eval.yaml").exits(3).prints("60.0% to 100.0%");
    // The skill's text is given to a task, and never to a test of its trigger.
    let request = |trial| {
        project.vetrun(&format!("show latest {trial} --part request")).exits(0).json().to_string()
    };
    assert!(request("a").contains("Say ahoy") && !request("notes-should-2").contains("Say ahoy"));
}

#[test]
fn only_vetrun_run_enforces_what_waza_leaves_unchecked() {
    let work = "init; call Bash '{\"command\":\"az login\"}'; call Read; answer yes";
    let sequence = "graders: [{name: s, type: action_sequence, config: {matching_mode: any_order_match, expected_actions: [bash]}}]";
    let unmet = [
        ("", "expected: {behavior: {max_tool_calls: 1}}", "`expected.behavior` is not checked"),
        (
            "",
            "expected: {tool_calls: {forbidden: [{pattern: az log}]}}",
            "`expected.tool_calls` is not",
        ),
        ("skill: notes", "expected: {should_trigger: true}", "`expected.should_trigger` is not"),
        ("metrics: [{name: quality, threshold: 0.7}]", sequence, "threshold of `quality` is not"),
    ];
    for (eval, rest, warning) in unmet {
        let project = stand_in(eval, &[("a", &task(work, rest))]);
        project.skill("skills/notes", "notes");
        run(&project, "").exits(0).tells(warning);
        project.vetrun("run").exits(1);
    }
    let project = stand_in(
        "colour: red",
        &[("a", &task(work, "expected: {outcomes: [{type: task_completed}]}"))],
    );
    run(&project, "").exits(0).tells("colour");
    project.vetrun("run").exits(2).tells("unknown key `colour`");
    project.edit("eval.yaml", "colour: red", "");
    project.vetrun("run").exits(0);
}

#[test]
fn only_as_waza_tries_a_failed_trial_again() {
    let flaky = |name| {
        task(&format!("init; if first {name}; then answer no; else answer yes; fi"), SAYS_YES)
    };
    let tasks = [
        ("a", &*flaky("a")),
        ("b", &task("init; answer no", SAYS_YES)),
        ("c", &task("init; http 400", SAYS_YES)),
    ];
    let project = stand_in("config:\n  max_attempts: 3", &tasks);
    run(&project, "").exits(1);
    let results = results(&project);
    assert_eq!(statuses(&results), ["a passed", "b failed", "c failed"]);
    assert_eq!([0, 1, 2].map(|at| results["tasks"][at]["runs"][0]["attempts"].clone()), [2, 3, 1]);

    let project = stand_in("config:\n  max_attempts: 3", &tasks[..1]);
    project.vetrun("run").exits(1).tells("not tried again");
    assert_eq!(project.starts().len(), 1);
}

#[test]
fn fail_fast_finishes_the_task_and_starts_no_other() {
    let tasks = [("a", "yes"), ("b", "no"), ("c", "yes")]
        .map(|(id, it)| (id, task(&format!("init; answer {it}"), SAYS_YES)));
    let tasks = tasks.each_ref().map(|(id, rest)| (*id, rest.as_str()));
    let project = stand_in("config:\n  fail_fast: true\n  trials_per_task: 2", &tasks);
    run(&project, "").exits(1);
    assert_eq!(
        (statuses(&results(&project)), project.starts().len()),
        (vec!["a passed".into(), "b failed".into()], 4)
    );
    run(&project, "--parallel").exits(1);
    assert_eq!(statuses(&results(&project)).len(), 3);
}

#[test]
fn a_baseline_run_passes_only_if_the_skill_is_known_to_help() {
    for (without, code) in [("answer no", 0), ("answer yes", 1), ("http 400", 1)] {
        let work =
            format!("init; if grep -rqs ahoy \"$HOME\"; then answer yes; else {without}; fi");
        let project =
            stand_in("config:\n  skill_directories: [kit]", &[("a", &task(&work, SAYS_YES))]);
        ["notes", "other"].into_iter().for_each(|name| project.skill(&format!("kit/{name}"), name));
        run(&project, "--baseline").exits(code);
        let results = results(&project);
        assert_eq!(results["is_baseline"], true);
        assert_eq!(statuses(&results), ["a passed"]);
        if code == 0 {
            assert_eq!(statuses(&results["baseline_outcome"]), ["a failed"]);
            assert_eq!(results["tasks"][0]["skill_impact"]["percent_change"], 10000.0);
        }
    }
}

#[test]
fn csv_rows_are_tasks_with_templates() {
    let project = Project::new();
    let eval = "tasks_from: rows.csv\nrange: [2, 9]\ninputs: {city: Oslo, tone: dry}
graders: [{name: g, type: text, config: {contains: [dry]}}]";
    project.write("eval.yaml", eval);
    project.write(".waza.yaml", "defaults: {engine: mock}\npaths: {results: kept}");
    let prompt = "{{.TaskName}} in {{.Vars.city}} is {{.Vars.tone}}";
    project.write(
        "rows.csv",
        format!("\u{feff}name,city,prompt\r\nx,A,no\r\n,Bern,{prompt}\r\nlast,Rome,{prompt}\r\n"),
    );
    project.vetrun("as waza run").exits(0);
    let results = super::json(&project, "kept/default.json");
    assert_eq!(statuses(&results), ["row-1 passed", "last passed"]);
    assert_eq!(
        results["tasks"][0]["runs"][0]["final_output"],
        "Mock response for: row-1 in Bern is dry\nTask: row-1"
    );
    project.edit("rows.csv", "Rome,", "Rome,{{.Vars.town}}");
    run(&project, "").exits(2).tells("`.Vars.town` has no value").tells("rows.csv");
}

#[test]
fn hooks_run_around_the_run_and_its_tasks() {
    let hooks = "hooks:
  before_run: [{command: sh log.sh start $HOME, error_on_fail: true}, {command: 'false'}]
  before_task: [{command: sh log.sh before, error_on_fail: true}, {command: 'false', exit_codes: [1], error_on_fail: true}]
  after_task: [{command: 'false', error_on_fail: true}, {command: sh log.sh after}]
  after_run: [{command: sh ../log.sh end, working_directory: tasks}]";
    let project = mock(hooks, &[("a", &task("yes", SAYS_YES))]);
    project.write(
        "log.sh",
        format!("echo \"$*\" >>{}; test ! -e \"fail-$1\"", project.path("log").display()),
    );
    let logged = |command: &str, code| {
        project.write("log", "");
        project.vetrun(command).exits(code).tells("hook `");
        project.read("log")
    };
    assert_eq!(logged("as waza run eval.yaml", 0), "start $HOME\nbefore\nafter\nend\n");
    assert_eq!(logged("run eval.yaml", 0), "start $HOME\nbefore\nafter\nend\n");
    project.write("fail-before", "");
    assert_eq!(logged("as waza run eval.yaml", 1), "start $HOME\nbefore\nafter\nend\n");
    project.write("fail-start", "");
    assert_eq!(logged("as waza run eval.yaml", 2), "start $HOME\nend\n");
}

#[test]
fn a_follow_ups_reply_is_graded() {
    let rest = "  follow_up_prompts: [Second]\nexpected: {output_contains: [second], output_not_contains: [first]}";
    run(&mock("", &[("a", &task("First", rest))]), "").exits(0);
}

#[test]
fn mcp_mocks_give_the_first_response_that_fits() {
    let mocks = "mcp_mocks:
- name: hub
  fixtures: hub
  tools:
    find:
      responses:
      - {match: {id: 1}, return: exact}
      - {match_regex: {id: ^1}, return: {by: regex}}
      - {match_schema: {required: [name]}, error: refused}";
    let graders = "graders: [{name: g, type: tool_calls, config: {required_tools: [hub-find]}}]";
    let project = mock(mocks, &[("a", &task("Go", graders))]);
    project.write("hub/list.json", r#"{"responses": [{"return": "from a file"}]}"#);
    let calls = [
        ("find", "id: 1"),
        ("find", "id: 1, more: 2"),
        ("find", "name: a"),
        ("find", ""),
        ("list", ""),
    ];
    let script =
        calls.map(|(tool, args)| format!("mcp: {{server: hub, tool: {tool}, args: {{{args}}}}}"));
    project.write("eval.vetrun.yaml", format!("scripts: {{a: [{}]}}", script.join(", ")));
    run(&project, "--agent builtin --model scripted").exits(0);
    let calls = &results(&project)["tasks"][0]["runs"][0]["session_digest"]["tool_calls"];
    let answers = ["exact", r#"{"by":"regex"}"#, "refused", "no response", "from a file"];
    for (at, answer) in answers.into_iter().enumerate() {
        assert!(calls[at]["result"]["content"].as_str().unwrap().contains(answer), "{calls}");
    }
}

#[test]
fn what_vetrun_cannot_run_is_refused_by_name_before_any_work() {
    let unsupported = [
        ("", "  responder: {instructions: Be a user}", "`responder`"),
        ("", "  repos: [{source: a}]", "repositories"),
        ("", "checkpoints: [{after_turn: 1}]", "`checkpoints`"),
        ("command_mocks: [{name: az}]", "", "`command_mocks`"),
        ("config:\n  required_skills: [absent]", "", "cannot find the skill `absent`"),
    ];
    for (eval, rest, message) in unsupported {
        let project =
            stand_in(eval, &[("a", &task("init; answer yes", &format!("{rest}\n{SAYS_YES}")))]);
        run(&project, "").exits(2).tells(message);
        assert!(project.starts().is_empty());
    }
}

#[test]
fn an_agent_cannot_read_the_tasks_in_its_skills_folder() {
    let work = r#"init; grep -rqs output_contains "$HOME" && answer no || answer yes"#;
    let project = stand_in("skill: notes", &[("a", &task(work, SAYS_YES))]);
    project.skill(".", "notes");
    run(&project, "").exits(0);
}

#[test]
fn a_fixture_can_be_its_own_snapshot() {
    let rest = "  files: [{path: a.txt}]
graders: [{name: same, type: diff, config: {expected_files: [{path: a.txt, snapshot: a.txt}]}}]";
    let [keeps, spoils] =
        ["", "echo more >>a.txt;"].map(|it| task(&format!("init; {it} answer yes"), rest));
    let project = stand_in("", &[("keeps", &keeps), ("spoils", &spoils)]);
    project.write("fixtures/a.txt", "Text");
    run(&project, "").exits(1);
    assert_eq!(statuses(&results(&project)), ["keeps passed", "spoils failed"]);
}

#[test]
fn a_task_adds_instructions_and_replaces_skills() {
    let work = r#"init; answer "$(cd; grep -rho 'rule-[a-z]*' . | xargs) $(ls ~/.claude/skills)""#;
    let tasks = [
        ("a", task(work, "expected: {output_contains: [rule-all one]}")),
        (
            "b",
            task(
                work,
                "instruction_files: [own.md]\nskill_directories: [two]\nexpected: {output_contains: [rule-all rule-own two]}",
            ),
        ),
    ];
    let eval = "config:\n  instruction_files: [all.md]\n  skill_directories: [one, off]\n  disabled_skills: [off]";
    let project = stand_in(eval, &tasks.each_ref().map(|(id, rest)| (*id, rest.as_str())));
    ["one", "two", "off"].into_iter().for_each(|name| project.skill(name, name));
    project.write("fixtures/all.md", "rule-all");
    project.write("own.md", "rule-own");
    run(&project, "").exits(0);
}

#[test]
fn graders_see_every_agents_arguments_under_copilots_names_and_the_whole_workspace() {
    let prompt = r#"init; call Write '{"file_path":"s","content":"key"}'; mkdir target; touch target/b; answer hi"#;
    let graders = r#"graders:
- {type: code, name: text, config: {assertions: ['tool_calls[0]["arguments"]["file_text"] == "key"']}}
- {type: file, name: built, config: {must_exist: [target/b]}}"#;
    let project = stand_in("", &[("a", &task(prompt, graders))]);
    project.vetrun("run eval.yaml --agent claude").exits(0);
}

#[test]
fn trigger_tests_with_no_threshold_must_each_pass_and_empty_ones_measure_nothing() {
    let config = "config:\n  {executor: copilot-sdk, model: m, skill_directories: [skills]}";
    let eval = format!("skill: notes\n{config}\nmetrics: [{{name: trigger_accuracy, weight: 1}}]");
    let greets = task("init; answer hi", "expected: {output_contains: [hi]}");
    let project = stand_in(&eval, &[("a", &greets)]);
    project.skill("skills/notes", "notes");
    project.write(
        "trigger_tests.yaml",
        "skill: notes\nshould_trigger_prompts: [prompt: init; answer no]",
    );
    project.vetrun("run eval.yaml --agent claude").exits(1);

    project.edit("eval.yaml", "weight: 1", "weight: 1, threshold: 0.9");
    project.write("trigger_tests.yaml", "skill: notes\nshould_trigger_prompts: []");
    project.vetrun("run eval.yaml --agent claude").exits(2).tells("have no prompt");
    project.vetrun("as waza --debug run eval.yaml --agent claude").exits(1).tells("have no prompt");
}
