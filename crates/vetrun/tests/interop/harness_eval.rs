//! harness-eval's own suites, streams and outputs.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Project, assert_valid};
use crate::{contract, given, with_pinned_agents};

fn corpus(relative: &str) -> PathBuf {
    given("INTEROP_CORPUS").join("harness-eval").join(relative)
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn with_copy_of(folder: &str, place: &str) -> Project {
    let (project, source) = (Project::new(), corpus(folder));
    for entry in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&source).unwrap().display();
            project.write(&format!("{place}/{name}"), fs::read(entry.path()).unwrap());
        }
    }
    project
}

fn printing(stream: &Path) -> String {
    format!("#!/bin/sh\nexec /bin/cat '{}'\n", stream.display())
}

/// Without what differs from one run to the next. A view's own `durationMs` is in its `usage`.
fn timeless(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(timeless),
        Value::Object(fields) => {
            fields.retain(|key, _| key != "durationMs" && key != "startedAt");
            fields.iter_mut().filter(|(key, _)| *key != "usage").for_each(|(_, it)| timeless(it));
        }
        _ => {}
    }
}

#[test]
fn every_suite_loads_or_is_refused_as_in_the_original() {
    let project = with_copy_of("suites", ".");
    for agent in ["claude", "codex", "gemini"] {
        project.executable(&format!("stubs/{agent}"), "#!/bin/sh\n");
    }
    let stubs = project.path("stubs");
    let project = project.env("PATH", stubs);
    let loading = [
        "examples/basic.yaml",
        "examples/codex-basic.yaml",
        "examples/gemini-cli-basic.yaml",
        "examples/matrix.yaml",
        "examples/multi-file",
        "examples/pipeline",
        "examples/pipeline/suite.yaml",
        "loader-fixtures/valid.yaml",
        "loader-fixtures/multi-file",
        "loader-fixtures/unified",
        "loader-fixtures/unified/suite.yaml",
    ];
    let refused = [
        "examples/grading.yaml",
        "examples/codex-grading.yaml",
        "examples/gemini-grading.yaml",
        "examples/multi-file/suite.yaml",
        "grading-fixtures/valid.yaml",
        "loader-fixtures/multi-file/suite.yaml",
        "loader-fixtures/multi-file-empty-cases",
        "loader-fixtures/multi-file-invalid-case",
        "loader-fixtures/multi-file-no-suite",
    ];
    for suite in loading {
        project.vetrun(&format!("as harness-eval run {suite}")).exits(1).prints("all reps crashed");
    }
    for suite in refused {
        project.vetrun(&format!("as harness-eval run {suite}")).exits(2);
    }
}

#[test]
fn the_report_and_the_progress_equal_the_originals() {
    let project = with_copy_of("outputs", ".");
    project
        .executable("fake-harness", &printing(&corpus("streams/claude-code/simple-search.ndjson")));
    let ran = project
        .vetrun("as harness-eval run suite.yaml --format json --progress json --otel-output .");
    let ran = ran.exits(0);
    let [mut ours, mut theirs] = [ran.json(), read(&corpus("outputs/report.json"))];
    [&mut ours, &mut theirs].into_iter().for_each(timeless);
    // As text, so that the order of keys counts too.
    assert_eq!(format!("{ours:#}"), format!("{theirs:#}"));

    let events = |text: &str| {
        let event = |line: &str| serde_json::from_str(line).unwrap_or_else(|_| json!(line));
        let mut events = Value::from_iter(text.lines().map(event));
        timeless(&mut events);
        events
    };
    assert_eq!(events(&ran.stderr), events(&project.read("progress.ndjson")));
    project
        .vetrun("as harness-eval format report.json")
        .exits(0)
        .prints("all-assertions @ fake  PASS");
}

/// The repetition that a stream of the corpus gives, and the original's view of it.
fn repetition(name: &str) -> (Value, Value) {
    let (adapter, _) = name.split_once('/').unwrap();
    let extension = if adapter == "claude-code" { "ndjson" } else { "jsonl" };
    let project = Project::new();
    project.executable("fake", &printing(&corpus(&format!("streams/{name}.{extension}"))));
    let blocks = "{claudeCode: {binary: ./fake, isolateConfig: false}, codex: {binary: ./fake}, geminiCli: {binary: ./fake}}";
    let case =
        "{id: a, prompt: Go., repetitions: 1, assertions: [{not_called: Odd, threshold: 0}]}";
    project.write(
        "s.yaml",
        format!("adapter: {adapter}\nmatrix: [{{label: m, config: {blocks}}}]\ncases: [{case}]"),
    );
    let mut report = project.vetrun("as harness-eval run s.yaml --format json").json();
    (
        report["cells"][0]["repetitions"][0].take(),
        read(&corpus(&format!("streams/{name}.view.json"))),
    )
}

fn view(name: &str) -> (Value, Value) {
    let (mut ours, theirs) = repetition(name);
    let mut versioned = ours["adapterResult"]["view"].clone();
    versioned["schemaVersion"] = json!("1.0");
    assert_valid(&contract("trajectory-view.schema.json"), &versioned);
    (ours["adapterResult"]["view"].take(), theirs)
}

#[test]
fn views_equal_the_originals_but_for_the_number_of_turns() {
    for name in [
        "claude-code/simple-search",
        "codex/command-execution-smoke",
        "codex/mcp-no-assistant",
        "codex/read-tool-smoke",
        "gemini-cli/basic-session",
        "gemini-cli/streaming-after-tool",
        "gemini-cli/tool-use",
    ] {
        let (ours, mut theirs) = view(name);
        theirs["usage"]["numTurns"] = theirs["turns"].as_array().unwrap().len().into();
        assert_eq!(ours, theirs, "{name}");
    }
}

#[test]
fn views_have_none_of_the_originals_faults() {
    let each = |view: &Value, key: &str| {
        Value::from_iter(view["toolCalls"].as_array().unwrap().iter().map(|call| call[key].clone()))
    };
    let (split, _) = view("claude-code/synthetic-split-blocks");
    assert_eq!(each(&split, "turnIndex"), json!([0, 0, 1]));
    assert_eq!(
        (&split["finalResponse"], &split["finalStopReason"]),
        (&json!("Answer."), &json!("end_turn"))
    );
    assert_eq!(split["usage"]["inputTokens"], 20003);

    let (codex, _) = view("codex/synthetic-agent-message");
    assert_eq!(each(&codex, "name"), json!(["web_search", "apply_patch"]));
    assert_eq!(codex["finalResponse"], "Done.");

    let (gemini, _) = view("gemini-cli/synthetic-underscore-names");
    assert_eq!(each(&gemini, "name"), json!(["mcp__api__search_skills", "describe"]));

    let (truncated, _) = repetition("claude-code/synthetic-truncated");
    assert!(truncated["adapterResult"].is_null() && truncated["error"].is_object());
}

/// The examples lie in the repository whose README they are about.
fn examples() -> Project {
    let project = with_pinned_agents(with_copy_of("suites/examples", "examples"));
    project.write("README.md", "# A project\n");
    for file in [".git/HEAD", "examples/README.md"] {
        project.write(file, "ref: refs/heads/main\n");
    }
    project
}

fn rehearse(project: &Project, suite: &str, code: i32) -> Value {
    let command = format!("as harness-eval run examples/{suite} --model scripted --format json");
    let report = project.vetrun(&format!("{command} --max-concurrent 2")).exits(code).json();
    assert!(
        report["cells"].as_array().unwrap().iter().all(|cell| cell["adapterErrors"] == 0),
        "{report:#}"
    );
    report
}

#[test]
fn the_examples_run_on_claude() {
    let project = examples();
    for suite in ["basic.yaml", "matrix.yaml", "multi-file", "pipeline"] {
        rehearse(&project, suite, 0);
    }
    project.vetrun("run examples/basic.yaml --model scripted --trials 1").exits(0);
}

#[test]
fn the_example_runs_on_codex() {
    rehearse(&examples(), "codex-basic.yaml", 0);
}

/// It asks for a tool of a server that it does not bring, so that one assertion fails.
#[test]
fn the_example_runs_on_gemini() {
    let report = rehearse(&examples(), "gemini-cli-basic.yaml", 1);
    let stats = &report["cells"][0]["assertionStats"];
    assert_eq!((&stats[0]["passedCount"], &stats[1]["passedCount"]), (&json!(0), &json!(3)));
}
