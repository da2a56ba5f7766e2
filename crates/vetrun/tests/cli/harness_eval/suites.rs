//! What loads, what draws a warning, and what is refused.

use serde_json::Value;

use super::{MATRIX, project, report, run, suite};

fn case(id: &str) -> String {
    format!("{{id: {id}, prompt: answer ok, repetitions: 1, assertions: [not_called: Bash]}}")
}

fn ids(report: &Value) -> Vec<&str> {
    report["cells"].as_array().unwrap().iter().map(|it| it["caseId"].as_str().unwrap()).collect()
}

#[test]
fn a_folder_has_its_cases_in_the_order_of_their_files() {
    let project = project(&format!("{MATRIX}cases: [{}]", case("inline")));
    project.write("cases/z.yml", format!("cases: [{}]", case("z")));
    project.write("cases/B.yaml", format!("[{}, {}]", case("b2"), case("b1")));
    project.write("cases/a/deep.yaml", case("deep"));
    project.write("cases/a_1.yaml", case("a1"));
    project.write("cases/notes.txt", "not a case");
    let all = project.vetrun("as harness-eval run . --format json").exits(0).json();
    assert_eq!(ids(&all), ["a1", "deep", "b2", "b1", "inline", "z"]);
    assert_eq!(project.vetrun("run --format json").exits(0).json()["trials"]["passed"], 6);

    let alone =
        run(&project, "--format json").exits(0).tells("are not read, since a file is named");
    assert_eq!(ids(&alone.json()), ["inline"]);
    project.vetrun("run suite.yaml").exits(2).tells("name the suite's folder");
}

#[test]
fn what_the_original_passes_over_is_a_warning_under_as_and_otherwise_refused() {
    let plain = suite("answer ok", 1, "{not_called: Bash}");
    let with = |assertion: &str| suite("answer ok", 1, &format!("{{{assertion}, threshold: 0}}"));
    for (suite, line, message) in [
        (plain.clone() + "defaultConfig: {claudeCode: {allowedtools: []}}", 7, "`allowedTools`?"),
        (plain.clone() + "defaultConfig: {<<: {model: m}}", 7, "merges nothing"),
        (plain.clone() + "defaultConfig: {env: {A: '${UNSET}'}}", 7, "UNSET is not set"),
        (plain.clone() + "defaultConfig: {claudeCode: {pluginDirs: [gone]}}", 7, "cannot find"),
        (plain.clone() + "  repititions: 2", 7, "`repetitions`?"),
        (format!("{plain}- {}", case("a")), 7, "the id `a` is used twice"),
        (plain.replace("id: a", "id: !name 7"), 3, "as a tag"),
        (plain.replace("id: a", "id: ' '"), 3, "no use as a name"),
        (plain.replace("id: a", "id: \"a\\nb\""), 3, "no use as a name"),
        (plain.replace("label: m", &format!("label: {}", "m".repeat(300))), 1, "no use as a name"),
        (with("not_called: {tool: Bash, args: {}}"), 6, "unknown key `args`"),
        (with("not_called: 'A|B'"), 6, "`|` stands for itself"),
        (with("called_with: {tool: A, args: {n: {gte: 1, lte: 9}}}"), 6, "names of fields"),
        (with("not: {response_matches: {pattern: '('}}"), 6, "invalid regex"),
        (with("not: {called: A, threshold: 0.5}"), 6, "nested `threshold`"),
        (with("all_of: []"), 6, "this list is empty"),
    ] {
        let (project, place) = (project(&suite), format!("suite.yaml:{line}:"));
        project.vetrun("run suite.yaml").exits(2).tells(message).tells(&place);
        assert!(project.starts().is_empty());
        run(&project, "").exits(0).tells("warning").tells(message).tells(&place);
    }
}

#[test]
fn any_name_and_a_blank_prompt_run_under_as() {
    let id = format!("../\u{1b}[2J{}", "x".repeat(300));
    let named = suite("answer ok", 1, "{not_called: Bash}")
        .replace("id: a", &format!("id: {}", Value::from(&*id)));
    let project = project(&named);
    assert_eq!(ids(&report(&project, "--otel-output traces", 0)), [&id]);
    assert_eq!(project.path("traces").read_dir().unwrap().count(), 1);
    assert!(!run(&project, "").exits(0).to_string().contains("\u{1b}[2J"));

    project.write("suite.yaml", suite(" ", 1, "{not_called: Bash}"));
    project.vetrun("run suite.yaml").exits(2).tells("this prompt is empty");
    let ran = run(&project, "--format json").tells("warning").tells("this prompt is empty");
    assert_eq!(ids(&ran.json()), ["a"]);
}

#[test]
fn what_the_original_refuses_is_refused() {
    let plain = suite("answer ok", 1, "{called: Read}");
    let with = |assertion: &str| suite("answer ok", 1, &format!("{{{assertion}}}"));
    for (suite, message) in [
        (plain.replace(", config: {}", ""), "`config` is missing"),
        (plain.replace("id: a", "id: 1"), "put it in quotes"),
        (plain.replace("repetitions: 1", "repetitions: 0"), "a whole number above 0"),
        (plain.replace("[{called: Read}]", "[]"), "an empty list"),
        (plain.clone() + "adapter: claude", "`claude-code`"),
        (plain.clone() + "defaultConfig: {claudeCode: {bare: yes}}", "`true` or `false`"),
        (plain.clone() + "defaultConfig: {codex: {sandbox: none}}", "`read-only`"),
        (plain.clone() + "  reference_trajectory: [{tool_name: A}]", "`tool_input` is missing"),
        (MATRIX.to_owned(), "`cases` is missing"),
        (with("caled: A"), "did you mean `called`?"),
        (with("called: A, not_called: B"), "has one key"),
        (with("called: A, threshold: 1.5"), "from 0 to 1"),
        (with("called: {tool: A, times: 2}"), "a comparison in quotes"),
        (with("responded_without_tool_calls: false"), "under `not`"),
        (with("called_with: {tool: A, args: {a: {regex: '('}}}"), "invalid regex"),
        (with("cost_within_usd: 0"), "above 0"),
    ] {
        let project = project(&suite);
        run(&project, "").exits(2).tells(message).tells("suite.yaml:");
        assert!(project.starts().is_empty());
    }
}

#[test]
fn twice_one_label_is_kept_apart() {
    let entries = "{label: m, config: {env: {SAY: one}}}, {label: m, config: {env: {SAY: two}}}";
    let suite = suite("answer $SAY", 1, "{response_contains: one}");
    let cells =
        &report(&project(&suite.replace("{label: m, config: {}}", entries)), "", 1)["cells"];
    assert_eq!((&cells[0]["passed"], &cells[1]["passed"]), (&true.into(), &false.into()));
    assert_eq!(cells[1]["cell"]["label"], "m (2)");
}
