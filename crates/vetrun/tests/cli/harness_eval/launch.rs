//! How agents are started: their options, their environment and their folder.

use super::{project, report, run, suite};
use crate::support::Project;

fn args(project: &Project) -> String {
    let folder = project.path(".").to_string_lossy().into_owned();
    project.read("../traces/args").trim_end().replace('\n', " ").replace(&folder, "HERE")
}

/// A harness that notes its arguments, and prints these events.
fn printing(project: &Project, name: &str, events: &str) {
    let script =
        format!("#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$TRACES/args\"\ncat <<'END'\n{events}\nEND\n");
    project.executable(&format!("bin/{name}"), &script);
}

#[test]
fn layers_merge_from_default_to_case_to_matrix() {
    let project = project(
        r#"
defaultConfig:
  model: first
  env: {A: default, B: default, C: default}
  claudeCode: {allowedTools: [Read], disallowedTools: [], bare: true, maxTurns: 3, tools: ""}
matrix:
- label: m
  config: {env: {C: entry}, claudeCode: {bare: false, allowedTools: [Bash, Edit], addDirs: [a/.., bin]}}
cases:
- id: a
  prompt: answer $A-$B-$C
  repetitions: 1
  config: {model: own, env: {B: case, C: case}, claudeCode: {allowedTools: [Grep], settings: "{}", debug: true}}
  assertions: [response_contains: default-case-entry]
"#,
    );
    let config = &report(&project, "", 0)["cells"][0]["cell"]["config"];
    assert_eq!(config["env"]["C"], "[hidden]");
    assert_eq!(
        args(&project),
        "-p answer $A-$B-$C --output-format stream-json --verbose --model own --add-dir HERE \
        --add-dir HERE/bin --tools  --settings {} --max-turns 3 --debug --allowedTools Bash,Edit"
    );
}

#[test]
fn each_adapter_takes_its_own_block() {
    let blocks = "defaultConfig: {cwd: ., codex: {configOverrides: [a=1], ephemeral: true, outputLastMessage: last}, geminiCli: {extensions: [x, y]}}";
    let project = project(&(suite("Go on.", 1, "{finished_with: end_turn}") + blocks));
    printing(
        &project,
        "codex",
        r#"{"type":"item.completed","item":{"id":"1","type":"agent_message","text":"Hi."}}
{"type":"turn.completed"}"#,
    );
    printing(&project, "gemini", r#"{"type":"result","status":"success"}"#);
    assert_eq!(report(&project, "--adapter codex", 0)["adapter"], "codex");
    assert_eq!(
        args(&project),
        "--ask-for-approval never exec --json --cd HERE --ephemeral --output-last-message HERE/last -c a=1 Go on."
    );
    run(&project, "--adapter gemini-cli --output report.json")
        .exits(0)
        .tells("no cost, time or tokens");
    assert_eq!(
        args(&project),
        "-p Go on. --output-format stream-json --approval-mode yolo --skip-trust --extensions x --extensions y"
    );
}

#[test]
fn a_prompt_that_no_argument_can_hold_goes_through_stdin() {
    for prompt in ["--answer ok".to_owned(), format!("answer ok # {}", "x".repeat(200_000))] {
        run(&project(&suite(&prompt, 1, "{response_contains: ok}")), "").exits(0);
    }
}

#[test]
fn the_folder_the_environment_and_the_login_are_the_users() {
    let token = "dummy-login-token-0123456789";
    let prompt = r#"echo x >>log; answer "$(cat log | wc -l) $MINE $MY_API_KEY $COPY [$CLAUDE_CONFIG_DIR] $(cut -d'"' -f4 ~/.claude/.credentials.json)""#;
    let config =
        "defaultConfig: {cwd: work, env: {COPY: '<${MINE}>'}, claudeCode: {isolateConfig: false}}";
    let project = project(&(suite(prompt, 2, "{not_called: Bash}") + config))
        .env("MINE", "mine")
        .env("MY_API_KEY", "dummy-key-0123456789");
    project.write("work/private.txt", "not evidence");
    project.write("../home/.claude/.credentials.json", format!(r#"{{"token":"{token}"}}"#));
    let ran = run(&project, "--max-concurrent 1 --output report.json").exits(0);
    ran.prints("PASS: 1 of 1 cell passed (no sandbox, shared directory, your environment, your agent settings)");
    let kept = project.everything_stored() + &project.read("report.json");
    assert!(
        kept.contains("2 mine ") && kept.contains("<mine> []"),
        "{}",
        project.read("report.json")
    );
    assert!(["not evidence", "dummy-key", token].iter().all(|secret| !kept.contains(secret)));

    project.edit("suite.yaml", "isolateConfig: false", "bare: true");
    let isolated = run(&project, "--format json").exits(0).prints("/tmp/vetrun-");
    isolated.tells("(no sandbox, shared directory, your environment)");
}

#[test]
fn the_scripted_model_is_given_nothing_of_the_users() {
    let env = "{KEY: '${MY_SECRET}', OTHER_TOKEN: dummy-literal, PLAIN: kept}";
    let config = format!("defaultConfig: {{env: {env}, claudeCode: {{isolateConfig: false}}}}");
    let project = project(&(suite("env >seen; answer ok", 1, "{not_called: Bash}") + &config))
        .env("MY_SECRET", "dummy-secret")
        .env("ANTHROPIC_API_KEY", "dummy-key");
    project.executable("bin/claude", "#!/bin/sh\necho \"init; $2\" | \"${0%/*}/stand-in\"");
    assert_eq!(report(&project, "--model scripted", 0)["scripted"], true);
    let (seen, home) = (project.read("seen"), project.path("../home"));
    assert!(seen.contains("PLAIN=kept") && seen.contains("ANTHROPIC_BASE_URL=http://127.0.0.1"));
    assert!(!seen.contains("dummy") && !seen.contains(&format!("{}\n", home.display())), "{seen}");
}

#[test]
fn a_missing_program_is_named() {
    let config = "defaultConfig: {claudeCode: {binary: ./gone}}";
    let project = project(&(suite("answer ok", 2, "{not_called: Bash}") + config));
    run(&project, "").exits(1).tells("gone (ENOENT)").prints("0/2 (all reps crashed)");
    project.vetrun("run suite.yaml").exits(2).tells("gone (ENOENT)");
}

#[test]
fn a_grandchild_neither_stalls_a_repetition_nor_outlives_it() {
    let prompt = r#"cd "$CLAUDE_CONFIG_DIR"; setsid sleep 600 & answer ok"#;
    let project = project(&suite(prompt, 1, "{not_called: Bash}"));
    run(&project, "").exits(0);
    assert_eq!(project.survivors(), []);
}
