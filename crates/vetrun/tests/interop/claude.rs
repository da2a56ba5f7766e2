//! The real Claude Code, on the scripted model.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Project, Ran, assert_valid, signal, wait_until};
use crate::{contract, with_pinned_agents};

fn scripted(settings: &str, checks: &str, script: &str) -> Project {
    crate::scripted("claude", settings, checks, script)
}

#[test]
fn the_quickstart_passes_and_fails_readably_when_its_script_is_wrong() {
    let project = with_pinned_agents(Project::example("quickstart"));
    project.vetrun("run --agent claude --model scripted").exits(0).prints("claude 2.1.358");
    let schema = contract("trajectory-view.schema.json");
    let views = project.vetrun("export --format trajectory-view").exits(0).json_lines();
    assert_eq!(views.iter().inspect(|view| assert_valid(&schema, view)).count(), 6);

    project.edit("vetrun.yaml", "path: NOTES.md", "path: NOTE.md");
    let ran = project.vetrun("run --agent claude --model scripted --trials 1").exits(1);
    ran.prints("check     file_exists: NOTES.md").prints("no such file, only CHANGES.txt, NOTE.md");
}

#[test]
fn its_shell_and_its_file_tools_are_confined() {
    let attempts = "shell: cat ../../../project/vetrun.yaml, read: ../../../project/vetrun.yaml, shell: ls ../../../project/.vetrun, \
                    shell: ls .., shell: touch ../../../traces/x, write: {path: ../../../traces/y, text: x}";
    let project = scripted(
        "",
        "answer_contains: ok",
        &format!("{attempts}, shell: touch x ~/x $TMPDIR/x, say: ok"),
    );
    let statuses = || {
        project.vetrun("run").exits(0);
        let calls = project.trajectory("a")["calls"].take();
        Vec::from_iter(calls.as_array().unwrap().iter().map(|call| call["status"] == "succeeded"))
    };
    assert_eq!(statuses(), [false, false, false, false, false, false, true]);
    project.edit("vetrun.yaml", "retries", "sandbox: false\nretries");
    assert_eq!(statuses(), [true; 7], "the probes work unconfined");
}

#[test]
fn a_baseline_does_not_get_the_skill_from_the_users_home() {
    let arms = "arms: {with: {skills: [skill]}, without: {baseline: true}}";
    let project = scripted(arms, "called: skill", "skill: notes, say: ok");
    project.skill("skill", "notes");
    project.skill("../home/.claude/skills/notes", "notes");
    project.vetrun("run").exits(0);
    assert_eq!(project.outcomes(), ["a/with/1 passed", "a/without/1 failed"]);
}

#[test]
fn a_skill_that_it_does_not_list_or_that_the_prompt_names_still_counts() {
    let project = scripted(
        "skills: [quiet, named]",
        "skill_used: quiet, skill_used: named",
        "skill: quiet, say: ok",
    );
    project.edit("vetrun.yaml", "Go.", "/named go");
    project.skill("named", "named");
    project.write(
        "quiet/SKILL.md",
        "---\nname: quiet\ndescription: For tests.\nuser-invocable: false\n---\nHush.\n",
    );
    project.vetrun("run").exits(0);
}

#[test]
fn a_sub_agents_calls_have_a_parent_and_its_words_are_not_the_answer() {
    let script = "subagent: {prompt: Look around., script: [shell: ls, say: inner]}, say: outer";
    let project = scripted("", "called: subagent, called: shell, answer_matches: ^outer$", script);
    project.vetrun("run").exits(0);
    let trajectory = project.trajectory("a");
    assert_eq!(trajectory["calls"][1]["parent"], trajectory["calls"][0]["id"]);
    assert_eq!(
        trajectory["tokens"],
        json!({"uncached": 1600, "cache_read": 2400, "cache_write": 0, "output": 200})
    );
}

#[test]
fn a_providers_errors_are_told_apart() {
    for (status, cause) in [
        (401, "key refused"),
        (402, "quota spent"),
        (404, "model not found"),
        (500, "provider error"),
    ] {
        let project = scripted("", "not_called: web", &format!("shell: ls, http_error: {status}"));
        project.vetrun("run").exits(3);
        assert_eq!(project.outcomes(), [format!("a/1 errored {cause}")]);
    }
    scripted("", "answer_contains: ok", "http_error: {status: 529, times: 1}, say: ok")
        .vetrun("run")
        .exits(0);
}

#[test]
fn a_skill_that_breaks_before_or_beside_the_main_agent_is_no_pass() {
    let skills = [
        ("context: fork\n---\nWork.", "errored key refused"),
        ("---\n!`git log -1`", "errored start-up error"),
    ];
    for (rest, outcome) in skills {
        let project = scripted("skills: [skill]", "not_called: web", "");
        project.edit("vetrun.yaml", "Go.", "/notes go");
        project.write(
            "skill/SKILL.md",
            format!("---\nname: notes\ndescription: For tests.\n{rest}\n"),
        );
        project.vetrun("run --model claude-sonnet-4-6").exits(3);
        assert_eq!(project.outcomes(), [format!("a/1 {outcome}")]);
    }
}

#[test]
fn a_plugin_is_loaded_from_the_arms_copy() {
    let project = scripted("plugins: [kit]", "called: skill", "skill: 'kit:notes', say: ok");
    project.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    project.skill("kit/skills/notes", "notes");
    project.vetrun("run").exits(0);
    project.write("kit/.claude-plugin/plugin.json", "broken");
    project.vetrun("run").exits(3).prints("plugin");
}

#[test]
fn having_no_key_stops_the_run() {
    let project = scripted("trials: 20", "not_called: web", "");
    project
        .vetrun("run --model claude-sonnet-4-6 --jobs 1")
        .exits(3)
        .prints("key refused")
        .prints("19 skipped");
}

#[test]
fn its_turn_limit_is_a_fail() {
    scripted("max_turns: 1", "not_called: web", "shell: ls, shell: ls, say: ok")
        .vetrun("run")
        .exits(1)
        .prints("max_turns: 1");
}

#[test]
fn killing_the_runner_ends_its_commands() {
    let project = scripted("", "not_called: web", "shell: setsid sleep 601 & sleep 602");
    let runner = project.start("run");
    let is_running =
        |command| project.survivors().iter().any(|(_, args)| args.starts_with(command));
    wait_until("both commands run", Duration::from_secs(60), || {
        is_running("sleep 601") && is_running("sleep 602")
    });
    signal(runner.id(), Signal::KILL);
    Ran::of(runner);
    wait_until("no descendant lives", Duration::from_secs(2), || project.survivors().is_empty());
}
